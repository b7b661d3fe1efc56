//! The annotations in which a Node holds JSON for the scheduler.

use kmend_merge::tree::{Name, Value, json};
use kmend_schema::{Shape, Type};

use crate::object::Read;
use crate::object::normalize::normalize;
use crate::validation::{At, Fault};

const TAINTS: &str = "scheduler.alpha.kubernetes.io/taints";
const AVOID_PODS: &str = "scheduler.alpha.kubernetes.io/preferAvoidPods";

/// `taints` is the rule for a list of them.
pub(super) fn validate(node: At, taints: fn(At)) {
    let (metadata, typed) = (node.field("metadata"), node.field("spec").field("taints"));
    let annotations = metadata.field("annotations");
    let parsed = |key| {
        let text = annotations.value()[key].as_str().filter(|text| !text.is_empty()).unwrap_or("null");
        let parsed = kmend_merge::tree::parse_json(text.as_bytes());
        parsed.map(|parsed| parsed.value).map_err(|error| error.wire_message().to_owned())
    };
    match parsed(TAINTS).and_then(|list| decode(list, typed.ty())) {
        Ok(list) => taints(typed.reported_at(annotations).under(TAINTS).holding(&list, None)),
        Err(problem) => annotations.fault_showing(Fault::Invalid, TAINTS, problem),
    }
    let controllers = match parsed(AVOID_PODS).and_then(|avoided| controllers(&avoided, metadata)) {
        Ok(controllers) => controllers,
        Err(problem) => return annotations.under("AvoidPods").fault_showing(Fault::Invalid, AVOID_PODS, problem),
    };
    let place = metadata.field("ownerReferences").reported_at(annotations).under(AVOID_PODS);
    for controller in place.holding(&controllers, None).items().map(|entry| entry.under("PodSignature")) {
        let flag = controller.under("PodController").field_as("controller", "Controller");
        if !controller.exists() {
            controller.missing("");
        } else if !flag.flag() {
            flag.invalid("must point to a controller");
        }
    }
}

/// The `podController` of each entry. No type in the table has this shape, so `metadata` lends the types of its parts.
fn controllers(avoided: &Value, metadata: At) -> Result<Value, String> {
    let [text, time, owners] = ["name", "creationTimestamp", "ownerReferences"].map(|name| metadata.field(name).ty());
    let entries = member(avoided, "preferAvoidPods")?;
    if !entries.is_array() && !entries.is_null() {
        return Err("json: cannot unmarshal the value of preferAvoidPods into a list".to_owned());
    }
    let controller = |entry| {
        for (name, ty) in [("evictionTime", time), ("reason", text), ("message", text)] {
            decode(member(entry, name)?.clone(), ty)?;
        }
        match member(member(entry, "podSignature")?, "podController")? {
            Value::Null => Ok(Value::Null),
            owner => Ok(decode(json!([owner]), owners)?[0].take()),
        }
    };
    entries.items().iter().map(controller).collect()
}

/// A struct's field, in any case.
fn member<'a>(holder: &'a Value, name: &str) -> Result<&'a Value, String> {
    if !holder.is_object() && !holder.is_null() {
        return Err(format!("json: cannot unmarshal the value that holds {name} into a struct"));
    }
    Ok(holder.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Value::Null, |(_, value)| value))
}

/// Reads a scalar, or a list of flat structs. Unlike the server's own decoder, Go's takes a field's name in any case.
fn decode(mut value: Value, ty: &Type) -> Result<Value, String> {
    if let (Shape::List(list), Value::Array(items)) = (ty.shape(), &mut value) {
        let respell = |(key, value): (Name, Value)| {
            let field = list.item().fields().iter().find(|field| field.name().eq_ignore_ascii_case(&key));
            Some((field?.key().clone(), value))
        };
        for fields in items.iter_mut().filter_map(Value::as_object_mut) {
            *fields = std::mem::take(fields).into_iter().filter_map(respell).collect();
        }
    }
    normalize(&mut value, ty).map(|_| value)
}
