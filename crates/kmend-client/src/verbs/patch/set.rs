//! `patch --set` and `--unset`: changes fields by their paths, with the type of patch that changes nothing else.

use std::fmt;

use kmend_api::{PatchType, Request};
use kmend_manifest::MAX_DEPTH;
use kmend_merge::{merge_patch, strategic};
use kmend_schema::Type;
use serde_json::{Value, json};

use super::operations::Operations;
use super::{MANAGER, Options, outcome};
use crate::error::Error;
use crate::fields::options::Options as Showing;
use crate::fields::path::{is_well_formed, split_assignment, steps};
use crate::fields::spot::type_of;
use crate::input::selection::Selection;
use crate::json::{from_token, text};
use crate::object::item::Item;
use crate::object::outcome::Outcome;
use crate::object::resource::Resource;
use crate::options::DryRun;
use crate::secret;
use crate::session::{Intent, Session, Verb};
use crate::verbs::make_patch::smallest_strategic;

/// How often a patch is made again when somebody else has moved a list's items.
const RETRIES: usize = 5;

/// Fields to set and to remove, by their paths as a plan prints them.
#[derive(Clone)]
pub struct Changes {
    set: Vec<(String, String)>,
    unset: Vec<String>,
}

/// It leaves the values out, which may be a Secret's.
impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set: Vec<_> = self.set.iter().map(|(path, _)| path).collect();
        f.debug_struct("Changes").field("set", &set).field("unset", &self.unset).finish()
    }
}

/// What [`Changes`] did to one object, and by which patch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changed {
    /// The object afterwards.
    pub outcome: Outcome,
    /// The type of the patch.
    pub patch_type: PatchType,
    /// What was asked for and did not apply: each path to remove at which there was nothing.
    pub warnings: Vec<String>,
    patch: Value,
}

impl Changed {
    /// The patch, with a Secret's values masked unless the options show them.
    pub fn patch(&self, options: &Showing) -> Value {
        let mut patch = self.patch.clone();
        match &mut patch {
            _ if !options.hides(&self.outcome.object) => {}
            Value::Array(operations) => operations.iter_mut().for_each(|operation| {
                let keys: Vec<_> = text(&operation["path"]).split('/').skip(1).map(from_token).collect();
                if let Some(value) = operation.get_mut("value") {
                    secret::mask_at(keys.iter().map(String::as_str), value);
                }
            }),
            merged => secret::mask(merged),
        }
        patch
    }
}

impl Changes {
    /// Reads each `PATH=VALUE` to set, and each `PATH` to remove.
    pub fn parse(set: &[String], unset: &[String]) -> Result<Changes, Error> {
        let assignment = |(at, text): (usize, &String)| match split_assignment(text) {
            Some((path, value)) => Ok((path.to_owned(), value.to_owned())),
            // It may be a Secret's value that has lost its path.
            None => Err(Error::new(format!("--set number {} is not of the form PATH=VALUE", at + 1))),
        };
        let set: Vec<_> = set.iter().enumerate().map(assignment).collect::<Result<_, _>>()?;
        let is_faulty = |path: &&String| !is_well_formed(path) || steps(path).len() > MAX_DEPTH / 2;
        match set.iter().map(|(path, _)| path).chain(unset).find(is_faulty) {
            Some(path) => Err(Error::new(format!("{path:?} is not a field's path"))
                .with_hint("write it as `kmend plan` prints it, such as containers[web].env[MODE].value")),
            None => Ok(Changes { set, unset: unset.to_vec() }),
        }
    }

    /// Changes an object in a file, with no defaults and no checks: `--local`.
    ///
    /// ```
    /// use kmend_client::{Selection, Source, patch::Changes};
    ///
    /// let file = Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    /// let item = Selection::of([file]).local()?.remove(0)?;
    /// let changed = Changes::parse(&["data.version=1.10".into()], &[])?.apply_to(&item)?;
    /// assert_eq!(changed.outcome.object["data"]["version"], "1.10");
    /// # Ok::<(), kmend_client::Error>(())
    /// ```
    pub fn apply_to(&self, item: &Item) -> Result<Changed, Error> {
        self.worked_out(item, &type_of(None, item))
    }

    fn worked_out(&self, item: &Item, ty: &Type) -> Result<Changed, Error> {
        let failed =
            |verb: &str, path: &str, cause: String| Error::new(format!("{item}: {path} cannot be {verb}: {cause}"));
        let mut operations = Operations::on(item.object.clone(), ty);
        for (path, value) in &self.set {
            operations.set(path, value).map_err(|cause| failed("set", path, cause))?;
        }
        let absent = operations.unset(&self.unset).map_err(|(path, cause)| failed("removed", path, cause))?;
        let warnings = absent.into_iter().map(|path| format!("{item} has no {path} to remove")).collect();
        let Operations { wanted, list, enters_a_whole_list, .. } = operations;
        if text(&wanted["kind"]).is_empty() {
            return Err(Error::new(format!("{item} cannot be patched: the result has no kind")));
        }
        let simpler = (!enters_a_whole_list).then(|| without_indexes(item, ty, &wanted)).flatten();
        let (patch_type, patch) = simpler.unwrap_or((PatchType::Json, list.into()));
        Ok(Changed { outcome: outcome(&item.object, wanted), patch_type, warnings, patch })
    }

    fn send(&self, session: &Session, item: &Item, options: &Options) -> Result<Changed, Error> {
        // A subresource such as `scale` has a kind of its own.
        let own_kind = Some(Resource::of(&item.object)).filter(|own| own.kind != item.resource.kind);
        let ty = own_kind.and_then(|own| own.compiled_type().cloned()).unwrap_or_else(|| type_of(Some(session), item));
        let changed = self.worked_out(item, &ty)?;
        if options.write.dry_run == DryRun::Client || changed.outcome.object == item.object {
            return Ok(changed);
        }
        let path = item.subresource_path(options.subresource.as_deref())?;
        let request = options.write.on(Request::patch(path, changed.patch_type, changed.patch.clone()), MANAGER);
        let verb = Verb::Patch(changed.patch_type);
        session.review(&Intent { verb, item, live: Some(&item.object), request: Some(&request) })?;
        let patched = session.send(request).map_err(|error| session.refusal(item, error))?;
        Ok(Changed { outcome: outcome(&item.object, patched), ..changed })
    }
}

/// The strategic patch, or for a custom resource the merge patch, that gives exactly what is wanted. Neither can be
/// misled by an item that has moved.
fn without_indexes(item: &Item, ty: &Type, wanted: &Value) -> Option<(PatchType, Value)> {
    let mut reached = item.object.clone();
    let made = if item.resource.compiled_type().is_some() {
        let patch = smallest_strategic(&item.object, wanted, ty).ok()?;
        strategic::apply(&mut reached, &patch, ty).ok()?;
        (PatchType::Strategic, patch)
    } else {
        let patch = if reached == *wanted { json!({}) } else { merge_patch::two_way(&item.object, wanted) };
        merge_patch::apply(&mut reached, &patch);
        (PatchType::Merge, Some(patch).filter(|patch| !holds_a_list(patch))?)
    };
    (reached == *wanted).then_some(made)
}

fn holds_a_list(patch: &Value) -> bool {
    patch.is_array() || patch.as_object().is_some_and(|map| map.values().any(holds_a_list))
}

/// Sets and removes fields of the selected objects. Of an object in a file only the name counts.
///
/// ```
/// use kmend_client::{Selection, Session, patch};
///
/// let api = kmend_api::Api::in_memory();
/// let changes = patch::Changes::parse(&["metadata.labels.country=no".into()], &[])?;
/// let namespace = Selection::named(["namespace/default"]);
/// let changed = patch::set(&Session::new(&api), &namespace, &changes, &Default::default())?.remove(0)?;
/// assert_eq!(changed.outcome.object["metadata"]["labels"]["country"], "no");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn set(
    session: &Session,
    selection: &Selection,
    changes: &Changes,
    options: &Options,
) -> Result<Vec<Result<Changed, Error>>, Error> {
    let subresource = options.subresource.as_deref();
    let until_stored = |item: Item| {
        let (mut item, mut retries) = (Item { origin: None, ..item }, 0..RETRIES);
        loop {
            // A server says no more of a failed `test` than that the patch is invalid.
            let is_vague =
                |error: &Error| error.status().is_some_and(|status| status.code == 422 && status.causes().is_empty());
            let refusal = match changes.send(session, &item, options) {
                Err(error) if is_vague(&error) && retries.next().is_some() => error,
                result => return result,
            };
            let now = session.send(Request::get(item.subresource_path(subresource)?))?;
            if std::mem::replace(&mut item.object, now) == item.object {
                return Err(refusal);
            }
        }
    };
    session.commit(options.write.dry_run, || match session.fetch(selection, subresource)? {
        items if items.is_empty() => Err(Error::new("no objects are selected to patch")),
        items => Ok(session.each_item(items, options.write.dry_run, until_stored)),
    })
}
