//! Failures: the `Status` object, and the constructors of `apimachinery/pkg/api/errors`.

use std::fmt;

use kmend_merge::tree;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Refusal;
use crate::go::Quoted;

/// Why a request failed: the `Status` object of Kubernetes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[serde(default)]
#[non_exhaustive]
pub struct Status {
    /// The HTTP status code.
    pub code: u16,
    /// A word for programs, such as `NotFound`, `Invalid` or `Conflict`. May be empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// A sentence for people.
    pub message: String,
    /// The object and the fields at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Details>>,
    /// See [`Response::hangs_up`](super::Response::hangs_up).
    #[serde(skip)]
    pub(crate) hangs_up: bool,
    /// Whether another writer has changed what this one read, so that it must start again.
    #[serde(skip)]
    pub(crate) is_overtaken: bool,
    #[serde(skip)]
    pub(crate) refusal: Option<Box<Refusal>>,
}

/// What a [`Status`] is about. Any of its fields may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Details {
    /// The object's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its API group.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// Its kind, or for most reasons its resource.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Its UID.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// Each fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    /// When to try again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u32>,
}

/// One fault of a refused request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cause {
    /// A word for programs, such as `FieldValueRequired` or `FieldManagerConflict`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What is wrong.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The path of the field, such as `spec.containers[0].name`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
}

/// A resource or a kind, with its group: `deployments.apps`, `Deployment.apps`, `pods`.
#[derive(Clone, Copy)]
pub(crate) struct Qualified<'a> {
    pub(crate) name: &'a str,
    pub(crate) group: &'a str,
}

impl fmt::Display for Qualified<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group.is_empty() { f.write_str(self.name) } else { write!(f, "{}.{}", self.name, self.group) }
    }
}

impl Status {
    /// A failure without details.
    pub fn new(code: u16, reason: &str, message: impl Into<String>) -> Status {
        Status { code, reason: reason.to_owned(), message: message.into(), ..Status::default() }
    }

    /// Each fault that the failure names.
    pub fn causes(&self) -> &[Cause] {
        self.details.as_ref().map_or(&[], |details| &details.causes)
    }

    /// Which step refused the request, if an [`Api`](crate::Api) in this process answered it and has a name for that.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref()
    }

    /// Every message in it, its causes and its refusal. Any of them may quote a value, such as a Secret's.
    pub fn messages_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let found: Vec<&mut String> = match self.refusal.as_deref_mut() {
            Some(Refusal::Invalid { faults }) => faults.iter_mut().map(|fault| &mut fault.message).collect(),
            Some(Refusal::Misfits(misfits)) => misfits.iter_mut().map(|misfit| &mut misfit.message).collect(),
            _ => Vec::new(),
        };
        let causes = self.details.iter_mut().flat_map(|details| &mut details.causes);
        causes.map(|cause| &mut cause.message).chain([&mut self.message]).chain(found)
    }

    pub(crate) fn because(self, refusal: Refusal) -> Status {
        Status { refusal: Some(Box::new(refusal)), ..self }
    }

    /// For a failure that may have come from another request.
    pub(crate) fn without_refusal(self) -> Status {
        Status { refusal: None, ..self }
    }

    /// The object as a server sends it.
    pub fn to_value(&self) -> Value {
        (&self.to_tree()).into()
    }

    pub(crate) fn to_tree(&self) -> tree::Value {
        let mut object = tree::json!(self);
        for (name, text) in [("apiVersion", "v1"), ("kind", "Status"), ("status", "Failure")] {
            object[name] = text.into();
        }
        object["metadata"] = tree::Map::new().into();
        object
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Status {
        Status::new(400, "BadRequest", message)
    }

    pub(crate) fn internal(cause: impl fmt::Display) -> Status {
        let causes = vec![Cause { message: cause.to_string(), ..Cause::default() }];
        Status::new(500, "InternalError", format!("Internal error occurred: {cause}")).with_causes(causes)
    }

    /// An error that the real server has no reason for.
    pub(crate) fn unexplained(cause: impl fmt::Display) -> Status {
        Status::new(500, "", cause.to_string())
    }

    /// A request on which the real server panics.
    pub(crate) fn fatal(cause: impl fmt::Display) -> Status {
        let message = format!("a real server panics on this request, and closes the connection: {cause}");
        Status { hangs_up: true, ..Status::new(500, "InternalError", message) }
    }

    pub(crate) fn too_large(cause: impl fmt::Display) -> Status {
        Status::new(413, "RequestEntityTooLarge", format!("Request entity too large: {cause}"))
    }

    /// A URL that names nothing.
    pub(crate) fn no_such_path() -> Status {
        Status::new(404, "NotFound", "the server could not find the requested resource").with_causes(Vec::new())
    }

    pub(crate) fn method_not_allowed() -> Status {
        let message = "the server does not allow this method on the requested resource";
        Status::new(405, "MethodNotAllowed", message).with_causes(Vec::new())
    }

    /// Refuses a request's options, such as `PatchOptions`, if they have faults.
    pub(crate) fn check_options(kind: &str, faults: Vec<Cause>) -> Result<(), Status> {
        let kind = Qualified { name: kind, group: "meta.k8s.io" };
        if faults.is_empty() { Ok(()) } else { Err(Status::invalid(kind, "", faults)) }
    }

    pub(crate) fn not_found(resource: Qualified, name: &str) -> Status {
        Status::new(404, "NotFound", format!("{resource} {} not found", Quoted(name))).about(resource, name)
    }

    pub(crate) fn already_exists(resource: Qualified, name: &str) -> Status {
        Status::new(409, "AlreadyExists", format!("{resource} {} already exists", Quoted(name))).about(resource, name)
    }

    pub(crate) fn conflict(resource: Qualified, name: &str, cause: impl fmt::Display) -> Status {
        let message = format!("Operation cannot be fulfilled on {resource} {}: {cause}", Quoted(name));
        Status::new(409, "Conflict", message).about(resource, name)
    }

    pub(crate) fn forbidden(resource: Qualified, name: &str, cause: impl fmt::Display) -> Status {
        let message = match name {
            "" => format!("{resource} is forbidden: {cause}"),
            name => format!("{resource} {} is forbidden: {cause}", Quoted(name)),
        };
        Status::new(403, "Forbidden", message).about(resource, name)
    }

    pub(crate) fn invalid(kind: Qualified, name: &str, causes: Vec<Cause>) -> Status {
        let message = format!("{kind} {} is invalid: {}", Quoted(name), Cause::summary(&causes));
        Status::new(422, "Invalid", message).about(kind, name).with_causes(causes)
    }

    pub(crate) fn about(mut self, what: Qualified, name: &str) -> Status {
        let details = self.details.get_or_insert_default();
        (details.kind, details.group, details.name) = (what.name.into(), what.group.into(), name.into());
        self
    }

    pub(crate) fn with_causes(mut self, causes: Vec<Cause>) -> Status {
        self.details.get_or_insert_default().causes = causes;
        self
    }
}

impl Cause {
    /// The faults in one line, each said once.
    pub(crate) fn summary(causes: &[Cause]) -> String {
        let mut seen = std::collections::HashSet::new();
        let lines: Vec<String> = causes
            .iter()
            .map(|cause| format!("{}: {}", cause.field, cause.message))
            .filter(|line| seen.insert(line.clone()))
            .collect();
        if lines.len() == 1 { lines.concat() } else { format!("[{}]", lines.join(", ")) }
    }
}
