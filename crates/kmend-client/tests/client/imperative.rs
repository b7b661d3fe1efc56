//! Objects and changes that come from flags.

use kmend_api::Api;
use kmend_client::imperative::{self, Data, DeploymentSpec, Mark, Marks, PodSpec, Rollout, ServiceSpec};
use kmend_client::{DryRun, Selection, Session, Source, WriteOptions, create, last_applied};
use serde_json::{Value, json};

fn created(session: &Session, options: &create::Options) -> Value {
    let web = DeploymentSpec::new("web", vec!["example.com/shop/app:1".into()]).object().unwrap();
    imperative::create(session, web, options).unwrap().object
}

fn web() -> Selection {
    Selection::named(["deploy/web"])
}

fn unsent() -> create::Options {
    let mut options = create::Options::default();
    options.write.dry_run = DryRun::Client;
    options
}

#[test]
fn a_saved_configuration_is_in_the_order_of_the_type() {
    let (api, mut options) = (Api::in_memory(), create::Options::default());
    options.save_config = true;
    let web = created(&Session::new(&api), &options);
    let start = r#"{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"web","labels":{"app":"web"}},"spec":{"replicas":1,"#;
    assert!(web["metadata"]["annotations"][last_applied::KEY].as_str().unwrap().starts_with(start), "{web}");
}

#[test]
fn a_stale_resource_version_stops_a_label() {
    let api = Api::in_memory();
    let session = Session::new(&api);
    let first =
        created(&session, &create::Options::default())["metadata"]["resourceVersion"].as_str().map(str::to_owned);
    let label = |change: &str| {
        let mut marks = Marks::parse(Mark::Label, &[change.into()]).unwrap();
        marks.resource_version = first.clone();
        imperative::mark(&session, &web(), &marks, &WriteOptions::default()).unwrap().remove(0).result
    };
    assert_eq!(label("a=1").unwrap().action.as_str(), "labeled");
    assert_eq!(label("b=2").unwrap_err().status().unwrap().code, 409);
}

#[test]
fn a_paused_deployment_is_not_restarted() {
    let api = Api::in_memory();
    let session = Session::new(&api);
    created(&session, &create::Options::default());
    let steps = [Rollout::Resume, Rollout::Pause, Rollout::Pause, Rollout::Restart, Rollout::Resume, Rollout::Restart];
    let done =
        steps.map(|step| imperative::rollout(&session, &web(), step, &WriteOptions::default()).unwrap()[0].is_ok());
    assert_eq!(done, [false, true, false, false, true, true]);
}

#[test]
fn a_port_offered_by_two_protocols_is_exposed_by_both() {
    let ports = json!([{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}, {"containerPort": 80}]);
    let metadata = json!({"name": "dns", "labels": {"app": "dns"}});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [{"ports": ports}]}});
    let (api, pod) = (Api::in_memory(), Selection::of([Source::new("a.json", pod.to_string())]));
    let mut results = imperative::expose(&Session::new(&api), &pod, &ServiceSpec::default(), &unsent()).unwrap();
    let service = results.remove(0).unwrap().object;
    let names: Vec<_> = service["spec"]["ports"].as_array().unwrap().iter().map(|port| &port["name"]).collect();
    assert_eq!(names, ["port-1-tcp", "port-1-udp", "port-2"]);
}

#[test]
fn run_takes_only_the_names_of_images() {
    let api = Api::in_memory();
    let takes = |image: &str| {
        let mut pod = PodSpec::default();
        (pod.name, pod.image) = ("a".to_owned(), image.to_owned());
        imperative::run(&Session::new(&api), &pod, &unsent()).is_ok()
    };
    let digest = format!("a@sha256:{}", "0".repeat(64));
    for image in ["a", "a/b__c-d.e:T_1", "Host.com:5000/a", "[::1]:5000/a", &digest] {
        assert!(takes(image), "{image}");
    }
    for image in ["", "A", "a b", "a:", "a:-1", "a//b", "a..b", "a@sha256:abc"] {
        assert!(!takes(image), "{image}");
    }
}

#[test]
fn a_hashed_name_is_kubectls() {
    assert_eq!(Data::default().config_map("c2", true)["metadata"]["name"], "c2-9tdd7khf8c");
}

#[test]
fn an_item_whose_metadata_is_no_map_is_left_unlabelled() {
    let list = Source::new("a.yaml", "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Pod, metadata: x}]}");
    let marks = Marks::parse(Mark::Label, &["a=b".into()]).unwrap();
    assert_eq!(marks.local(&Selection::of([list])).unwrap().remove(0).result.unwrap().object["metadata"], "x");
}
