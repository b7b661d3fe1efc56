//! What storing a built-in object and reading it back does to it: the real server defaults whatever it reads.

use kmend_merge::tree::Value;
use kmend_schema::{Field, Shape, Type};

use super::Defaults;

/// Brings an object into the form in which it is read, and tells whether it lacked defaults.
///
/// `is_as_decoded` spares most of the walk: nothing outside `metadata` and `status` has changed since the object got its
/// defaults, and it has no empty list. Debug builds check that.
pub(crate) fn settle(object: &mut Value, ty: &Type, defaults: Defaults, is_as_decoded: bool) -> bool {
    let twin = cfg!(debug_assertions).then(|| object.clone());
    let mut lacked_defaults = defaults.fill_own(object, ty);
    if !is_as_decoded || lacked_defaults {
        lacked_defaults |= defaults.fill(object, ty);
        drop_empty_lists(object, ty, ty);
    } else if let Some((status, status_ty)) = object.get_mut("status").zip(ty.child("status")) {
        lacked_defaults = defaults.fill(status, status_ty);
        drop_empty_lists(status, status_ty, ty);
    }
    if let Some(before) = twin {
        let mut whole = before.clone();
        defaults.fill(&mut whole, ty);
        assert_eq!(lacked_defaults, whole != before, "the defaults of {ty:?} have not told of their changes");
        drop_empty_lists(&mut whole, ty, ty);
        assert_eq!(*object, whole, "{ty:?} has changed unnoticed since it was decoded");
    }
    lacked_defaults
}

fn drop_empty_lists(value: &mut Value, ty: &Type, kind: &Type) {
    // Definitions are stored as JSON.
    if !kind.name().ends_with(".CustomResourceDefinition") {
        null_empty_lists(value, ty);
    }
}

/// Protobuf cannot tell an empty list from none, so one that must be written reads back as null.
fn null_empty_lists(value: &mut Value, ty: &Type) {
    match (ty.shape(), value) {
        (Shape::Object(object), Value::Object(fields)) if object.others().is_none() => {
            for (name, value) in fields.iter_mut().filter(|(_, value)| value.is_array() || value.is_object()) {
                match ty.field_at(name).map(Field::ty) {
                    Some(ty) if is_empty_list(value, ty) => *value = Value::Null,
                    Some(ty) => null_empty_lists(value, ty),
                    None => {}
                }
            }
        }
        (Shape::List(list), Value::Array(items)) => {
            items.iter_mut().for_each(|item| null_empty_lists(item, list.item()))
        }
        _ => {}
    }
}

fn is_empty_list(value: &Value, ty: &Type) -> bool {
    matches!(ty.shape(), Shape::List(_)) && value.as_array().is_some_and(Vec::is_empty)
}
