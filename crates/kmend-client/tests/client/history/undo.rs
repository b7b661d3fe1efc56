//! What `undo` keeps, and where it refuses.

use std::sync::atomic::{AtomicUsize, Ordering};

use kmend_api::{Api, Method, PatchType, Request};
use kmend_client::{DryRun, Selection};
use serde_json::{Value, json};

use super::{Desk, MAPS, WEB, config_map, definition, deployment, files, get, other_writes, pod_spec, widget};
use crate::cluster::Scripted;

fn env(api: &Api) -> String {
    let web = get(api, WEB);
    let variables = web["spec"]["template"]["spec"]["containers"][0]["env"].as_array().into_iter().flatten();
    variables.map(|it| format!("{}={} ", it["name"].as_str().unwrap(), it["value"].as_str().unwrap())).collect()
}

fn with_env(pairs: &str) -> Value {
    let pairs = pairs.split(' ').filter_map(|pair| pair.split_once('='));
    let env = Value::from_iter(pairs.map(|(name, value)| json!({"name": name, "value": value})));
    json!([{"name": "web", "image": "web:1", "env": env}])
}

#[test]
fn a_keyed_list_is_merged_item_by_item_and_keeps_its_order() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    desk.apply(&[deployment(with_env("A=1 B=1 C=1 D=1"))]);
    desk.apply(&[deployment(with_env("A=1 C=2 D=1 E=1"))]);
    other_writes(&api, WEB, pod_spec(with_env("D=9 F=9")));
    assert_eq!(env(&api), "A=1 C=2 D=9 F=9 E=1 ");
    assert_eq!(desk.undo(None), "deployment.apps/web reverted");
    assert_eq!(env(&api), "A=1 B=1 C=1 D=9 F=9 ");
}

#[test]
fn an_earlier_apply_is_taken_out_of_last_applied_too() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    for data in [json!({"a": "1"}), json!({"a": "2"}), json!({"a": "2", "b": "1"})] {
        desk.apply(&[config_map("m", data)]);
    }
    assert_eq!(desk.undo(2), "configmap/m reverted");
    desk.apply(&[config_map("m", json!({"a": "1", "b": "1"}))]);
    assert_eq!(desk.ids(), [1, 2, 3, 4], "the last apply had nothing to change");
}

#[test]
fn one_clash_stops_all_unless_the_undo_is_partial() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    ["1", "2"].into_iter().for_each(|v| desk.apply(&["a", "b"].map(|name| config_map(name, json!({"k": v})))));
    other_writes(&api, &format!("{MAPS}/a"), json!({"data": {"k": "3"}}));
    let (all, refusal) = (
        get(&api, MAPS),
        "the change to configmap/a cannot be undone: a later write has changed data.k (owned by other)",
    );
    assert_eq!(desk.undo(None), refusal);
    assert_eq!(get(&api, MAPS), all);
    assert_eq!(desk.undo_with(|options| options.partial = true), format!("configmap/b reverted\n{refusal}"));
}

#[test]
fn nothing_is_taken_from_under_another_writer() {
    let sidecar = |fields: Value| pod_spec(json!([fields]));
    let probe = json!({"name": "web", "readinessProbe": {"exec": {"command": ["a"]}}});
    let cases = [
        (json!({"name": "side", "image": "s"}), json!({"name": "side", "workingDir": "/"}), "containers[side] "),
        (json!({"name": "web", "args": ["a"]}), json!({"name": "web", "args": ["a", "b"]}), "containers[web].args "),
        (
            json!({"name": "web", "readinessProbe": null}),
            json!({"name": "web", "readinessProbe": {"tcpSocket": {"port": 1}}}),
            "readinessProbe ",
        ),
    ];
    for (ours, theirs, field) in cases {
        let api = Api::in_memory();
        let desk = Desk::new(&api);
        desk.apply(&[deployment(with_env(""))]);
        other_writes(&api, WEB, sidecar(probe.clone()));
        desk.patch("deployment/web", sidecar(ours)).unwrap();
        other_writes(&api, WEB, sidecar(theirs));
        let said = desk.undo(None);
        assert!(said.contains("a later write has changed") && said.contains(field), "{said}");
    }
}

#[test]
fn a_value_that_another_has_since_applied_too_is_theirs() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    desk.apply(&[config_map("m", json!({"k": "1"}))]);
    desk.patch("cm/m", json!({"data": {"k": "2"}})).unwrap();
    let agree = Request::patch(format!("{MAPS}/m"), PatchType::Apply, config_map("m", json!({"k": "2"})));
    api.call(agree.with_param("fieldManager", "argo")).into_result().unwrap();
    assert!(desk.undo(None).ends_with("argo has since set .data.k to the same value, and relies on it"));
}

#[test]
fn an_object_that_has_been_made_anew_is_another() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    ["1", "2"].into_iter().for_each(|value| desk.apply(&[config_map("m", json!({"k": value}))]));
    desk.delete(&Selection::named(["cm/m"]));
    assert!(desk.undo(2).ends_with("it has been deleted since"));
    api.call(Request::post(MAPS, config_map("m", json!({"k": "2"}))));
    assert!([1, 2].iter().all(|&id| desk.undo(id).ends_with("it has been deleted and created again since")));
    assert!(desk.undo(3).ends_with("an object of that name has been created since"));
}

#[test]
fn an_immutable_field_is_found_before_anything_is_written() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    let mut frozen = config_map("a", json!({}));
    desk.apply(&[frozen.clone(), config_map("b", json!({}))]);
    frozen["immutable"] = true.into();
    desk.apply(&[frozen, config_map("b", json!({"k": "1"}))]);
    let said = desk.undo(None);
    assert!(said.starts_with("the change to configmap/a cannot be undone") && said.contains("is immutable"), "{said}");
    assert_eq!(get(&api, &format!("{MAPS}/b"))["data"]["k"], "1");
}

#[test]
fn a_dry_run_writes_nothing_and_records_nothing() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    desk.apply(&[config_map("a", json!({}))]);
    desk.apply(&[config_map("a", json!({"k": "1"})), config_map("b", json!({}))]);
    let all = get(&api, MAPS);
    for dry_run in [DryRun::Client, DryRun::Server] {
        assert_eq!(desk.undo_with(|options| options.dry_run = dry_run), "configmap/a reverted\nconfigmap/b deleted");
    }
    assert_eq!((get(&api, MAPS), desk.ids()), (all, vec![1, 2]));
}

#[test]
fn namespaces_and_definitions_come_first_and_go_last() {
    let api = Api::in_memory();
    api.set_collect_garbage(true);
    let (desk, mut inside) = (Desk::new(&api), widget(json!({"count": 1})));
    inside["metadata"]["namespace"] = "shop".into();
    desk.apply(&[json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}), definition(), inside]);
    let names = ["widget.a.io/web", "customresourcedefinition.apiextensions.k8s.io/widgets.a.io", "namespace/shop"];
    assert_eq!(desk.undo(None), names.map(|name| format!("{name} deleted")).join("\n"));
    assert_eq!(desk.warned(), "");
    assert_eq!(desk.undo(None), [1, 2, 0].map(|at| format!("{} restored under a new UID", names[at])).join("\n"));
    assert_eq!(get(&api, "/apis/a.io/v1/namespaces/shop/widgets/web")["spec"]["count"], 1);
    assert!(desk.warned().contains("namespace/shop comes back without what it held"));
}

#[test]
fn a_dependent_comes_back_after_its_owner_and_names_its_new_uid() {
    let api = Api::in_memory();
    let (desk, uid) = (Desk::new(&api), || get(&api, &format!("{MAPS}/owner"))["metadata"]["uid"].clone());
    desk.apply(&[config_map("owner", json!({}))]);
    let mut dependent = config_map("dependent", json!({}));
    dependent["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid()}]);
    desk.apply(&[dependent]);
    desk.delete(&Selection::named(["cm/dependent", "cm/owner"]));
    assert!(desk.undo(None).starts_with("configmap/owner restored"));
    let metadata = &get(&api, &format!("{MAPS}/dependent"))["metadata"];
    assert_eq!(metadata["ownerReferences"][0]["uid"], uid());
    assert!(metadata["managedFields"].to_string().contains(uid().as_str().unwrap()));
    assert!(!desk.warned().contains("is gone"));

    desk.delete(&Selection::named(["cm/dependent"]));
    api.call(Request::delete(format!("{MAPS}/owner")));
    desk.undo(None);
    assert!(desk.warned().contains("its owner ConfigMap owner is gone"));
}

#[test]
fn a_job_gets_a_selector_for_its_new_uid() {
    let api = Api::in_memory();
    let (desk, mut job) = (Desk::new(&api), pod_spec(with_env("")));
    (job["apiVersion"], job["kind"], job["metadata"]) = ("batch/v1".into(), "Job".into(), json!({"name": "once"}));
    job["spec"]["template"]["spec"]["restartPolicy"] = "Never".into();
    desk.apply(&[job.clone()]);
    desk.delete(&files(&[job]));
    assert_eq!(desk.undo(None), "job.batch/once restored under a new UID");
    assert!(desk.warned().contains("runs again"));
}

#[test]
fn a_real_cluster_holds_back_the_deletion_of_what_others_have_added_to() {
    let cluster = Scripted::new(|api, request| api.call(request));
    let (api, desk) = (&cluster.api, Desk::new(&cluster));
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    desk.apply(&[namespace, deployment(with_env(""))]);
    // What a controller adds is of no use without the object.
    let revision = Request::patch(WEB, PatchType::Merge, json!({"metadata": {"annotations": {"revision": "1"}}}));
    api.call(revision.with_param("fieldManager", "kube-controller-manager"));
    let foretold = desk.undo_with(|options| options.dry_run = DryRun::Server);
    assert_eq!(foretold, "deployment.apps/web deleted\nnamespace/shop deleted");

    other_writes(api, WEB, json!({"metadata": {"labels": {"team": "a"}}}));
    api.call(Request::post("/api/v1/namespaces/shop/configmaps", config_map("theirs", json!({}))));
    assert_eq!(
        desk.undo(None),
        "deployment.apps/web: deleting this Deployment loses what has been added since: metadata.labels.team (owned by \
         other) [undo-deletes-later-writes]\n\
         namespace/shop: deleting this Namespace deletes all that it holds: configmap/theirs \
         [undo-deletes-later-writes]"
    );
    assert!(get(api, WEB).is_object());
}

#[test]
fn a_write_between_the_read_and_the_command_is_not_undone() {
    let cluster = Scripted::new(|api, request| {
        if request.param("fieldManager") == Some("kubectl-patch") {
            other_writes(api, &request.path, json!({"data": {"theirs": "2"}}));
        }
        api.call(request)
    });
    let desk = Desk::new(&cluster);
    desk.apply(&[config_map("m", json!({"ours": "1", "theirs": "1"}))]);
    desk.patch("cm/m", json!({"data": {"ours": "2"}})).unwrap();
    assert_eq!(Vec::from_iter(desk.list()[1].objects[0].changes.iter().map(|it| &it.path)), ["data.ours"]);
    desk.undo(None);
    let object = get(&cluster.api, &format!("{MAPS}/m"));
    assert_eq!(object["data"], json!({"ours": "1", "theirs": "2"}));
    assert!(
        object["metadata"]["managedFields"].to_string().contains(r#"{"f:data":{"f:theirs":{}}},"manager":"other""#)
    );
}

#[test]
fn a_write_in_the_middle_of_the_undo_is_kept() {
    let count = AtomicUsize::new(0);
    let cluster = Scripted::new(move |api, request| {
        let is_undo = request.param("fieldManager") == Some("kmend-undo") && request.param("dryRun").is_none();
        if request.method == Method::Patch
            && is_undo
            && let number @ (0 | 2) = count.fetch_add(1, Ordering::Relaxed)
        {
            other_writes(api, &request.path, json!({"data": {format!("theirs{number}"): "1"}}));
        }
        api.call(request)
    });
    let desk = Desk::new(&cluster);
    desk.apply(&[config_map("m", json!({"ours": "1"}))]);
    desk.patch("cm/m", json!({"data": {"ours": "2"}})).unwrap();
    assert_eq!(desk.undo(None), "configmap/m reverted");
    let object = get(&cluster.api, &format!("{MAPS}/m"));
    assert_eq!(object["data"], json!({"ours": "1", "theirs0": "1", "theirs2": "1"}));
    let entries = object["metadata"]["managedFields"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(entries.map(|entry| json!([entry["manager"], entry["fieldsV1"]["f:data"]]))),
        json!([["kubectl-client-side-apply", {".": {}, "f:ours": {}}], ["other", {"f:theirs0": {}, "f:theirs2": {}}]])
    );
}

#[test]
fn a_dependent_that_is_no_controllers_holds_its_owner_back() {
    for (is_controlled, expected) in
        [(true, "configmap/owner deleted"), (false, "since: its dependent configmap/theirs")]
    {
        let cluster = Scripted::new(|api, request| api.call(request));
        let (desk, mut theirs) = (Desk::new(&cluster), config_map("theirs", json!({})));
        desk.apply(&[config_map("owner", json!({}))]);
        let uid = &get(&cluster.api, &format!("{MAPS}/owner"))["metadata"]["uid"];
        theirs["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid, "controller": is_controlled}]);
        cluster.api.call(Request::post(MAPS, theirs));
        let said = desk.undo(None);
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_definition_does_not_go_back_at_the_cost_of_stored_fields() {
    let cluster = Scripted::new(|api, request| api.call(request));
    let (desk, mut wider) = (Desk::new(&cluster), definition());
    desk.apply(&[definition()]);
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    wider.pointer_mut(spec).unwrap()["colour"] = json!({"type": "string"});
    desk.apply(&[wider]);
    desk.apply(&[widget(json!({"colour": "red"}))]);
    assert!(desk.undo(2).ends_with("[definition-drops-stored-field]"));
    desk.undo(3);
    assert!(desk.undo(2).ends_with("widgets.a.io reverted"));
}
