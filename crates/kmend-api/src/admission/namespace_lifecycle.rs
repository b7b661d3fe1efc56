//! NamespaceLifecycle: nothing is written to a namespace that is missing, or made in one that is being deleted.
//! From 1.37, what is left in a missing one may be updated. The namespaces that a cluster needs cannot be deleted.

use super::Operation::{Create, Delete, Update};
use super::{Attributes, Plugin};
use crate::request::Status;
use crate::request::{Cause, Qualified, Refusal};
use crate::store::{Key, Record, StoreError};

const IMMORTAL: [&str; 3] = ["default", "kube-system", "kube-public"];

pub(super) struct NamespaceLifecycle;

impl Plugin for NamespaceLifecycle {
    fn name(&self) -> &str {
        "NamespaceLifecycle"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if attributes.is(&[Delete], "namespaces") && IMMORTAL.contains(&attributes.name()) {
            return Err(attributes.forbidden("this namespace may not be deleted"));
        }
        let namespace = attributes.namespace();
        let is_access_review =
            &*attributes.target.served.group_resource == "localsubjectaccessreviews.authorization.k8s.io";
        let is_free =
            attributes.operation == Delete || attributes.operation == Update && attributes.release().minor() >= 37;
        if namespace.is_empty() || is_free || is_access_review {
            return Ok(());
        }
        let key = Key::new("namespaces", "", namespace);
        let missing = || {
            Status::not_found(Qualified { name: "namespaces", group: "" }, namespace)
                .because(Refusal::NamespaceNotFound)
        };
        if attributes.operation != Create {
            return attributes.store.revision_of(&key)?.map(drop).ok_or_else(missing);
        }
        let record = attributes.store.get(&key)?.ok_or_else(missing)?;
        if is_terminating(&record)? {
            let cause = Cause {
                reason: "NamespaceTerminating".to_owned(),
                message: format!("namespace {namespace} is being terminated"),
                field: "metadata.namespace".to_owned(),
            };
            let message =
                format!("unable to create new content in namespace {namespace} because it is being terminated");
            return Err(attributes.forbidden(message).with_causes(vec![cause]));
        }
        // The garbage collector empties a namespace once, so nothing may slip in after it.
        attributes.transaction.require(move |store| match store.revision_of(&key)? {
            Some(revision) if revision == record.revision => Ok(true),
            _ => store.get(&key)?.map_or(Ok(false), |now| is_terminating(&now).map(|ends| !ends)),
        });
        Ok(())
    }
}

fn is_terminating(namespace: &Record) -> Result<bool, StoreError> {
    Ok(namespace.mentions("\"Terminating\"") && namespace.object()?["status"]["phase"] == "Terminating")
}
