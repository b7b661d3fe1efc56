//! Parsing, and errors that point into an expression's text.

use cel::parser::pratt_parser::{Lexer, TokenKind};
use cel::parser::{Parser, PrattParser};
use cel::{IdedExpr, ParseErrors};

use super::depth::{self, DEEPEST};

/// The slow parser needs far more stack for each level.
const DEEPEST_TO_EXPLAIN: usize = 16;

/// A problem with the node that has this ID.
pub(super) struct Issue {
    pub(super) node: u64,
    pub(super) message: String,
}

impl Issue {
    pub(super) fn new(node: u64, message: impl Into<String>) -> Issue {
        Issue { node, message: message.into() }
    }
}

/// Parses an expression and hands its tree to `check`, with enough stack for both.
pub(super) fn parsed<T>(source: &str, check: impl FnOnce(&IdedExpr) -> Result<T, String>) -> Result<T, String> {
    let depth = depth::measure(source)?;
    depth::with_stack_for(depth, || {
        let tree = parse(source, depth)?;
        depth::check(&tree)?;
        match short_exists_one(source) {
            Some(offset) => Err(point_at(source, offset, "undeclared reference to 'existsOne' (in container '')")),
            None => check(&tree),
        }
    })
}

/// Where `existsOne` is called with one variable. The parser expands that as a macro, which the server lacks.
fn short_exists_one(source: &str) -> Option<usize> {
    use TokenKind::*;
    let (mut lexer, mut open, mut previous) = (Lexer::new(source), Vec::new(), "");
    source.find("existsOne")?;
    loop {
        let token = lexer.lex();
        match token.kind {
            TokEnd | TokError => return None,
            TokWhitespace | TokComment => continue,
            TokLeftParen | TokLeftBracket | TokLeftBrace => open.push((previous == "existsOne", token.start, 0)),
            TokComma => open.last_mut().into_iter().for_each(|(_, _, commas)| *commas += 1),
            TokRightParen | TokRightBracket | TokRightBrace => {
                if let Some((true, offset, 1)) = open.pop() {
                    return Some(offset);
                }
            }
            _ => {}
        }
        previous = source.get(token.start..token.end).unwrap_or_default();
    }
}

fn parse_quickly(source: &str) -> Result<IdedExpr, ParseErrors> {
    PrattParser::new()
        .max_recursion_depth(DEEPEST)
        .enable_optional_syntax(true)
        .enable_variadic_operator_asts(true)
        .parse(source)
}

fn parse(source: &str, depth: usize) -> Result<IdedExpr, String> {
    parse_quickly(source).map_err(|errors| {
        // The crate's slower parser comes from the same grammar as the server's, and so words its errors alike.
        let slowly = || Parser::new().enable_optional_syntax(true).parse(source).err();
        let alike = (depth <= DEEPEST_TO_EXPLAIN).then(|| std::panic::catch_unwind(slowly).ok()?);
        let errors = alike.flatten().unwrap_or(errors).errors.into_iter();
        // It also tells of the holes that its recovery from an error leaves.
        let lines = errors.filter(|error| !error.msg.starts_with("Incomplete `")).map(|error| {
            point(source, error.pos.0.max(1).unsigned_abs(), error.pos.1.max(1).unsigned_abs() - 1, &error.msg)
        });
        lines.collect::<Vec<_>>().join("\n")
    })
}

/// The issues of an expression that parses, in the order of their places.
pub(super) fn explain(source: &str, issues: &[Issue]) -> String {
    // The quick parser hands out the places of nodes only with an error.
    let errors = parse_quickly(&format!("{source}\n)")).err().into_iter().flat_map(|errors| errors.errors);
    let places = errors.filter_map(|error| error.source_info).next().unwrap_or_default();
    let offset = |issue: &Issue| {
        let (start, end) = places.offset_for(issue.node).unwrap_or_default();
        let (token, rest) = (source.get(start as usize..end as usize), source.get(end as usize..));
        // Of a call or a struct, the server points at the bracket that follows the name.
        let is_name = token.is_some_and(|token| token != "in" && token.starts_with(char::is_alphabetic));
        let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_');
        let after_dots = rest.filter(|_| token == Some(".")).map(|rest| rest.trim_start_matches(is_of_name));
        let bracket = rest.map(str::trim_start).filter(|rest| is_name && rest.starts_with(['(', '{']));
        let bracket = bracket.or(after_dots.filter(|rest| rest.starts_with('{')));
        bracket.map_or(start as usize, |rest| source.len() - rest.len())
    };
    let mut placed: Vec<(usize, &str)> = issues.iter().map(|issue| (offset(issue), issue.message.as_str())).collect();
    placed.sort_by_key(|(offset, _)| *offset);
    let lines = placed.into_iter().take(100).map(|(offset, message)| point_at(source, offset, message));
    lines.collect::<Vec<_>>().join("\n")
}

fn point_at(source: &str, offset: usize, message: &str) -> String {
    let before = source.get(..offset).unwrap_or_default();
    let column = before.chars().rev().take_while(|letter| *letter != '\n').count();
    point(source, before.matches('\n').count() + 1, column, message)
}

/// An error with its line, and a caret under its column. Under a character beyond ASCII the signs are wide.
fn point(source: &str, line: usize, column: usize, message: &str) -> String {
    if source.is_empty() {
        return format!("ERROR: <input>:1:0: {message}");
    }
    let text = source.split('\n').nth(line - 1).unwrap_or_default().replace('\t', " ");
    let dots: String = text.chars().take(column).map(|letter| if letter.is_ascii() { '.' } else { '．' }).collect();
    let caret = if text.chars().nth(column).is_none_or(|letter| letter.is_ascii()) { '^' } else { '＾' };
    format!("ERROR: <input>:{line}:{}: {message}\n | {text}\n | {dots}{caret}", column + 1)
}
