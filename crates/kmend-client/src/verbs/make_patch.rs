//! `mkpatch`: the smallest patch that turns one document into another.

use std::sync::Arc;

use kmend_api::PatchType;
use kmend_merge::{json_patch, merge_patch, strategic};
use kmend_schema::Type;
use serde_json::Value;

use crate::error::Error;
use crate::fields::options::Options;
use crate::json::{entries, text};
use crate::object::resource::Resource;
use crate::secret::{StandIns, is_secret};
use crate::source::Source;

/// A patch between two documents.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MadePatch {
    /// The patch.
    pub patch: Value,
    /// Whether a Secret's values were masked in it, so that it must not be applied.
    pub is_masked: bool,
}

/// Makes the patch that turns the document in `old` into that in `new`. A change that the type cannot express is an
/// error. Kubernetes objects are read as kubectl reads them, and other documents as plain JSON or YAML.
///
/// ```
/// use kmend_client::{Source, advice};
///
/// let (old, new) = (Source::new("old", "{a: 1, b: 2}"), Source::new("new", "{a: 1, c: 3}"));
/// let made = advice::make_patch(&old, &new, kmend_api::PatchType::Merge, &Default::default())?;
/// assert_eq!(made.patch, serde_json::json!({"b": null, "c": 3}));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn make_patch(
    old: &Arc<Source>,
    new: &Arc<Source>,
    patch_type: PatchType,
    options: &Options,
) -> Result<MadePatch, Error> {
    let (mut before, mut after, mut stand_ins) = (document(old)?, document(new)?, StandIns::default());
    if !options.show_secrets {
        let is_secret = is_secret(&before) || is_secret(&after);
        [&mut before, &mut after].into_iter().for_each(|document| stand_ins.put_into(document, is_secret));
    }
    let mut patch = match patch_type {
        PatchType::Json => json_patch::two_way(&before, &after),
        PatchType::Merge => {
            let (patch, mut reached) = (merge_patch::two_way(&before, &after), before.clone());
            merge_patch::apply_rfc7386(&mut reached, &patch);
            check(&reached, &after).map(|()| patch)?
        }
        PatchType::Strategic => {
            let resource = options.release.into_iter().fold(Resource::of(&before), Resource::under);
            let ty = resource.compiled_type().ok_or_else(|| {
                Error::new(format!("a strategic patch needs a built-in kind, and {} holds none", old.name()))
                    .with_hint("pass --type=merge or --type=json")
            })?;
            let failed =
                |cause| Error::new(format!("no strategic patch can be made: {cause}")).with_hint("pass --type=json");
            let (patch, mut reached) = (smallest_strategic(&before, &after, ty).map_err(failed)?, before.clone());
            strategic::apply(&mut reached, &patch, ty).map_err(failed)?;
            check(&reached, &after).map(|()| patch)?
        }
        _ => return Err(Error::new("only a strategic patch, a merge patch or a JSON Patch can be made")),
    };
    Ok(MadePatch { is_masked: stand_ins.mask(&mut patch), patch })
}

fn document(source: &Arc<Source>) -> Result<Value, Error> {
    let plain = kmend_manifest::parse_plain(source.bytes()).map_err(|fault| source.error(&fault))?;
    if !plain["apiVersion"].is_string() || !plain["kind"].is_string() {
        return Ok(plain);
    }
    let parsed = kmend_manifest::read(source.bytes()).into_iter().next();
    parsed.map_or(Ok(plain), |read| read.map(|document| document.value().clone()).map_err(|fault| source.error(&fault)))
}

/// kubectl's patch, without its `$setElementOrder` lists if the order comes out right anyway.
pub(super) fn smallest_strategic(old: &Value, new: &Value, ty: &Type) -> Result<Value, strategic::Error> {
    fn drop_orders(patch: &mut Value) {
        match patch {
            Value::Object(map) => map.retain(|key, value| {
                drop_orders(value);
                !key.starts_with("$setElementOrder/")
            }),
            Value::Array(items) => items.iter_mut().for_each(drop_orders),
            _ => {}
        }
    }
    let whole = strategic::two_way(old, new, ty)?;
    let (mut short, mut reached) = (whole.clone(), old.clone());
    drop_orders(&mut short);
    let suffices = strategic::apply(&mut reached, &short, ty).is_ok() && reached == *new;
    Ok(if old == new {
        Value::Object(Default::default())
    } else if suffices {
        short
    } else {
        whole
    })
}

/// Names the first place at which a patch has not reached what is wanted.
fn check(reached: &Value, wanted: &Value) -> Result<(), Error> {
    let rest = json_patch::two_way(reached, wanted);
    let Some(missed) = entries(&rest).iter().find(|operation| operation["op"] != "test") else { return Ok(()) };
    let why = match missed.get("value").is_some_and(holds_null) {
        true => "in such a patch a null deletes a field",
        false => "such a patch cannot tell the items of that list apart",
    };
    let message = format!("the change at {} cannot be expressed: {why}", text(&missed["path"]));
    Err(Error::new(message).with_hint("pass --type=json"))
}

fn holds_null(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|map| map.values().any(holds_null))
}
