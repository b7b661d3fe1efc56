//! `patch`: changes objects by a JSON Patch, a merge patch or a strategic merge patch.

mod operations;
mod set;
mod values;

use std::sync::Arc;

use kmend_api::{PatchType, Request};
use kmend_manifest::{decode, parse_json, parse_plain, parse_yaml};
use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::{merge_patch, strategic};
use serde_json::Value;

pub use self::set::{Changed, Changes, set};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::text;
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::secret;
use crate::session::{Intent, Session, Verb};
use crate::source::{Place, Source};

pub(crate) const MANAGER: &str = "kubectl-patch";

/// A patch as the user wrote it.
#[derive(Clone, Debug)]
pub struct Patch {
    source: Arc<Source>,
    patch_type: PatchType,
    value: Value,
    /// JSON is sent as it was written, so that the cluster sees its repeated keys and its numbers.
    is_json: bool,
}

/// How to patch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager and dry run.
    pub write: WriteOptions,
    /// The subresource to patch, such as `status` or `scale`.
    pub subresource: Option<String>,
}

impl Patch {
    /// Reads a patch as kubectl does: as JSON if it begins with `{`, and else as YAML.
    pub fn parse(source: Arc<Source>, patch_type: PatchType) -> Result<Patch, Error> {
        if patch_type == PatchType::Apply {
            return Err(Error::new("a server-side apply is made by `apply`, and not by `patch`"));
        }
        let is_json = source.bytes().trim_ascii_start().starts_with(b"{");
        let parsed = match is_json {
            true => parse_json(source.bytes()),
            false => decode(source.bytes()).and_then(|text| parse_yaml(text.as_bytes())),
        };
        let value = parsed.map(|parsed| parsed.value).map_err(|fault| match is_json {
            true => source.error(&fault).with_hint("a patch that begins with { must be JSON, with its keys in quotes"),
            false => source.error(&fault),
        })?;
        Ok(Patch { source, patch_type, value, is_json })
    }

    /// What it holds.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Applies it as a server would, but with no defaults and no checks: kubectl's `--local`.
    ///
    /// ```
    /// use kmend_api::PatchType;
    /// use kmend_client::{Selection, Source, patch::Patch};
    ///
    /// let file = Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    /// let item = Selection::of([file]).local()?.remove(0)?;
    /// let patch = Patch::parse(Source::new("patch", "data: {size: small}"), PatchType::Strategic)?;
    /// assert_eq!(patch.apply_to(item)?.object["data"]["size"], "small");
    /// # Ok::<(), kmend_client::Error>(())
    /// ```
    pub fn apply_to(&self, item: Item) -> Result<Outcome, Error> {
        let mut object = item.object.clone();
        let failed = |cause: &dyn std::fmt::Display| {
            item.merge_error(format!("{item} cannot be patched: {cause}"), &[&self.value])
        };
        match self.patch_type {
            PatchType::Json => json_patch::apply(&mut object, &self.value, Dialect::Kubernetes).map_err(|cause| {
                self.with_shape_hint(failed(&cause).with_place(operation(&self.source_for(&item), cause.index())))
            })?,
            PatchType::Merge => merge_patch::apply(&mut object, &self.value),
            _ => {
                let ty = item.resource.type_of(&object).ok_or_else(|| {
                    failed(&"a strategic patch needs a built-in kind").with_hint("pass --type=merge or --type=json")
                })?;
                strategic::apply(&mut object, &self.value, ty).map_err(|cause| self.with_shape_hint(failed(&cause)))?;
            }
        }
        if text(&object["kind"]).is_empty() {
            return Err(self.with_shape_hint(failed(&"the result has no kind")));
        }
        Ok(outcome(&item.object, object))
    }

    /// The text to point at. Nothing in a patch shows that it is meant for a Secret.
    fn source_for(&self, item: &Item) -> Arc<Source> {
        self.source.meant_for(item.resource.kind == "Secret")
    }

    fn request(&self, path: String) -> Request {
        match self.is_json {
            true => Request::patch(path, self.patch_type, self.source.bytes().to_vec()),
            false => Request::patch(path, self.patch_type, self.value.clone()),
        }
    }

    fn with_shape_hint(&self, error: Error) -> Error {
        match (self.patch_type, &self.value) {
            (PatchType::Json, Value::Array(_)) | (PatchType::Merge | PatchType::Strategic, Value::Object(_)) => error,
            (PatchType::Json, _) => error.with_hint("a JSON Patch is a list of operations; a map needs --type=merge"),
            (_, Value::Array(_)) => error.with_hint("a list of operations needs --type=json"),
            _ => error.with_hint("a patch is a map of the fields to change"),
        }
    }

    /// Explains a refusal by the patch's text, since that is what the user wrote.
    fn refusal(&self, session: &Session, item: &Item, error: Error) -> Error {
        if self.patch_type != PatchType::Json {
            let origin = self.source_for(item).documents().next().and_then(Result::ok).map(|(_, origin)| origin);
            let patch = Item { object: self.value.clone(), origin, ..item.clone() };
            return self.with_shape_hint(session.refusal(&patch, error));
        }
        // The server does not say which operation failed, so they are tried here.
        let is_vague = error.status().is_some_and(|status| status.code == 422 && status.causes().is_empty());
        match json_patch::apply(&mut item.object.clone(), &self.value, Dialect::Kubernetes) {
            Err(cause) if is_vague && item.origin.is_none() => error
                .with_message(format!("{item} cannot be patched: {cause}"))
                .with_place(operation(&self.source_for(item), cause.index())),
            _ => self.with_shape_hint(session.refusal(&Item { origin: None, ..item.clone() }, error)),
        }
    }
}

/// Patches the selected objects. Of an object in a file only the name counts, but for a client's dry run.
///
/// ```
/// use kmend_client::{Selection, Session, Source, patch};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let label = patch::Patch::parse(Source::new("patch", "metadata: {labels: {a: b}}"), kmend_api::PatchType::Merge)?;
/// let mut results = patch::patch(&session, &Selection::named(["namespace/default"]), &label, &Default::default())?;
/// assert_eq!(results.remove(0)?.object["metadata"]["labels"]["a"], "b");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn patch(
    session: &Session,
    selection: &Selection,
    patch: &Patch,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let subresource = options.subresource.as_deref();
    let send = |item: Item| {
        if options.write.dry_run == DryRun::Client {
            return patch.apply_to(item);
        }
        let request = options.write.on(patch.request(item.subresource_path(subresource)?), MANAGER);
        let live = item.origin.is_none().then_some(&item.object);
        session.review(&Intent { verb: Verb::Patch(patch.patch_type), item: &item, live, request: Some(&request) })?;
        let patched = session.send(request).map_err(|error| patch.refusal(session, &item, error))?;
        Ok(outcome(&item.object, patched))
    };
    session.commit(options.write.dry_run, || match session.given_or_fetched(selection, subresource)? {
        items if items.is_empty() => Err(Error::new("no objects are selected to patch")),
        items => Ok(session.each_item(items, options.write.dry_run, send)),
    })
}

/// Patches any JSON or YAML document, exactly by RFC 6902 or RFC 7386.
///
/// ```
/// use kmend_api::PatchType;
/// use kmend_client::{Source, patch};
///
/// let operations = Source::new("patch", r#"[{"op": "add", "path": "/-", "value": 3}]"#);
/// let patched = patch::plain(&Source::new("list.json", "[1, 2]"), &operations, PatchType::Json)?;
/// assert_eq!(patched, serde_json::json!([1, 2, 3]));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn plain(document: &Arc<Source>, patch: &Arc<Source>, patch_type: PatchType) -> Result<Value, Error> {
    let parse = |source: &Arc<Source>| parse_plain(source.bytes()).map_err(|fault| source.error(&fault));
    let (mut value, changes) = (parse(document)?, parse(patch)?);
    let is_secret = secret::is_secret(&value);
    match patch_type {
        PatchType::Json => json_patch::apply(&mut value, &changes, Dialect::Rfc6902).map_err(|cause| {
            Error::new(format!("{} cannot be patched: {cause}", document.name()))
                .with_place(operation(&patch.meant_for(is_secret), cause.index()))
        })?,
        PatchType::Merge => merge_patch::apply_rfc7386(&mut value, &changes),
        _ => {
            return Err(
                Error::new("a plain document has no schema to merge by").with_hint("pass --type=json or --type=merge")
            );
        }
    }
    Ok(value)
}

fn outcome(before: &Value, after: Value) -> Outcome {
    let action = if *before == after { Action::PatchedNoChange } else { Action::Patched };
    Outcome::new(after, action)
}

/// Where an operation of a JSON Patch was written.
fn operation(patch: &Arc<Source>, index: Option<usize>) -> Option<Place> {
    let (_, origin) = patch.documents().next()?.ok()?;
    Some(origin.place(origin.written.root().item(index?)?))
}
