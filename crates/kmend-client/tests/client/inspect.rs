//! Orders, tables, and what is said of fields.

use kmend_api::{Api, Cluster, ClusterError, Request, Response};
use kmend_client::inspect::{self, ExplainOptions, GetOptions, Order, Subject};
use kmend_client::{Selection, Session};
use serde_json::json;

/// The values in the order that `--sort-by` gives them.
fn sorted(values: &[&str]) -> Vec<String> {
    let api = Api::in_memory();
    for (at, value) in values.iter().enumerate() {
        let map = json!({"metadata": {"name": format!("m{at}")}, "data": {"value": value}});
        api.call(Request::post("/api/v1/namespaces/default/configmaps", map));
    }
    let (mut selection, mut options) = (Selection::named(["configmaps"]), GetOptions::default());
    (selection.all, options.order) = (true, Some(Order::by(".data.value").unwrap()));
    let (objects, _) = inspect::objects(&Session::new(&api), &selection, &options).unwrap();
    objects.iter().map(|object| object["data"]["value"].as_str().unwrap().to_owned()).collect()
}

fn merging(path: &str, way: &str) -> String {
    let api = Api::in_memory();
    let session = Session::new(&api);
    let ways = inspect::merging(&session, &Subject::find(&session, path, None).unwrap()).unwrap();
    ways.into_iter().find(|(name, _)| name.starts_with(way)).unwrap().1
}

#[test]
fn quantities_go_by_size_and_text_by_its_numbers() {
    assert_eq!(sorted(&["1Gi", "500m", "2", "1G"]), ["500m", "2", "1G", "1Gi"]);
    assert_eq!(sorted(&["web-10", "web-09", "web", "web-9", "api"]), ["api", "web", "web-9", "web-09", "web-10"]);
}

#[test]
fn a_server_without_tables_still_gives_names() {
    struct Plain(Api);
    impl Cluster for Plain {
        fn call(&self, request: Request) -> Result<Response, ClusterError> {
            Ok(self.0.call(request.with_accept("application/json")))
        }
    }
    let plain = Plain(Api::in_memory());
    let (tables, _) =
        inspect::tables(&Session::new(&plain), &Selection::named(["ns/default"]), &GetOptions::default()).unwrap();
    assert_eq!(tables[0].rows[0].cells[0], "default");
}

#[test]
fn a_type_that_contains_itself_is_listed_once() {
    let api = Api::in_memory();
    let session = Session::new(&api);
    let subject = Subject::find(&session, "crd.spec.versions.schema.openAPIV3Schema", None).unwrap();
    let mut options = ExplainOptions::default();
    options.recursive = true;
    let fields = inspect::explain(&session, &subject, &options).unwrap().fields;
    let inner = |name: &str| fields.iter().find(|field| field.name == name).unwrap().explanation.fields.len();
    assert_eq!((inner("not"), inner("externalDocs")), (0, 2));
}

#[test]
fn a_group_may_follow_the_type() {
    let api = Api::in_memory();
    let find = |path| Subject::find(&Session::new(&api), path, None).unwrap();
    assert_eq!(find("deployments.apps.spec.paused").fields, ["spec", "paused"]);
    assert_eq!(find("events.events.k8s.io.note").resource.group, "events.k8s.io");
}

#[test]
fn each_way_of_merging_is_read_from_the_type() {
    for (path, way, words) in [
        ("pod.spec.tolerations", "Strategic", "Replaced whole"),
        ("pod.spec.tolerations.key", "Strategic", "within spec.tolerations"),
        ("pod.metadata.finalizers", "Strategic", "as a set"),
        ("pod.spec.volumes", "Strategic", "$retainKeys"),
        ("pdb.spec.selector", "Strategic", "Replaced whole"),
        ("pod.spec.containers.env", "JSON merge", "within spec.containers"),
        ("pod.spec.containers.env", "JSON Patch", "/spec/containers/INDEX/env/-"),
        ("pod.spec.nodeSelector", "Strategic", "key by key"),
        ("pod.spec.nodeSelector", "Server-side", "Replaced whole"),
        ("deploy.spec.selector.matchLabels", "Server-side", "within spec.selector"),
        ("pod.spec.containers.ports", "Server-side", "`containerPort` and `protocol`"),
    ] {
        let said = merging(path, way);
        assert!(said.contains(words), "{way} on {path}: {said}");
    }
}
