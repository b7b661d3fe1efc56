//! The fields that a custom resource's scale subresource stands for.

use kmend_merge::tree::{Value, to_go_text};

use super::path::Path;
use crate::go::types::go_type;
use crate::request::Cause;

/// Where the scale subresource finds its fields, as dotted paths.
pub(crate) struct Scale {
    pub(crate) spec_replicas: String,
    pub(crate) status_replicas: String,
    pub(crate) label_selector: Option<String>,
}

impl Scale {
    pub(super) fn check(&self, object: &Value, status_only: bool, faults: &mut Vec<Cause>) {
        if !status_only {
            faults.extend(replicas_fault(object, &self.spec_replicas));
        }
        faults.extend(replicas_fault(object, &self.status_replicas));
        if let Some(dotted) = &self.label_selector
            && let Err(problem) = find(object, dotted, "string")
        {
            faults.push(Path::Root(&format!(".{dotted}")).invalid(&"".into(), problem));
        }
    }
}

fn replicas_fault(object: &Value, dotted: &str) -> Option<Cause> {
    let (shown, problem) = match find(object, dotted, "int64").map(|found| found.and_then(Value::as_i64)) {
        Err(problem) => (0, problem),
        Ok(Some(count @ ..0)) => (count, "should be a non-negative integer".to_owned()),
        Ok(Some(count @ 0x8000_0000..)) => (count, format!("should be less than or equal to {}", i32::MAX)),
        Ok(_) => return None,
    };
    Some(Path::Root(&format!(".{dotted}")).invalid(&shown.into(), problem))
}

/// The value at a path, if it is there. It must be of the Go type `wanted`.
fn find<'a>(object: &'a Value, dotted: &str, wanted: &str) -> Result<Option<&'a Value>, String> {
    let mismatch = |path: &str, value, wanted| {
        format!(".{path} accessor error: {} is of the type {}, expected {wanted}", to_go_text(value), go_type(value))
    };
    let (mut value, mut end) = (object, 0);
    for name in dotted.split('.') {
        end += name.len() + 1;
        value = match (value, value.get(name)) {
            (_, Some(child)) => child,
            (Value::Null | Value::Object(_), None) => return Ok(None),
            _ => return Err(mismatch(&dotted[..end - 1], value, "map[string]interface{}")),
        };
    }
    if go_type(value) == wanted { Ok(Some(value)) } else { Err(mismatch(dotted, value, wanted)) }
}
