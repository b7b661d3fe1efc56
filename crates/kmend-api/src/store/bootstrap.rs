//! The roles, bindings, flow-control objects and APIServices that a real server makes when it starts.
//!
//! Most runs never look at them, so a store gets those of a resource when that is first read or written. It keeps what
//! it has under their names, and notes that it has had them, so that one that is deleted stays deleted.

use bytes::Bytes;
use kmend_merge::server_side::Managers;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Draft, Handle, Key, Result, StoreError};
use crate::object::Read;

/// For each resource, a line with its name and what its objects share, and then a line for each object.
const TABLE: &str = include_str!("bootstrap.txt");

/// What stands in the table for every time.
const START: &str = "$START";

/// The resource that notes which others have had their objects.
const DONE: &str = "bootstrap.internal";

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
        let mut objects = objects(resource, &system.transpose()?.unwrap_or_default())?;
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
fn objects(resource: &str, system: &Value) -> Result<Vec<(Key, Draft)>> {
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
        let managers = Managers::from_value(list).map_err(|error| unreadable(&error))?;
        Ok(Draft::owned_by(&Value::Null, &managers).managers)
    });
    let owners = owners.collect::<Result<Vec<Bytes>>>()?;
    let object = |line| {
        let mut row = parse(line)?;
        let (managers, mut object) = (owners.get(row[0].int() as usize).cloned().unwrap_or_default(), row[1].take());
        (object["apiVersion"], object["kind"]) = (shared["apiVersion"].clone(), shared["kind"].clone());
        let metadata = &mut object["metadata"];
        shared["metadata"].entries().for_each(|(name, value)| metadata[name] = value.clone());
        let key = Key::new(resource, metadata["namespace"].text(), metadata["name"].text());
        let digest: [u8; 32] = Sha256::digest([system["uid"].text(), resource, &key.path].concat()).into();
        metadata["uid"] = crate::sources::uuid(u128::from_be_bytes(std::array::from_fn(|at| digest[at]))).into();
        Ok((key, Draft::new(&object, managers)))
    };
    lines.take_while(|line| line.starts_with('[')).map(object).collect()
}
