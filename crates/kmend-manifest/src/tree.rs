//! A document as it was written: its nodes, their styles and their places, with nothing typed yet.

use std::ops::Range;

/// How a node was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// A scalar with no quotes, or nothing at all. YAML guesses its type.
    Plain,
    /// A scalar in `'`.
    SingleQuoted,
    /// A scalar in `"`.
    DoubleQuoted,
    /// A scalar under `|`.
    Literal,
    /// A scalar under `>`.
    Folded,
    /// A list of `- ` lines.
    BlockList,
    /// A list in `[]`.
    FlowList,
    /// A map of `key: value` lines.
    BlockMap,
    /// A map in `{}`, or a lone pair in `[]`.
    FlowMap,
}

impl Style {
    /// Whether the node is a list.
    pub fn is_list(self) -> bool {
        matches!(self, Self::BlockList | Self::FlowList)
    }

    /// Whether the node is a map.
    pub fn is_map(self) -> bool {
        matches!(self, Self::BlockMap | Self::FlowMap)
    }
}

/// The tags that change how a scalar is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tag {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
    /// `!!merge`, or a bare `!`. Either leaves a string, unless that is the key `<<`.
    Merge,
    /// `!!str`, and any tag that is not known.
    Str,
}

/// A node's index in its [`Tree`].
pub(crate) type Id = usize;

#[derive(Debug)]
pub(crate) enum Content {
    /// A scalar whose value is its own text, less any quotes.
    Verbatim,
    /// A scalar with escapes or several lines.
    Text(Box<str>),
    /// The first of a list's items, or of a map's alternating keys and values.
    Children(Option<Id>),
    Alias(Id),
}

#[derive(Debug)]
pub(crate) struct Written {
    pub style: Style,
    pub tag: Option<Tag>,
    pub anchored: bool,
    pub content: Content,
    /// Where it is, without its anchor and tag.
    pub span: Range<usize>,
    next: Option<Id>,
}

impl Written {
    pub(crate) fn new(style: Style, content: Content, span: Range<usize>) -> Self {
        Self { style, tag: None, anchored: false, content, span, next: None }
    }

    /// A scalar's value before typing. `text` is the document's.
    pub(crate) fn scalar<'a>(&'a self, text: &'a str) -> Option<&'a str> {
        match &self.content {
            Content::Verbatim if self.style == Style::Plain => Some(&text[self.span.clone()]),
            Content::Verbatim => Some(&text[self.span.start + 1..self.span.end - 1]),
            Content::Text(value) => Some(value),
            Content::Children(_) | Content::Alias(_) => None,
        }
    }
}

/// The children of a list or map that is being read.
#[derive(Default)]
pub(crate) struct Siblings {
    first: Option<Id>,
    last: Option<Id>,
}

/// All the nodes of a document. A node comes after its children, so the root is the last.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub nodes: Vec<Written>,
    /// Where the text that the parser never looked at begins.
    pub unread: Option<usize>,
}

impl Tree {
    /// A document that is nothing but null.
    pub(crate) fn blank() -> Self {
        Self { nodes: vec![Written::new(Style::Plain, Content::Verbatim, 0..0)], unread: None }
    }

    pub(crate) fn root(&self) -> Id {
        self.nodes.len() - 1
    }

    pub(crate) fn add(&mut self, node: Written) -> Id {
        self.nodes.push(node);
        self.root()
    }

    pub(crate) fn append(&mut self, siblings: &mut Siblings, id: Id) {
        match siblings.last.replace(id) {
            Some(last) => self.nodes[last].next = Some(id),
            None => siblings.first = Some(id),
        }
    }

    /// Adds a list or map. With no `end` of its own, it ends where its last child does.
    pub(crate) fn add_parent(&mut self, style: Style, children: Siblings, start: usize, end: Option<usize>) -> Id {
        let end = end.or(children.last.map(|last| self.nodes[last].span.end)).unwrap_or(start);
        self.add(Written::new(style, Content::Children(children.first), start..end))
    }

    /// The node itself, or the one that it is an alias of.
    pub(crate) fn target(&self, id: Id) -> Id {
        if let Content::Alias(target) = self.nodes[id].content { target } else { id }
    }

    pub(crate) fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let first = if let Content::Children(first) = self.nodes[id].content { first } else { None };
        std::iter::successors(first, |&child| self.nodes[child].next)
    }

    pub(crate) fn pairs(&self, id: Id) -> impl Iterator<Item = (Id, Id)> {
        let mut children = self.children(id);
        std::iter::from_fn(move || children.next().zip(children.next()))
    }
}
