//! The admission chain, as a plug-in sees it.

use std::sync::{Arc, Mutex};

use kmend_api::admission::{Attributes, Operation, Plugin};
use kmend_api::{Api, Method, PatchType, Refusal, Request, Status, User};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, delete, get, patch, path, yaml};

/// A plug-in of one phase.
pub(crate) struct Mutating<F>(pub(crate) F);
pub(crate) struct Validating<F>(pub(crate) F);

impl<F: Fn(&mut Attributes) -> Result<(), Status> + Send + Sync> Plugin for Mutating<F> {
    fn name(&self) -> &str {
        "Mutating"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        self.0(attributes)
    }
}

impl<F: Fn(&Attributes) -> Result<(), Status> + Send + Sync> Plugin for Validating<F> {
    fn name(&self) -> &str {
        "Validating"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        self.0(attributes)
    }
}

pub(crate) fn pod(name: &str) -> Value {
    let spec = json!({"containers": [{"name": "app", "image": "app:1"}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
}

pub(crate) fn deployment() -> Value {
    yaml(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: 'app:1'}]}}}}",
    )
}

/// A server, and a function that gives what `note` has made of the requests since it was last called.
fn noting<T: Send + 'static>(note: fn(&Attributes) -> T) -> (Api, impl Fn() -> Vec<T>) {
    let notes = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&notes);
    let plugin = Validating(move |attributes: &Attributes| {
        kept.lock().unwrap().push(note(attributes));
        Ok(())
    });
    (Api::builder().plugin(plugin).in_memory(), move || std::mem::take(&mut *notes.lock().unwrap()))
}

#[test]
fn every_verb_and_subresource_is_admitted() {
    let (api, seen) = noting(|attributes| {
        let kind =
            |object: Option<Value>| object.map_or("-".into(), |object| object["kind"].as_str().unwrap().to_owned());
        let (old, new) = (kind(attributes.old_object()), kind(attributes.object()));
        let (resource, subresource) = (attributes.resource(), attributes.subresource());
        format!("{:?} {resource}/{subresource} {:?} {old} {new}", attributes.operation(), attributes.name())
    });
    let (web, one) = (path(&create(&api, deployment()).unwrap()), path(&create(&api, pod("one")).unwrap()));
    let post = |url: &str, object: Value| api.call(Request::post(url, object)).into_result().unwrap();
    patch(&api, &web, json!({})).unwrap();
    patch(&api, &format!("{web}/status"), json!({"status": {"replicas": 1}})).unwrap();
    patch(&api, &format!("{web}/scale"), json!({"spec": {"replicas": 2}})).unwrap();
    post(&format!("{one}/binding"), json!({"metadata": {"name": "one"}, "target": {"name": "node"}}));
    api.call(Request::from_url(Method::Post, &format!("{one}/exec?command=ls")));
    post(&format!("{one}/eviction"), json!({"metadata": {"name": "one"}}));
    post("/apis/authentication.k8s.io/v1/selfsubjectreviews", json!({}));
    api.call(
        Request::patch(path(&config_map("a")), PatchType::Apply, config_map("a")).with_param("fieldManager", "me"),
    );
    get(&api, &web).unwrap();
    delete(&api, &web).unwrap();
    delete(&api, CONFIG_MAPS).unwrap();
    assert_eq!(
        seen(),
        [
            r#"Create deployments/ "web" - Deployment"#,
            r#"Create pods/ "one" - Pod"#,
            r#"Update deployments/ "web" Deployment Deployment"#,
            r#"Update deployments/status "web" Deployment Deployment"#,
            r#"Update deployments/scale "web" Scale Scale"#,
            r#"Create pods/binding "one" - Binding"#,
            r#"Connect pods/exec "one" - PodExecOptions"#,
            r#"Create pods/eviction "one" - Eviction"#,
            r#"Create selfsubjectreviews/ "" - SelfSubjectReview"#,
            r#"Create configmaps/ "a" - ConfigMap"#,
            r#"Delete deployments/ "web" Deployment -"#,
            r#"Delete configmaps/ "" ConfigMap -"#,
        ]
    );
}

#[test]
fn a_plugin_knows_the_user_and_the_options() {
    let (api, seen) =
        noting(|attributes| json!([attributes.user().name, attributes.is_dry_run(), attributes.options()]));
    let request = Request::post(CONFIG_MAPS, config_map("a"));
    api.call(request.clone().with_param("dryRun", "All").with_user(User::new("jo", ["system:masters"])));
    api.call(request.with_param("fieldManager", "me"));
    delete(&api, &format!("{CONFIG_MAPS}/a?gracePeriodSeconds=3")).unwrap();
    let version = "meta.k8s.io/v1";
    assert_eq!(
        seen(),
        [
            json!(["jo", true, {"apiVersion": version, "kind": "CreateOptions", "dryRun": ["All"]}]),
            json!(["admin", false, {"apiVersion": version, "kind": "CreateOptions", "fieldManager": "me"}]),
            json!(["admin", false, {"apiVersion": version, "kind": "DeleteOptions", "gracePeriodSeconds": 3}]),
        ]
    );
}

#[test]
fn a_review_names_the_user_of_its_request() {
    let request = Request::post("/apis/authentication.k8s.io/v1/selfsubjectreviews", json!({}));
    let review = Api::in_memory().call(request.with_user(User::new("jo", ["system:masters"]))).into_result().unwrap();
    assert_eq!(review["status"]["userInfo"], json!({"username": "jo", "groups": ["system:masters"]}));
}

#[test]
fn what_a_plugin_adds_is_defaulted_and_meets_the_others_again() {
    let inject = Mutating(|attributes: &mut Attributes| {
        let Some(mut pod) = attributes.object().filter(|object| object["kind"] == "Pod") else { return Ok(()) };
        let containers = pod["spec"]["containers"].as_array_mut().unwrap();
        if containers.len() == 1 {
            containers.push(json!({"name": "proxy", "image": "proxy"}));
        }
        attributes.warn("a proxy was added");
        attributes.set_object(pod)
    });
    let api = Api::builder().plugin(inject).in_memory();
    let range = "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}";
    create(&api, yaml(range)).unwrap();
    let response = api.call(Request::post("/api/v1/namespaces/default/pods", pod("one")));
    assert_eq!(response.warnings, ["a proxy was added"]);
    let stored = response.into_result().unwrap();
    let proxy = &stored["spec"]["containers"][1];
    assert_eq!((&proxy["imagePullPolicy"], &proxy["resources"]["limits"]), (&json!("Always"), &json!({"cpu": "1"})));
    assert!(!stored["metadata"]["managedFields"][0]["fieldsV1"].to_string().contains("proxy"));
}

#[test]
fn a_plugin_can_neither_move_an_object_nor_break_its_type() {
    for (pointer, value, code) in [("/metadata/namespace", json!("kube-system"), 400), ("/data", json!(1), 500)] {
        let change = Mutating(move |attributes: &mut Attributes| {
            let mut object = attributes.object().unwrap();
            *object.pointer_mut(pointer).unwrap() = value.clone();
            attributes.set_object(object)
        });
        assert_eq!(create(&Api::builder().plugin(change).in_memory(), config_map("a")).unwrap_err().code, code);
    }
}

#[test]
fn a_refusal_names_its_plugin_and_leaves_a_collection_half_deleted() {
    let keep_b = Validating(|attributes: &Attributes| match attributes.old_object() {
        Some(old) if attributes.operation() == Operation::Delete && old["metadata"]["name"] == "b" => {
            Err(attributes.forbidden("b stays"))
        }
        _ => Ok(()),
    });
    let api = Api::builder().plugin(keep_b).in_memory();
    let urls = ["a", "b", "c"].map(|name| path(&create(&api, config_map(name)).unwrap()));
    let plugin = |url: &str| match delete(&api, url).unwrap_err().refusal() {
        Some(Refusal::Admission { plugin, .. }) => plugin.clone(),
        other => panic!("{other:?}"),
    };
    assert_eq!([plugin(CONFIG_MAPS), plugin("/api/v1/namespaces/default")], ["Validating", "NamespaceLifecycle"]);
    assert_eq!(urls.map(|url| get(&api, &url).is_ok()), [false, true, true]);
}
