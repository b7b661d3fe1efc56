//! The roles, bindings, flow-control objects and APIServices that a real server makes when it starts.
//!
//! Most runs never look at them, so a store gets those of a resource when that is first read or written. It keeps what
//! it has under their names, and notes that it has had them, so that one that is deleted stays deleted.

use bytes::Bytes;
use kmend_merge::tree::{Value, json};
use kmend_schema::Release;
use sha2::{Digest, Sha256};

use super::{Draft, Handle, Key, Result, StoreError, later_roles};
use crate::object::Read;

/// For each resource, a line with its name and what its objects share, and then a line for each object.
const TABLE: &str = include_str!("bootstrap.txt");

/// What stands in the table for every time.
const START: &str = "$START";

/// The resource that notes which others have had their objects.
const DONE: &str = "bootstrap.internal";

const API_SERVICES: &str = "apiservices.apiregistration.k8s.io";

/// The API versions that the reference does not serve, with their groups' priorities and their own.
const LATER_API_SERVICES: [(&str, &str, u32, u32); 2] =
    [("admissionregistration.k8s.io", "v1beta1", 16700, 12), ("storagemigration.k8s.io", "v1", 15800, 15)];

impl Handle<'_> {
    /// Stores the bootstrap objects of a resource, if it has some in this namespace and that has not been done.
    pub(crate) fn bootstrap(&self, resource: &str, namespace: &str) -> Result<()> {
        if !has_objects(resource, namespace) || !self.bootstraps {
            return Ok(());
        }
        let note = Key::new(DONE, "", resource);
        if self.revision_of(&note)?.is_some() {
            return Ok(());
        }
        self.fetch_list(resource, "")?;
        let system = self.get(&Key::new("namespaces", "", "kube-system"))?.map(|record| record.metadata());
        let mut objects = objects(self.release(), resource, &system.transpose()?.unwrap_or_default())?;
        objects.push((note.clone(), Draft::new(&json!({"metadata": {}}), Bytes::new())));
        self.write(objects.iter().map(|(key, _)| key.clone()).collect(), |store| {
            if store.revision_of(&note)?.is_some() {
                return Ok(());
            }
            for (key, draft) in objects {
                if store.revision_of(&key)?.is_none() {
                    store.write(key, None, Some(draft))?;
                }
            }
            Ok(())
        })
    }

    /// Has the next look at the resources to which a release may add bring in the objects that are missing.
    #[cfg(feature = "sqlite")]
    pub(super) fn forget_bootstrap(&self) -> Result<()> {
        let resources =
            [API_SERVICES, "clusterroles.rbac.authorization.k8s.io", "clusterrolebindings.rbac.authorization.k8s.io"];
        resources.into_iter().try_for_each(|resource| self.overwrite(Key::new(DONE, "", resource), None))
    }
}

/// The table's lines for the APIServices that only this release has.
fn later_api_services(release: Release) -> impl Iterator<Item = String> {
    let is_served = move |group, version| release.resources().any(|it| (it.group, it.version) == (group, version));
    LATER_API_SERVICES.into_iter().filter(move |later| is_served(later.0, later.1)).map(
        |(group, version, major, minor)| {
            let spec =
                json!({"group": group, "groupPriorityMinimum": major, "version": version, "versionPriority": minor});
            let available = json!({
                "lastTransitionTime": START, "message": "Local APIServices are always available", "reason": "Local",
                "status": "True", "type": "Available",
            });
            let metadata = json!({"name": format!("{version}.{group}")});
            json!([1, {"metadata": metadata, "spec": spec, "status": {"conditions": [available]}}]).to_string()
        },
    )
}

fn has_objects(resource: &str, namespace: &str) -> bool {
    matches!(namespace, "" | "kube-public" | "kube-system")
        && matches!(
            resource.split_once('.'),
            Some(
                (_, "rbac.authorization.k8s.io" | "flowcontrol.apiserver.k8s.io")
                    | ("apiservices", "apiregistration.k8s.io")
            )
        )
}

/// They are as old as the namespace `kube-system`, and their UIDs follow from its UID. So a store and its copies agree.
fn objects(release: Release, resource: &str, system: &Value) -> Result<Vec<(Key, Draft)>> {
    let unreadable = |cause: &dyn std::fmt::Display| StoreError::Unreadable(format!("the bootstrap table: {cause}"));
    let start = system["creationTimestamp"].as_str().and_then(|time| time.parse().ok()).unwrap_or_default();
    let start = crate::go::time::text(start);
    let parse = |line: &str| serde_json::from_str::<Value>(&line.replace(START, &start)).map_err(|it| unreadable(&it));
    let heading = format!("{resource} ");
    let mut lines = TABLE.lines().skip_while(|line| !line.starts_with(&heading));
    let Some(shared) = lines.next().map(|line| parse(&line[heading.len()..])).transpose()? else {
        return Ok(Vec::new());
    };
    let owners = shared["managedFields"].items().iter().map(|list| {
        let managers = list.to_managers().map_err(|error| unreadable(&error))?;
        Ok(Draft::owned_by(&Value::Null, &managers).managers)
    });
    let owners = owners.collect::<Result<Vec<Bytes>>>()?;
    let object = |line: &str| {
        let mut row = parse(line)?;
        let (managers, mut object) = (owners.get(row[0].int() as usize).cloned().unwrap_or_default(), row[1].take());
        (object["apiVersion"], object["kind"]) = (shared["apiVersion"].clone(), shared["kind"].clone());
        let metadata = &mut object["metadata"];
        shared["metadata"].entries().for_each(|(name, value)| metadata[name] = value.clone());
        let key = Key::new(resource, metadata["namespace"].text(), metadata["name"].text());
        let digest: [u8; 32] = Sha256::digest([system["uid"].text(), resource, &key.path].concat()).into();
        metadata["uid"] = crate::sources::uuid(u128::from_be_bytes(std::array::from_fn(|at| digest[at]))).into();
        later_roles::update_role(&mut object, release);
        Ok((key, Draft::new(&object, managers)))
    };
    let api_services = later_api_services(release).filter(|_| resource == API_SERVICES);
    let later: Vec<String> = api_services.chain(later_roles::added(release, resource)).collect();
    lines.take_while(|line| line.starts_with('[')).chain(later.iter().map(String::as_str)).map(object).collect()
}
