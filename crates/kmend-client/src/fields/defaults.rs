//! Tells defaults from what somebody set: a default comes back when it is left out of an update.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use kmend_api::{Request, preview};
use kmend_schema::Type;
use serde_json::Value;

use super::spot::{Side, Spot};
use crate::json::{from_token, remove_metadata, text};
use crate::object::item::Item;

const SCHEMA: &str = "openAPIV3Schema";

/// How the fields in question bear on one another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asked {
    /// The object makes sense without any of them, so one update can try them all.
    Together,
    /// The default of one may depend on another.
    Apart,
}

/// Splits spots into those at which one side of the object holds a default, and the rest.
pub(crate) fn split<'v>(
    item: &Item,
    side: Side,
    spots: Vec<Rc<Spot<'v>>>,
    asked: Asked,
) -> (Vec<Rc<Spot<'v>>>, Vec<Rc<Spot<'v>>>) {
    let Some(object) = spots.first().and_then(|spot| spot.lineage().last()).map(|root| root.at(side)) else {
        return (Vec::new(), spots);
    };
    let Some(ty) = item.resource.compiled_type() else {
        return spots.into_iter().partition(|spot| is_declared_default(spot, side));
    };
    // The account's name and a headless Service's address come back too, although they were chosen.
    let is_chosen = |spot: &Spot| match spot.key() {
        Some("clusterIP") => spot.at(side) == "None",
        key => matches!(key, None | Some("serviceAccountName")),
    };
    // A default belongs to a field of a type, so one update tries that field wherever it stands.
    let mut alike: BTreeMap<_, Vec<String>> = BTreeMap::new();
    // A definition's schema gets no default, and would take an update of all that for each keyword in it.
    let is_in_a_schema = |spot: &Spot| item.is_definition() && spot.lineage().any(|outer| outer.key() == Some(SCHEMA));
    for spot in spots.iter().filter(|spot| !is_chosen(spot) && !is_in_a_schema(spot)) {
        let parent = spot.parent.as_deref();
        let holder = parent.filter(|parent| parent.ty.name().is_empty()).and_then(Spot::field);
        let [holder, field] = [holder, spot.field()].map(|field| field.map(|field| field.name()));
        let group = (asked == Asked::Apart).then(|| (parent.map(|parent| parent.ty.name()), holder, field));
        alike.entry(group).or_default().extend(spot.pointer(side));
    }
    let mut object = object.clone();
    remove_metadata(&mut object, &["managedFields"]);
    let versions = object.pointer_mut("/spec/versions").filter(|_| item.is_definition()).and_then(Value::as_array_mut);
    versions.into_iter().flatten().for_each(|version| remove(version, &format!("/schema/{SCHEMA}")));
    let returning: HashSet<_> = alike.into_values().flat_map(|group| returning(item, ty, &object, group)).collect();
    spots.into_iter().partition(|spot| spot.pointer(side).is_some_and(|pointer| returning.contains(&pointer)))
}

/// Those of the pointers whose values come back.
fn returning(item: &Item, ty: &Type, object: &Value, mut pointers: Vec<String>) -> Vec<String> {
    let namespace = Some(text(&object["metadata"]["namespace"])).filter(|name| !name.is_empty());
    let (path, mut bare) = (item.resource.object_path(namespace.unwrap_or("default"), &item.name), object.clone());
    pointers.iter().for_each(|pointer| remove(&mut bare, pointer));
    let release = item.resource.release.unwrap_or_default();
    let updated = preview(release, object, ty, &Request::put(path, bare)).into_result().unwrap_or_default();
    pointers.retain(|at| updated.pointer(at) == object.pointer(at));
    pointers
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
