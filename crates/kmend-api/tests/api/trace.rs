//! The trace of a write, and typed refusals.

use kmend_api::trace::{Concern, Stage, Trace};
use kmend_api::{Api, PatchType, Refusal, Request};
use kmend_merge::fields::Path;
use serde_json::{Value, json};

use crate::admission::{deployment, pod};
use crate::{CONFIG_MAPS, collection, config_map, create, get, patch, path, yaml};

fn traced(api: &Api, request: Request) -> Trace {
    *api.call(request.with_trace()).trace.unwrap()
}

fn apply(object: &Value, manager: &str) -> Request {
    Request::patch(path(object), PatchType::Apply, object.clone()).with_param("fieldManager", manager)
}

fn stages_at(trace: &Trace, field: &str) -> Vec<Stage> {
    trace.steps_at(&Path::dotted(field)).map(|step| step.stage.clone()).collect()
}

fn refusal(api: &Api, request: Request) -> Refusal {
    api.call(request).into_result().unwrap_err().refusal().unwrap().clone()
}

#[test]
fn a_field_that_leaves_an_apply_is_pruned_and_then_defaulted() {
    let (api, mut first) = (Api::in_memory(), deployment());
    first["spec"]["replicas"] = 9.into();
    first["metadata"]["labels"] = json!({"old": "1"});
    assert!(api.call(apply(&first, "me")).trace.is_none());
    let mut second = deployment();
    second["spec"]["paused"] = true.into();
    let trace = traced(&api, apply(&second, "me").with_param("dryRun", "All"));
    assert_eq!(stages_at(&trace, "spec.replicas"), [Stage::Pruning, Stage::Defaults]);
    assert_eq!(stages_at(&trace, "metadata.labels.old")[0], Stage::Pruning);
    assert_eq!(stages_at(&trace, "spec.paused"), [Stage::Request]);
    assert_eq!(stages_at(&trace, "metadata.generation"), [Stage::Strategy]);
    assert_eq!(stages_at(&trace, "spec.revisionHistoryLimit"), []);
    assert_eq!(trace.before.as_ref().unwrap()["spec"]["replicas"], 9);
    assert_eq!((trace.requested().unwrap()["spec"].get("replicas"), trace.is_unchanged), (None, false));
}

#[test]
fn the_last_step_is_the_object_that_is_stored() {
    let api = Api::in_memory();
    let autoscaler = "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web},
        spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}";
    for object in [deployment(), pod("one"), yaml(autoscaler)] {
        let label = Request::patch(path(&object), PatchType::Merge, json!({"metadata": {"labels": {"a": "1"}}}));
        for request in [Request::post(collection(&object), object.clone()), label] {
            let last = traced(&api, request).steps.pop().unwrap();
            let mut stored = get(&api, &path(&object)).unwrap();
            stored["metadata"].as_object_mut().unwrap().remove("managedFields");
            assert_eq!((last.stage, last.object), (Stage::Storage, stored));
        }
    }
}

#[test]
fn decoding_and_the_strategy_undo_parts_of_a_patch() {
    let api = Api::in_memory();
    let url = path(&create(&api, deployment()).unwrap());
    let sent = json!({"spec": {"typo": 1}, "status": {"replicas": 3}});
    let trace = traced(&api, Request::patch(&url, PatchType::Strategic, sent));
    assert_eq!(stages_at(&trace, "spec.typo"), [Stage::Request, Stage::Decoding]);
    assert_eq!(stages_at(&trace, "status.replicas"), [Stage::Request, Stage::Strategy]);
    assert_eq!(trace.unknown_fields, ["spec.typo"]);
    assert!(traced(&api, Request::patch(&url, PatchType::Merge, json!({})).with_param("dryRun", "All")).is_unchanged);

    let trace = traced(&api, Request::patch(url + "/scale", PatchType::Merge, json!({"spec": {"replicas": 2}})));
    assert_eq!(stages_at(&trace, "spec.replicas"), [Stage::Request]);
    assert!(trace.steps.iter().all(|step| step.object["kind"] == "Scale"));
}

#[test]
fn conflicts_are_a_refusal_or_what_was_taken() {
    let api = Api::in_memory();
    let url = path(&create(&api, config_map("a")).unwrap());
    patch(&api, &format!("{url}?fieldManager=other"), json!({"data": {"a": "2"}})).unwrap();
    let Refusal::Conflicts(conflicts) = refusal(&api, apply(&config_map("a"), "me")) else { panic!("no conflict") };
    assert_eq!((conflicts[0].owner.name.as_str(), &conflicts[0].path), ("other", &Path::dotted("data.a")));
    assert_eq!(traced(&api, apply(&config_map("a"), "me").with_param("force", "true")).taken, conflicts);
}

#[test]
fn each_refusal_says_which_step_made_it() {
    let api = Api::in_memory();
    let post = |object: Value| Request::post(CONFIG_MAPS, object).with_param("fieldValidation", "Strict");
    let Refusal::StrictDecoding { unknown_fields, .. } = refusal(&api, post(json!({"metadata": {"nam": "a"}}))) else {
        panic!("not strict")
    };
    assert_eq!(unknown_fields, ["metadata.nam"]);
    let Refusal::Invalid { faults, .. } = refusal(&api, post(json!({}))) else { panic!("not invalid") };
    assert_eq!((faults[0].field.as_str(), faults[0].reason.as_str()), ("metadata.name", "FieldValueRequired"));
    assert_eq!(refusal(&api, post(json!({"data": 1}))), Refusal::Undecodable);
    assert_eq!(refusal(&api, post(json!({"metadata": {"namespace": "other"}}))), Refusal::NamespaceMismatch);
    let elsewhere = Request::post("/api/v1/namespaces/none/configmaps", config_map("a"));
    assert_eq!(refusal(&api, elsewhere), Refusal::NamespaceNotFound);

    let mut twice = pod("one");
    twice["spec"]["containers"][0]["env"] = json!([{"name": "A"}, {"name": "A"}]);
    let Refusal::Misfits(misfits) = refusal(&api, apply(&twice, "me")) else { panic!("no misfit") };
    assert_eq!((misfits[0].field.as_str(), misfits[0].is_repeated_key), (r#".spec.containers[name="app"].env"#, true));
    let warning = traced(&api, Request::post(collection(&twice), twice)).warnings.remove(0);
    assert_eq!((warning.field.as_deref(), warning.concern), (Some("spec.containers[0].env[1]"), Concern::RepeatedKey));
}
