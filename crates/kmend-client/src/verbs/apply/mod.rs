//! `apply`: makes the cluster's objects agree with files.

pub(crate) mod apply_set;
mod brief;
pub(crate) mod client_side;
mod conflicts;
mod options;
pub(crate) mod prune;
pub(crate) mod server_side;
pub(crate) mod take_over;

use self::apply_set::{ApplySet, Record};
pub use self::options::{ClientSide, Mode, Options, ServerSide};
pub use self::prune::Prune;
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::input::selection::Selection;
use crate::object::item::Item;
use crate::object::outcome::Outcome;
use crate::session::Session;
use crate::session::lookahead::Lookahead;

/// Applies the objects in the selection's files. The results are in the files' order, and then those of pruning,
/// which is left out if anything failed.
///
/// ```
/// use kmend_client::{Action, Selection, Session, Source, apply};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
/// assert_eq!(apply::apply(&session, &files, &Default::default())?.remove(0)?.action, Action::Created);
/// assert_eq!(apply::apply(&session, &files, &Default::default())?.remove(0)?.action, Action::Unchanged);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn apply(
    session: &Session,
    selection: &Selection,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    options.check(selection)?;
    // A kind that is not served is to stop the apply before it begins.
    options.prune.as_ref().map(|prune| prune.resources(session)).transpose()?;
    let manifests = selection.to_write(options.write.validation)?;
    take_over::check_names(session, &manifests, options)?;
    session.commit(options.write.dry_run, || match options.apply_set() {
        Some(parent) => apply_as_set(session, parent, manifests, options),
        None => Ok(apply_and_prune(session, selection, manifests, options)),
    })
}

const NOT_PRUNED: &str = "nothing is pruned, because not every object was applied";

fn apply_as_set(
    session: &Session,
    parent: &str,
    mut manifests: Vec<Result<Manifest, Error>>,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let set = ApplySet::open(session, parent, &mut manifests)?;
    set.record(session, Record::All, &options.write)?;
    let ahead = Lookahead::new(session, &manifests);
    let mut results = session.each_manifest(manifests, options.write.dry_run, |item| {
        set.admit(session, &item, &options.write)?;
        apply_item(session, item, &ahead, options)
    });
    if results.iter().any(Result::is_err) {
        session.warn(NOT_PRUNED);
        return Ok(results);
    }
    let leftovers = set.leftovers(session, results.iter().flatten().map(|outcome| &outcome.object));
    results.extend(leftovers.delete_all(session, options));
    if results.iter().all(Result::is_ok) {
        results.extend(set.record(session, Record::Latest, &options.write).err().map(Err));
    }
    Ok(results)
}

fn apply_and_prune(
    session: &Session,
    selection: &Selection,
    manifests: Vec<Result<Manifest, Error>>,
    options: &Options,
) -> Vec<Result<Outcome, Error>> {
    let ahead = Lookahead::new(session, &manifests);
    let mut results =
        session.each_manifest(manifests, options.write.dry_run, |item| apply_item(session, item, &ahead, options));
    if let Some(prune) = &options.prune {
        if results.iter().any(Result::is_err) {
            session.warn(NOT_PRUNED);
            return results;
        }
        let applied = results.iter().flatten().map(|outcome| &outcome.object);
        prune.warn(session);
        match prune.leftovers(session, selection, applied) {
            Ok(leftovers) => results.extend(leftovers.delete_all(session, options)),
            Err(error) => results.push(Err(error)),
        }
    }
    results
}

pub(crate) fn apply_item(
    session: &Session,
    item: Item,
    ahead: &Lookahead,
    options: &Options,
) -> Result<Outcome, Error> {
    if item.name.is_empty() && item.object["metadata"].get("generateName").is_some() {
        let error = item.point_at(Error::new("apply needs a name to find the object by"), "metadata.generateName");
        return Err(error.with_hint("set metadata.name, or use `kmend create` to have one generated"));
    }
    let (resource, name) = (item.resource.clone(), item.name.clone());
    let mut outcome = match &options.mode {
        Mode::ServerSide(mode) => server_side::apply(session, &item, ahead, mode, &options.write)?,
        Mode::ClientSide(mode) => client_side::apply(session, item, ahead, mode, options)?,
    };
    if !outcome.object["metadata"]["deletionTimestamp"].is_null() {
        session.warn(&format!("{}/{name} is being deleted", resource.label()));
    }
    if options.brief {
        brief::cut_down(&mut outcome.object);
    }
    Ok(outcome)
}
