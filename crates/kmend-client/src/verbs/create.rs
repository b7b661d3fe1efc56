//! `create -f`: makes objects that must not exist yet.

use kmend_api::Request;
use serde_json::Value;

use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::remove_metadata;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;

pub(crate) const MANAGER: &str = "kubectl-create";

/// How to create.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager, dry run and validation.
    pub write: WriteOptions,
    /// Whether each object is recorded for a later `apply`.
    pub save_config: bool,
}

/// Creates the objects in the selection's files. The results are in the files' order.
///
/// ```
/// use kmend_client::{Selection, Session, Source, create};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
/// assert!(create::create(&session, &files, &Default::default())?[0].is_ok());
/// let refusal = create::create(&session, &files, &Default::default())?.remove(0).unwrap_err();
/// assert_eq!(refusal.message(), r#"configmaps "a" already exists"#);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn create(
    session: &Session,
    selection: &Selection,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let manifests = selection.to_write(options.write.validation)?;
    let create = |mut item: Item| {
        last_applied::refresh(&mut item.object, options.save_config);
        create_item(session, item, &options.write, MANAGER)
    };
    session.commit(options.write.dry_run, || Ok(session.each_manifest(manifests, options.write.dry_run, create)))
}

/// Creates one object. `manager` is the field manager if the options name none.
pub(crate) fn create_item(
    session: &Session,
    item: Item,
    options: &WriteOptions,
    manager: &str,
) -> Result<Outcome, Error> {
    if options.dry_run == DryRun::Client {
        return Ok(Outcome::new(item.object, Action::Created));
    }
    Ok(Outcome::new(session.write(&item, options.on(request(&item)?, manager))?, Action::Created))
}

/// The request that creates an item.
pub(crate) fn request(item: &Item) -> Result<Request, Error> {
    request_with(item, item.object.clone())
}

/// The request that creates `object` at an item's address. A resource version, as in a saved copy, is left out.
pub(crate) fn request_with(item: &Item, mut object: Value) -> Result<Request, Error> {
    remove_metadata(&mut object, &["resourceVersion"]);
    Ok(Request::post(item.collection_path()?, object))
}
