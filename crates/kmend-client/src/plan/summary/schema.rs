//! The changes of a CustomResourceDefinition, told by the fields of its objects.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::{Length, Remark};
use crate::fields::change::{Change, Op};
use crate::fields::path::steps;
use crate::json::entries;
use crate::object::resource::Resource;

/// An edit that is made at this many fields is shown once.
const MANY: usize = 3;

pub(super) fn is_definition(resource: &Resource) -> bool {
    resource.group == "apiextensions.k8s.io" && resource.kind == "CustomResourceDefinition"
}

/// A place in the schema of one version.
pub(super) struct InSchema<'p> {
    /// The version and the path of the objects' field: `v1 spec.ports[*].name`.
    pub(super) field: String,
    /// The last name in that path.
    name: &'p str,
    /// The way on from the field's schema, such as `enum`. Empty for that schema as a whole.
    keyword: Vec<&'p str>,
}

impl<'p> InSchema<'p> {
    pub(super) fn of(path: &'p str) -> Option<InSchema<'p>> {
        let steps = steps(path);
        let ["spec", "versions", version, "schema", "openAPIV3Schema", rest @ ..] = &steps[..] else { return None };
        let (mut rest, mut field, mut name) = (rest, String::new(), "");
        loop {
            rest = match rest {
                ["properties", key, rest @ ..] => {
                    name = *key;
                    field.extend([if field.is_empty() { "" } else { "." }, name]);
                    rest
                }
                ["items" | "additionalProperties", rest @ ..] => {
                    field += "[*]";
                    rest
                }
                _ => break,
            };
        }
        Some(InSchema { field: format!("{version} {field}").trim_end().to_owned(), name, keyword: rest.to_vec() })
    }

    pub(super) fn label(&self) -> String {
        match &self.keyword[..] {
            [] => self.field.clone(),
            // A rule's name is the rule, which its value shows.
            [keyword] | [keyword @ "x-kubernetes-validations", _] => format!("{}: {keyword}", self.field),
            [keyword, rest @ ..] => format!("{}: {keyword}[{}]", self.field, rest.join("][")),
        }
    }
}

/// A definition's remarks. What can break an object comes first, and new fields come last.
pub(super) fn remarks(changes: Vec<Change>, length: Length) -> Vec<Remark> {
    let (mut edits, mut known, mut descriptions) = (Vec::<Vec<(u8, Remark)>>::new(), HashMap::new(), 0);
    for mut change in changes {
        let path = change.path.clone();
        let (place, is_edit) = (InSchema::of(&path), !matches!(change.op, Op::Keep | Op::Drift));
        if length == Length::Short && is_edit {
            match (place.as_ref().map(|place| &place.keyword[..]), &steps(&path)[..]) {
                (Some(["description"]), _)
                | (None, ["spec", "versions", _, "additionalPrinterColumns", _, "description"]) => {
                    descriptions += 1;
                    continue;
                }
                (Some([]), _) => [&mut change.before, &mut change.after].into_iter().for_each(outline),
                (None, ["spec", "versions", _]) => {
                    [&mut change.before, &mut change.after].into_iter().for_each(without_schema);
                }
                _ => {}
            }
        }
        let Some(place) = place else {
            edits.push(vec![(0, Remark::of(change))]);
            continue;
        };
        // A finding is about the schema as a whole, and its mark would hide what each change does.
        change.trap = None;
        let is_reordered =
            matches!(place.keyword[..], ["required" | "enum"]) && members(&change.before) == members(&change.after);
        if is_reordered && is_edit {
            change.reason = "only the order differs".into();
        }
        let (rank, name) = match (change.op, &place.keyword[..]) {
            _ if is_reordered => (5, place.name),
            (Op::Remove, []) => (1, place.name),
            (Op::Add, []) => (4, place.name),
            // This only spells out what a list is anyway, so it matters little at which field.
            (Op::Add, ["x-kubernetes-list-type"]) if change.after == "atomic" => (3, ""),
            (_, ["type" | "required" | "enum"]) => (1, place.name),
            _ => (2, place.name),
        };
        let key = format!("{} {name:?} {:?} {} {}", change.op, place.keyword, change.before, change.after);
        let at = *known.entry(key).or_insert(edits.len());
        edits.resize_with(edits.len().max(at + 1), Vec::new);
        edits[at].push((rank, Remark::Change { change, label: place.label(), times: 1 }));
    }
    let mut remarks = Vec::new();
    for mut alike in edits {
        let count = alike.len();
        // The field that users write most directly stands for the others.
        alike.sort_by_key(|(_, remark)| match remark {
            Remark::Change { label, .. } => (!label.contains(" spec"), label.len()),
            _ => (true, 0),
        });
        if let (Length::Short, MANY.., (_, Remark::Change { times, .. })) = (length, count, &mut alike[0]) {
            *times = count;
            alike.truncate(1);
        }
        remarks.extend(alike);
    }
    remarks.sort_by_key(|(rank, _)| *rank);
    let described = (descriptions > 0).then_some(Remark::Descriptions(descriptions));
    described.into_iter().chain(remarks.into_iter().map(|(_, remark)| remark)).collect()
}

fn members(list: &Value) -> HashSet<&Value> {
    entries(list).iter().collect()
}

/// Reduces a field's schema to its type, and to its default, which the stored objects get too.
fn outline(schema: &mut Value) {
    let Some(whole) = schema.as_object() else { return };
    let ty = whole.get("type").cloned().unwrap_or_else(|| "any".into());
    *schema = match whole.get("default") {
        Some(default) => Map::from_iter([("type".into(), ty), ("default".into(), default.clone())]).into(),
        None => ty,
    };
}

fn without_schema(version: &mut Value) {
    if let Some(fields) = version.as_object_mut() {
        fields.retain(|key, _| ["name", "served", "storage", "deprecated"].contains(&key.as_str()));
    }
}
