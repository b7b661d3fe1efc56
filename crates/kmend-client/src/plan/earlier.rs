//! What a plan's earlier steps would have written. No dry run on the real cluster sees any of it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use kmend_api::Status;
use serde_json::Value;

use super::allocations::Allocations;
use crate::json::{entries, take_entries, text};
use crate::object::item::Item;
use crate::object::resource::Resource;

const ADMISSION: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Default)]
pub(super) struct Earlier {
    /// By group and plural.
    resources: HashMap<(String, String), Written>,
    /// The objects that are new, without their content, by name.
    created: HashMap<String, Vec<Item>>,
    /// The names of the definitions whose spec is new or changed.
    definitions: HashSet<String>,
    /// Each changed webhook configuration, policy and binding, with the resources that it names before or after.
    gates: Vec<(Item, HashSet<String>)>,
    /// The last role or binding.
    rights: Option<String>,
    pub(super) allocations: Allocations,
}

struct Written {
    resource: Arc<Resource>,
    /// By namespace and name. One that is deleted is null.
    objects: BTreeMap<(String, String), Value>,
}

impl Earlier {
    /// Records a step that changes something. `policy` is the one that the object binds, if it is a binding.
    pub(super) fn record(&mut self, item: &Item, before: &Value, after: Value, policy: &Value) {
        let address = Item { object: Value::Null, origin: None, resource: item.resource.clone(), ..item.clone() };
        if item.is_definition() && before["spec"] != after["spec"] {
            self.definitions.insert(item.name.clone());
        } else if item.resource.group == RBAC {
            self.rights = Some(item.to_string());
        } else if item.resource.group == ADMISSION {
            let mut resources = HashSet::new();
            [before, &after, policy].into_iter().for_each(|object| named_resources(object, &mut resources));
            self.gates.push((address.clone(), resources));
        }
        self.allocations.record(item, before, &after);
        if before.is_null() {
            self.created.entry(item.name.clone()).or_default().push(address);
        }
        let empty = || Written { resource: item.resource.clone(), objects: BTreeMap::new() };
        let written = self.resources.entry(key(&item.resource)).or_insert_with(empty);
        written.objects.insert((item.namespace.clone(), item.name.clone()), after);
    }

    pub(super) fn object(&self, item: &Item) -> Option<&Value> {
        self.resources.get(&key(&item.resource))?.objects.get(&(item.namespace.clone(), item.name.clone()))
    }

    /// Whether another object of the item's resource has been written in its namespace.
    pub(super) fn has_neighbour(&self, item: &Item) -> bool {
        let from = (item.namespace.clone(), String::new());
        let next = self.resources.get(&key(&item.resource)).and_then(|written| written.objects.range(from..).next());
        next.is_some_and(|((namespace, _), _)| *namespace == item.namespace)
    }

    pub(super) fn defines(&self, group: &str, plural: &str) -> bool {
        self.definitions.contains(&format!("{plural}.{group}"))
    }

    pub(super) fn defines_in(&self, group: &str) -> bool {
        self.definitions.iter().any(|name| name.split_once('.').is_some_and(|(_, own)| own == group))
    }

    /// The new object for want of which the cluster refuses the item, if its refusal names one.
    pub(super) fn awaited_by(&self, item: &Item, refusal: &Status) -> Option<String> {
        let Resource { group, plural, .. } = &*item.resource;
        let said = refusal.message.to_lowercase();
        let is_missed = |new: &&Item| {
            let is_named = said.replace(' ', "").contains(&new.resource.kind.to_lowercase());
            // A binding to a missing role is refused as if the binding were what is missing.
            let is_bound = group == RBAC && item.object["roleRef"]["kind"] == *new.resource.kind;
            (is_named || is_bound) && (!new.resource.namespaced || new.namespace == item.namespace)
        };
        let words = refusal.message.split(['"', '\'', ' ', '/', ',']).filter(|_| said.contains(" found"));
        let missed = words.filter_map(|word| self.created.get(word)).flatten().find(is_missed).map(Item::to_string);
        let definition = || format!("the definition {plural}.{group}");
        missed.or_else(|| (refusal.code == 404 && self.defines(group, plural)).then(definition))
    }

    /// An object that may admit, change or refuse the item otherwise than the cluster does today.
    pub(super) fn gate_before(&self, item: &Item, refusal: Option<&Status>) -> Option<String> {
        let is_matched =
            |resources: &HashSet<String>| resources.contains("*") || resources.contains(&item.resource.plural);
        let gate = self.gates.iter().find(|(_, resources)| item.resource.group != ADMISSION && is_matched(resources));
        let rights = || self.rights.clone().filter(|_| refusal.is_some_and(|refusal| refusal.code == 403));
        gate.map(|(gate, _)| gate.to_string()).or_else(rights)
    }

    /// Brings a page of the list at `path` up to date. The first page gets all that has been written.
    pub(super) fn update_list(&self, path: &str, page: &mut Value, is_first: bool) {
        for Written { resource, objects } in self.resources.values().filter(|w| path.ends_with(&w.resource.plural)) {
            let is_listed = |namespace: &str| [namespace, ""].iter().any(|n| resource.collection_path(n) == path);
            let is_stale = |object: &Value| {
                let [namespace, name] = ["namespace", "name"].map(|key| text(&object["metadata"][key]).to_owned());
                is_listed(&namespace) && objects.contains_key(&(namespace, name))
            };
            let kept = take_entries(page, "items").into_iter().filter(|object| !is_stale(object));
            let new =
                objects.iter().filter(|((namespace, _), new)| is_first && new.is_object() && is_listed(namespace));
            page["items"] = kept.chain(new.map(|(_, new)| new.clone())).collect();
        }
    }
}

fn key(resource: &Resource) -> (String, String) {
    (resource.group.clone(), resource.plural.clone())
}

/// Gathers the resources that the rules anywhere in an object name, without their subresources.
fn named_resources(value: &Value, found: &mut HashSet<String>) {
    let names = entries(&value["resources"]).iter().filter_map(|name| text(name).split('/').next());
    found.extend(names.map(str::to_owned));
    let parts = value.as_object().into_iter().flat_map(|map| map.values()).chain(entries(value));
    parts.for_each(|part| named_resources(part, found));
}
