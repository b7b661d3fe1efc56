//! `patch --compare`: one patch, tried as each type.

use std::sync::Arc;

use kmend_api::{PatchType, Request};

use super::patch::{self, Patch};
use crate::error::Error;
use crate::fields::change::Change;
use crate::fields::options::Options;
use crate::fields::spot::Side::{After, Before, File};
use crate::fields::spot::{Spot, type_of};
use crate::object::item::Item;
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;
use crate::source::Source;

/// What a patch would do as one type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The type.
    pub patch_type: PatchType,
    /// What would change, or why the patch is refused.
    pub changes: Result<Vec<Change>, Error>,
    /// The paths of the fields that would go, or fall back to a default.
    pub losses: Vec<String>,
}

/// Tries a patch on an object as a strategic patch, a merge patch and a JSON Patch, and writes nothing.
///
/// With a session these are the cluster's dry runs.
/// Without one, the patch meets the item's object with no defaults and no checks.
///
/// ```
/// use kmend_client::{Selection, Source, advice};
///
/// let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: app}, {name: proxy}]}}";
/// let item = Selection::of([Source::new("pod.yaml", pod)]).local()?.remove(0)?;
/// let patch = Source::new("patch", "spec: {containers: [{name: app, image: app:2}]}");
/// let [strategic, merge, json] = advice::compare(None, &item, &patch, &Default::default(), &Default::default())?;
/// assert!(strategic.losses.is_empty() && json.changes.is_err());
/// assert_eq!(merge.losses, ["spec.containers[proxy]"]);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn compare(
    session: Option<&Session>,
    item: &Item,
    patch: &Arc<Source>,
    patching: &patch::Options,
    options: &Options,
) -> Result<[Trial; 3], Error> {
    let written = Patch::parse(Arc::clone(patch), PatchType::Merge)?;
    // A subresource may have a kind of its own.
    let own_type = item.resource.type_of(&item.object).cloned();
    let ty = own_type.unwrap_or_else(|| type_of(session, item));
    let attempt = |patch_type| match (patch_type, written.value(), session) {
        (PatchType::Json, value, _) if !value.is_array() => Err(Error::new("a JSON Patch is a list of operations")),
        (PatchType::Merge | PatchType::Strategic, value, _) if !value.is_object() => {
            Err(Error::new("it takes a map of the fields to change"))
        }
        (PatchType::Strategic, ..) if !ty.is_built_in() => {
            Err(Error::new("a custom resource takes no strategic patch"))
        }
        (_, value, Some(session)) => {
            let request =
                Request::patch(item.subresource_path(patching.subresource.as_deref())?, patch_type, value.clone());
            let write = WriteOptions { dry_run: DryRun::Server, ..patching.write.clone() };
            session.write(&Item { origin: None, ..item.clone() }, write.on(request, patch::MANAGER))
        }
        (_, _, None) => Ok(Patch::parse(Arc::clone(patch), patch_type)?.apply_to(item.clone())?.object),
    };
    Ok([PatchType::Strategic, PatchType::Merge, PatchType::Json].map(|patch_type| {
        let mut losses = Vec::new();
        let changes = attempt(patch_type).map(|after| {
            let spots =
                Spot::root(&ty, [(Before, &item.object), (After, &after), (File, written.value())]).differences();
            let is_reset = |spot: &Spot| {
                let is_unsaid = patch_type == PatchType::Merge && spot.has(Before) && !spot.has(File);
                is_unsaid && spot.lineage().any(|outer| outer.at(File).is_array())
            };
            losses.extend(spots.iter().filter(|spot| !spot.has(After) || is_reset(spot)).map(|spot| spot.label()));
            spots.iter().map(|spot| Change::at(spot, options.hides(&item.object))).collect()
        });
        Trial { patch_type, changes, losses }
    }))
}
