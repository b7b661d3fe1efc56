//! Paths into a custom resource, which cost nothing until they are spelt.

use std::fmt::{self, Display};

use kmend_merge::tree::Value;

use crate::go::Quoted;
use crate::request::Cause;
use crate::validation::Fault;

#[derive(Clone, Copy)]
pub(crate) enum Path<'a> {
    /// Where paths start, with the text that they start with.
    Root(&'a str),
    Field(&'a Path<'a>, &'a str),
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl<'a> Path<'a> {
    pub(crate) const ROOT: Path<'static> = Path::Root("");

    pub(crate) fn field(&'a self, name: &'a str) -> Path<'a> {
        Path::Field(self, name)
    }

    pub(crate) fn key(&'a self, key: &'a str) -> Path<'a> {
        Path::Key(self, key)
    }

    pub(crate) fn index(&'a self, index: usize) -> Path<'a> {
        Path::Index(self, index)
    }

    /// A property, or else a map's key.
    pub(super) fn entry(&'a self, name: &'a str, is_property: bool) -> Path<'a> {
        if is_property { self.field(name) } else { self.key(name) }
    }

    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Path::Root(""))
    }

    /// A fault here, with a value for the kinds that show one.
    pub(crate) fn fault(&self, fault: Fault, value: Option<&Value>, detail: impl Display) -> Cause {
        let field = if self.is_empty() { "<nil>".to_owned() } else { self.to_string() };
        let Some(float) = value.filter(|value| value.is_f64()) else { return fault.at(field, value, detail) };
        // A float is shown as Go prints it, and not as JSON.
        let shown = format!("{}: {detail}", kmend_merge::tree::to_go_text(float));
        fault.at(field, None, shown.strip_suffix(": ").unwrap_or(&shown))
    }

    pub(crate) fn invalid(&self, value: &Value, detail: impl Display) -> Cause {
        self.fault(Fault::Invalid, Some(value), detail)
    }

    pub(crate) fn missing(&self, detail: impl Display) -> Cause {
        self.fault(Fault::Required, None, detail)
    }

    pub(crate) fn forbidden(&self, detail: impl Display) -> Cause {
        self.fault(Fault::Forbidden, None, detail)
    }

    pub(crate) fn unsupported(&self, value: &Value, supported: impl IntoIterator<Item = impl AsRef<str>>) -> Cause {
        let quoted: Vec<String> = supported.into_iter().map(|value| Quoted(value.as_ref()).to_string()).collect();
        self.fault(Fault::Unsupported, Some(value), format_args!("supported values: {}", quoted.join(", ")))
    }
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Path::Root(start) => f.write_str(start),
            Path::Field(parent, name) if parent.is_empty() => f.write_str(name),
            Path::Field(parent, name) => write!(f, "{parent}.{name}"),
            Path::Key(parent, key) => write!(f, "{parent}[{key}]"),
            Path::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
