//! Why a JSON Patch fails.

use std::fmt;

use kmend_manifest::MAX_DEPTH;

use crate::value::quoted;

pub(super) const MOST_OPERATIONS: usize = 10_000;
pub(super) const MOST_COPIED_BYTES: usize = 3 << 20;

/// A patch that cannot be applied. It displays the failed operation's index, its path and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(super) index: Option<usize>,
    pub(super) path: Option<String>,
    pub(super) cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    #[error("json: cannot unmarshal {0} into Go value of type jsonpatch.Patch")]
    NoList(&'static str),
    #[error("json: cannot unmarshal {0} into Go value of type jsonpatch.Operation")]
    NoOperation(&'static str),
    #[error("the patch is not a list of objects")]
    Malformed,
    #[error("The allowed maximum operations in a JSON patch is {MOST_OPERATIONS}, got {0}")]
    TooMany(usize),
    #[error("op must be add, remove, replace, move, copy or test")]
    UnknownOp,
    #[error("it needs a {0}")]
    Lacks(&'static str),
    #[error("{} is no JSON Pointer: one begins with /, and writes ~ as ~0 and / as ~1", quoted(.0))]
    Pointer(String),
    #[error("nothing is at {}", quoted(.0))]
    Missing(String),
    #[error("{} is neither an object nor a list", quoted(.0))]
    Flat(String),
    #[error("{} was set to null by an earlier operation, and so holds nothing", quoted(.0))]
    Nulled(String),
    #[error("a test cannot compare a null in a list")]
    NullTest,
    #[error("{} is no index into a list of length {}", quoted(.0), .1)]
    Index(String, usize),
    #[error("the whole document cannot be the target")]
    Root,
    #[error("a value cannot be moved into itself")]
    IntoItself,
    #[error("the test failed")]
    Test,
    #[error("the patch copies more than {MOST_COPIED_BYTES} bytes")]
    CopiesTooMuch,
    #[error("the result would be nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

impl Error {
    /// The HTTP status with which a server answers. For 422 it names no cause; for the others it uses these words.
    pub fn status(&self) -> u16 {
        match self.cause {
            Cause::NoList(_) | Cause::NoOperation(_) | Cause::Malformed => 400,
            Cause::TooMany(_) => 413,
            _ if self.panics_a_server() => 500,
            _ => 422,
        }
    }

    /// Whether a real server panics on the patch, and so never answers.
    pub fn panics_a_server(&self) -> bool {
        matches!(self.cause, Cause::Nulled(_) | Cause::NullTest)
    }

    /// Which operation failed, counting from 0. `None` if the patch as a whole is at fault.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// That operation's `path`, if it has one.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.index, &self.path) {
            (Some(index), Some(path)) => write!(f, "operation {index}, at {}: {}", quoted(path), self.cause),
            (Some(index), None) => write!(f, "operation {index}: {}", self.cause),
            _ => self.cause.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
