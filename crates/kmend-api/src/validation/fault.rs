//! What can be wrong with a field, in the server's words.

use std::fmt::{Display, Write};

use kmend_merge::tree::Value;

use crate::go::Quoted;
use crate::request::Cause;

/// The kinds of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Required,
    Invalid,
    TypeInvalid,
    Unsupported,
    Forbidden,
    Duplicate,
    NotFound,
    TooLong,
    TooMany,
    Internal,
}

impl Fault {
    /// The fault of a value that is none of those supported.
    pub(crate) fn unsupported(field: impl Into<String>, value: impl Into<Value>, supported: &[&str]) -> Cause {
        let quoted: Vec<String> = supported.iter().map(|value| Quoted(value).to_string()).collect();
        Fault::Unsupported.at(field, Some(&value.into()), format_args!("supported values: {}", quoted.join(", ")))
    }

    /// The fault at `field`. `value` is shown only by the kinds that show one; `detail` may be empty.
    pub(crate) fn at(self, field: impl Into<String>, value: Option<&Value>, detail: impl Display) -> Cause {
        let (reason, words, shows_value) = match self {
            Fault::Required => ("FieldValueRequired", "Required value", false),
            Fault::Invalid => ("FieldValueInvalid", "Invalid value", true),
            Fault::TypeInvalid => ("FieldValueTypeInvalid", "Invalid value", true),
            Fault::Unsupported => ("FieldValueNotSupported", "Unsupported value", true),
            Fault::Forbidden => ("FieldValueForbidden", "Forbidden", false),
            Fault::Duplicate => ("FieldValueDuplicate", "Duplicate value", true),
            Fault::NotFound => ("FieldValueNotFound", "Not found", true),
            Fault::TooLong => ("FieldValueTooLong", "Too long", false),
            Fault::TooMany => ("FieldValueTooMany", "Too many", true),
            Fault::Internal => ("InternalError", "Internal error", false),
        };
        let mut message = words.to_owned();
        let _ = match value.filter(|_| shows_value) {
            Some(Value::String(text)) => write!(message, ": {}", Quoted(text)),
            Some(value) => write!(message, ": {}", kmend_merge::tree::to_json(value)),
            None => Ok(()),
        };
        let detail = detail.to_string();
        if !detail.is_empty() {
            message = format!("{message}: {detail}");
        }
        Cause { reason: reason.to_owned(), message, field: field.into() }
    }
}
