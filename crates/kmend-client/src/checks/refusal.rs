//! From a cluster's refusal to the place in the file, the cause and the fix.

use std::collections::{HashMap, HashSet};

use kmend_api::{Cause, Refusal, Request, Status};
use serde_json::Value;

use super::conflict_path::Follower;
use super::lint;
use super::traps::says_immutable;
use crate::error::{Error, is_about_the_whole};
use crate::object::item::Item;
use crate::session::Session;

/// A value in a message is cut to this many characters.
const LONGEST_VALUE: usize = 120;

impl Session<'_> {
    /// Sends a request that writes `item`, and explains a refusal by the item's file.
    pub fn write(&self, item: &Item, request: Request) -> Result<Value, Error> {
        self.send(request).map_err(|error| self.refusal(item, error))
    }

    /// Adds to the refusal of a write of `item` where its file is at fault, and what to try.
    pub(crate) fn refusal(&self, item: &Item, error: Error) -> Error {
        let Some(status) = error.status().cloned() else { return error };
        if let Some(Refusal::Policy { message, expression, field, .. }) = status.refusal() {
            return denied(item, error, message, expression.as_deref(), field.as_deref());
        }
        let error = match (status.reason.as_str(), status.causes()) {
            // This is how another process tells of a policy's denial.
            (_, [only]) if only.field.is_empty() && status.message.contains(" is forbidden: ") => {
                item.point_at(error, "metadata.name")
            }
            // And this of a mutating policy's failure.
            ("Invalid", _) if status.code == 403 => item.point_at(error, "metadata.name"),
            ("Conflict", causes @ [first, ..]) if first.reason == "FieldManagerConflict" => {
                self.conflicts(item, error, causes)
            }
            ("Invalid", causes @ [first, ..]) if first.field != "patch" => invalid(item, error, &status, causes),
            ("Invalid" | "BadRequest" | "InternalError" | "", _) => self.unreadable(item, error, &status),
            ("NotFound", _) if is_about_a_namespace(&status) && item.resource.namespaced => {
                let create = self.command(&["create", "namespace", &item.namespace], None);
                let create = create.filter(|_| !item.namespace.starts_with('-'));
                item.point_at(error, "metadata.namespace")
                    .with_advice("create it first, or earlier in the files", create)
            }
            ("Conflict", _) => item.point_at(error, "metadata.resourceVersion"),
            _ => item.point_at(error, "metadata.name"),
        };
        hints(item, &status).into_iter().fold(error, Error::with_hint)
    }

    /// The server could not make the object fit its type, and says little of where.
    fn unreadable(&self, item: &Item, error: Error, status: &Status) -> Error {
        // A refused patch is quoted whole, with any secret in it, before the reason.
        let said = status.causes().first().filter(|cause| cause.field == "patch").map(|cause| cause.message.as_str());
        let message = said.and_then(after_quote).unwrap_or(&status.message);
        let message = message
            .split_once(" cannot be handled as a ")
            .and_then(|(_, rest)| rest.split_once(": "))
            .map_or(message, |(_, reason)| reason);
        let error = error.with_message(format!("{item} was refused: {message}"));
        self.misfits(item, error)
    }

    /// Adds to `error` the values that do not suit their fields, and the fields that do not exist.
    pub(crate) fn misfits(&self, item: &Item, error: Error) -> Error {
        let ty = self.type_of(&item.resource).ok().flatten().filter(|_| item.object.is_object());
        let mut findings = ty.map(|ty| lint::misfits(item, &ty)).unwrap_or_default();
        // A patch's directives are no fields.
        findings.retain(|finding| !finding.message.contains('$'));
        if findings.is_empty() {
            return item.point_at(error, "metadata.name");
        }
        findings.into_iter().fold(error, |error, finding| {
            let error = finding.fix.into_iter().fold(error, Error::with_hint);
            match finding.place {
                Some(place) => error.with_place(place.labelled(finding.message)),
                None => error.with_note(finding.message),
            }
        })
    }

    fn conflicts(&self, item: &Item, error: Error, causes: &[Cause]) -> Error {
        let live = item.path().and_then(|path| self.send(Request::get(path))).unwrap_or_default();
        let count = if causes.len() == 1 { "1 conflict".to_owned() } else { format!("{} conflicts", causes.len()) };
        let mut error = error.with_message(format!("the apply of {item} failed with {count}"));
        let mut followers = [&live, &item.object].map(Follower::of);
        for Cause { field, message, .. } in causes {
            let is_secret = item.resource.kind == "Secret" && !field.starts_with(".metadata.labels");
            let [(theirs, _), (ours, in_file)] = followers.each_mut().map(|follower| follower.follow(field));
            let [theirs, ours] = [theirs, ours].map(|value| shown(value, is_secret));
            error =
                fault(item, error, &in_file, format!("{field}: {message}, which has {theirs}; the file has {ours}"));
        }
        error
            .with_hint("to take the fields over, pass --force-conflicts")
            .with_hint("to leave them to their owners, remove them from the file; to share them, give the same values")
    }
}

/// A policy's denial names the policy and its binding already. This adds the field at fault, and the expression.
fn denied(item: &Item, error: Error, message: &str, expression: Option<&str>, field: Option<&str>) -> Error {
    let error = match field {
        Some(field) => fault(item, error, field, format!("the policy's verdict rests on {field}")),
        None => item.point_at(error, "metadata.name"),
    };
    let unsaid = expression.filter(|expression| !message.contains(expression));
    let lines = unsaid.map(|expression| expression.lines().map(str::trim).collect::<Vec<_>>().join(" "));
    lines.into_iter().fold(error, |error, expression| error.with_note(format!("the expression is: {expression}")))
}

fn invalid(item: &Item, error: Error, status: &Status, causes: &[Cause]) -> Error {
    let details = status.details.as_deref().cloned().unwrap_or_default();
    let error = error.with_message(format!("The {} {:?} is invalid", details.kind, details.name));
    let (mut seen, mut maps) = (HashSet::new(), HashMap::new());
    let distinct = causes.iter().filter(|cause| seen.insert((&cause.field, &cause.message)));
    distinct.fold(error, |error, cause @ Cause { field, message, .. }| {
        let said = if is_about_the_whole(cause) { message.clone() } else { format!("{field}: {message}") };
        // The server blames a whole map, such as `metadata.labels`, for one key or value.
        let keys = maps.entry(field).or_insert_with(|| keys_by_blame(item, field));
        let key = after_quote(message).and_then(|reason| keys.get(&message[..message.len() - reason.len()]));
        fault(item, error, &key.map_or_else(|| field.clone(), |key| format!("{field}[{key}]")), said)
    })
}

/// The keys of the map at a field, by the words with which a message blames the key or its value.
fn keys_by_blame(item: &Item, field: &str) -> HashMap<String, String> {
    let mut keys = HashMap::new();
    for (key, value) in item.origin.iter().flat_map(|origin| origin.written.root().locate(field).entries()) {
        for text in [&*key].into_iter().chain(value.scalar()) {
            keys.entry(format!("Invalid value: {text:?}: ")).or_insert_with(|| key.to_string());
        }
    }
    keys
}

/// The reason in `Invalid value: "…": reason`.
fn after_quote(message: &str) -> Option<&str> {
    let quoted = message.strip_prefix("Invalid value: \"")?;
    let mut is_escaped = false;
    let end = quoted.find(|c| {
        let ends = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    })?;
    quoted[end..].strip_prefix("\": ")
}

/// Says something of a field: at its place in the file, or else in a note.
fn fault(item: &Item, error: Error, field: &str, said: String) -> Error {
    match &item.origin {
        Some(origin) => error.with_place(origin.place_of(field).labelled(said)),
        None => error.with_note(said),
    }
}

fn is_about_a_namespace(status: &Status) -> bool {
    status.details.as_ref().is_some_and(|details| details.kind == "namespaces")
}

fn hints(item: &Item, status: &Status) -> Vec<&'static str> {
    let says = |words: &str| status.message.contains(words);
    let rules = [
        (status.reason == "AlreadyExists", "`kmend apply` also takes an object that exists"),
        (
            says_immutable(&status.message),
            "this cannot change in place; --force, on apply or replace, deletes the object and creates it again",
        ),
        (
            says("metadata.annotations: Too long"),
            "client-side apply copies the whole file into an annotation; --server-side does not",
        ),
        (
            says("the object has been modified") && !item.object["metadata"]["resourceVersion"].is_null(),
            "the object has changed since it was read; read it again, or leave metadata.resourceVersion out",
        ),
        (status.code == 415, "a custom resource takes no strategic patch; pass --type=merge or --type=json"),
    ];
    rules.into_iter().filter_map(|(applies, hint)| applies.then_some(hint)).collect()
}

pub(super) fn shown(value: Option<&Value>, is_secret: bool) -> String {
    match value.map(kmend_manifest::to_json) {
        _ if is_secret => "a secret value".to_owned(),
        None => "no value".to_owned(),
        Some(json) => {
            json.char_indices().nth(LONGEST_VALUE).map_or(json.clone(), |(end, _)| format!("{}…", &json[..end]))
        }
    }
}
