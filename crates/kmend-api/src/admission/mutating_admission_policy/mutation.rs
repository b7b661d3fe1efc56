//! One mutation: from the patch that its expression has given to the changed object, with its defaults.

use kmend_merge::tree::Value;

use super::apply_configuration;
use crate::admission::matching::Body;
use crate::admission::patching::{self, Misfit};
use crate::admission::{Attributes, Operation};
use crate::cel::expression::{Failure, Patch};
use crate::cel::{Expression, Role, Scope};
use crate::go::Quoted;
use crate::object::Read;
use crate::request::Status;
use crate::resource::{Served, Target};

pub(super) type Mutations = Vec<Expression>;

impl Body for Mutations {
    fn compile(spec: &Value, scope: &mut Scope) -> Mutations {
        let compile = |mutation: &Value| match mutation["patchType"].text() {
            "JSONPatch" => scope.compile(mutation.at("jsonPatch.expression").text(), Role::JsonPatch),
            _ => scope.compile(mutation.at("applyConfiguration.expression").text(), Role::ApplyConfiguration),
        };
        spec["mutations"].items().iter().map(compile).collect()
    }
}

/// Why a mutation gives no object.
pub(super) enum Mishap {
    /// The `failurePolicy` decides what follows.
    Failed(String),
    /// The request ends, whatever the `failurePolicy`.
    Fatal(Box<Status>),
    /// A server might get an object, but kmend cannot.
    Beyond(String),
}

impl From<Status> for Mishap {
    fn from(status: Status) -> Mishap {
        Mishap::Fatal(status.into())
    }
}

impl From<Failure> for Mishap {
    fn from(failure: Failure) -> Mishap {
        if let Failure::Beyond(why) = failure { Mishap::Beyond(why) } else { Mishap::Failed(failure.to_string()) }
    }
}

/// `object` is in the version of `seen`, and so is the result.
pub(super) fn apply(attributes: &Attributes, seen: &Target, object: &Value, patch: Patch) -> Result<Value, Mishap> {
    let is_connect = attributes.operation == Operation::Connect;
    let mut object = match patch {
        Patch::Fatal(why) => return Err(unanswered(why)),
        Patch::Configuration(configuration, strays) => {
            apply_configuration::merged(seen, object, configuration, &strays).map_err(Mishap::Failed)?
        }
        Patch::Operations(operations) => match patching::patched(object, &operations) {
            Ok(patched) if is_connect => patched,
            Ok(patched) => decoded_strictly(patched, seen)?,
            Err(Misfit::Test(_)) => object.clone(),
            Err(Misfit::Fatal(why)) => return Err(unanswered(&why)),
            Err(Misfit::Other(problem)) => return Err(Mishap::Failed(format!("JSON Patch: {problem}"))),
        },
    };
    if let Some(problem) = failed_conversion(&seen.served, &attributes.target.served) {
        return Err(Mishap::Failed(problem));
    }
    if !is_connect {
        patching::default(&mut object, seen.carried());
    }
    Ok(object)
}

fn unanswered(why: &str) -> Mishap {
    Status::internal(format_args!("a real server of this release drops the request without an answer, since {why}"))
        .into()
}

fn decoded_strictly(mut object: Value, seen: &Target) -> Result<Value, Status> {
    let mut unknown = patching::decode(&mut object, seen.carried())?;
    unknown.sort();
    let unknown: Vec<String> = unknown.iter().map(|path| format!("unknown field {}", Quoted(path))).collect();
    match unknown.is_empty() {
        true => Ok(object),
        false => Err(Status::internal(format_args!("strict decoding error: {}", unknown.join(", ")))),
    }
}

/// The server cannot bring a built-in object back from another version than the request's
/// (case mutating-policies/only-a-custom-resource-is-mutated-in-another-version).
fn failed_conversion(matched: &Served, own: &Served) -> Option<String> {
    let (kind, from, to) = (own.kind().name, matched.version(), own.version());
    if own.as_custom().is_some() || matched.api_version() == own.api_version() {
        None
    } else if matched.resource().group == own.resource().group {
        Some(format!("converting ({from}.{kind}) to ({to}.{kind}): unknown conversion"))
    } else {
        let to = Quoted(own.api_version());
        Some(format!(
            "{from}.{kind} is not suitable for converting to {to} in scheme \"pkg/api/legacyscheme/scheme.go:30\""
        ))
    }
}
