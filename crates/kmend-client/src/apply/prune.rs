//! `--prune`: deleting what was applied before, and is in no file now.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::Options;
use crate::error::Error;
use crate::item::{Item, Outcome};
use crate::json::text;
use crate::resource::Resource;
use crate::selection::Selection;
use crate::session::Session;
use crate::{delete, last_applied};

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

/// The kinds to prune. The selection's labels say which of their objects.
#[derive(Clone, Debug, Default)]
pub struct Prune {
    allowlist: Vec<String>,
}

impl Prune {
    /// Prunes these kinds, each written as `apps/v1/Deployment` or `core/v1/Secret`; if none, kubectl's usual ones.
    pub fn new(allowlist: Vec<String>) -> Result<Prune, Error> {
        match allowlist.iter().find(|entry| parts(entry).is_none()) {
            Some(entry) => Err(Error::new(format!("{entry:?} is not of the form GROUP/VERSION/KIND"))
                .with_hint("write it as apps/v1/Deployment, or core/v1/Secret")),
            None => Ok(Prune { allowlist }),
        }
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

    /// What is to be pruned beside the applied objects: in their namespaces, and then cluster-wide.
    pub(crate) fn leftovers<'v>(
        &self,
        session: &Session,
        selection: &Selection,
        applied: impl Iterator<Item = &'v Value>,
    ) -> Result<Vec<Item>, Error> {
        let metadata = applied.map(|object| (text(&object["metadata"]["uid"]), text(&object["metadata"]["namespace"])));
        let (kept, namespaces): (HashSet<&str>, BTreeSet<&str>) = metadata.unzip();
        let resources = self.resources(session)?;
        let scopes = namespaces.into_iter().filter(|namespace| !namespace.is_empty()).chain([""]);
        let searches = scopes.flat_map(|namespace| {
            let in_scope = resources.iter().filter(move |resource| resource.namespaced != namespace.is_empty());
            in_scope.map(move |resource| (resource, selection.list_request(resource, namespace)))
        });
        let found = session.each(searches.collect(), |(resource, request)| session.listed(resource, &request));
        let mut leftovers: Vec<Item> = found.into_iter().flatten().collect::<Result<_, _>>()?;
        let mut seen = HashSet::new();
        leftovers.retain(|item| {
            let metadata = &item.object["metadata"];
            let (uid, was_applied) = (text(&metadata["uid"]), metadata["annotations"].get(last_applied::KEY).is_some());
            was_applied && !kept.contains(uid) && seen.insert(uid.to_owned())
        });
        Ok(leftovers)
    }
}

/// The `apiVersion` and the kind.
fn parts(entry: &str) -> Option<(&str, &str)> {
    let (api_version, kind) = entry.rsplit_once('/').filter(|_| entry.matches('/').count() == 2)?;
    Some((api_version.strip_prefix("core/").or(api_version.strip_prefix('/')).unwrap_or(api_version), kind))
}

pub(super) fn delete_all(session: &Session, leftovers: Vec<Item>, options: &Options) -> Vec<Result<Outcome, Error>> {
    let (policy, dry_run) = (options.deletion, options.write.dry_run);
    let how = delete::Options { policy, dry_run, will_wait: options.wait, ..Default::default() };
    let deadline = policy.deadline();
    session.each_item(leftovers.into_iter().map(Ok).collect(), dry_run, |item| {
        if let Some(uid) = delete::remove(session, &item, &how)?.filter(|_| options.wait) {
            delete::await_removal(session, &item, &uid, deadline)?;
        }
        Ok(Outcome::new(item.object, "pruned"))
    })
}
