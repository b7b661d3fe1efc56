//! Parsing, and errors that point into an expression's text.

use cel::parser::pratt_parser::{Lexer, TokenKind};
use cel::parser::{Parser, PrattParser};
use cel::{IdedExpr, ParseErrors};

/// How deep a tree may be. The server's limit is 250; all that walks a tree here recurses.
const DEEPEST: u16 = 90;
/// The slow parser needs far more stack for each level.
const DEEPEST_TO_EXPLAIN: u16 = 16;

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

/// What has been read since an opening bracket.
#[derive(Default)]
struct Level {
    /// The operators since the last `,`, `&&` or `||`, each of which may add a level to the tree.
    operators: usize,
    choices: usize,
    deepest_inside: usize,
    deepest: usize,
}

/// At least the depth of an expression's tree, found without recursion.
fn depth(source: &str) -> usize {
    use TokenKind::*;
    let (mut lexer, mut level, mut outer) = (Lexer::new(source), Level::default(), Vec::new());
    let mut deepest = 0;
    loop {
        match lexer.lex().kind {
            TokEnd | TokError => return deepest,
            TokLeftParen | TokLeftBracket | TokLeftBrace => outer.push(std::mem::take(&mut level)),
            TokRightParen | TokRightBracket | TokRightBrace => {
                let inside = level.deepest;
                level = outer.pop().unwrap_or_default();
                level.operators += 1;
                level.deepest_inside = level.deepest_inside.max(inside);
            }
            TokComma => level = Level { deepest: level.deepest, ..Level::default() },
            TokLogicalAnd | TokLogicalOr => (level.operators, level.deepest_inside) = (0, 0),
            TokQuestion => level.choices += 1,
            TokDot | TokIn | TokMinus | TokPlus | TokAsterisk | TokSlash | TokPercent | TokExclamation
            | TokEqualEqual | TokExclamationEqual | TokLess | TokLessEqual | TokGreater | TokGreaterEqual => {
                level.operators += 1
            }
            _ => {}
        }
        level.deepest = level.deepest.max(level.operators + level.choices + level.deepest_inside);
        deepest = deepest.max(level.deepest + outer.len() * 2);
    }
}

pub(super) fn check_depth(source: &str) -> Result<(), String> {
    if depth(source) > 2 * usize::from(DEEPEST) { Err("it is nested too deeply".to_owned()) } else { Ok(()) }
}

fn parse_quickly(source: &str) -> Result<IdedExpr, ParseErrors> {
    PrattParser::new()
        .max_recursion_depth(DEEPEST)
        .enable_optional_syntax(true)
        .enable_variadic_operator_asts(true)
        .parse(source)
}

/// Parses an expression that has passed [`check_depth`].
pub(super) fn parse(source: &str) -> Result<IdedExpr, String> {
    parse_quickly(source).map_err(|errors| {
        // The crate's slower parser comes from the same grammar as the server's, and so words its errors alike.
        let slowly = || Parser::new().enable_optional_syntax(true).parse(source).err();
        let alike = (depth(source) <= DEEPEST_TO_EXPLAIN.into()).then(|| std::panic::catch_unwind(slowly).ok()?);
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
        let bracket = rest.map(str::trim_start).filter(|rest| is_name && rest.starts_with(['(', '{']));
        bracket.map_or(start as usize, |rest| source.len() - rest.len())
    };
    let mut placed: Vec<(usize, &str)> = issues.iter().map(|issue| (offset(issue), issue.message.as_str())).collect();
    placed.sort_by_key(|(offset, _)| *offset);
    let lines = placed.into_iter().take(100).map(|(offset, message)| {
        let before = source.get(..offset).unwrap_or_default();
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count();
        point(source, before.matches('\n').count() + 1, column, message)
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// An error with its line, and a caret under its column. Under a character beyond ASCII the signs are wide.
fn point(source: &str, line: usize, column: usize, message: &str) -> String {
    let text = source.split('\n').nth(line - 1).unwrap_or_default().replace('\t', " ");
    let dots: String = text.chars().take(column).map(|letter| if letter.is_ascii() { '.' } else { '．' }).collect();
    let caret = if text.chars().nth(column).is_none_or(|letter| letter.is_ascii()) { '^' } else { '＾' };
    format!("ERROR: <input>:{line}:{}: {message}\n | {text}\n | {dots}{caret}", column + 1)
}
