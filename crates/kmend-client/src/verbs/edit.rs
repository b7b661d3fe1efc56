//! `edit`: objects as a text for a person to change, and the patches that the changed text calls for.

use std::sync::Arc;

use kmend_api::{PatchType, Request};
use kmend_merge::{merge_patch, strategic};
use serde_json::{Value, json};

use super::apply::client_side;
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::input::selection::Selection;
use crate::json::remove_metadata;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::object::resource::Resource;
use crate::options::WriteOptions;
use crate::session::Session;
use crate::source::Source;

/// What to edit, and how to write it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager and validation.
    pub write: WriteOptions,
    /// Whether the last-applied configuration is edited, instead of the object.
    pub last_applied: bool,
    /// Whether the edited object is recorded for a later `apply`.
    pub save_config: bool,
    /// The subresource to edit, such as `status`.
    pub subresource: Option<String>,
}

/// Objects that are open for editing.
///
/// ```
/// use kmend_client::{Selection, Session, Source, edit::{Draft, Saved}};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let draft = Draft::open(&session, &Selection::named(["namespace/default"]), Default::default())?;
/// let mut object = draft.shown();
/// object["metadata"]["labels"]["a"] = "b".into();
/// let Saved::Sent(edits) = draft.save(&session, &Source::new("edited", object.to_string()))? else { panic!() };
/// assert_eq!(edits[0].patch, Some(serde_json::json!({"metadata": {"labels": {"a": "b"}}})));
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Debug)]
pub struct Draft {
    /// Each object's address, with what is being edited of it.
    originals: Vec<Item>,
    options: Options,
}

/// What came of saving a [`Draft`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Saved {
    /// The text says what it said before.
    Unchanged,
    /// The text is empty, which calls the edit off.
    Empty,
    /// The text cannot be read, and nothing was sent.
    Unreadable(Vec<Error>),
    /// What became of each object in the text.
    Sent(Vec<Edit>),
}

/// The edit of one object.
#[derive(Debug)]
#[non_exhaustive]
pub struct Edit {
    /// The patch that was sent, if any was.
    pub patch: Option<Value>,
    /// `edited`, `skipped`, or a failure.
    pub result: Result<Outcome, Error>,
}

impl Draft {
    /// Reads the selected objects. Any failure is one for all.
    pub fn open(session: &Session, selection: &Selection, options: Options) -> Result<Draft, Error> {
        let mut originals =
            session.fetch(selection, options.subresource.as_deref())?.into_iter().collect::<Result<Vec<_>, _>>()?;
        let first = originals.first().cloned().ok_or_else(|| Error::new("edit cancelled, no objects found"))?;
        if options.last_applied {
            for item in &mut originals {
                item.object = last_applied::parsed(item, &item.object)?;
            }
            originals.retain(|item| !item.object.is_null());
        }
        if originals.is_empty() { Err(last_applied::missing(&first)) } else { Ok(Draft { originals, options }) }
    }

    /// What the person is to see: the object or a `List`, without `managedFields`.
    pub fn shown(&self) -> Value {
        let mut objects: Vec<Value> = self.originals.iter().map(|item| item.object.clone()).collect();
        objects.iter_mut().for_each(|object| remove_metadata(object, &["managedFields"]));
        match <[Value; 1]>::try_from(objects) {
            Ok([object]) => object,
            Err(objects) => json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": objects}),
        }
    }

    /// Sends what differs in the edited text. After a refusal, a mended text may be saved again.
    pub fn save(&self, session: &Session, edited: &Arc<Source>) -> Result<Saved, Error> {
        match &edited.documents().collect::<Vec<_>>()[..] {
            [] => return Ok(Saved::Empty),
            [Ok((value, _))] if *value == self.shown() => return Ok(Saved::Unchanged),
            _ => {}
        }
        let read = edited.validated(self.options.write.validation);
        if read.iter().any(Result::is_err) {
            return Ok(Saved::Unreadable(read.into_iter().filter_map(Result::err).collect()));
        }
        session
            .commit(self.options.write.dry_run, || Ok(Saved::Sent(self.edit_all(session, read.into_iter().flatten()))))
    }

    /// Stops at an object that is not what was opened.
    fn edit_all(&self, session: &Session, manifests: impl Iterator<Item = Manifest>) -> Vec<Edit> {
        let mut edits = Vec::new();
        for manifest in manifests {
            match self.edit(session, manifest) {
                Ok(edit) => edits.push(edit),
                Err(error) => {
                    edits.push(Edit { patch: None, result: Err(error) });
                    break;
                }
            }
        }
        edits
    }

    fn edit(&self, session: &Session, Manifest { mut object, origin }: Manifest) -> Result<Edit, Error> {
        let identity = if self.options.last_applied {
            ["/kind", "/metadata/name", "/metadata/namespace"]
        } else {
            ["/metadata/uid"; 3]
        };
        let is_same = |item: &&Item| identity.iter().all(|field| item.object.pointer(field) == object.pointer(field));
        let original = self.originals.iter().find(is_same).ok_or_else(|| {
            let field = if self.options.last_applied { "metadata.name" } else { "metadata.uid" };
            Error::new(format!("this is none of the objects that were opened: {field} may not change"))
                .with_place(origin.place_of(field))
        })?;
        for field in ["apiVersion", "kind", "metadata.name"] {
            let pointer = format!("/{}", field.replace('.', "/"));
            if object.pointer(&pointer) != original.object.pointer(&pointer) {
                return Err(Error::new(format!("{field} may not change in an edit")).with_place(origin.place_of(field)));
            }
        }
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
            metadata.extend(
                original.object["metadata"].get("managedFields").map(|own| ("managedFields".into(), own.clone())),
            );
        }
        if self.options.save_config {
            last_applied::record(&mut object);
        }
        if object == original.object {
            return Ok(Edit { patch: None, result: Ok(Outcome::new(object, Action::Skipped)) });
        }
        let item = Item { object, origin: Some(origin), ..original.clone() };
        if self.options.last_applied {
            let request = self.options.write.on(last_applied::request(&item, &item.object)?, client_side::MANAGER);
            return Ok(Edit {
                patch: None,
                result: session.write(&item, request).map(|_| Outcome::new(item.object, Action::Edited)),
            });
        }
        let (patch_type, patch) = two_way(session, &original.object, &item)?;
        let request =
            Request::patch(item.subresource_path(self.options.subresource.as_deref())?, patch_type, patch.clone());
        let result = session.write(&item, self.options.write.on(request, "kubectl-edit"));
        Ok(Edit { patch: Some(patch), result: result.map(|object| Outcome::new(object, Action::Edited)) })
    }
}

fn two_way(session: &Session, original: &Value, edited: &Item) -> Result<(PatchType, Value), Error> {
    // A subresource may have a kind of its own.
    let shown = Resource::of(original);
    let ty = if edited.resource.compiled_type().is_some() { session.strategic_type(&shown)? } else { None };
    match ty.map(|ty| strategic::two_way(original, &edited.object, &ty)) {
        Some(Ok(patch)) => Ok((PatchType::Strategic, patch)),
        Some(Err(cause)) => Err(session
            .misfits(edited, edited.merge_error(format!("no patch can be made for {edited}: {cause}"), &[original]))),
        None => Ok((PatchType::Merge, merge_patch::two_way(original, &edited.object))),
    }
}
