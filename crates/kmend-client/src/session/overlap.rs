//! Which writes may be in flight together on a real cluster.
//!
//! kubectl writes one object at a time, and controllers, webhooks and admission all see that order. So only neighbours
//! of one kind overlap, and only if nothing can tell which of them came first.

use std::collections::{HashMap, HashSet};
use std::iter::Peekable;

use kmend_api::Request;

use super::Session;
use crate::error::Error;
use crate::json::{entries, text};
use crate::object::item::Item;

/// The built-in kinds whose objects neither name nor compete with others of their kind. Pods compete for nodes, claims
/// for volumes, Ingresses for hosts and definitions for names; a role decides what its writer may grant next; and
/// nothing is known of a custom resource.
const INDEPENDENT: [&str; 15] = [
    "ConfigMap",
    "CronJob",
    "DaemonSet",
    "Deployment",
    "EndpointSlice",
    "Endpoints",
    "HorizontalPodAutoscaler",
    "Job",
    "Namespace",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "Secret",
    "Service",
    "ServiceAccount",
    "StatefulSet",
];

pub(super) struct Overlap<'a> {
    session: &'a Session<'a>,
    /// Whether each namespace is known to have no ResourceQuota, under which the first to ask gets what is left.
    is_unlimited: HashMap<String, bool>,
}

impl<'a> Overlap<'a> {
    pub(super) fn new(session: &'a Session<'a>) -> Overlap<'a> {
        Overlap { session, is_unlimited: HashMap::new() }
    }

    /// Takes the next item, with those after it that may be written at the same time. Earlier rounds must be done.
    pub(super) fn next_round(
        &mut self,
        waiting: &mut Peekable<impl Iterator<Item = Result<Item, Error>>>,
    ) -> Option<Vec<Result<Item, Error>>> {
        let first = match waiting.next()? {
            Ok(first) if is_independent(&first) => first,
            alone => {
                if let Ok(quota) = &alone
                    && quota.resource.kind == "ResourceQuota"
                {
                    self.is_unlimited.remove(&quota.namespace);
                }
                return Some(vec![alone]);
            }
        };
        let mut taken = HashSet::from([(first.namespace.clone(), first.name.clone())]);
        let mut joins = |next: &Result<Item, Error>| {
            next.as_ref().is_ok_and(|next| {
                next.resource == first.resource
                    && is_independent(next)
                    && taken.insert((next.namespace.clone(), next.name.clone()))
                    && self.is_unlimited(&next.namespace)
            })
        };
        let others: Vec<_> = std::iter::from_fn(|| waiting.next_if(&mut joins)).collect();
        Some([Ok(first)].into_iter().chain(others).collect())
    }

    fn is_unlimited(&mut self, namespace: &str) -> bool {
        let ask = || {
            let quotas = Request::get(format!("/api/v1/namespaces/{namespace}/resourcequotas"));
            self.session.send(quotas.with_param("limit", "1")).is_ok_and(|list| entries(&list["items"]).is_empty())
        };
        namespace.is_empty() || *self.is_unlimited.entry(namespace.to_owned()).or_insert_with(ask)
    }
}

fn is_independent(item: &Item) -> bool {
    INDEPENDENT.contains(&item.resource.kind.as_str())
        && item.resource.compiled_type().is_some()
        && item.collection_path().is_ok()
        && !claims_an_address(item)
}

/// A Service that names its address or a node port could lose it to one that is given any.
fn claims_an_address(item: &Item) -> bool {
    let spec = &item.object["spec"];
    let mut addresses = entries(&spec["clusterIPs"]).iter().chain([&spec["clusterIP"]]);
    let mut ports = entries(&spec["ports"]).iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    addresses.any(|address| !matches!(text(address), "" | "None")) || ports.any(|port| port.as_i64() > Some(0))
}
