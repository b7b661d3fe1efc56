//! The write fails, and the server's message hides the cause.

use std::rc::Rc;

use kmend_api::{PatchType, Status};
use serde_json::Value;

use super::{Trap, Write, named};
use crate::fields::change::short_path;
use crate::fields::spot::Side::{After, Before, File};
use crate::fields::spot::Spot;
use crate::session::Verb;

pub(super) fn find(write: &Write) -> Vec<Trap> {
    let mut traps: Vec<_> = [selector(write), exported_version(write)].into_iter().flatten().collect();
    if write.is_custom() || matches!(write.verb, Verb::Replace { .. }) {
        return traps;
    }
    // What is sent is small, and shows whether the merge is worth working out.
    let sent = if write.verb == Verb::Patch(PatchType::Json) { write.file() } else { &write.sent };
    if !switches(&Spot::root(write.ty, [(Before, write.live), (File, sent)])).is_empty() {
        let left = switches(&write.root()).into_iter().filter(|switch| switch.old.has(After));
        traps.extend(left.map(|switch| switch.trap(write)));
    }
    traps
}

/// The file chooses one of several fields that exclude each other, and the live object has another.
struct Switch<'v> {
    new: Rc<Spot<'v>>,
    old: Rc<Spot<'v>>,
}

fn switches<'v>(root: &Rc<Spot<'v>>) -> Vec<Switch<'v>> {
    fn below<'v>(spot: &Rc<Spot<'v>>, found: &mut Vec<Switch<'v>>) {
        found.extend(switch(spot));
        let written = spot.at(File).as_object().into_iter().flatten();
        let nested = written.filter(|(key, value)| (value.is_object() || value.is_array()) && *key != "metadata");
        let children = nested.map(|(key, _)| spot.child(key)).chain(spot.items());
        children.filter(|child| child.has(Before) && child.has(File)).for_each(|child| below(&child, found));
    }
    let mut found = Vec::new();
    below(root, &mut found);
    found
}

fn switch<'v>(spot: &Rc<Spot<'v>>) -> Option<Switch<'v>> {
    let (live, file) = (spot.at(Before), spot.at(File));
    let exclusive: &[&str] = match spot.ty.short_name() {
        "DeploymentStrategy" | "StatefulSetUpdateStrategy" => {
            let is_switched =
                (file["type"] == "Recreate" || file["type"] == "OnDelete") && live["rollingUpdate"].is_object();
            return is_switched.then(|| Switch { new: spot.child("type"), old: spot.child("rollingUpdate") });
        }
        "EnvVar" => &["value", "valueFrom"],
        "EnvVarSource" => &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"],
        "Probe" | "LifecycleHandler" => &["exec", "httpGet", "tcpSocket", "grpc", "sleep"],
        "PodDisruptionBudgetSpec" => &["minAvailable", "maxUnavailable"],
        "IngressBackend" => &["service", "resource"],
        "ServiceBackendPort" => &["name", "number"],
        "Volume" => &[],
        _ => return None,
    };
    // All of a volume's fields but its name are sources.
    let is_choice =
        |key: &str| exclusive.contains(&key) || exclusive.is_empty() && key != "name" && !key.starts_with('$');
    let chosen = |value: &'v Value| {
        let set = value.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && **value != "");
        set.map(|(key, _)| key.as_str()).filter(move |key| is_choice(key))
    };
    let (new, old) = (chosen(file).find(|key| live[key].is_null())?, chosen(live).next()?);
    (file[old] != "").then(|| Switch { new: spot.child(new), old: spot.child(old) })
}

impl Switch<'_> {
    fn trap(self, write: &Write) -> Trap {
        let [new, old] = [&self.new, &self.old].map(|spot| spot.key().unwrap_or_default());
        let (owner, label) =
            self.old.parent.as_ref().map(|owner| (owner.ty.short_name(), owner.label())).unwrap_or_default();
        let with_null = format!("send `{old}: null` beside `{new}` once, by client-side apply or by a patch");
        let (id, fix) = match owner {
            "Volume" => ("old-volume-source-stays", "use client-side apply once, which clears the old source".into()),
            _ if old == "rollingUpdate" => ("defaulted-rolling-update", with_null),
            _ => ("old-alternative-stays", with_null),
        };
        let message = format!(
            "{} keeps `{old}` from the live object, and the server refuses that beside the new `{new}`",
            short_path(&label)
        );
        let command = write.set(&self.new, Some(&self.old));
        Trap::new(id, message, fix).about(write, &[self.new, self.old]).run(command)
    }
}

fn selector(write: &Write) -> Option<Trap> {
    let is_sent = write.sent["spec"].get("selector").is_some() || write.sent.is_array();
    if !is_sent || !write.has_immutable_selector() {
        return None;
    }
    let is_blank =
        |value: &Value| value.is_null() || *value == serde_json::json!({}) || *value == serde_json::json!([]);
    let differs = |new: &Value| {
        let parts = ["matchLabels", "matchExpressions"]
            .map(|part| [write.live, new].map(|side| &side["spec"]["selector"][part]));
        parts.iter().any(|[old, new]| old != new && !(is_blank(old) && is_blank(new)))
    };
    (differs(write.file()) && differs(write.merged())).then(|| {
        let message =
            format!("a {}'s selector cannot change; only a new object can have this one", write.item.resource.kind);
        let fix = "add the labels to the template alone; --force deletes the object, and with it its Pods";
        Trap::new("immutable-selector", message, fix).about(write, &[write.spot(&["spec", "selector"])])
    })
}

/// The patch deletes `resourceVersion`, which only a custom resource minds.
fn exported_version(write: &Write) -> Option<Trap> {
    let is_deleted = write.sent["metadata"].get("resourceVersion").is_some_and(Value::is_null);
    (is_deleted && write.verb == Verb::Apply && write.is_custom()).then(|| {
        let message = "the file that was last applied had a resourceVersion, so this apply tries to delete that field";
        let fix = "first take it out of the last-applied annotation";
        Trap::new("exported-metadata", message.into(), fix).run(write.disown("metadata.resourceVersion"))
    })
}

/// Server-side apply leaves a null where it has removed all that a map or a keyed list had.
pub(super) fn emptied_map(write: &Write, refusal: &Status) -> Option<Trap> {
    if write.verb != Verb::ServerSideApply || !write.is_custom() {
        return None;
    }
    let mut nulled = Vec::new();
    write.root().walk(&mut |spot| {
        let is_empty = *spot.at(File) == serde_json::json!({}) || *spot.at(File) == serde_json::json!([]);
        let is_faulted = |key| refusal.causes().iter().any(|cause| cause.field.ends_with(key));
        nulled.extend(
            (is_empty && spot.has(Before) && !spot.has(After) && spot.key().is_some_and(is_faulted))
                .then(|| Rc::clone(spot)),
        );
        spot.has(File) && spot.has(After)
    });
    let (names, first) = (named(&nulled)?, nulled.first()?);
    let message =
        format!("server-side apply removes all that {names} had and leaves a null there, which the schema refuses");
    let fix = format!("apply once without `{}`, and then with `{}`", first.key()?, first.at(File));
    Some(Trap::new("emptied-map-becomes-null", message, fix).about(write, &nulled).run(write.set(first, None)))
}
