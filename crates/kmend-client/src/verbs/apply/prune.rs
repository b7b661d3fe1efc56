//! `--prune`: deleting what was applied before, and is in no file now.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::Options;
use crate::error::{Error, ErrorKind};
use crate::input::selection::Selection;
use crate::json::text;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::object::resource::Resource;
use crate::session::{Cause, Removal, Session};
use crate::verbs::delete;

/// The kinds that are searched when none is named.
const USUAL_KINDS: [&str; 16] = [
    "core/v1/ConfigMap",
    "core/v1/Endpoints",
    "core/v1/PersistentVolumeClaim",
    "core/v1/Pod",
    "core/v1/ReplicationController",
    "core/v1/Secret",
    "core/v1/Service",
    "batch/v1/Job",
    "batch/v1/CronJob",
    "networking.k8s.io/v1/Ingress",
    "apps/v1/DaemonSet",
    "apps/v1/Deployment",
    "apps/v1/ReplicaSet",
    "apps/v1/StatefulSet",
    "core/v1/Namespace",
    "core/v1/PersistentVolume",
];

const USUAL_KINDS_WARNING: &str = "Deprecated: kubectl apply will no longer prune non-namespaced resources by default \
    when used with the --namespace flag in a future release. To preserve the current behaviour, list the resources you \
    want to target explicitly in the --prune-allowlist flag.";

/// What to prune: the objects of some kinds that have the selection's labels, or the members of an ApplySet.
#[derive(Clone, Debug, Default)]
pub struct Prune {
    allowlist: Vec<String>,
    pub(crate) apply_set: Option<String>,
}

impl Prune {
    /// Prunes these kinds, each written as `apps/v1/Deployment` or `core/v1/Secret`; if none, kubectl's usual ones.
    pub fn new(allowlist: Vec<String>) -> Result<Prune, Error> {
        match allowlist.iter().find(|entry| parts(entry).is_none()) {
            Some(entry) => Err(Error::new(format!("{entry:?} is not of the form GROUP/VERSION/KIND"))
                .with_hint("write it as apps/v1/Deployment, or core/v1/Secret")),
            None => Ok(Prune { allowlist, apply_set: None }),
        }
    }

    /// Prunes the members of the ApplySet whose parent is `[RESOURCE[.GROUP]/]NAME`; a name alone is a Secret's. The
    /// applied objects join the set. A parent that has a namespace needs a session that enforces one.
    pub fn of_apply_set(parent: impl Into<String>) -> Prune {
        Prune { allowlist: Vec::new(), apply_set: Some(parent.into()) }
    }

    /// The resources to search.
    pub(crate) fn resources(&self, session: &Session) -> Result<Vec<Arc<Resource>>, Error> {
        let named: Vec<&str> = self.allowlist.iter().map(String::as_str).collect();
        let kinds = if named.is_empty() { &USUAL_KINDS[..] } else { &named };
        kinds
            .iter()
            .filter_map(|entry| parts(entry))
            .map(|(version, kind)| session.resource_for(version, kind))
            .collect()
    }

    /// Gives kubectl's warning that its usual kinds reach beyond the namespace.
    pub(crate) fn warn(&self, session: &Session) {
        if self.allowlist.is_empty() {
            session.warn(USUAL_KINDS_WARNING);
        }
    }

    /// What is to be pruned beside the applied objects: in their namespaces, and then cluster-wide.
    pub(crate) fn leftovers<'v>(
        &self,
        session: &Session,
        selection: &Selection,
        applied: impl Iterator<Item = &'v Value>,
    ) -> Result<Leftovers, Error> {
        let metadata = applied.map(|object| (text(&object["metadata"]["uid"]), text(&object["metadata"]["namespace"])));
        let (kept, namespaces): (HashSet<&str>, BTreeSet<&str>) = metadata.unzip();
        let resources = self.resources(session)?;
        let scopes = namespaces.into_iter().filter(|namespace| !namespace.is_empty()).chain([""]);
        let searches = scopes.flat_map(|namespace| {
            let in_scope = resources.iter().filter(move |resource| resource.namespaced != namespace.is_empty());
            in_scope.map(move |resource| (resource, selection.list_request(resource, namespace)))
        });
        let found = session.each(searches.collect(), |(resource, request)| session.listed(resource, &request));
        let mut left = Leftovers { items: Vec::new(), uids: HashSet::new(), failure: None };
        for item in found.into_iter().flatten().map_while(|item| item.map_err(|cause| left.failure = Some(cause)).ok())
        {
            let metadata = &item.object["metadata"];
            let (uid, was_applied) = (text(&metadata["uid"]), metadata["annotations"].get(last_applied::KEY).is_some());
            if was_applied && !kept.contains(uid) && left.uids.insert(uid.to_owned()) {
                left.items.push(item);
            }
        }
        left.failure = left.failure.map(|cause| {
            let error = cause.with_note("pruning stops at this kind");
            error.with_hint("name the kinds that you may list and delete with --prune-allowlist")
        });
        Ok(left)
    }
}

/// The `apiVersion` and the kind.
fn parts(entry: &str) -> Option<(&str, &str)> {
    let (api_version, kind) = entry.rsplit_once('/').filter(|_| entry.matches('/').count() == 2)?;
    Some((api_version.strip_prefix("core/").or(api_version.strip_prefix('/')).unwrap_or(api_version), kind))
}

/// The objects to prune, in kubectl's order.
pub(crate) struct Leftovers {
    pub(crate) items: Vec<Item>,
    uids: HashSet<String>,
    /// Why the next kind could not be listed. As with kubectl, the kinds before it are pruned, and none after it.
    pub(crate) failure: Option<Error>,
}

impl Leftovers {
    pub(super) fn of(items: impl Iterator<Item = Item>) -> Leftovers {
        let mut uids = HashSet::new();
        let items = items.filter(|item| uids.insert(text(&item.object["metadata"]["uid"]).to_owned())).collect();
        Leftovers { items, uids, failure: None }
    }

    pub(super) fn none(failure: Error) -> Leftovers {
        Leftovers { items: Vec::new(), uids: HashSet::new(), failure: Some(failure) }
    }

    /// Deletes them one by one, up to the first that the cluster refuses.
    pub(super) fn delete_all(self, session: &Session, options: &Options) -> Vec<Result<Outcome, Error>> {
        let (deadline, mut results) = (options.deletion.deadline(), Vec::new());
        for item in &self.items {
            let result = self.delete(session, item, options).and_then(|lingering| match lingering {
                Some(uid) if options.wait => delete::await_removal(session, item, &uid, deadline),
                _ => Ok(()),
            });
            let is_refused = result.as_ref().is_err_and(stops_pruning);
            results.push(result.map(|()| Outcome::new(item.object.clone(), Action::Pruned)));
            if is_refused {
                return results;
            }
        }
        results.into_iter().chain(self.failure.map(Err)).collect()
    }

    /// Deletes one of them, and gives its UID if it may still be there.
    pub(crate) fn delete(&self, session: &Session, item: &Item, options: &Options) -> Result<Option<String>, Error> {
        session.review_removal(&Removal { item, live: &item.object, cause: Cause::Prune(&self.uids) })?;
        let (policy, dry_run) = (options.deletion, options.write.dry_run);
        let how = delete::Options { policy, dry_run, will_wait: options.wait, ..Default::default() };
        // It may have gone with its owner, or with its definition, since it was listed.
        delete::remove(session, item, &how).or_else(|error| if error.is_not_found() { Ok(None) } else { Err(error) })
    }
}

fn stops_pruning(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Refused | ErrorKind::Unreachable)
}
