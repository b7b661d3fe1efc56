//! `--take-over` and `--force-conflicts=PATH`, on a stand-in for a real cluster.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use kmend_api::{Api, Cluster, Method, PatchType, Request, Response, Status};
use kmend_client::advice::{self, Reviewer};
use kmend_client::{DryRun, Error, ErrorKind, Session, apply};
use serde_json::{Value, json};

use crate::advice::{deployment, files, object, write};
use crate::cluster::Scripted;

const IT: &str = "/apis/apps/v1/namespaces/default/deployments/it";
const MAP: &str = "/api/v1/namespaces/default/configmaps/it";

fn options(managers: &[&str], paths: &[&str]) -> apply::Options {
    let (mut options, mut mode) = (apply::Options::default(), apply::ServerSide::default());
    [mode.take_over, mode.force_paths] = [managers, paths].map(|all| all.iter().map(|&one| one.to_owned()).collect());
    options.mode = apply::Mode::ServerSide(mode);
    options
}

/// Writes as a manager: by server-side `apply`, by `create` or by a strategic `patch`.
fn as_manager(api: &Api, manager: &str, how: &str, path: &str, text: &str) {
    let body = kmend_manifest::parse_yaml(text.as_bytes()).unwrap().value;
    let request = match how {
        "apply" => Request::patch(path, PatchType::Apply, body).with_param("force", "true"),
        "create" => Request::post(path.rsplit_once('/').unwrap().0, body),
        _ => Request::patch(path, PatchType::Strategic, body),
    };
    api.call(request.with_param("fieldManager", manager)).into_result().unwrap();
}

fn get(api: &Api, path: &str) -> Value {
    api.call(Request::get(path)).into_result().unwrap()
}

fn managers(object: &Value) -> Vec<String> {
    let name = |entry: &Value| format!("{} {}", entry["manager"], entry["subresource"].as_str().unwrap_or_default());
    let entries = object["metadata"]["managedFields"].as_array().unwrap().iter();
    let mut names: Vec<_> = entries.map(|entry| name(entry).replace('"', "").trim().to_owned()).collect();
    names.sort();
    names
}

fn variables(object: &Value) -> Vec<&str> {
    let all = object["spec"]["template"]["spec"]["containers"][0]["env"].as_array().into_iter().flatten();
    let mut names: Vec<_> = all.map(|variable| variable["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

fn with_variables(names: &str) -> String {
    let items: Vec<_> = names.split(' ').map(|name| format!("{{name: {name}, value: v}}")).collect();
    deployment("", "", &format!("env: [{}],", items.join(", ")))
}

fn in_container(fields: &str) -> String {
    format!("{{spec: {{template: {{spec: {{containers: [{{name: app, {fields}}}]}}}}}}}}")
}

/// Applies with the safe default, and gives the warnings too.
fn run(cluster: &dyn Cluster, text: &str, options: &apply::Options) -> (Result<Value, Error>, String) {
    let said = Mutex::new(String::new());
    let hear = |warning: &str| said.lock().unwrap().extend([warning, "\n"]);
    let reviewer = Reviewer::new(|warning| hear(&warning.to_string()));
    let result = apply::apply(&Session::new(cluster).on_warning(&hear).with_reviewer(&reviewer), &files(text), options);
    (result.and_then(|mut results| results.remove(0)).map(|outcome| outcome.object), said.lock().unwrap().clone())
}

/// Applies, after a dry run and a plan that must write nothing and give the same object with the same owners.
#[track_caller]
fn foretold(cluster: &Arc<Scripted>, path: &str, text: &str, options: &apply::Options) -> Value {
    let (before, mut dry) = (get(&cluster.api, path), options.clone());
    dry.write.dry_run = DryRun::Server;
    let foreseen = run(&**cluster, text, &dry).0.unwrap();
    let mut showing = advice::Options::default();
    showing.show_secrets = true;
    let plan = advice::plan(&Session::new(&**cluster), &Api::scratch(cluster.clone()), &files(text), options, &showing);
    assert_eq!(get(&cluster.api, path), before);
    run(&**cluster, text, options).0.unwrap();
    let timeless = |mut object: Value| {
        let entries = object["metadata"]["managedFields"].as_array_mut().unwrap();
        entries.iter_mut().for_each(|entry| entry["time"] = Value::Null);
        entries.sort_by_key(Value::to_string);
        (object["metadata"]["resourceVersion"], object["metadata"]["generation"]) = Default::default();
        object
    };
    let stored = get(&cluster.api, path);
    assert_eq!(timeless(foreseen), timeless(stored.clone()), "the dry run");
    assert_eq!(timeless(plan.unwrap().objects.remove(0).result.unwrap()), timeless(stored.clone()), "the plan");
    stored
}

fn cluster() -> Arc<Scripted> {
    Arc::new(Scripted::new(Api::call))
}

fn is_stored(request: &Request, ty: PatchType) -> bool {
    request.method == Method::Patch && request.content_type == ty.media_type() && request.param("dryRun").is_none()
}

#[test]
fn every_entry_of_the_named_managers_goes_and_the_others_stay() {
    let cluster = cluster();
    as_manager(&cluster.api, "helm", "create", IT, &with_variables("A B"));
    as_manager(&cluster.api, "helm", "apply", IT, &with_variables("A C"));
    as_manager(&cluster.api, "kubectl", "apply", IT, &with_variables("A D"));
    as_manager(&cluster.api, "flux", "patch", IT, &in_container("env: [{name: E, value: v}]"));
    as_manager(&cluster.api, "mesh", "apply", IT, &with_variables("C F"));
    as_manager(&cluster.api, "flux", "patch", &format!("{IT}/scale"), "{spec: {replicas: 4}}");
    as_manager(&cluster.api, "flux", "patch", &format!("{IT}/status"), "{status: {replicas: 4}}");
    let file = with_variables("A").replace("spec: { selector", "spec: {replicas: 2, selector");
    let after = foretold(&cluster, IT, &file, &options(&["helm", "flux"], &[]));
    assert_eq!((variables(&after), &after["spec"]["replicas"]), (vec!["A", "C", "F"], &json!(2)));
    assert_eq!(managers(&after), ["flux status", "kubectl", "mesh"]);
    assert!(run(&*cluster, &file, &options(&["flux"], &[])).1.contains("flux keeps what it wrote through status"));
}

#[test]
fn an_item_in_which_another_manager_owns_a_field_stays_whole() {
    let cluster = cluster();
    as_manager(&cluster.api, "helm", "create", IT, &with_variables("A B C"));
    as_manager(&cluster.api, "ann", "patch", IT, &in_container("env: [{name: B, value: hers}]"));
    let (after, said) = run(&*cluster, &with_variables("A"), &options(&["helm"], &[]));
    assert_eq!(variables(&after.unwrap()), ["A", "B"]);
    assert!(said.contains("drops containers[app].env[B], but that stays, since ann also owns it"), "{said}");
}

#[test]
fn each_version_is_pruned_in_its_own_terms() {
    let (cluster, path) =
        (cluster(), |v| format!("/apis/autoscaling/{v}/namespaces/default/horizontalpodautoscalers/it"));
    let scaler = |version: &str, spec: &str| {
        let head = format!("apiVersion: autoscaling/{version}, kind: HorizontalPodAutoscaler, metadata: {{name: it}}");
        format!("{{{head}, spec: {{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: it}}, {spec}}}}}")
    };
    let old = scaler("v1", "minReplicas: 2, maxReplicas: 5, targetCPUUtilizationPercentage: 55");
    as_manager(&cluster.api, "helm", "create", &path("v1"), &old);
    as_manager(&cluster.api, "helm", "patch", &path("v2"), "{metadata: {labels: {old: x}}}");
    let after = foretold(&cluster, &path("v2"), &scaler("v2", "maxReplicas: 6"), &options(&["helm"], &[]));
    assert_eq!((managers(&after), &after["metadata"]["labels"]), (vec!["kubectl".to_owned()], &Value::Null));
    let spec = &after["spec"];
    let target = &spec["metrics"][0]["resource"]["target"]["averageUtilization"];
    assert_eq!(json!([spec["minReplicas"], spec["maxReplicas"], target]), json!([1, 6, 80]));

    // The first version has `behavior` as an annotation.
    let behavior = scaler("v2", "maxReplicas: 6, behavior: {scaleUp: {stabilizationWindowSeconds: 7}}");
    as_manager(&cluster.api, "flux", "patch", &path("v2"), &behavior);
    as_manager(&cluster.api, "flux", "patch", &path("v1"), "{spec: {minReplicas: 3}}");
    let after = foretold(&cluster, &path("v1"), &scaler("v1", "maxReplicas: 7"), &options(&["flux"], &[]));
    assert_eq!((managers(&after), &after["spec"]["minReplicas"]), (vec!["kubectl".to_owned()], &json!(1)));
    assert_eq!(get(&cluster.api, &path("v2"))["spec"]["behavior"], Value::Null);
}

#[test]
fn client_side_apply_is_handed_over_too_and_loses_its_annotation_only_by_name() {
    for (named, keeps_annotation) in [(&["helm"][..], true), (&["helm", "kubectl-client-side-apply"], false)] {
        let cluster = cluster();
        as_manager(&cluster.api, "helm", "create", MAP, &object("ConfigMap", "data: {a: x, b: x}"));
        assert!(write(&Session::new(&cluster.api), "apply", &object("ConfigMap", "data: {a: x, c: x}")));
        let after = foretold(&cluster, MAP, &object("ConfigMap", "data: {a: z, d: x}"), &options(named, &[]));
        assert_eq!(after["data"], json!({"a": "z", "d": "x"}));
        assert_eq!(after["metadata"]["annotations"].is_object(), keeps_annotation);
    }
}

#[test]
fn an_object_with_no_owners_and_a_status_can_be_taken_over() {
    let cluster = cluster();
    as_manager(&cluster.api, "helm", "create", IT, &with_variables("A B"));
    as_manager(&cluster.api, "helm", "patch", IT, "{metadata: {managedFields: [{}]}}");
    let after = foretold(&cluster, IT, &with_variables("A"), &options(&["before-first-apply"], &[]));
    assert_eq!((variables(&after), managers(&after)), (vec!["A"], vec!["kubectl".to_owned()]));

    as_manager(&cluster.api, "old", "patch", &format!("{IT}/status"), "{status: {replicas: 4, readyReplicas: 1}}");
    let mut options = options(&["old"], &[]);
    let apply::Mode::ServerSide(mode) = &mut options.mode else { unreachable!() };
    mode.subresource = Some("status".into());
    let status = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: it}, status: {replicas: 5}}";
    let after = foretold(&cluster, IT, status, &options);
    assert_eq!(
        (&after["status"], managers(&after).join(",")),
        (&json!({"replicas": 5}), "kubectl,kubectl status".into())
    );
}

#[test]
fn a_refusal_leaves_the_object_as_it_was() {
    let cluster = cluster();
    as_manager(&cluster.api, "helm", "create", IT, &deployment("replicas: 3,", "", "env: [{name: A}],"));
    as_manager(&cluster.api, "ann", "patch", IT, &in_container("image: i:2"));
    let before = get(&cluster.api, IT);
    let refused = |text: &str, paths: &[&str]| {
        let refusal = run(&*cluster, text, &options(&["helm"], paths)).0.unwrap_err();
        assert_eq!(get(&cluster.api, IT), before);
        refusal
    };
    let conflict = refused(&deployment("replicas: 2,", "", ""), &[]);
    assert_eq!(conflict.status().unwrap().causes().len(), 1, "helm's conflict is none: {conflict}");
    let image = ["containers[app].image"];
    assert!(refused(&deployment("replicas: -1,", "", ""), &image).to_string().contains("spec.replicas: Invalid"));
    assert!(refused(&deployment("replicas: 3, replicaz: 1,", "", ""), &image).to_string().contains("replicaz"));
    let stale = deployment("replicas: 3,", "", "").replace("name: it", "name: it, resourceVersion: '1'");
    assert_eq!(refused(&stale, &image).status().unwrap().code, 409);
    let reset = refused(&deployment("", "", ""), &image);
    assert!(reset.kind() == ErrorKind::Unsafe && reset.message().ends_with("[replicas-reset]"), "{reset}");
}

#[test]
fn the_cluster_confirms_the_plan_of_a_take_over_that_also_forces_a_path() {
    let (cluster, options) = (cluster(), options(&["helm"], &["data.a"]));
    as_manager(&cluster.api, "helm", "create", MAP, &object("ConfigMap", "data: {a: x, b: x}"));
    as_manager(&cluster.api, "ann", "patch", MAP, "{data: {a: hers}}");
    let (file, copy) = (object("ConfigMap", "data: {a: z}"), Api::scratch(cluster.clone()));
    let plan = advice::plan(&Session::new(&*cluster), &copy, &files(&file), &options, &Default::default()).unwrap();
    assert_eq!(plan.objects[0].unconfirmed, None);
    assert_eq!(foretold(&cluster, MAP, &file, &options)["data"], json!({"a": "z"}));
}

#[test]
fn a_fragment_is_held_back_and_a_short_file_is_not() {
    let cluster = cluster();
    as_manager(&cluster.api, "helm", "create", MAP, &object("ConfigMap", "data: {a: x, b: x, c: x}"));
    let label = object("ConfigMap", "metadata: {name: it, labels: {a: b}}");
    assert_eq!(run(&*cluster, &label, &options(&["helm"], &[])).0.unwrap_err().kind(), ErrorKind::Unsafe);
    let (after, said) = run(&*cluster, &object("ConfigMap", "data: {a: x}"), &options(&["helm"], &[]));
    assert!(after.unwrap()["data"] == json!({"a": "x"}) && said.contains("[ssa-takeover-deletes]"), "{said}");
}

#[test]
fn a_misspelt_manager_stops_the_first_run_and_a_repeated_run_goes_through() {
    let (cluster, file) = (cluster(), object("ConfigMap", "data: {a: x}"));
    as_manager(&cluster.api, "team-a", "create", MAP, &object("ConfigMap", "data: {a: x, b: x}"));
    let slip = run(&*cluster, &file, &options(&["taem-a"], &[])).0.unwrap_err();
    assert_eq!(slip.hints(), ["did you mean --take-over=team-a?"]);
    assert_eq!(managers(&get(&cluster.api, MAP)), ["team-a"]);
    as_manager(&cluster.api, "team-b", "patch", MAP, "{data: {c: x}}");
    assert_eq!(run(&*cluster, &file, &options(&["team-a"], &[])).1, "");
    let (again, said) = run(&*cluster, &file, &options(&["team-a"], &[]));
    assert!(again.unwrap()["data"] == json!({"a": "x", "c": "x"}) && said.contains("the other managers are team-b"));
}

#[test]
fn a_run_that_stops_at_any_write_is_finished_by_the_next() {
    for (fails_from, fails_until) in [(0, 9), (1, 9), (1, 2)] {
        let writes = AtomicUsize::new(0);
        let cluster = Scripted::new(move |api, request| {
            let is_write = is_stored(&request, PatchType::Json) || is_stored(&request, PatchType::Apply);
            match is_write && (fails_from..fails_until).contains(&writes.fetch_add(1, Ordering::Relaxed)) {
                true => Status::new(503, "ServiceUnavailable", "gone").into(),
                false => api.call(request),
            }
        });
        as_manager(&cluster.api, "helm", "create", IT, &with_variables("A B"));
        let (before, take) = (get(&cluster.api, IT), options(&["helm"], &[]));
        let refusal = run(&cluster, &with_variables("A"), &take).0.unwrap_err();
        let (halfway, is_inherited) = (get(&cluster.api, IT), (fails_from, fails_until) == (1, 9));
        assert_eq!(halfway["spec"], before["spec"]);
        assert_eq!(managers(&halfway), [if is_inherited { "kubectl" } else { "helm" }]);
        assert_eq!(refusal.to_string().contains("the fields have passed to kubectl"), is_inherited);
        assert_eq!(variables(&run(&cluster.api, &with_variables("A"), &take).0.unwrap()), ["A"]);
    }
}

/// A cluster on which somebody else writes just before the first request that `is_due`.
fn raced(is_due: fn(&Request) -> bool, path: &'static str, patch: String) -> Scripted {
    let patch = Mutex::new(Some(patch));
    Scripted::new(move |api, request| -> Response {
        if let Some(patch) = patch.lock().unwrap().take_if(|_| is_due(&request)) {
            as_manager(api, "ann", "patch", path, &patch);
        }
        api.call(request)
    })
}

#[test]
fn a_concurrent_writer_keeps_its_fields_and_its_entry() {
    let moments: [fn(&Request) -> bool; 2] =
        [|one| is_stored(one, PatchType::Json), |one| is_stored(one, PatchType::Apply)];
    for is_due in moments {
        let cluster = raced(is_due, IT, in_container("env: [{name: C, value: hers}]"));
        as_manager(&cluster.api, "helm", "create", IT, &with_variables("A B"));
        let after = run(&cluster, &with_variables("A"), &options(&["helm"], &[])).0.unwrap();
        assert_eq!((variables(&after), managers(&after).join(",")), (vec!["A", "C"], "ann,kubectl".into()));
    }
}

#[test]
fn a_path_forces_its_own_conflicts_and_no_other() {
    let file = |value: &str| {
        object(
            "ConfigMap",
            &format!("metadata: {{name: it, labels: {{app: {value}, app.io/x: {value}}}}}, data: {{a: {value}}}"),
        )
    };
    let left = |paths: &[&str]| {
        let cluster = cluster();
        as_manager(&cluster.api, "helm", "apply", MAP, &file("old"));
        let refusal = run(&*cluster, &file("new"), &options(&[], paths)).0.err();
        assert_eq!(get(&cluster.api, MAP)["data"]["a"], if refusal.is_some() { "old" } else { "new" });
        let causes = refusal.iter().flat_map(|refusal| refusal.status().unwrap().causes());
        causes.map(|cause| cause.field.clone()).collect::<Vec<_>>()
    };
    assert_eq!(left(&["data.a", "metadata.labels.app"]), [".metadata.labels.app.io/x"]);
    assert_eq!(left(&["metadata.labels"]), [".data.a"]);
    assert_eq!(left(&["data", "metadata.labels.app", "metadata.labels[app.io/x]"]), [""; 0]);
    assert_eq!(left(&[".data.a", "metadata"]), [""; 0]);
}

#[test]
fn a_conflict_that_arises_meanwhile_is_not_forced() {
    let is_forced = |request: &Request| is_stored(request, PatchType::Apply) && request.param("force") == Some("true");
    let cluster = raced(is_forced, MAP, "{data: {b: hers}}".into());
    as_manager(&cluster.api, "helm", "apply", MAP, &object("ConfigMap", "data: {a: old}"));
    let refusal =
        run(&cluster, &object("ConfigMap", "data: {a: new, b: new}"), &options(&[], &["data.a"])).0.unwrap_err();
    assert_eq!(refusal.status().unwrap().causes()[0].field, ".data.b");
    assert_eq!(get(&cluster.api, MAP)["data"], json!({"a": "old", "b": "hers"}));
}

#[test]
fn the_guard_of_a_forced_path_stays_out_of_the_annotation() {
    let cluster = cluster();
    assert!(write(&Session::new(&cluster.api), "apply", &object("ConfigMap", "data: {a: x}")));
    assert!(write(&Session::new(&cluster.api), "server-side", &object("ConfigMap", "data: {a: x}")));
    as_manager(&cluster.api, "ann", "patch", MAP, "{data: {a: hers}}");
    let after = run(&*cluster, &object("ConfigMap", "data: {a: z}"), &options(&[], &["data.a"])).0.unwrap();
    let annotation = after["metadata"]["annotations"].to_string();
    assert!(annotation.contains(r#"\"a\":\"z\""#) && !annotation.contains("resourceVersion"), "{annotation}");
}
