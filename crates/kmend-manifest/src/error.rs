//! Why a text could not be read.

use std::borrow::Cow;

use crate::position::{Position, Source};

/// How many lists and maps may lie one inside another.
pub const MAX_DEPTH: usize = 512;

/// The broad class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not text, or hold a control character.
    Encoding,
    /// The text is neither YAML nor JSON.
    Syntax,
    /// A tab stands where YAML needs spaces.
    Tab,
    /// The text is YAML, but has no JSON form: a list as a key, `.inf`, an alias of nothing.
    Value,
    /// The text nests too deeply, or its aliases expand too far.
    Limit,
}

/// Why a text could not be read, where, and what to try. It displays as `line:column: cause`.
///
/// ```
/// let error = kmend_manifest::parse_yaml(b"name: web\nschedule: @daily\n").unwrap_err();
/// assert_eq!(error.to_string(), "2:11: a value cannot start with `@` unless it is quoted");
/// assert_eq!(error.hint(), Some("put the value in quotes"));
/// assert_eq!(error.wire_message(), "yaml: line 2: found character that cannot start any token");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", .0.position, .0.cause)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    position: Position,
    cause: Cow<'static, str>,
    hint: Option<&'static str>,
    wire: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, text: &str, offset: usize, cause: impl Into<Cow<'static, str>>) -> Self {
        let cause = cause.into();
        let position = Position::of(text, offset);
        Self(Box::new(Details { kind, position, wire: cause.to_string(), cause, hint: None }))
    }

    pub(crate) fn too_deep(text: &str, offset: usize) -> Self {
        Self::new(ErrorKind::Limit, text, offset, format!("lists and maps are nested more than {MAX_DEPTH} deep"))
    }

    pub(crate) fn with_hint(mut self, hint: &'static str) -> Self {
        self.0.hint = Some(hint);
        self
    }

    pub(crate) fn with_wire(mut self, wire: impl Into<String>) -> Self {
        self.0.wire = wire.into();
        self
    }

    /// Moves an error in the part of `source` that begins at `start` to its place in the whole.
    pub(crate) fn within(mut self, source: &Source, start: usize) -> Self {
        self.0.position = source.position(start + self.0.position.offset);
        self
    }

    /// The class of the fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the fault is.
    pub fn position(&self) -> Position {
        self.0.position
    }

    /// What is wrong, for a person. It never quotes a value, which could be a secret.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to try, where something can be said.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint
    }

    /// The fault in the words of Kubernetes' own parsers, as the API server quotes them in a refusal.
    pub fn wire_message(&self) -> &str {
        &self.0.wire
    }
}
