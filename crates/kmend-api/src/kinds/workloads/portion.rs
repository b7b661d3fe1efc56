//! A number of Pods, or a percentage of them.

use crate::check::{At, names};

fn digits(portion: At<'_>) -> Option<&str> {
    let digits = portion.str().strip_suffix('%');
    digits.filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(super) fn validate(portion: At) {
    if portion.at_least(0).value().is_string() && digits(portion).is_none() {
        let problem = "a valid percent string must be a numeric string followed by an ending '%'";
        portion.invalid(names::pattern_problem(problem, "[0-9]+%", &["1%", "93%"]));
    }
}

pub(super) fn at_most_all(portion: At) {
    if digits(portion).is_some() && amount(portion) > 100 {
        portion.invalid("must not be greater than 100%");
    }
}

/// The number, with or without its percent sign; 0 if it is none.
pub(super) fn amount(portion: At) -> i64 {
    match digits(portion) {
        Some(digits) => digits.parse().unwrap_or(i64::MAX),
        None => portion.str().parse().unwrap_or(portion.int()),
    }
}
