//! A number of Pods, or a percentage of them.

use crate::validation::{At, names};

fn digits(value: At<'_>) -> Option<&str> {
    let digits = value.str().strip_suffix('%');
    digits.filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(crate) fn validate(value: At) {
    if value.at_least(0).value().is_string() && digits(value).is_none() {
        let problem = "a valid percent string must be a numeric string followed by an ending '%'";
        value.invalid(names::pattern_problem(problem, "[0-9]+%", &["1%", "93%"]));
    }
}

pub(crate) fn at_most_all(value: At) {
    if digits(value).is_some() && amount(value) > 100 {
        value.invalid("must not be greater than 100%");
    }
}

/// The number, with or without its percent sign; 0 if it is none.
pub(crate) fn amount(value: At) -> i64 {
    match digits(value) {
        Some(digits) => digits.parse().unwrap_or(i64::MAX),
        None => value.str().parse().unwrap_or(value.int()),
    }
}
