//! Strategic merge patch: a merge patch in which some lists merge by a key, steered by the directives `$patch`,
//! `$retainKeys`, `$setElementOrder` and `$deleteFromPrimitiveList`.
//!
//! Results are Kubernetes' own, down to the order of a merged list's items.

mod apply;
mod conflict;
mod diff;
mod directive;
mod error;
mod list;
mod rule;

use kmend_schema::Type;
use serde_json::{Map, Value};

use self::apply::Target;
use self::diff::Diff;
pub use self::error::Error;
use crate::json::{Json, Parts, View};

/// Applies a patch to an object of type `ty`. After an error, the object may be patched in part.
///
/// ```
/// use kmend_merge::{schema::builtin, strategic};
/// use serde_json::json;
///
/// let with = |containers| json!({"spec": {"template": {"spec": {"containers": containers}}}});
/// let mut deployment = with(json!([{"name": "app", "image": "app:1"}, {"name": "debug"}]));
/// let patch = with(json!([{"name": "app", "image": "app:2"}, {"name": "debug", "$patch": "delete"}]));
/// strategic::apply(&mut deployment, &patch, builtin::kind("apps/v1", "Deployment").unwrap())?;
/// assert_eq!(deployment, with(json!([{"name": "app", "image": "app:2"}])));
/// # Ok::<(), strategic::Error>(())
/// ```
pub fn apply(object: &mut Value, patch: &Value, ty: &Type) -> Result<(), Error> {
    apply_to(object, patch, ty)
}

pub(crate) fn apply_to<V: Json>(object: &mut V, patch: &V, ty: &Type) -> Result<(), Error> {
    match (object.parts(), patch.view()) {
        (Parts::Object(_), View::Null) => Ok(()),
        (Parts::Object(object), View::Object(patch)) => Target::Object.merge::<V>(object, patch, ty),
        _ => Err(Error::NoObject),
    }
}

/// The patch that turns `old` into `new`, as `kubectl edit` sends it.
///
/// ```
/// use kmend_merge::{schema::builtin, strategic};
/// use serde_json::json;
///
/// let (old, new) = (json!({"data": {"a": "1", "b": "2"}}), json!({"data": {"a": "1"}}));
/// let patch = strategic::two_way(&old, &new, builtin::kind("v1", "ConfigMap").unwrap())?;
/// assert_eq!(patch, json!({"data": {"b": null}}));
/// # Ok::<(), strategic::Error>(())
/// ```
pub fn two_way(old: &Value, new: &Value, ty: &Type) -> Result<Value, Error> {
    Diff::ALL.maps(map(old)?, map(new)?, ty, false).map(Value::Object)
}

/// The patch that `kubectl apply` sends. It brings `live` in line with `new`, and deletes only what `last` had and
/// `new` lacks. Without `overwrite`, a patch that would undo a change made since `last` is an [`Error::Drift`].
///
/// ```
/// use kmend_merge::{schema::builtin, strategic};
/// use serde_json::json;
///
/// let last = json!({"spec": {"replicas": 1, "paused": true}});
/// let live = json!({"spec": {"replicas": 1, "paused": true, "minReadySeconds": 5}});
/// let new = json!({"spec": {"replicas": 3}});
/// let patch = strategic::three_way(&last, &new, &live, builtin::kind("apps/v1", "Deployment").unwrap(), true)?;
/// assert_eq!(patch, json!({"spec": {"replicas": 3, "paused": null}}));
/// # Ok::<(), strategic::Error>(())
/// ```
pub fn three_way(last: &Value, new: &Value, live: &Value, ty: &Type, overwrite: bool) -> Result<Value, Error> {
    let (last, new, live) = (map(last)?, map(new)?, map(live)?);
    let changes = Diff::CHANGES.maps(live, new, ty, false)?;
    let mut patch = Diff::DELETIONS.maps(last, new, ty, false)?;
    Target::Patch.merge::<Value>(&mut patch, &changes, ty)?;
    if !overwrite && let Some(path) = conflict::between(&patch, &Diff::UNORDERED.maps(last, live, ty, false)?, ty) {
        return Err(Error::Drift(path));
    }
    Ok(Value::Object(patch))
}

fn map(object: &Value) -> Result<&Map<String, Value>, Error> {
    object.as_object().ok_or(Error::NoObject)
}
