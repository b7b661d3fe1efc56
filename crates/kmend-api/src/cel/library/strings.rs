//! Strings and regular expressions. Positions count characters.

use super::{Cost, Function, Run, printf};
use crate::cel::expression::Failure;
use crate::cel::value::{Outcome, Val};
use crate::go::matcher::Matcher;
use crate::go::regexp::Pattern;

/// No string that is longer can be paid for.
const LONGEST: usize = 10_000_000;

const TEST: &str = "string.(string) -> bool";
const CHANGE: &str = "string.() -> string";
const SEARCH: &str = "string.(string) -> int; string.(string, int) -> int";
const DIVIDE: &str = "string.(string) -> list(string); string.(string, int) -> list(string)";
const MATCHES: Run = |a| with_regex(a, "", |regex, text| regex.is_match(text).into());

pub(super) const ALL: &[Function] = &[
    (super::ESCAPE_KEY, "(string) -> string", Cost::Copy, |a| {
        Ok(a[0].text()?.replace('~', "~0").replace('/', "~1").into())
    }),
    ("contains", TEST, Cost::Substring, |a| Ok(a[0].text()?.contains(a[1].text()?).into())),
    ("startsWith", TEST, Cost::Affix, |a| Ok(a[0].text()?.starts_with(a[1].text()?).into())),
    ("endsWith", TEST, Cost::Affix, |a| Ok(a[0].text()?.ends_with(a[1].text()?).into())),
    ("matches", TEST, Cost::Regex, MATCHES),
    ("matches", "(string, string) -> bool", Cost::Unit, MATCHES),
    ("find", "string.(string) -> string", Cost::Find, |a| {
        with_regex(a, "Illegal regex: ", |regex, text| owned(regex.find(text, 1).pop().unwrap_or_default()))
    }),
    ("findAll", DIVIDE, Cost::Find, |a| {
        let most = limit(a.get(2))?;
        with_regex(a, "Illegal regex: ", |regex, text| regex.find(text, most).into_iter().map(owned).collect())
    }),
    ("lowerAscii", CHANGE, Cost::Copy, |a| Ok(a[0].text()?.to_ascii_lowercase().into())),
    ("upperAscii", CHANGE, Cost::Copy, |a| Ok(a[0].text()?.to_ascii_uppercase().into())),
    ("trim", CHANGE, Cost::Copy, |a| Ok(owned(a[0].text()?.trim()))),
    ("charAt", "string.(int) -> string", Cost::Unit, |a| {
        let rest = &a[0].text()?[offset(a[0].text()?, a[1].int()?)?..];
        Ok(owned(&rest[..rest.ceil_char_boundary(1)]))
    }),
    ("substring", "string.(int) -> string; string.(int, int) -> string", Cost::Copy, substring),
    ("indexOf", SEARCH, Cost::Scan(1), |a| search(a, false)),
    ("lastIndexOf", SEARCH, Cost::Scan(1), |a| search(a, true)),
    ("replace", "string.(string, string) -> string; string.(string, string, int) -> string", Cost::Replace, replace),
    ("split", DIVIDE, Cost::Split, split),
    ("join", "list(string).() -> string; list(string).(string) -> string", Cost::Join, join),
    ("strings.quote", "(string) -> string", Cost::Quote, |a| Ok(quote(a[0].text()?).into())),
    ("format", "string.(list(dyn)) -> string", Cost::Scan(1), |a| {
        Ok(printf::format(a[0].text()?, &a[1].list()?, LONGEST)?.into())
    }),
];

fn owned<'a>(text: &str) -> Val<'a> {
    Val::Text(text.into())
}

/// A count that may be left out or negative, to mean all.
fn limit(count: Option<&Val>) -> Result<usize, Failure> {
    Ok(count.map_or(Ok(-1), Val::int)?.try_into().unwrap_or(usize::MAX))
}

/// Runs the pattern in the second argument on the text in the first.
fn with_regex<'a>(args: &[Val], if_invalid: &str, run: impl FnOnce(&Matcher, &str) -> Val<'a>) -> Outcome<'a> {
    let computed;
    let pattern = if let Val::Pattern(pattern) = args[1] {
        pattern
    } else {
        computed = Pattern::new(args[1].text()?);
        &computed
    };
    let regex = pattern.matcher().map_err(|why| match Pattern::problem(&pattern.source) {
        Some(problem) => format!("{if_invalid}{problem}").into(),
        None => Failure::Beyond(why.to_owned()),
    })?;
    Ok(run(regex, args[0].text()?))
}

/// The byte at which a character starts, or the text ends.
fn offset(text: &str, index: i64) -> Result<usize, Failure> {
    let mut starts = text.char_indices().map(|(start, _)| start).chain([text.len()]);
    usize::try_from(index)
        .ok()
        .and_then(|index| starts.nth(index))
        .ok_or_else(|| format!("index out of range: {index}").into())
}

fn substring<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (text, start, end) = (args[0].text()?, args[1].int()?, args.get(2).map(Val::int).transpose()?);
    if let Some(end) = end.filter(|end| *end < start) {
        return Err(format!("invalid substring range. start: {start}, end: {end}").into());
    }
    Ok(owned(&text[offset(text, start)?..end.map_or(Ok(text.len()), |end| offset(text, end))?]))
}

/// Where a part first starts from some position on, or last starts up to it.
fn search<'a>(args: &[Val], is_backwards: bool) -> Outcome<'a> {
    let (text, part, from) = (args[0].text()?, args[1].text()?, args.get(2).map(Val::int).transpose()?);
    let found = match from.map(|from| (from, offset(text, from))) {
        Some((from, _)) if part.is_empty() => return Ok(from.into()),
        Some((..0, Err(problem))) => return Err(problem),
        Some((_, Ok(from))) if from < text.len() && is_backwards => {
            text[..text.floor_char_boundary(from + part.len())].rfind(part)
        }
        Some((_, Ok(from))) if from < text.len() => text[from..].find(part).map(|found| from + found),
        Some(_) => None,
        None if is_backwards => text.rfind(part),
        None => text.find(part),
    };
    Ok(Val::Int(found.map_or(-1, |found| text[..found].chars().count() as i64)))
}

fn replace<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (text, old, new, most) = (args[0].text()?, args[1].text()?, args[2].text()?, limit(args.get(3))?);
    if text.matches(old).take(most).count().saturating_mul(new.len()) > LONGEST {
        return Err(Failure::TooCostly);
    }
    Ok(text.replacen(old, new, most).into())
}

fn split<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (text, separator, most) = (args[0].text()?, args[1].text()?, limit(args.get(2))?);
    if !separator.is_empty() {
        return Ok(text.splitn(most, separator).map(owned).collect());
    }
    let letters = text.char_indices().take(most).enumerate();
    Ok(letters
        .map(
            |(index, (start, letter))| {
                if index + 1 == most { owned(&text[start..]) } else { letter.to_string().into() }
            },
        )
        .collect())
}

fn join<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (separator, mut joined) = (args.get(1).map_or(Ok(""), Val::text)?, String::new());
    for (index, item) in args[0].list()?.iter().enumerate() {
        joined.extend([if index == 0 { "" } else { separator }, item?.text()?]);
        if joined.len() > LONGEST {
            return Err(Failure::TooCostly);
        }
    }
    Ok(joined.into())
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            '\x07'..='\r' => quoted.extend(['\\', b"abtnvfr"[letter as usize - 7].into()]),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}
