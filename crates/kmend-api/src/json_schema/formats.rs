//! The formats that the server checks. It ignores all others.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use kmend_merge::tree::Value;
use kmend_schema::Release;
use regex::Regex;

use super::times;
use crate::go::duration;
use crate::go::url::Url;
use crate::object::Read;
use crate::validation::names::{self, parse_ip};

pub(crate) struct Format {
    /// As the schema spells it.
    pub(crate) name: String,
    pub(crate) accepts: fn(&str) -> bool,
}

/// Whether a text matches a pattern, which is compiled at its first use.
macro_rules! fits {
    ($text:expr, $pattern:expr) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(&$pattern).expect("a valid pattern"));
        PATTERN.is_match($text)
    }};
}

impl Format {
    /// The format of a schema, if the release knows it. From 1.36 numbers have formats, and each type only its own.
    pub(crate) fn of(schema: &Value, release: Release) -> Option<Format> {
        let name = schema["format"].text();
        match (schema["type"].text(), name) {
            _ if release.minor() < 35 && name.replace('-', "").starts_with("k8s") => None,
            _ if release.minor() < 36 => Format::named(name),
            ("" | "string", _) => Format::named(name),
            ("integer", "int32" | "int64") | ("number", "float" | "double") => {
                Some(Format { name: name.to_owned(), accepts: |_| true })
            }
            _ => None,
        }
    }

    /// A format of strings. Dashes in its name do not count.
    pub(crate) fn named(name: &str) -> Option<Format> {
        let accepts: fn(&str) -> bool = match name.replace('-', "").as_str() {
            "bsonobjectid" => |text| is_hex(text, 24),
            "byte" => is_base64,
            "cidr" => is_cidr,
            "creditcard" => is_credit_card,
            "date" => |text| times::date(text).is_some(),
            "datetime" => |text| times::date_time(text).is_some(),
            "duration" => |text| duration::duration(text).is_some(),
            "email" => is_email,
            "hexcolor" => |text| [3, 6].into_iter().any(|width| is_hex(text.strip_prefix('#').unwrap_or(text), width)),
            "hostname" => is_hostname,
            "ipv4" => |text| text.contains('.') && parse_ip(text).is_some(),
            "ipv6" => |text| text.parse::<Ipv6Addr>().is_ok(),
            "isbn" => |text| is_isbn10(text) || is_isbn13(text),
            "isbn10" => is_isbn10,
            "isbn13" => is_isbn13,
            "k8slongname" => |text| names::dns_subdomain(text).is_empty(),
            "k8sshortname" => |text| names::dns_label(text).is_empty(),
            "mac" => is_mac,
            "password" => |_| true,
            "rgbcolor" => is_rgb_color,
            "ssn" => |text| fits!(text, r"^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$"),
            "uri" => |text| Url::parse_absolute(text).is_ok(),
            "uuid" => |text| uuid_marks(text).is_some(),
            "uuid3" => |text| matches!(uuid_marks(text), Some((3, _))),
            "uuid4" => |text| matches!(uuid_marks(text), Some((4, 8..=11))),
            "uuid5" => |text| matches!(uuid_marks(text), Some((5, 8..=11))),
            _ => return None,
        };
        Some(Format { name: name.to_owned(), accepts })
    }
}

fn is_hex(text: &str, width: usize) -> bool {
    text.len() == width && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_base64(text: &str) -> bool {
    let digits = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    !text.is_empty() && text.len().is_multiple_of(4) && digits.bytes().all(is_digit)
}

fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, length)| {
        let length = length.parse::<u8>().ok().filter(|_| !length.starts_with('+'));
        parse_ip(address)
            .zip(length)
            .is_some_and(|(address, length)| length <= if address.is_ipv4() { 32 } else { 128 })
    })
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| is_hex(group, width))
            && [12, 16, 40].contains(&(text.split(separator).count() * width))
    })
}

/// A UUID's version and variant digits. Each of its dashes may be left out.
fn uuid_marks(text: &str) -> Option<(u32, u32)> {
    let (mut rest, mut firsts) = (text, Vec::new());
    for width in [8, 4, 4, 4, 12] {
        let start = if firsts.is_empty() { rest } else { rest.strip_prefix('-').unwrap_or(rest) };
        let group;
        (group, rest) = start.split_at_checked(width).filter(|(group, _)| is_hex(group, width))?;
        firsts.push(group.chars().next()?.to_digit(16)?);
    }
    rest.is_empty().then(|| (firsts[2], firsts[3]))
}

/// A name without a dot may have a dash only as its second character; one with dots must end in two letters.
fn is_hostname(text: &str) -> bool {
    const SIGN: &str = r"[0-9\pS\pL]";
    text.len() <= 255
        && text.split('.').all(|label| label.len() <= 63)
        && fits!(text, format!(r"^(?:{SIGN}-?{SIGN}*|(?:{SIGN}(?:[{SIGN}-]*{SIGN})?\.)+\pL\pL+)$"))
}

/// One address of RFC 5322, bare or after a name.
fn is_email(text: &str) -> bool {
    const ATOM: &str = r#"[^\x00-\x20\x7f()<>\[\]:;@\\,."]+"#;
    const QUOTED: &str = r#""(?:[^"\\\x00-\x08\x0a-\x1f]|\\.)+""#;
    fits!(text, {
        let dotted = format!(r"{ATOM}(?:\.{ATOM})*");
        let address = format!(r"(?:{dotted}|{QUOTED})@[ \t]*(?:{dotted}|\[[0-9A-Fa-f:.]+\])");
        format!(r"^[ \t]*(?:{address}|(?:{ATOM}|{QUOTED}|[. \t])*<{address}>)(?:[ \t]|\(.*\))*$")
    })
}

fn is_rgb_color(text: &str) -> bool {
    let is_level = |level: &str| level.parse::<u8>().is_ok_and(|number| number.to_string() == level);
    let levels = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')'));
    levels.is_some_and(|levels| levels.split(',').count() == 3 && levels.split(',').map(str::trim_ascii).all(is_level))
}

/// The weighted sum of an ISBN's digits, if it has `width` of them. An `X` at the end of a short one is ten.
fn isbn_sum(text: &str, width: usize, weight: fn(u32) -> u32) -> Option<u32> {
    let signs: Vec<char> = text.chars().filter(|sign| *sign != '-' && !sign.is_ascii_whitespace()).collect();
    let digit = |at: u32, sign: char| if (width, at, sign) == (10, 9, 'X') { Some(10) } else { sign.to_digit(10) };
    (signs.len() == width).then(|| (0..).zip(signs).map(|(at, sign)| Some(weight(at) * digit(at, sign)?)).sum())?
}

fn is_isbn10(text: &str) -> bool {
    isbn_sum(text, 10, |at| at + 1).is_some_and(|sum| sum % 11 == 0)
}

fn is_isbn13(text: &str) -> bool {
    isbn_sum(text, 13, |at| 1 + at % 2 * 2).is_some_and(|sum| sum % 10 == 0)
}

/// The digits, whatever stands between them, are those of a known issuer and pass Luhn's check.
fn is_credit_card(text: &str) -> bool {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let luhn = |(at, digit): (usize, u8)| {
        let weighted = usize::from(digit - b'0') << (at % 2);
        weighted / 10 + weighted % 10
    };
    fits!(
        &digits,
        "^(?:4.{12}|4.{15}|5[1-5].{14}|6011.{12}|65.{14}|3[47].{13}|30[0-5].{11}|3[68].{12}|(?:2131|1800|35...).{11})$"
    ) && digits.bytes().rev().enumerate().map(luhn).sum::<usize>() % 10 == 0
}
