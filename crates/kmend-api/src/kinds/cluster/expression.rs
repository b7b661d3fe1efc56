//! The CEL expressions of admission and of device selectors. They are parsed, but their types are not checked.

use crate::check::{At, Fault};

/// An expression that names nothing but these variables.
pub(super) fn compiles(field: At, text: &str, variables: &[&str]) {
    if let Some(problem) = crate::custom::compile_problem(text, variables) {
        field.fault_showing(Fault::Invalid, text, format_args!("compilation failed: {problem}"));
    }
}

/// An expression that must be there, and whose outer spaces do not count.
pub(super) fn trimmed(field: At, if_missing: &str, variables: &[&str]) {
    match field.str().trim() {
        "" => field.missing(if_missing),
        text => compiles(field, text, variables),
    }
}
