//! What a plan has done to one object.
//!
//! A plan keeps a step for each of its objects, so a step holds them as text. What the traps ask of every step is
//! worked out at once, and the text is read again only for the few steps that a trap looks into.

use std::sync::Arc;

use serde_json::Value;

use crate::checks::workloads::autoscalers::is_autoscaler;
use crate::checks::workloads::{Workload, containers};
use crate::json::{Packed, remove_metadata};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::source::{Origin, Place};

/// All the writes of one object.
pub(super) struct Step {
    /// It holds the file's object only if that was refused.
    pub(super) item: Item,
    /// Null if there was none, or if it is a custom resource that scales nothing.
    pub(super) before: Packed,
    /// Null if it is deleted, and `before` if the write is refused.
    pub(super) after: Packed,
    /// The file's `spec.replicas`.
    pub(super) replicas: Value,
    pub(super) is_refused: bool,
    pub(super) is_held_back: bool,
    /// Whether it changes the object in more than its annotations and the server's records.
    pub(super) is_change: bool,
    pub(super) is_autoscaler: bool,
    pub(super) is_workload: bool,
    /// What becomes of its Pods, if it was a workload before.
    pub(super) old_pods: Option<OldPods>,
}

pub(super) struct OldPods {
    pub(super) replicas: u64,
    /// Whether the workload stays, with the same template.
    pub(super) keeps_template: bool,
    /// Whether it is created anew.
    pub(super) is_replaced: bool,
    /// Whether its Pods may come to need less of some resource.
    pub(super) may_shrink: bool,
}

impl Step {
    pub(super) fn new(item: &Item, [before, after]: [&Value; 2], is_refused: bool, is_held_back: bool) -> Step {
        let after = content(after);
        let is_needed = item.resource.compiled_type().is_some() || is_autoscaler(before);
        let before = if is_needed { content(before) } else { Value::Null };
        let Item { resource, namespace, name, origin, .. } = item;
        Step {
            item: Item {
                resource: Arc::clone(resource),
                namespace: namespace.clone(),
                name: name.clone(),
                object: if is_refused { content(&item.object) } else { Value::Null },
                origin: origin.as_ref().map(Origin::unparsed),
            },
            before: Packed::of(&before),
            after: Packed::of(&after),
            replicas: item.object["spec"]["replicas"].clone(),
            is_refused,
            is_held_back,
            is_change: is_change(&before, &after),
            is_autoscaler: is_autoscaler(&after),
            is_workload: Workload::of(&after, namespace, None).is_some(),
            old_pods: OldPods::of(&before, &after),
        }
    }

    /// Runs `work` on the workload as the step leaves it, if it is one.
    pub(super) fn with_workload<T>(&self, work: impl FnOnce(&Workload) -> Option<T>) -> Option<T> {
        work(&Workload::of(&self.after.value(), &self.item.namespace, self.item.origin.as_ref())?)
    }

    pub(super) fn place_of(&self, field: &str) -> Option<Place> {
        self.item.origin.as_ref().map(|origin| origin.place_of(field))
    }
}

impl OldPods {
    fn of(before: &Value, after: &Value) -> Option<OldPods> {
        let needs = |workload: &Workload| -> Vec<Value> {
            let spec = &workload.template()["spec"];
            containers(spec).chain([spec]).map(|holder| holder["resources"].clone()).collect()
        };
        let (old, new) = (Workload::of(before, "", None)?, Workload::of(after, "", None));
        Some(OldPods {
            replicas: old.replicas(),
            keeps_template: new.is_some_and(|new| new.template() == old.template()),
            is_replaced: before["metadata"]["uid"] != after["metadata"]["uid"],
            may_shrink: new.is_none_or(|new| new.replicas() < old.replicas() || needs(&new) != needs(&old)),
        })
    }
}

fn is_change(before: &Value, after: &Value) -> bool {
    let differs = |key: &String| key != "metadata" && before[key] != after[key];
    before.is_null()
        || after.as_object().is_none_or(|fields| fields.keys().any(differs))
        || before["metadata"]["labels"] != after["metadata"]["labels"]
}

/// An object without the records of who wrote what, which are most of its size.
fn content(object: &Value) -> Value {
    let mut content = object.clone();
    remove_metadata(&mut content, &["managedFields"]);
    if let Some(Value::Object(annotations)) = content.pointer_mut("/metadata/annotations") {
        annotations.remove(last_applied::KEY);
    }
    content
}
