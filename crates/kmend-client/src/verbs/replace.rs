//! `replace`: puts whole objects in the place of those that exist.

use kmend_api::Request;
use serde_json::Value;

use super::recreate::recreate;
use super::{create, delete};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::text;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::session::{Intent, Session, Verb};

const MANAGER: &str = "kubectl-replace";

/// How to replace.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager, dry run and validation.
    pub write: WriteOptions,
    /// Whether each object is recorded for a later `apply`.
    pub save_config: bool,
    /// If given, the old object is deleted in this way, and the new one created.
    pub force: Option<delete::Policy>,
    /// The subresource to replace, such as `status`.
    pub subresource: Option<String>,
}

/// A replaced object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replacement {
    /// The new object.
    pub outcome: Outcome,
    /// What was deleted to make room.
    pub deleted: Option<Item>,
}

/// Replaces the objects in the selection's files. The results are in the files' order.
///
/// ```
/// use kmend_client::{Action, Selection, Session, Source, replace};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
/// kmend_client::create::create(&session, &files, &Default::default())?;
/// assert_eq!(replace::replace(&session, &files, &Default::default())?.remove(0)?.outcome.action, Action::Replaced);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn replace(
    session: &Session,
    selection: &Selection,
    options: &Options,
) -> Result<Vec<Result<Replacement, Error>>, Error> {
    if options.force.is_some() && options.write.dry_run != DryRun::None {
        return Err(Error::new("--dry-run cannot be used with --force"));
    }
    let manifests = selection.validated(options.write.validation)?;
    let replace = |mut item: Item| {
        last_applied::refresh(&mut item.object, options.save_config);
        let (object, deleted) = match options.force {
            Some(policy) => by_force(session, item, policy, &options.write)?,
            None if options.write.dry_run == DryRun::Client => (item.object, None),
            None => (in_place(session, &item, options)?, None),
        };
        Ok(Replacement { outcome: Outcome::new(object, Action::Replaced), deleted })
    };
    session.commit(options.write.dry_run, || Ok(session.each_manifest(manifests, options.write.dry_run, replace)))
}

fn in_place(session: &Session, item: &Item, options: &Options) -> Result<Value, Error> {
    let (path, mut object) = (item.subresource_path(options.subresource.as_deref())?, item.object.clone());
    let mut live = None;
    if text(&object["metadata"]["resourceVersion"]).is_empty() {
        // If this read fails, the write will say why, or may create the object.
        live = session.send(Request::get(&path)).ok();
        if let Some(version) = live.as_ref().and_then(|live| live["metadata"].get("resourceVersion")) {
            object["metadata"]["resourceVersion"] = version.clone();
        }
    }
    let request = options.write.on(Request::put(path, object), MANAGER);
    let verb = Verb::Replace { force: false };
    session.review(&Intent { verb, item, live: live.as_ref(), request: Some(&request) })?;
    session.write(item, request).map_err(|error| match error.is_not_found() {
        true => error.with_hint("replace needs an object that exists; `kmend apply` also creates one"),
        false => error,
    })
}

fn by_force(
    session: &Session,
    item: Item,
    policy: delete::Policy,
    write: &WriteOptions,
) -> Result<(Value, Option<Item>), Error> {
    let live = session.find(Request::get(item.path()?))?;
    let request = write.on(create::request(&item)?, MANAGER);
    let (verb, found) = (Verb::Replace { force: true }, live.as_ref().unwrap_or(&Value::Null));
    session.review(&Intent { verb, item: &item, live: Some(found), request: Some(&request) })?;
    Ok(match live {
        Some(live) => (recreate(session, &item, live, policy, write, MANAGER)?, Some(item)),
        None => (session.write(&item, request)?, None),
    })
}
