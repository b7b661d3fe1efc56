//! Telling defaults from what somebody set: a default comes back when it is left out of an update.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::OnceLock;

use kmend_api::{Api, Request};
use serde_json::Value;

use super::spot::{Side, Spot};
use crate::json::{from_token, remove_metadata, text};
use crate::object::item::Item;

/// A server of its own to try such updates on, made when it is first needed.
#[derive(Default)]
pub(crate) struct Defaults(OnceLock<Api>);

/// How the fields in question bear on one another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asked {
    /// The object makes sense without any of them, so one update can try them all.
    Together,
    /// The default of one may depend on another.
    Apart,
}

impl Defaults {
    /// Splits spots into those at which one side of the object holds a default, and the rest.
    pub(crate) fn split<'v>(
        &self,
        item: &Item,
        side: Side,
        spots: Vec<Rc<Spot<'v>>>,
        asked: Asked,
    ) -> (Vec<Rc<Spot<'v>>>, Vec<Rc<Spot<'v>>>) {
        let Some(object) = spots.first().and_then(|spot| spot.lineage().last()).map(|root| root.at(side)) else {
            return (Vec::new(), spots);
        };
        if item.resource.compiled_type().is_none() {
            return spots.into_iter().partition(|spot| is_declared_default(spot, side));
        }
        let mut alike: BTreeMap<_, Vec<String>> = BTreeMap::new();
        // The account's name and a headless Service's address come back too, although they were chosen.
        let is_chosen = |spot: &Spot| match spot.key() {
            Some("clusterIP") => spot.at(side) == "None",
            key => matches!(key, None | Some("serviceAccountName")),
        };
        for spot in spots.iter().filter(|spot| !is_chosen(spot)) {
            let owner = spot.parent.as_ref().map(|parent| (parent.ty.name(), parent.key()));
            alike.entry((owner, spot.field().map(|field| field.name()))).or_default().extend(spot.pointer(side));
        }
        let returning = self.returning(item, object, &alike.into_values().collect::<Vec<_>>(), asked);
        spots.into_iter().partition(|spot| spot.pointer(side).is_some_and(|pointer| returning.contains(&pointer)))
    }

    /// The pointers whose values come back.
    fn returning(&self, item: &Item, object: &Value, groups: &[Vec<String>], asked: Asked) -> HashSet<String> {
        let mut object = object.clone();
        remove_metadata(&mut object, &["managedFields", "resourceVersion"]);
        let namespace = Some(text(&object["metadata"]["namespace"])).filter(|name| !name.is_empty());
        let path = item.resource.object_path(namespace.unwrap_or("default"), &item.name);
        if groups.is_empty() || self.api().load(object.clone()).is_err() {
            return HashSet::new();
        }
        let attempt = |pointers: &[String]| {
            let mut bare = self.api().call(Request::get(&path)).into_result().ok()?;
            pointers.iter().for_each(|pointer| remove(&mut bare, pointer));
            let stored = self.api().call(Request::put(&path, bare).with_param("dryRun", "All")).into_result().ok()?;
            Some(pointers.iter().filter(|at| stored.pointer(at) == object.pointer(at)).cloned().collect::<HashSet<_>>())
        };
        let together = (asked == Asked::Together).then(|| attempt(&groups.concat())).flatten();
        together.unwrap_or_else(|| groups.iter().filter_map(|group| attempt(group)).flatten().collect())
    }

    fn api(&self) -> &Api {
        self.0.get_or_init(Api::in_memory)
    }
}

/// A custom resource's defaults are all in its schema.
fn is_declared_default(spot: &Rc<Spot>, side: Side) -> bool {
    let Some(default) = spot.field().and_then(|field| field.default()) else { return false };
    let is_filled_in = |child: &Rc<Spot>| {
        !child.has(side)
            || child.key().is_some_and(|key| default[key] == *child.at(side))
            || is_declared_default(child, side)
    };
    default == *spot.at(side) || default.is_object() && spot.children().iter().all(is_filled_in)
}

fn remove(object: &mut Value, pointer: &str) {
    let Some((parent, key)) = pointer.rsplit_once('/') else { return };
    if let Some(Value::Object(map)) = object.pointer_mut(parent) {
        map.remove(&from_token(key));
    }
}
