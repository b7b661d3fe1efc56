//! An `ApplyConfiguration`: merged as server-side apply merges, but with no owners, and never into what is atomic.

use std::fmt::Write;

use kmend_merge::tree::Value;
use kmend_schema::{ListKind, Scalar, Shape, Type, builtin};

use crate::cel::expression::Stray;
use crate::object::Read;
use crate::object::normalize::normalize;
use crate::resource::Target;

/// `object` with the configuration laid over it, or else the server's words for why it cannot be.
pub(super) fn merged(
    seen: &Target,
    object: &Value,
    mut configuration: Value,
    strays: &[Stray],
) -> Result<Value, String> {
    let carried = seen.carried();
    let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let failed = |step: &str, faults: Vec<String>| match faults.as_slice() {
        [] => Ok(()),
        [one] => Err(format!("error applying patch: {step}: {one}")),
        _ => Err(format!("error applying patch: {step}: errors:\n  {}", faults.join("\n  "))),
    };
    let step = "failed to convert patch object to typed object";
    // The server looks for a kind's type among those of the resources of its own API group.
    if !seen.carries_its_own_kind() && seen.subresource != "binding" {
        failed(step, vec![format!("no corresponding type for {group}/{version}, Kind={kind}")])?;
    }
    failed(step, strays.iter().map(|stray| stray_fault(stray, &configuration, carried.ty)).collect())?;
    (configuration["apiVersion"], configuration["kind"]) = (api_version.into(), kind.into());
    failed(step, configuration.misfits(carried.ty).iter().map(ToString::to_string).collect())?;

    let mut atomics = Vec::new();
    find_atomics(&configuration, carried.ty, &mut String::new(), &mut atomics);
    if !atomics.is_empty() {
        let problem = format!("may not mutate atomic arrays, maps or structs: {}", atomics.join(", "));
        failed("invalid ApplyConfiguration", vec![problem])?;
    }
    // From 1.35 the object may have two items with one key, such as two variables of one name.
    let faults = object.misfits(carried.ty).into_iter();
    let faults = faults.filter(|fault| !fault.is_repeated_key || carried.release.minor() < 35);
    failed("failed to convert original object to typed object", faults.map(|fault| fault.to_string()).collect())?;

    let mut merged = object.clone();
    forget_empty_lists(&mut configuration, carried.ty);
    merged.merge(configuration, carried.ty);
    match carried.custom {
        Some(_) => normalize(&mut merged["metadata"], builtin::object_meta()),
        None => normalize(&mut merged, carried.ty),
    }
    .map_err(|problem| format!("unable to convert unstructured object to {group}/{version}, Kind={kind}: {problem}"))?;
    Ok(merged)
}

fn stray_fault(stray: &Stray, mut value: &Value, mut ty: &Type) -> String {
    let mut path = String::new();
    for (depth, step) in stray.path.iter().enumerate() {
        let Some(index) = step.as_u64() else {
            _ = write!(path, ".{}", step.text());
            let Some(child) = ty.child(step.text()).or(is_untyped(ty).then_some(ty)) else {
                return format!("{path}: field not declared in schema");
            };
            (value, ty) = (&value[step.text()], child);
            continue;
        };
        value = &value[index as usize];
        if depth + 1 == stray.path.len() && matches!(ty.shape(), Shape::List(list) if list.kind() == ListKind::Map) {
            return format!("{path}: element {index}: associative list with keys may not have non-map elements");
        }
        path += &value.step_in(ty).map_or_else(|| format!("[{index}]"), |step| step.to_string());
        ty = ty.item().unwrap_or(Type::any());
    }
    let Stray { text, syntax, go_type, .. } = stray;
    let expected = match ty.shape() {
        Shape::Scalar(Scalar::String | Scalar::Bytes) => {
            format!("string, got &value.valueUnstructured{{Value:{syntax}}}")
        }
        Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::Float) => {
            format!("numeric (int or float), got {go_type}")
        }
        Shape::Scalar(Scalar::Bool) => format!("boolean, got &{{{text}}}"),
        Shape::List(_) => format!("list, got &{{{text}}}"),
        _ => format!("map, got &{{{text}}}"),
    };
    format!("{path}: expected {expected}")
}

fn is_untyped(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Any { .. })
}

/// The server looks into declared fields and into lists, but not into the values of a map.
fn find_atomics(value: &Value, ty: &Type, path: &mut String, found: &mut Vec<String>) {
    let is_atomic = match (ty.shape(), value) {
        (Shape::Object(object), Value::Object(_)) => object.is_atomic(),
        (Shape::List(list), Value::Array(_)) => list.kind() == ListKind::Atomic,
        (Shape::Any { atomic }, Value::Object(_)) => *atomic,
        (Shape::Any { .. }, Value::Array(_)) => true,
        _ => false,
    };
    found.extend(is_atomic.then(|| path.clone()));
    let length = path.len();
    for (name, inner) in value.entries() {
        let Some(field) = ty.field(name) else { continue };
        _ = write!(path, ".{name}");
        find_atomics(inner, field.ty(), path, found);
        path.truncate(length);
    }
    for (index, item) in value.items().iter().enumerate() {
        _ = write!(path, "[{index}]");
        match ty.item().filter(|_| !is_untyped(ty)) {
            Some(ty) => find_atomics(item, ty, path, found),
            None => found.extend((item.is_object() || item.is_array()).then(|| path.clone())),
        }
        path.truncate(length);
    }
}

/// The server makes an empty list nil, which is stored as null where no schema drops it.
fn forget_empty_lists(value: &mut Value, ty: &Type) {
    match value {
        Value::Array(items) if items.is_empty() => *value = Value::Null,
        Value::Array(items) => {
            items.iter_mut().for_each(|item| forget_empty_lists(item, ty.item().unwrap_or(Type::any())))
        }
        Value::Object(entries) => entries.retain(|name, inner| {
            let ty = ty.child(name).unwrap_or(Type::any());
            forget_empty_lists(inner, ty);
            !inner.is_null() || !matches!(ty.shape(), Shape::List(_))
        }),
        _ => {}
    }
}
