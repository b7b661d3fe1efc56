//! The objects in a file, and the checks that kubectl makes of them by itself.

use std::sync::Arc;

use kmend_schema::builtin;
use serde_json::Value;

use super::type_check;
use crate::error::Error;
use crate::json::text;
use crate::options::Validation;
use crate::source::{Origin, Source};

/// An object as a file has it. It is a map, with a `kind`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Manifest {
    /// The object.
    pub object: Value,
    /// Where it was written.
    pub origin: Origin,
}

impl Source {
    /// Its objects, with each `List` replaced by its items. A document that fails kubectl's own validation ends the
    /// file (case apply/one-bad-document).
    pub(crate) fn validated(self: &Arc<Self>, validation: Option<Validation>) -> Vec<Result<Manifest, Error>> {
        let mut manifests = Vec::new();
        for document in self.documents() {
            match document.and_then(|(value, origin)| validate(&value, &origin, validation).map(|()| (value, origin))) {
                Ok((value, origin)) => match type_check::check_metadata(&value, &origin) {
                    Ok(()) => flatten(value, origin, &mut manifests),
                    Err(error) => manifests.push(Err(error)),
                },
                Err(error) => {
                    manifests.push(Err(error));
                    break;
                }
            }
        }
        manifests
    }
}

fn validate(document: &Value, origin: &Origin, validation: Option<Validation>) -> Result<(), Error> {
    if matches!(validation, None | Some(Validation::Ignore)) {
        return Ok(());
    }
    check_identity(document, origin)?;
    if validation != Some(Validation::Strict) || !text(&document["kind"]).ends_with("List") {
        return Ok(());
    }
    let is_generic = document["kind"] == "List";
    let items = document["items"].as_array().into_iter().flatten().enumerate();
    items.into_iter().try_for_each(|(index, item)| {
        let origin = origin.item(index);
        if is_generic {
            check_identity(item, &origin)?;
        }
        let (api_version, kind) = item_type(document, item);
        builtin::kind(api_version, kind).map_or(Ok(()), |ty| type_check::check_list_item(item, ty, &origin))
    })
}

/// An item's `apiVersion` and `kind`. Those of a typed list, as a server sends one, do not repeat them.
fn item_type<'a>(list: &'a Value, item: &'a Value) -> (&'a str, &'a str) {
    match (text(&item["apiVersion"]), text(&item["kind"]), text(&list["kind"])) {
        ("", "", kind) => (text(&list["apiVersion"]), kind.strip_suffix("List").unwrap_or(kind)),
        (api_version, kind, _) => (api_version, kind),
    }
}

/// Adds an object, or the items of a list. Anything with `items` is a list.
pub(crate) fn flatten(mut object: Value, origin: Origin, into: &mut Vec<Result<Manifest, Error>>) {
    if let Err(error) = check_identity(&object, &origin) {
        return into.push(Err(error));
    }
    let items = match object.get_mut("items") {
        None => return into.push(Ok(Manifest { object, origin })),
        Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => std::mem::take(items),
        Some(_) => return into.push(Err(Error::new("`items` must be a list").with_place(origin.place_of("items")))),
    };
    for (index, mut item) in items.into_iter().enumerate() {
        if item.is_object() && text(&item["kind"]).is_empty() && text(&item["apiVersion"]).is_empty() {
            let (api_version, kind) = item_type(&object, &Value::Null);
            (item["apiVersion"], item["kind"]) = (api_version.into(), kind.into());
        }
        flatten(item, origin.item(index), into);
    }
}

fn check_identity(object: &Value, origin: &Origin) -> Result<(), Error> {
    if !object.is_object() {
        let error = Error::new("this is not a Kubernetes object").with_place(origin.place_of(""));
        return Err(error.with_hint("an object is a map with apiVersion, kind and metadata"));
    }
    match ["kind", "apiVersion"].into_iter().find(|key| text(&object[key]).is_empty()) {
        Some(key) if object[key].is_null() || object[key].is_string() => {
            let error = Error::new(format!("this object has no {key}")).with_place(origin.place_of(key));
            Err(error.with_hint("an object begins with its type, such as `apiVersion: apps/v1` and `kind: Deployment`"))
        }
        Some(key) => Err(Error::new(format!("{key} must be a string")).with_place(origin.place_of(key))),
        None => Ok(()),
    }
}
