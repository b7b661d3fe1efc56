//! The grammar of templates.

use serde_json::Value;

use super::error::JsonPathError;

/// How deep ranges may nest.
const MAX_RANGES: usize = 64;

/// A stretch of a template.
#[derive(Debug, Clone)]
pub(super) enum Part {
    /// An expression, or text as an expression that gives it.
    Print(Vec<Selector>),
    /// `{range …}body{end}`. With no `{end}`, the body runs to the end of the template.
    Range { over: Vec<Selector>, body: Vec<Part>, closed: bool },
}

/// One step of an expression, from some values to others.
#[derive(Debug, Clone)]
pub(super) enum Selector {
    Key(String),
    /// `.*`
    Children,
    /// `..`
    Descendants,
    Slice(Slice),
    Union(Vec<Vec<Selector>>),
    /// `[?(left)]`, or `[?(left operator right)]`.
    Filter(Vec<Selector>, Option<(String, Vec<Selector>)>),
    Literal(Value),
    /// `range`, `end`, or a mistake.
    Word(String),
}

/// `[start:end:step]`, or `[start]`, which is `single`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slice {
    pub start: i64,
    pub end: Option<i64>,
    pub step: Option<i64>,
    pub single: bool,
}

fn syntax<T>(message: impl Into<String>) -> Result<T, JsonPathError> {
    Err(JsonPathError::Syntax(message.into()))
}

pub(super) fn template(mut rest: &str) -> Result<Vec<Part>, JsonPathError> {
    Ok(parts(&mut rest, 0)?.0)
}

/// Parses up to the end of the template or of a range. Gives whether it met an `{end}`.
fn parts(rest: &mut &str, depth: usize) -> Result<(Vec<Part>, bool), JsonPathError> {
    let mut found = Vec::new();
    while !rest.is_empty() {
        let Some(inside) = rest.strip_prefix('{') else {
            found.push(Part::Print(vec![Selector::Literal(take_until(rest, |c| c == '{').into())]));
            continue;
        };
        *rest = inside;
        let mut selectors = expression(rest)?;
        let mut has = |word: &str| {
            selectors.extract_if(.., |selector| matches!(selector, Selector::Word(this) if this == word)).count() > 0
        };
        match (has("range"), has("end")) {
            (_, true) if depth == 0 => return syntax("not in range, nothing to end"),
            (_, true) => return Ok((found, true)),
            (true, _) if depth == MAX_RANGES => return syntax("too many ranges inside each other"),
            (true, _) => {
                let (body, closed) = parts(rest, depth + 1)?;
                found.push(Part::Range { over: selectors, body, closed });
            }
            _ => found.push(Part::Print(selectors)),
        }
    }
    Ok((found, false))
}

fn take_until<'a>(rest: &mut &'a str, stop: impl FnMut(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(stop).unwrap_or(rest.len()));
    taken
}

fn ends_name(character: char) -> bool {
    " \t\r\n.,[]$@{}".contains(character)
}

fn starts_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

/// Parses an expression and its closing brace.
fn expression(rest: &mut &str) -> Result<Vec<Selector>, JsonPathError> {
    let mut selectors = Vec::new();
    loop {
        let (whole, mut characters) = (*rest, rest.chars());
        let first = characters.next();
        *rest = characters.as_str();
        match first {
            Some('}') => return Ok(selectors),
            None | Some('\r' | '\n') => return syntax("unclosed action"),
            // Even `$` means the current value, not the root.
            Some(' ' | '@' | '$') => {}
            Some('.') if rest.starts_with('.') => {
                if matches!(selectors.last(), Some(Selector::Descendants)) {
                    return syntax("invalid multiple recursive descent");
                }
                *rest = &rest[1..];
                selectors.push(Selector::Descendants);
                if rest.starts_with(starts_name) {
                    selectors.push(key(rest));
                }
            }
            Some('.') => selectors.push(key(rest)),
            Some('[') if rest.starts_with("?(") => selectors.push(filter(rest)?),
            Some('[') => {
                let inside = take_until(rest, |c| c == ']' || c == '\n');
                *rest = rest.strip_prefix(']').map_or_else(|| syntax("unterminated array"), Ok)?;
                selectors.extend(subscript(inside)?);
            }
            Some(quote @ ('"' | '\'')) => selectors.push(Selector::Literal(string(rest, quote)?.into())),
            Some('+' | '-' | '0'..='9') => {
                let text = &whole[..1 + take_until(rest, |c| c != '.' && !c.is_ascii_digit()).len()];
                let number = text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<f64>().map(Value::from));
                selectors.push(Selector::Literal(number.or_else(|_| syntax(format!("cannot parse number {text}")))?));
            }
            Some(letter) if starts_name(letter) => {
                let word = &whole[..letter.len_utf8() + take_until(rest, ends_name).len()];
                selectors.push(
                    word.parse()
                        .map_or_else(|_| Selector::Word(word.into()), |truth| Selector::Literal(Value::Bool(truth))),
                );
            }
            Some(other) => {
                let shown = if other.is_control() { String::new() } else { format!(" '{other}'") };
                return syntax(format!("unrecognized character in action: U+{:04X}{shown}", u32::from(other)));
            }
        }
    }
}

/// Parses an expression that stands inside another.
fn inner(text: &str) -> Result<Vec<Selector>, JsonPathError> {
    expression(&mut format!("{text}}}").as_str())
}

/// Parses the name after a dot. A backslash keeps the next character from ending it.
fn key(rest: &mut &str) -> Selector {
    let mut escaped = false;
    let name = take_until(rest, |character| {
        let ends = !escaped && ends_name(character);
        escaped = !escaped && character == '\\';
        ends
    });
    if name == "*" { Selector::Children } else { Selector::Key(name.replace('\\', "")) }
}

/// Parses what stands between square brackets, unless it is a filter.
fn subscript(inside: &str) -> Result<Vec<Selector>, JsonPathError> {
    if inside.contains(',') {
        let members = inside.split(',').map(|member| subscript(member.trim_matches(' ')));
        return Ok(vec![Selector::Union(members.collect::<Result<_, _>>()?)]);
    }
    // Quotes do not protect dots: `['a.b']` is `.a.b` (case yaml/jsonpath).
    if let Some(name) = inside.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).filter(|n| !n.contains('\''))
    {
        return inner(&format!(".{name}"));
    }
    let bounds: Vec<&str> = if inside == "*" { ":" } else { inside }.split(':').collect();
    let is_numeral = |bound: &&str| bound.strip_prefix('-').unwrap_or(bound).bytes().all(|byte| byte.is_ascii_digit());
    if bounds.len() > 3 || !bounds.iter().all(is_numeral) {
        return syntax(format!("invalid array index {inside}"));
    }
    let bound = |index: usize| match bounds.get(index) {
        None | Some(&"") => Ok(None),
        Some(text) => text.parse().map(Some).or_else(|_| syntax(format!("array index {text} is not a number"))),
    };
    let start = bound(0)?.unwrap_or(0);
    Ok(vec![Selector::Slice(Slice { start, end: bound(1)?, step: bound(2)?, single: bounds.len() == 1 })])
}

/// Parses from the `?(` of a filter to its `]`.
fn filter(rest: &mut &str) -> Result<Selector, JsonPathError> {
    *rest = &rest[2..];
    // Only the first quoted string may hold a parenthesis.
    let (mut quote, mut quoting, mut previous) = (None, false, '(');
    let condition = take_until(rest, |character| {
        if quote.is_none() && matches!(character, '"' | '\'') {
            (quote, quoting) = (Some(character), true);
        } else if quote == Some(character) && previous != '\\' {
            quoting = false;
        }
        previous = character;
        character == '\n' || (character == ')' && !quoting)
    });
    if !rest.starts_with(')') {
        return syntax("unterminated filter");
    }
    *rest = rest.strip_prefix(")]").map_or_else(|| syntax("unclosed array expect ]"), Ok)?;

    let is_operator = |character| "!<>=".contains(character);
    let mut right = condition;
    let left = take_until(&mut right, is_operator);
    let operator = take_until(&mut right, |character| !is_operator(character));
    if left.is_empty() || right.is_empty() {
        return Ok(Selector::Filter(inner(condition)?, None));
    }
    Ok(Selector::Filter(inner(left)?, Some((operator.to_owned(), inner(right)?))))
}

/// Parses a string after its opening quote, with Go's escapes.
fn string(rest: &mut &str, quote: char) -> Result<String, JsonPathError> {
    let mut previous = quote;
    let body = take_until(rest, |c| (std::mem::replace(&mut previous, c) != '\\' && c == quote) || c == '\n');
    *rest = rest.strip_prefix(quote).map_or_else(|| syntax("unterminated quoted string"), Ok)?;
    unescape(body, quote)
        .map_or_else(|| syntax(format!("unquote string {quote}{body}{quote} error invalid syntax")), Ok)
}

fn unescape(mut rest: &str, quote: char) -> Option<String> {
    let mut bytes = Vec::new();
    loop {
        bytes.extend(take_until(&mut rest, |c| c == '\\').bytes());
        let Some(escape) = rest.strip_prefix('\\') else { return Some(String::from_utf8_lossy(&bytes).into_owned()) };
        let number = |digits: std::ops::Range<usize>, radix| {
            escape.get(digits)?.chars().try_fold(0, |sum, digit| Some(sum * radix + digit.to_digit(radix)?))
        };
        let letter = escape.chars().next()?;
        let (code, length) = match letter {
            'x' => (number(1..3, 16)?, 3),
            'u' => (number(1..5, 16)?, 5),
            'U' => (number(1..9, 16)?, 9),
            '0'..='7' => (number(0..3, 8)?, 3),
            _ if letter == '\\' || letter == quote => (letter.into(), 1),
            _ => (0x07 + u32::try_from("abtnvfr".find(letter)?).ok()?, 1),
        };
        match letter {
            'u' | 'U' => bytes.extend(char::from_u32(code)?.to_string().bytes()),
            _ => bytes.push(u8::try_from(code).ok()?),
        }
        rest = &escape[length..];
    }
}
