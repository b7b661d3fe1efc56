//! `'%s of %d'.format([…])`.

use crate::cel::expression::Failure;
use crate::cel::ty;
use crate::cel::value::{List, Val};
use crate::go::Quoted;

pub(in crate::cel) enum Piece<'a> {
    Text(&'a str),
    /// A verb, and its precision.
    Clause(char, usize),
}

/// The pieces of a format string. Nothing after an error is to be read.
pub(in crate::cel) fn pieces(mut rest: &str) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    std::iter::from_fn(move || {
        let piece;
        if let Some(after) = rest.strip_prefix("%%") {
            (piece, rest) = ("%", after);
        } else if let Some(clause) = rest.strip_prefix('%') {
            rest = clause;
            return Some(if rest.is_empty() {
                Err("unexpected end of string".to_owned())
            } else {
                read_clause(&mut rest)
            });
        } else {
            (piece, rest) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
        }
        (!piece.is_empty()).then_some(Ok(Piece::Text(piece)))
    })
}

fn read_clause<'a>(rest: &mut &'a str) -> Result<Piece<'a>, String> {
    const UNREADABLE: &str = "could not parse formatting clause";
    let mut precision = 6;
    if let Some(after) = rest.strip_prefix('.') {
        let digits;
        (digits, *rest) = after.split_at(after.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(after.len()));
        precision = digits.parse::<u8>().map_err(|_| {
            format!(
                "{UNREADABLE}: error while parsing precision: error while converting precision to integer: strconv.Atoi: \
                parsing \"{digits}\": invalid syntax"
            )
        })?;
    }
    let verb;
    (verb, *rest) = rest.split_at(rest.ceil_char_boundary(1));
    let known = verb.chars().find(|verb| "sdfebxXo".contains(*verb));
    known
        .map(|verb| Piece::Clause(verb, precision.into()))
        .ok_or_else(|| format!("{UNREADABLE}: unrecognized formatting clause \"{verb}\""))
}

/// Whether a verb takes a value of this type.
pub(in crate::cel) fn takes(verb: char, type_name: &str) -> Result<(), String> {
    let (types, problem): (&[&str], _) = match verb {
        'd' => (&["int", "uint"], "decimal clause can only be used on integers"),
        'f' => (&["double", "string"], "fixed-point clause can only be used on doubles"),
        'e' => (&["double", "string"], "scientific clause can only be used on doubles"),
        'b' => (&["int", "uint", "bool"], "only integers and bools can be formatted as binary"),
        'o' => (&["int", "uint"], "octal clause can only be used on integers"),
        'x' | 'X' => {
            (&["int", "uint", "string", "bytes"], "only integers, byte buffers, and strings can be formatted as hex")
        }
        _ => (
            &[
                "string",
                "bool",
                "bytes",
                "int",
                "uint",
                "double",
                "map",
                "list",
                "type",
                ty::NULL,
                ty::DURATION,
                ty::TIMESTAMP,
            ],
            "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps",
        ),
    };
    if types.contains(&type_name) {
        Ok(())
    } else {
        Err(format!("error during formatting: {problem}, was given {type_name}"))
    }
}

/// Fails for its cost once it has written more than `longest` bytes.
pub(super) fn format(text: &str, values: &List, longest: usize) -> Result<String, Failure> {
    let (mut out, mut used) = (String::new(), 0);
    for piece in pieces(text) {
        match piece? {
            Piece::Text(text) => out.push_str(text),
            Piece::Clause(verb, precision) => {
                let value = values.get(used).ok_or_else(|| format!("index {used} out of range"))??;
                used += 1;
                takes(verb, value.type_name())?;
                out += &clause(verb, precision, &value, longest.saturating_sub(out.len()))?;
            }
        }
    }
    Ok(out)
}

fn clause(verb: char, precision: usize, value: &Val, room: usize) -> Result<String, Failure> {
    let whole = || value.int().map(i128::from).or(value.uint().map(i128::from)).or(value.bool().map(i128::from));
    let sign = if whole().is_ok_and(i128::is_negative) { "-" } else { "" };
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(match (verb, value) {
        ('f' | 'e', _) => {
            float(value.double().or_else(|_| special_float(verb, value))?, (verb == 'f').then_some(precision))
        }
        ('b', _) => format!("{sign}{:b}", whole()?.abs()),
        ('o', _) => format!("{sign}{:o}", whole()?.abs()),
        ('X', _) => clause('x', precision, value, room)?.to_uppercase(),
        ('x', Val::Int(_) | Val::Uint(_)) => format!("{sign}{:x}", whole()?.abs()),
        ('x', Val::Bytes(bytes)) => hex(bytes),
        ('x', _) => hex(value.text()?.as_bytes()),
        (_, Val::Null | Val::Type(_) | Val::List(_) | Val::Map(_) | Val::StoredMap(..) | Val::Object(..)) => {
            source(value, room)?
        }
        _ => value.spelt()?,
    })
}

fn special_float(verb: char, name: &Val) -> Result<f64, Failure> {
    match name.text()? {
        name @ ("NaN" | "Infinity" | "-Infinity") => Ok(name.parse().unwrap_or(f64::NAN)),
        _ => Err(takes(verb, "").err().map(|problem| problem + "string").unwrap_or_default().into()),
    }
}

/// A float as American English writes it, with so many decimals or else as a power of ten.
fn float(number: f64, decimals: Option<usize>) -> String {
    let sign = if number < 0.0 { "-" } else { "" };
    match decimals {
        _ if number.is_nan() => "NaN".to_owned(),
        _ if number.is_infinite() => format!("{sign}∞"),
        Some(decimals) => {
            let mut plain = format!("{:.decimals$}", number.abs());
            let whole = plain.find('.').unwrap_or(plain.len());
            (1..whole.div_ceil(3)).for_each(|group| plain.insert(whole - 3 * group, ','));
            format!("{sign}{plain}")
        }
        None => {
            let plain = format!("{number:.6e}");
            let (digits, exponent) = plain.split_once('e').unwrap_or_default();
            let raised = format!("{:0>2}", exponent.trim_start_matches('-'));
            let raised: String =
                raised.bytes().filter_map(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth((digit - b'0').into())).collect();
            format!("{digits}×10{}{raised}", if exponent.starts_with('-') { "⁻" } else { "" })
        }
    }
}

/// A value as it stands inside a list or a map: much as an expression would spell it.
fn source(value: &Val, mut room: usize) -> Result<String, Failure> {
    let mut inner = |value: &Val| {
        let text = source(value, room)?;
        room = room.checked_sub(text.len() + 1).ok_or(Failure::TooCostly)?;
        Ok::<_, Failure>(text)
    };
    Ok(match value {
        Val::Null => "null".to_owned(),
        Val::Type(name) => (*name).to_owned(),
        Val::Double(number) if number.is_finite() => format!("{number:.6}"),
        Val::Str(_) | Val::Text(_) | Val::Double(_) => Quoted(&value.spelt()?).to_string(),
        Val::Bytes(_) => format!("b{}", Quoted(&value.spelt()?)),
        Val::Time(time) => format!("timestamp(\"{time}\")"),
        Val::Duration(_) => format!("duration(\"{}\")", value.spelt()?),
        Val::List(list) => {
            format!("[{}]", list.iter().map(|item| inner(&item?)).collect::<Result<Vec<_>, _>>()?.join(", "))
        }
        Val::Map(_) | Val::StoredMap(..) | Val::Object(..) => {
            let entries = value.pairs()?.map(|(key, value)| Ok(format!("{}:{}", inner(&key)?, inner(&value?)?)));
            let mut entries = entries.collect::<Result<Vec<_>, Failure>>()?;
            entries.sort();
            format!("{{{}}}", entries.join(", "))
        }
        _ => value.spelt()?,
    })
}
