//! How an error or a warning looks.

use std::borrow::Cow;

use kmend_client::Error;

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Error,
    Warning,
}

pub(crate) fn render(severity: Severity, error: &Error, printable: fn(&str) -> Cow<'_, str>) -> String {
    let word = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    format!("{word}: {}", printable(&error.to_string()))
}
