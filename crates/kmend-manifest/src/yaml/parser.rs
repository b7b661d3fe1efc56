//! YAML's grammar, by recursive descent: text in, a [`Tree`] out.
//!
//! Throughout, `floor` is one more than the column of the enclosing block list or map, and 0 at the top.

use std::collections::HashMap;

use super::cursor::{Cursor, Start, Token};
use super::problem::{self, Problem};
use super::properties::Handles;
use crate::error::{Error, ErrorKind, MAX_DEPTH};
use crate::tree::{Content, Id, Siblings, Style, Tag, Tree, Written};

/// Parses the first document of `text`. Like Kubernetes, it does not look at what follows.
pub(crate) fn parse(text: &str) -> Result<Tree, Error> {
    refuse_control_characters(text)?;
    let mut parser = Parser {
        cursor: Cursor::new(text),
        tree: Tree { nodes: Vec::with_capacity(text.len().min(1 << 20) / 8), unread: None },
        handles: Handles::new(),
        latest: HashMap::new(),
        anchored: Vec::new(),
        depth: 0,
    };
    parser.document()?;
    Ok(parser.tree)
}

fn refuse_control_characters(text: &str) -> Result<(), Error> {
    let is_usual = |byte| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t');
    // With no early exit, the compiler checks many bytes at a time.
    if text.bytes().fold(true, |all, byte| all & is_usual(byte)) {
        return Ok(());
    }
    let is_refused = |c: char| (c.is_control() && !"\n\r\t\u{85}".contains(c)) || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let Some((at, character)) = text.char_indices().find(|&(_, c)| is_refused(c)) else { return Ok(()) };
    let cause = format!("the control character U+{:04X} is not allowed in YAML", u32::from(character));
    let hint = match character {
        '\0' => "if the file is UTF-16 with no byte order mark, save it as UTF-8",
        _ => "remove it, or write it as an escape in double quotes, such as \"\\x1B\"",
    };
    Err(Error::new(ErrorKind::Encoding, text, at, cause)
        .with_hint(hint)
        .with_wire("yaml: control characters are not allowed"))
}

/// What may stand before a node.
#[derive(Default, Clone, Copy)]
struct Properties {
    /// An index into [`Parser::anchored`].
    anchor: Option<usize>,
    tag: Option<Tag>,
}

impl Properties {
    fn any(self) -> bool {
        self.anchor.is_some() || self.tag.is_some()
    }

    /// Both together, unless they make two anchors or two tags.
    fn and(self, other: Self) -> Option<Self> {
        let clash = self.anchor.and(other.anchor).is_some() || self.tag.and(other.tag).is_some();
        (!clash).then_some(Self { anchor: self.anchor.or(other.anchor), tag: self.tag.or(other.tag) })
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    tree: Tree,
    handles: Handles<'a>,
    /// The last anchor of each name, as an index into `anchored`.
    latest: HashMap<&'a str, usize>,
    /// Each anchor's node, once that has ended.
    anchored: Vec<Option<Id>>,
    depth: usize,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<(), Error> {
        let directed = (self.cursor.token() == Token::Directive).then_some(self.cursor.at);
        while self.cursor.token() == Token::Directive {
            if !self.cursor.directive(&mut self.handles)? {
                return Err(self.cursor.fault_from(directed.unwrap_or(0), problem::OTHER_VERSION));
            }
        }
        match (self.cursor.token(), directed) {
            (Token::Marker, _) if self.cursor.peek(0) == b'-' => self.pass_marker(),
            (_, Some(directive)) => return Err(self.cursor.fault_from(directive, problem::NO_DOCUMENT)),
            (Token::Marker, None) => return Err(self.cursor.fault(problem::NO_VALUE)),
            _ => {}
        }
        self.block_node(0, false)?;

        let ended = self.cursor.token() == Token::Marker;
        while self.cursor.token() == Token::Marker {
            self.pass_marker();
        }
        self.tree.unread = (self.cursor.token() != Token::End).then_some(self.cursor.at);
        if ended { Ok(()) } else { self.try_token(0) }
    }

    fn pass_marker(&mut self) {
        self.cursor.at += 2;
        self.cursor.pass(false);
    }

    /// Reads any node outside brackets. A map's key or value may be a list that is not indented: `under_key`.
    fn block_node(&mut self, floor: usize, under_key: bool) -> Result<Id, Error> {
        let here = self.cursor.at;
        let mut above = Properties::default();
        let node = loop {
            let token = self.cursor.token();
            let column = self.cursor.column();
            let indented = column >= floor;
            match token {
                _ if token.ends_document() || column + 1 < floor => break self.nothing(here),
                Token::Dash | Token::Question | Token::Colon if !self.cursor.fresh => {
                    return Err(self.unexpected(floor, problem::NO_VALUE));
                }
                Token::Dash if indented || under_key => break self.block_list(!indented)?,
                Token::Question | Token::Colon if indented => break self.block_map(self.cursor.start(), None)?,
                _ if !indented && token != Token::Block => break self.nothing(here),
                Token::Comma | Token::CloseList | Token::CloseMap if above.any() => break self.nothing(here),
                _ => {}
            }
            // Properties on a key's line are the key's. Those on the lines above are its map's.
            let start = self.cursor.start();
            let beside = self.properties()?;
            let node = if self.cursor.line == start.line { Some(self.content(floor, beside)?) } else { None };
            if let Some(key) = node.filter(|_| self.cursor.ends_key(start)) {
                self.attach(key, beside)?;
                break self.block_map(start, Some(key))?;
            }
            above = above.and(beside).ok_or_else(|| problem::NO_KEY.at(self.cursor.text, start.at, start.at))?;
            if let Some(node) = node {
                break node;
            }
        };
        self.attach(node, above)
    }

    fn block_list(&mut self, flush_with_key: bool) -> Result<Id, Error> {
        let (start, column) = (self.cursor.at, self.cursor.column());
        let mut items = Siblings::default();
        self.descend()?;
        loop {
            self.cursor.pass(true);
            let item = self.block_node(column + 1, false)?;
            self.tree.append(&mut items, item);
            if self.continues(column, Token::Dash) {
                continue;
            }
            if flush_with_key || self.leaves(column) {
                return Ok(self.ascend(Style::BlockList, items, start, None));
            }
            return Err(self.unexpected(column + 1, problem::NO_DASH));
        }
    }

    /// Reads a map that begins at `start`. The cursor is there, or at the colon after `first_key`.
    fn block_map(&mut self, start: Start, mut first_key: Option<Id>) -> Result<Id, Error> {
        let column = start.at - start.line;
        let mut entries = Siblings::default();
        self.descend()?;
        while first_key.is_some() || !self.leaves(column) {
            let explicit = first_key.is_none() && self.continues(column, Token::Question);
            let key = match first_key.take() {
                Some(key) => key,
                None if explicit => self.block_node_after_indicator(column, true)?,
                None => self.implicit_key(column)?,
            };
            let value = if !explicit || self.continues(column, Token::Colon) {
                self.block_node_after_indicator(column, explicit)?
            } else {
                self.nothing(self.tree.nodes[key].span.end)
            };
            self.tree.append(&mut entries, key);
            self.tree.append(&mut entries, value);
        }
        Ok(self.ascend(Style::BlockMap, entries, start.at, None))
    }

    fn block_node_after_indicator(&mut self, column: usize, fresh: bool) -> Result<Id, Error> {
        self.cursor.pass(fresh);
        self.block_node(column + 1, true)
    }

    /// Reads a block map's later key, up to its colon.
    fn implicit_key(&mut self, column: usize) -> Result<Id, Error> {
        use Token::{Alias, Anchor, OpenList, OpenMap, Plain, Quote, Tag};
        let token = self.cursor.token();
        let start = self.cursor.start();
        let starts_key = matches!(token, Plain | Quote | Alias | Anchor | Tag | OpenList | OpenMap);
        if !starts_key || !start.may_be_key || self.cursor.column() != column {
            return Err(self.unexpected(column + 1, problem::NO_KEY));
        }
        let properties = self.properties()?;
        if self.cursor.line == start.line {
            let key = self.content(column + 1, properties)?;
            if self.cursor.ends_key(start) {
                return self.attach(key, properties);
            }
        }
        Err(self.cursor.fault_from(start.at, problem::NO_COLON))
    }

    /// Whether `indicator` comes next, as part of the block in `column`.
    fn continues(&mut self, column: usize, indicator: Token) -> bool {
        self.cursor.token() == indicator && self.cursor.column() == column && self.cursor.fresh
    }

    /// Whether the block in `column` has ended.
    fn leaves(&mut self, column: usize) -> bool {
        self.cursor.token().ends_document() || self.cursor.column() < column
    }

    /// Reads a list or a map in brackets.
    fn bracketed(&mut self, floor: usize, style: Style) -> Result<Id, Error> {
        let (closer, unclosed) = match style {
            Style::FlowList => (Token::CloseList, problem::OPEN_LIST),
            _ => (Token::CloseMap, problem::OPEN_MAP),
        };
        let opening = self.cursor.at;
        let mut children = Siblings::default();
        self.descend()?;
        self.cursor.brackets += 1;
        self.cursor.pass(true);
        loop {
            match self.cursor.token() {
                token if token == closer => break,
                Token::End => return Err(self.cursor.fault_from(opening, problem::NO_VALUE.never_closed())),
                _ => self.bracketed_entry(floor, closer, &mut children)?,
            }
            match self.cursor.token() {
                token if token == closer => break,
                Token::Comma => self.cursor.pass(true),
                Token::End => return Err(self.cursor.fault_from(opening, unclosed.never_closed())),
                _ => return Err(self.unexpected(floor, unclosed)),
            }
        }
        self.cursor.brackets -= 1;
        self.cursor.pass(false);
        Ok(self.ascend(style, children, opening, Some(self.cursor.at)))
    }

    /// Reads what lies between two commas: `a`, `a: b` or `? a : b`.
    fn bracketed_entry(&mut self, floor: usize, closer: Token, children: &mut Siblings) -> Result<(), Error> {
        let explicit = self.cursor.token() == Token::Question;
        let start = self.cursor.start();
        let key = if explicit { self.optional_flow_node(floor, closer)? } else { self.flow_node(floor)? };
        let has_value = if explicit { self.cursor.token() == Token::Colon } else { self.cursor.ends_key(start) };
        if closer == Token::CloseList && !explicit && !has_value {
            self.tree.append(children, key);
            return Ok(());
        }
        let value = if has_value {
            self.optional_flow_node(floor, closer)?
        } else {
            self.nothing(self.tree.nodes[key].span.end)
        };
        let mut pair = Siblings::default();
        let entries = if closer == Token::CloseMap { &mut *children } else { &mut pair };
        self.tree.append(entries, key);
        self.tree.append(entries, value);
        if closer == Token::CloseList {
            let map = self.tree.add_parent(Style::FlowMap, pair, start.at, None);
            self.tree.append(children, map);
        }
        Ok(())
    }

    /// Passes a `?` or a `:` in brackets, and reads the node after it, if there is one.
    fn optional_flow_node(&mut self, floor: usize, closer: Token) -> Result<Id, Error> {
        self.cursor.pass(false);
        let here = self.cursor.at;
        match self.cursor.token() {
            token if token == closer || token == Token::Comma => Ok(self.nothing(here)),
            _ => self.flow_node(floor),
        }
    }

    fn flow_node(&mut self, floor: usize) -> Result<Id, Error> {
        let properties = self.properties()?;
        let node = self.content(floor, properties)?;
        self.attach(node, properties)
    }

    /// Reads an anchor and a tag, in either order. Outside brackets it stops at the end of the line.
    #[inline]
    fn properties(&mut self) -> Result<Properties, Error> {
        let (mut found, line) = (Properties::default(), self.cursor.line);
        loop {
            match self.cursor.token() {
                _ if self.cursor.line != line && self.cursor.brackets == 0 => return Ok(found),
                Token::Anchor if found.anchor.is_none() => {
                    found.anchor = Some(self.anchored.len());
                    self.latest.insert(self.cursor.name()?, self.anchored.len());
                    self.anchored.push(None);
                }
                Token::Tag if found.tag.is_none() => found.tag = Some(self.cursor.tag(&self.handles)?),
                _ => return Ok(found),
            }
        }
    }

    /// Reads a node that is no block list or map. After `properties` it may be empty.
    fn content(&mut self, floor: usize, properties: Properties) -> Result<Id, Error> {
        let scalar = match self.cursor.token() {
            Token::Plain => self.cursor.plain(floor)?,
            Token::Quote => self.cursor.quoted()?,
            Token::Block => self.cursor.block(floor)?,
            Token::OpenList => return self.bracketed(floor, Style::FlowList),
            Token::OpenMap => return self.bracketed(floor, Style::FlowMap),
            _ if properties.any() => return Ok(self.nothing(self.cursor.at)),
            Token::Alias => self.alias()?,
            _ => return Err(self.unexpected(floor, problem::NO_VALUE)),
        };
        Ok(self.tree.add(scalar))
    }

    fn alias(&mut self) -> Result<Written, Error> {
        let start = self.cursor.at;
        let name = self.cursor.name()?;
        let fault = |cause| Error::new(ErrorKind::Value, self.cursor.text, start, cause);
        match self.latest.get(name).map(|&anchor| self.anchored[anchor]) {
            Some(Some(target)) => Ok(Written::new(Style::Plain, Content::Alias(target), start..self.cursor.at)),
            Some(None) => Err(fault("this alias is inside its own anchor, so it would never end")
                .with_wire(format!("yaml: anchor '{name}' value contains itself"))),
            None => Err(fault("`*` starts an alias, but no anchor of this name comes before it in this document")
                .with_hint("define the anchor first (it does not reach past `---`), or put the value in quotes")
                .with_wire(format!("yaml: unknown anchor '{name}' referenced"))),
        }
    }

    #[inline]
    fn attach(&mut self, id: Id, properties: Properties) -> Result<Id, Error> {
        if properties.any() {
            let node = &mut self.tree.nodes[id];
            if matches!(node.content, Content::Alias(_)) {
                return Err(problem::NO_KEY.after_a_value().at(self.cursor.text, node.span.start, node.span.start));
            }
            node.tag = properties.tag;
            if let Some(anchor) = properties.anchor {
                node.anchored = true;
                self.anchored[anchor] = Some(id);
            }
        }
        Ok(id)
    }

    /// An empty scalar.
    fn nothing(&mut self, at: usize) -> Id {
        self.tree.add(Written::new(Style::Plain, Content::Verbatim, at..at))
    }

    fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        Err(Error::too_deep(self.cursor.text, self.cursor.at)
            .with_wire(format!("yaml: exceeded max depth of {MAX_DEPTH}")))
    }

    fn ascend(&mut self, style: Style, children: Siblings, start: usize, end: Option<usize>) -> Id {
        self.depth -= 1;
        self.tree.add_parent(style, children, start, end)
    }

    /// The error for a token that has no place here. A fault in the token itself comes first.
    #[cold]
    fn unexpected(&mut self, floor: usize, problem: Problem) -> Error {
        let follows_value = !self.cursor.fresh && self.cursor.brackets == 0 && problem.is_about_lines();
        let misplaced = self.cursor.fault(if follows_value { problem.after_a_value() } else { problem });
        self.try_token(floor).err().unwrap_or(misplaced)
    }

    /// Reads the next token only to see whether it is sound.
    fn try_token(&mut self, floor: usize) -> Result<(), Error> {
        let token = self.cursor.token();
        let cursor = &mut self.cursor;
        let start = cursor.start();
        let mid_line = !cursor.fresh && cursor.brackets == 0;
        let must_be_key = cursor.fresh && cursor.brackets == 0 && cursor.column() + 1 == floor;
        match token {
            Token::Reserved => return Err(cursor.fault(Problem::reserved(cursor.peek(0)))),
            Token::Dash if mid_line => return Err(cursor.fault(problem::STRAY_DASH)),
            Token::Question if mid_line => return Err(cursor.fault(problem::STRAY_QUESTION)),
            Token::Colon if mid_line => return Err(cursor.fault(problem::STRAY_COLON)),
            Token::Directive => return cursor.directive(&mut self.handles).map(drop),
            Token::Block => return cursor.block(floor).map(drop),
            Token::Plain => drop(cursor.plain(floor)?),
            Token::Quote => drop(cursor.quoted()?),
            Token::Alias | Token::Anchor => drop(cursor.name()?),
            _ => return Ok(()),
        }
        if must_be_key && !cursor.ends_key(start) {
            Err(cursor.fault_from(start.at, problem::NO_COLON))
        } else {
            Ok(())
        }
    }
}
