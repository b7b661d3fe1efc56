//! The rarer forms of names, and ways to hold a field to a form.

use std::fmt::Display;

use kmend_merge::tree::Value;

use crate::object::Read;
use crate::validation::{At, Fault, names};

/// A domain of at least `labels` labels, which may end in a dot.
pub(crate) fn domain(name: At, labels: usize) {
    if name.is_empty() {
        return name.missing("");
    }
    let text = name.str().strip_suffix('.').filter(|_| labels == 2).unwrap_or(name.str());
    let mut problems = names::dns_subdomain(text);
    if problems.is_empty() && text.split('.').count() < labels {
        let count = if labels == 2 { "two" } else { "three" };
        problems.push(format!("should be a domain with at least {count} segments separated by dots"));
    }
    if !problems.is_empty() {
        name.fault_showing(Fault::Invalid, text, problems.join(","));
    } else if let Some(label) = text.split('.').find(|label| labels == 2 && label.len() > 63) {
        name.fault_showing(Fault::Invalid, label, names::dns_label(label).join(","));
    }
}

/// A host's name whose first label may be `*`.
pub(crate) fn host_pattern(text: &str) -> Vec<String> {
    if !text.contains('*') {
        return names::dns_subdomain(text);
    }
    let mut problems = names::within(text, 253);
    let is_plain = |rest: &str| names::dns_subdomain(rest).len() == names::within(rest, 253).len();
    if !text.strip_prefix("*.").is_some_and(is_plain) {
        let problem = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which \
            must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character";
        let pattern = r"\*\.[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
        problems.push(names::pattern_problem(problem, pattern, &["*.example.com"]));
    }
    problems
}

/// A domain, a slash and a path, as in `example.com/controller`.
pub(crate) fn domain_and_path(name: At) {
    let Some((host, path)) = name.str().split_once('/').filter(|(host, path)| !host.is_empty() && !path.is_empty())
    else {
        return name.invalid("must be a domain-prefixed path (such as \"acme.io/foo\")");
    };
    part(name, host, names::dns_subdomain);
    if !path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte)) {
        name.fault_showing(
            Fault::Invalid,
            path,
            names::pattern_problem("Invalid path", r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", &[]),
        );
    }
}

/// Holds a part of a field's text to a rule, and shows that part alone.
pub(crate) fn part(field: At, text: &str, rule: impl FnOnce(&str) -> Vec<String>) {
    rule(text).into_iter().for_each(|problem| field.fault_showing(Fault::Invalid, text, problem));
}

/// Holds a string to a rule even if it is absent.
pub(crate) fn even_if_empty(field: At, rule: impl FnOnce(&str) -> Vec<String>) {
    part(field, field.str(), rule);
}

/// A word from a list, even if it is absent.
pub(crate) fn word(field: At, supported: &[&str]) {
    if !supported.contains(&field.str()) {
        field.unsupported(supported);
    }
}

/// An identifier as C has them.
pub(crate) fn c_identifier(text: &str) -> Vec<String> {
    if is_identifier(text) {
        return Vec::new();
    }
    let problem = "a valid C identifier must start with alphabetic character or '_', followed by a string of \
        alphanumeric characters or '_'";
    vec![names::pattern_problem(problem, "[A-Za-z_][A-Za-z0-9_]*", &["my_name", "MY_NAME", "MyName"])]
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The port of a Service that the API server would call.
pub(crate) fn server_port(port: At) {
    if !(1..=65535).contains(&port.int()) {
        port.invalid("port is not valid: must be between 1 and 65535, inclusive");
    }
}

/// Holds a list to a length. The items of one that is too long pass the checks chained after this one.
pub(crate) fn at_most(list: At, limit: usize) -> At {
    if list.max_items(limit).len() > limit { list.holding(&Value::Null, None) } else { list }
}

/// The field may not be empty, for the reason given.
pub(crate) fn needed(field: At, detail: impl Display) -> At {
    if field.is_empty() {
        field.missing(detail);
    }
    field.optional()
}

/// A list that has `*` may have nothing else. Tells whether it has.
pub(crate) fn star_alone(list: At, others: &str) -> bool {
    let has_star = list.value().items().iter().any(|item| item == "*");
    if has_star && list.len() > 1 {
        list.invalid(format_args!("if '*' is present, must not specify other {others}"));
    }
    has_star
}
