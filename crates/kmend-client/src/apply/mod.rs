//! `apply`: makes the cluster's objects agree with files.

mod brief;
pub(crate) mod client_side;
pub(crate) mod prune;
pub(crate) mod server_side;

pub use prune::Prune;

use crate::delete;
use crate::error::Error;
use crate::item::{Item, Outcome};
use crate::lookahead::Lookahead;
use crate::manifest::Manifest;
use crate::selection::Selection;
use crate::session::Session;
use crate::write::{DryRun, WriteOptions};

/// How to apply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager, dry run and validation.
    pub write: WriteOptions,
    /// Whether the cluster merges, instead of the client.
    pub server_side: bool,
    /// Whether a server-side apply takes fields from their owners.
    pub force_conflicts: bool,
    /// The subresource that a server-side apply writes, such as `status`.
    pub subresource: Option<String>,
    /// Whether a client-side apply refuses to undo what others changed: `--overwrite=false`.
    pub keep_drift: bool,
    /// Whether patches of built-in kinds are made by kmend's own types, not the cluster's: `--openapi-patch=false`.
    pub own_types: bool,
    /// Whether an object that cannot be patched is deleted and made again.
    pub force: bool,
    /// If given, objects that were applied before and are in no file are deleted.
    pub prune: Option<Prune>,
    /// How `force` and `prune` delete.
    pub deletion: delete::Policy,
    /// Whether pruned objects are waited for, until they are gone.
    pub wait: bool,
    /// Whether an outcome's object is cut down to its type, name, namespace and UID, which saves memory.
    pub brief: bool,
}

impl Options {
    /// Refuses options that make no sense together.
    pub(crate) fn check(&self, selection: &Selection) -> Result<(), Error> {
        let (dry_run, has_labels) = (self.write.dry_run, selection.labels.as_ref().is_some_and(|l| !l.is_empty()));
        let faults = [
            (self.force_conflicts && !self.server_side, "--force-conflicts works only with --server-side"),
            (self.subresource.is_some() && !self.server_side, "--subresource works only with --server-side"),
            (self.server_side && dry_run == DryRun::Client, "--server-side takes --dry-run=server, not client"),
            (self.server_side && self.force, "--force cannot be used with --server-side; see --force-conflicts"),
            (self.force && dry_run == DryRun::Server, "--force cannot be used with --dry-run=server"),
            (self.force && self.prune.is_some(), "--force cannot be used with --prune"),
            (self.server_side && self.prune.is_some(), "--prune cannot be used with --server-side"),
            (selection.all && has_labels, "--all cannot be used with --selector"),
            (self.prune.is_some() && !selection.all && !has_labels, "--prune needs --selector, or --all"),
        ];
        faults.into_iter().find(|&(found, _)| found).map_or(Ok(()), |(_, message)| Err(Error::new(message)))
    }
}

/// Applies the objects in the selection's files. The results are in the files' order, and then those of pruning,
/// which is left out if anything failed.
///
/// ```
/// use kmend_client::{Selection, Session, Source, apply};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
/// assert_eq!(apply::apply(&session, &files, &Default::default())?.remove(0)?.action, "created");
/// assert_eq!(apply::apply(&session, &files, &Default::default())?.remove(0)?.action, "unchanged");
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
    session.commit(options.write.dry_run, || Ok(apply_and_prune(session, selection, manifests, options)))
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
            session.warn("nothing is pruned, because not every object was applied");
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
    let mut outcome = match options.server_side {
        true => server_side::apply(session, &item, ahead, options)?,
        false => client_side::apply(session, item, ahead, options)?,
    };
    if !outcome.object["metadata"]["deletionTimestamp"].is_null() {
        session.warn(&format!("{}/{name} is being deleted", resource.label()));
    }
    if options.brief {
        brief::cut_down(&mut outcome.object);
    }
    Ok(outcome)
}
