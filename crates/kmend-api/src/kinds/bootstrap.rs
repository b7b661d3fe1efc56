//! What a new cluster holds.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use kmend_merge::tree::{Value, json};

/// The range of cluster IPs, unless a server is given another.
pub(crate) const DEFAULT_SERVICE_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 96, 0, 0), 12);

/// What a new cluster holds, in the order in which it is created.
pub(crate) fn initial_objects(service_range: Ipv4Net) -> Vec<Value> {
    let namespaces = ["kube-system", "kube-public", "kube-node-lease", "default"]
        .map(|name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    let range = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "ServiceCIDR",
        "metadata": {"name": "kubernetes"},
        "spec": {"cidrs": [service_range.to_string()]},
        "status": {"conditions": [{
            "type": "Ready",
            "status": "True",
            "lastTransitionTime": "2025-01-01T00:00:00Z",
            "message": "Kubernetes default Service CIDR is ready",
        }]},
    });
    let service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "name": "kubernetes",
            "namespace": "default",
            "labels": {"component": "apiserver", "provider": "kubernetes"},
        },
        "spec": {
            "clusterIP": service_range.hosts().next().map(|first| first.to_string()),
            "ipFamilyPolicy": "SingleStack",
            "ports": [{"name": "https", "port": 443, "targetPort": 6443}],
        },
    });
    let priorities = [
        priority("system-node-critical", 2_000_001_000, "must not be moved from their current node"),
        priority(
            "system-cluster-critical",
            2_000_000_000,
            "must run in the cluster, but can be moved to another node if necessary",
        ),
    ];
    namespaces.into_iter().chain([range, service]).chain(priorities).collect()
}

fn priority(name: &str, value: i64, need: &str) -> Value {
    json!({
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": name},
        "value": value,
        "description": format!("Used for system critical pods that {need}."),
    })
}
