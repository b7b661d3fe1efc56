//! What type a scalar has: YAML 1.1's guesses, as Kubernetes makes them.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::number::short_float;
use crate::tree::{Style, Tag, Written};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Typed<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer that needs all 64 bits.
    Unsigned(u64),
    Float(f64),
    Str(Cow<'a, str>),
}

impl<'a> Typed<'a> {
    /// The type of a scalar with no quotes and no tag.
    pub(crate) fn guess(text: &'a str) -> Self {
        let number = match text {
            "" | "~" | "null" | "Null" | "NULL" => return Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                return Self::Bool(true);
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
                return Self::Bool(false);
            }
            _ if !matches!(text.as_bytes()[0], b'0'..=b'9' | b'+' | b'-' | b'.') => None,
            ".nan" | ".NaN" | ".NAN" => Some(Self::Float(f64::NAN)),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Self::Float(f64::INFINITY)),
            "-.inf" | "-.Inf" | "-.INF" => Some(Self::Float(f64::NEG_INFINITY)),
            _ if !text.contains('_') => number(text),
            _ if text.starts_with('.') && !underscores_are_between_digits(text) => None,
            _ => number(&text.replace('_', "")),
        };
        number.unwrap_or(Self::Str(text.into()))
    }

    /// The type of a scalar whose value is `text`, or `None` if that does not fit its tag.
    #[inline]
    pub(crate) fn of(node: &Written, text: &'a str) -> Option<Self> {
        let Some(tag) = node.tag else {
            return Some(if node.style == Style::Plain { Self::guess(text) } else { Self::Str(text.into()) });
        };
        match (tag, Self::guess(text)) {
            (Tag::Str | Tag::Merge, _) => Some(Self::Str(text.into())),
            (Tag::Timestamp, _) => is_timestamp(text).then_some(Self::Str(text.into())),
            (Tag::Binary, _) => binary(text).map(|text| Self::Str(text.into())),
            (Tag::Float, Self::Int(int)) => Some(Self::Float(int as f64)),
            (Tag::Null, fits @ Self::Null)
            | (Tag::Bool, fits @ Self::Bool(_))
            | (Tag::Int, fits @ (Self::Int(_) | Self::Unsigned(_)))
            | (Tag::Float, fits @ Self::Float(_)) => Some(fits),
            _ => None,
        }
    }

    /// The text that it becomes as a key, if it can be one (case yaml/keys-that-are-not-strings).
    #[inline]
    pub(crate) fn into_key(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Null | Self::Unsigned(_) => return None,
            Self::Str(text) => text,
            Self::Bool(truth) => truth.to_string().into(),
            Self::Int(int) => int.to_string().into(),
            Self::Float(float) => match float as f32 {
                f32::INFINITY => ".inf".into(),
                f32::NEG_INFINITY => "-.inf".into(),
                narrow if narrow.is_nan() => ".nan".into(),
                narrow => short_float(narrow).into(),
            },
        })
    }
}

/// Whether a key is the `<<` that copies other maps in.
pub(crate) fn is_merge_key(node: &Written, text: &str) -> bool {
    node.scalar(text) == Some("<<") && node.tag.map_or(node.style == Style::Plain, |tag| tag == Tag::Merge)
}

fn underscores_are_between_digits(text: &str) -> bool {
    let is_digit = |at| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    text.match_indices('_').all(|(at, _)| is_digit(at - 1) && is_digit(at + 1))
}

fn number(text: &str) -> Option<Typed<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        // The sign may also follow a binary prefix.
        return text.strip_prefix("0b").and_then(|signed| i64::from_str_radix(signed, 2).ok()).map(Typed::Int);
    }
    if let Ok(size) = u64::from_str_radix(digits, radix) {
        let signed = if text.starts_with('-') { -i128::from(size) } else { i128::from(size) };
        match i64::try_from(signed) {
            Ok(int) => return Some(Typed::Int(int)),
            Err(_) if unsigned.len() == text.len() => return Some(Typed::Unsigned(size)),
            Err(_) => {}
        }
    }
    // Rust also reads `inf` and `nan`, and rounds `1e999` up to the first; to Kubernetes all three are strings.
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Typed::Float)
}

/// Decodes `!!binary`. Each byte that is not UTF-8 becomes U+FFFD, as on its way into JSON.
fn binary(text: &str) -> Option<String> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text.replace(['\r', '\n'], "")).ok()?;
    Some(
        bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\u{FFFD}".repeat(chunk.invalid().len())).collect(),
    )
}

/// Whether the text is a date, with or without a time. It is read as a string, but written in quotes.
pub(super) fn is_timestamp(text: &str) -> bool {
    let (date, time) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    is_date(date)
        && match time.as_bytes().first() {
            None => true,
            Some(b' ') => is_time(time.trim_start_matches(' ')),
            Some(_) => without_zone(&time[1..]).is_some_and(is_time),
        }
}

/// Reads `N` numbers with `separator` between them, each with as many digits as `widths` allows.
fn numbers<const N: usize>(text: &str, separator: char, widths: [(usize, usize); N]) -> Option<[u32; N]> {
    let (mut parts, mut numbers) = (text.split(separator), [0; N]);
    for (number, (fewest, most)) in numbers.iter_mut().zip(widths) {
        let part = parts.next().filter(|part| (fewest..=most).contains(&part.len()) && all_digits(part))?;
        *number = part.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_date(text: &str) -> bool {
    let Some([year, month @ 1..=12, day]) = numbers(text, '-', [(4, 4), (1, 2), (1, 2)]) else { return false };
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (1..=days).contains(&day)
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    all_digits(fraction) && matches!(numbers(clock, ':', [(1, 2); 3]), Some([0..24, 0..60, 0..60]))
}

fn without_zone(text: &str) -> Option<&str> {
    text.strip_suffix('Z').or_else(|| {
        let (time, zone) = text.split_once(['+', '-'])?;
        matches!(numbers(zone, ':', [(2, 2); 2]), Some([0..=24, 0..=60])).then_some(time)
    })
}

/// Whether the text is a number in base 60, such as `12:30`. It too is read as a string, but written in quotes.
pub(super) fn is_sexagesimal(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let Some((first, places)) = whole.split_once(':') else { return false };
    first.starts_with(|c: char| c.is_ascii_digit())
        && first.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit() || byte == b'_')
        && places.split(':').all(|place| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}
