//! The forms of names. Each rule lists a string's problems in the server's words, and allocates only if it has some.

use std::net::IpAddr;

pub(crate) type Rule = fn(&str) -> Vec<String>;

const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const NAME_PART: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";

/// The server's way to explain a pattern.
pub(crate) fn pattern_problem(problem: &str, pattern: &str, examples: &[&str]) -> String {
    if examples.is_empty() {
        return format!("{problem} (regex used for validation is '{pattern}')");
    }
    let examples: Vec<String> = examples.iter().map(|example| format!("'{example}', ")).collect();
    format!("{problem} (e.g. {}regex used for validation is '{pattern}')", examples.join(" or "))
}

/// The problems of a string that is held to a length, before any other.
pub(crate) fn within(text: &str, limit: usize) -> Vec<String> {
    if text.len() > limit { vec![format!("must be no more than {limit} characters")] } else { Vec::new() }
}

/// Whether a text has an `edge` at both ends, and only edges or `inner` bytes between them.
fn is_bounded(bytes: &[u8], edge: impl Fn(&u8) -> bool, inner: &[u8]) -> bool {
    bytes.first().is_some_and(&edge)
        && bytes.last().is_some_and(&edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

fn is_label(text: impl AsRef<[u8]>) -> bool {
    is_bounded(text.as_ref(), |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

fn is_subdomain(text: &str) -> bool {
    text.as_bytes().split(|byte| *byte == b'.').all(is_label)
}

fn is_name_part(text: &str) -> bool {
    is_bounded(text.as_bytes(), u8::is_ascii_alphanumeric, b"-_.")
}

/// An RFC 1123 label.
pub(crate) fn dns_label(text: &str) -> Vec<String> {
    let mut problems = within(text, 63);
    if !is_label(text) {
        problems.push(if is_subdomain(text) {
            "must not contain dots".to_owned()
        } else {
            let problem = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and \
                must start and end with an alphanumeric character";
            pattern_problem(problem, LABEL, &["my-name", "123-abc"])
        });
    }
    problems
}

/// An RFC 1123 subdomain: the form of most objects' names.
pub(crate) fn dns_subdomain(text: &str) -> Vec<String> {
    let mut problems = within(text, 253);
    if !is_subdomain(text) {
        let problem = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', \
            and must start and end with an alphanumeric character";
        problems.push(pattern_problem(problem, &format!("{LABEL}(\\.{LABEL})*"), &["example.com"]));
    }
    problems
}

/// An RFC 1035 label, which starts with a letter.
pub(crate) fn dns_1035_label(text: &str) -> Vec<String> {
    let mut problems = within(text, 63);
    if !is_label(text) || text.starts_with(|letter: char| letter.is_ascii_digit()) {
        let problem = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an \
            alphabetic character, and end with an alphanumeric character";
        problems.push(pattern_problem(problem, "[a-z]([-a-z0-9]*[a-z0-9])?", &["my-name", "abc-123"]));
    }
    problems
}

/// A name with an optional domain before it, such as a label's key.
pub(crate) fn qualified(text: &str) -> Vec<String> {
    let form = || {
        let problem = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
            alphanumeric character";
        pattern_problem(problem, NAME_PART, &["MyName", "my.name", "123-abc"])
    };
    let slash = text.bytes().position(|byte| byte == b'/');
    let (mut problems, name) = match slash.map(|at| (&text[..at], &text[at + 1..])) {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let prefix = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!("a qualified name {} {prefix}", form())];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".to_owned()], name),
        Some((prefix, name)) => {
            (dns_subdomain(prefix).iter().map(|problem| format!("prefix part {problem}")).collect(), name)
        }
    };
    let mut of_name = if name.is_empty() { vec!["must be non-empty".to_owned()] } else { within(name, 63) };
    if !is_name_part(name) {
        of_name.push(form());
    }
    problems.extend(of_name.iter().map(|problem| format!("name part {problem}")));
    problems
}

/// A label's value.
pub(crate) fn label_value(text: &str) -> Vec<String> {
    let mut problems = within(text, 63);
    if !text.is_empty() && !is_name_part(text) {
        let problem = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', \
            and must start and end with an alphanumeric character";
        problems.push(pattern_problem(problem, &format!("({NAME_PART})?"), &["MyValue", "my_value", "12345"]));
    }
    problems
}

/// Anything that can stand as one segment of a URL's path.
pub(crate) fn path_segment(text: &str) -> Vec<String> {
    if text == "." || text == ".." {
        return vec![format!("may not be '{text}'")];
    }
    ['/', '%'].iter().filter(|sign| text.contains(**sign)).map(|sign| format!("may not contain '{sign}'")).collect()
}

/// A key of a ConfigMap or a Secret, which may become a file's name.
pub(crate) fn config_key(text: &str) -> Vec<String> {
    let mut problems = within(text, 253);
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)) {
        let problem = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
        problems.push(pattern_problem(problem, "[-._a-zA-Z0-9]+", &["key.name", "KEY_NAME", "key-name"]));
    }
    match text {
        "." | ".." => problems.push(format!("must not be '{text}'")),
        _ if text.starts_with("..") => problems.push("must not start with '..'".to_owned()),
        _ => {}
    }
    problems
}

/// A port's name, as IANA defines service names.
pub(crate) fn port_name(text: &str) -> Vec<String> {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let rules = [
        (
            text.is_empty() || !text.bytes().all(allowed),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (!text.bytes().any(|byte| byte.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (text.contains("--"), "must not contain consecutive hyphens"),
        (text.starts_with('-') || text.ends_with('-'), "must not begin or end with a hyphen"),
    ];
    let mut problems = within(text, 15);
    problems.extend(rules.iter().filter(|(broken, _)| *broken).map(|(_, problem)| (*problem).to_owned()));
    problems
}

/// An IP address as older fields take it: its numbers may have any count of leading zeros.
pub(crate) fn parse_ip(text: &str) -> Option<IpAddr> {
    fn unpadded(mut number: &str) -> &str {
        while number.starts_with('0') && number[1..].starts_with(|next: char| next.is_ascii_hexdigit()) {
            number = &number[1..];
        }
        number
    }
    text.parse().or_else(|_| text.split_inclusive(['.', ':']).map(unpadded).collect::<String>().parse()).ok()
}

/// An IP address: see [`parse_ip`].
pub(crate) fn ip(text: &str) -> Vec<String> {
    match parse_ip(text) {
        Some(_) => Vec::new(),
        None => vec!["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)".to_owned()],
    }
}

/// Several problems as one.
pub(crate) fn joined(problems: Vec<String>) -> Vec<String> {
    if problems.is_empty() { problems } else { vec![problems.join(",")] }
}

/// The name of a kind.
pub(crate) fn kind(text: &str) -> Vec<String> {
    let problems = joined(dns_1035_label(&text.to_lowercase()));
    problems.iter().map(|problem| format!("may have mixed case, but should otherwise match: {problem}")).collect()
}
