//! The server's limits on the length and the depth of an expression, and the stack that a deep one needs.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, operators};
use cel::parser::pratt_parser::{Lexer, TokenKind};

use super::loops;

pub(super) const DEEPEST: u16 = 250;
const LONGEST: usize = 100_000;
const TOO_DEEP: &str = "max recursion depth exceeded";

/// What has been read since an opening bracket.
#[derive(Default)]
struct Level {
    /// The operators since the last `,`, `&&` or `||`, each of which may add a level to the tree.
    operators: usize,
    /// The `?:` since the last `,`.
    choices: usize,
    /// How many brackets and `?:` lie around this level.
    nesting: usize,
    /// How deep the tree of the present operand is at least, by its dots, and the most that any operand has had.
    chain: usize,
    longest_chain: usize,
    deepest_inside: usize,
    deepest: usize,
}

/// Gives at least the depth of an expression's tree, found without recursion. It refuses what is too deep to parse.
pub(super) fn measure(source: &str) -> Result<usize, String> {
    use TokenKind::*;
    let length = source.chars().count();
    if length > LONGEST {
        return Err(unplaced(&format!("expression code point size exceeds limit: size: {length}, limit {LONGEST}")));
    }
    let (mut lexer, mut level, mut outer) = (Lexer::new(source), Level::default(), Vec::new());
    let (mut deepest, mut previous) = (0, TokEnd);
    loop {
        let token = lexer.lex().kind;
        match token {
            TokEnd | TokError => return Ok(deepest),
            TokLeftParen | TokLeftBracket | TokLeftBrace => {
                let inner = Level { nesting: level.nesting + level.choices + 1, ..Level::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            TokRightParen | TokRightBracket | TokRightBrace => {
                let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.operators += 1;
                level.chain = level.chain.max(inner.longest_chain);
                level.deepest_inside = level.deepest_inside.max(inner.deepest);
            }
            TokComma => (level.operators, level.choices, level.chain, level.deepest_inside) = (0, 0, 0, 0),
            TokLogicalAnd | TokLogicalOr => (level.operators, level.chain, level.deepest_inside) = (0, 0, 0),
            // After these, it marks something as optional.
            TokQuestion if matches!(previous, TokDot | TokLeftBracket | TokLeftBrace | TokComma) => {}
            TokQuestion => (level.choices, level.chain) = (level.choices + 1, 0),
            TokColon => level.chain = 0,
            TokDot => (level.operators, level.chain) = (level.operators + 1, level.chain + 1),
            TokIn | TokMinus | TokPlus | TokAsterisk | TokSlash | TokPercent | TokExclamation | TokEqualEqual
            | TokExclamationEqual | TokLess | TokLessEqual | TokGreater | TokGreaterEqual => {
                (level.operators, level.chain) = (level.operators + 1, 0);
            }
            TokWhitespace | TokComment => continue,
            _ => {}
        }
        // The empty brackets of a call hold no expression.
        if !matches!(token, TokLeftParen | TokLeftBracket | TokLeftBrace)
            && level.nesting + level.choices >= DEEPEST.into()
        {
            return Err(unplaced(&format!("expression recursion limit exceeded: {DEEPEST}")));
        }
        if level.chain > DEEPEST.into() {
            return Err(unplaced(TOO_DEEP));
        }
        previous = token;
        level.longest_chain = level.longest_chain.max(level.chain);
        level.deepest = level.deepest.max(level.operators + level.choices + level.deepest_inside);
        deepest = deepest.max(level.deepest + outer.len() * 2);
    }
}

/// Refuses a tree with too many selections, method calls and operators on one path.
pub(super) fn check(root: &IdedExpr) -> Result<(), String> {
    let mut unvisited = vec![(root, 0)];
    while let Some((expr, above)) = unvisited.pop() {
        let (counts, children): (bool, Vec<&IdedExpr>) = match &expr.expr {
            Expr::Select(select) => (true, vec![&select.operand]),
            Expr::Call(call) => {
                let is_logic = [operators::LOGICAL_AND, operators::LOGICAL_OR].contains(&call.func_name.as_str());
                let counts = call.target.is_some() || call.func_name.starts_with(['_', '@']) && !is_logic;
                (counts, call.target.as_deref().into_iter().chain(&call.args).collect())
            }
            Expr::Comprehension(expansion) => {
                let each = loops::of_expansion(expansion).into_iter();
                (true, each.flat_map(|each| [each.range, each.body].into_iter().chain(each.filter)).collect())
            }
            Expr::List(list) => (false, list.elements.iter().collect()),
            Expr::Map(map) => (false, map.entries.iter().flat_map(|entry| parts(&entry.expr)).collect()),
            Expr::Struct(message) => (false, message.entries.iter().flat_map(|entry| parts(&entry.expr)).collect()),
            Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => continue,
        };
        let depth = above + u16::from(counts);
        if depth > DEEPEST {
            return Err(unplaced(TOO_DEEP));
        }
        unvisited.extend(children.into_iter().map(|child| (child, depth)));
    }
    Ok(())
}

fn parts(entry: &EntryExpr) -> Vec<&IdedExpr> {
    match entry {
        EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
        EntryExpr::StructField(field) => vec![&field.value],
    }
}

fn unplaced(problem: &str) -> String {
    format!("ERROR: <input>:-1:0: {problem}")
}

/// Runs `work` with the stack for parsing, checking and dropping a tree of a depth that [`measure`] has given.
pub(super) fn with_stack_for<T>(depth: usize, work: impl FnOnce() -> T) -> T {
    let bytes = (depth.min(1000) * 32 + depth + 128) * 1024;
    stacker::maybe_grow(bytes, bytes, work)
}

/// Runs one level of a walk through a checked tree, on a new stack if this one runs low.
pub(super) fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 2 * 1024 * 1024, work)
}
