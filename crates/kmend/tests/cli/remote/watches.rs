//! `get --watch` and `taint` on a cluster that misbehaves, or that others write to.

use kmend_api::{Method, PatchType, Request, Response};
use serde_json::{Value, json};

use super::mock::{Act, Cluster, refusal};

fn watched(act: impl Fn() -> Act + Send + Sync + 'static) -> Cluster {
    let cluster = Cluster::start(move |request, _| if request.is_watch() { act() } else { Act::Serve });
    cluster.add("a");
    cluster
}

fn events(events: &[(&str, Value)]) -> Act {
    let lines = events.iter().map(|(kind, object)| format!("{}\n", json!({"type": kind, "object": object})));
    Act::Answer(Response::new(200, lines.collect::<String>().into_bytes()))
}

#[test]
fn a_watch_that_ends_early_says_so() {
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}});
    let expired = json!({"kind": "Status", "code": 410, "message": "too old resource version"});
    watched(move || events(&[("ADDED", object.clone()), ("ERROR", expired.clone())])).sandbox.play(
        "
$ kmend --kubeconfig config get configmaps -w -o name
configmap/a
configmap/b
warning: the watch ends early: too old resource version
",
    );
    watched(|| Act::BreakOff).sandbox.play(
        "
$ kmend --kubeconfig config get configmaps -w -o name
configmap/a
warning: the watch ends early: the cluster at [..] dropped the connection
",
    );
}

#[test]
fn a_refused_watch_fails() {
    watched(|| Act::Answer(refusal(403, "you may not watch"))).sandbox.play(
        "
$ kmend --kubeconfig config get configmaps -w -o name
configmap/a
error: you may not watch
[exit 1]
",
    );
}

#[test]
fn a_change_between_the_read_and_the_watch_is_not_lost() {
    let at = |version| json!({"kind": "ConfigMap", "metadata": {"uid": "1", "resourceVersion": version}});
    let cluster = Cluster::start(move |request, _| match request.is_watch() {
        true => events(&[("ADDED", at("8"))]),
        false => Act::Answer(Response::new(200, at("7"))),
    });
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config get configmap a -w --output-watch-events -o jsonpath='{.type} {..resourceVersion};'
ADDED 7;MODIFIED 8;
",
    );
}

#[test]
fn a_taint_that_is_added_meanwhile_is_kept() {
    // Another writer's patch goes in after the read, and its answer is swapped for the node as it was before.
    let node = "/api/v1/nodes/a";
    let theirs = json!({"spec": {"taints": [{"key": "theirs", "effect": "NoSchedule"}]}});
    let stale = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "resourceVersion": "1"}});
    let cluster = Cluster::scripted(None, node, move |request, earlier| match (request.method, earlier) {
        (Method::Get, 0) => Act::ServeAs(Request::patch(node, PatchType::Merge, theirs.clone())),
        (Method::Get, 1) => Act::Answer(Response::new(200, stale.clone())),
        _ => Act::Serve,
    });
    cluster.sandbox.play(
        "
$ echo '{apiVersion: v1, kind: Node, metadata: {name: a}}' | kmend --kubeconfig config create -f -
node/a created
$ kmend --kubeconfig config get node a -o name
node/a
$ kmend --kubeconfig config taint node a ours:NoSchedule -o jsonpath='{.spec.taints[*].key}'
ours theirs
",
    );
    assert!(cluster.codes(node).contains(&409));
}
