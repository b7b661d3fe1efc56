//! What the releases change in workloads and autoscalers, and which fields their gates drop.

use std::collections::BTreeSet;

use kmend_api::trace::{Stage, Step};
use kmend_api::{Api, Gate, PatchType, Release, Request};
use kmend_schema::{Scalar, Shape, Type};
use serde_json::{Value, json};

use crate::pod_releases::{by_release, refused, server};
use crate::workloads::{job, pod, workload};
use crate::{create, get, patch, path, yaml};

fn autoscaler() -> Value {
    let spec = yaml("{scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}");
    json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec})
}

/// Adds to `found` each field under `ty` whose gate is off: as a pointer, and in a value that holds only that field.
fn gated_fields(
    ty: &Type,
    release: Release,
    pointer: &str,
    within: &dyn Fn(Value) -> Value,
    found: &mut Vec<(String, Value)>,
) {
    if let Some(item) = ty.item() {
        return gated_fields(item, release, &format!("{pointer}/0"), &|value| within(json!([value])), found);
    }
    // No server drops anything from the template of a claim.
    for field in ty.fields().iter().filter(|field| !field.name().starts_with("volumeClaimTemplate")) {
        let (pointer, holding) = (format!("{pointer}/{}", field.name()), |value| within(json!({field.name(): value})));
        let gate = |mark| Gate::named(if mark == "PodCertificateProjection" { "PodCertificateRequest" } else { mark });
        if field.feature_gates().filter_map(gate).any(|gate| !release.has(gate)) {
            found.push((pointer, holding(sample(field.ty()))));
        } else {
            gated_fields(field.ty(), release, &pointer, &holding, found);
        }
    }
}

fn sample(ty: &Type) -> Value {
    match ty.shape() {
        Shape::List(list) => json!([sample(list.item())]),
        Shape::Object(object) => object.others().map_or(json!({}), |value| json!({"cpu": sample(value)})),
        Shape::Scalar(Scalar::Int32 | Scalar::Int64) => json!(1),
        Shape::Scalar(Scalar::Bool) => json!(true),
        _ => json!("1"),
    }
}

#[test]
fn every_field_of_a_gate_that_is_off_is_read_and_then_dropped() {
    let other = |api_version: &str, kind: &str, field: &str, value: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, field: value});
    let template = job("")["spec"]["template"].take();
    let mut objects = vec![
        pod("", ""),
        job(""),
        autoscaler(),
        other("batch/v1", "CronJob", "spec", json!({"schedule": "@daily", "jobTemplate": {"spec": job("")["spec"]}})),
        other("v1", "Node", "spec", json!({})),
        other("v1", "PodTemplate", "template", template),
        other("v1", "ReplicationController", "spec", json!({"template": workload("A", "")["spec"]["template"]})),
    ];
    objects.extend(["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"].map(|kind| workload(kind, "")));
    let all_off =
        |release: Release| Gate::ALL.iter().fold(release, |now, gate| now.with_gate(*gate, false).unwrap_or(now));
    let (mut count, mut kept) = (0, BTreeSet::new());
    for release in Release::ALL.iter().flat_map(|release| [*release, all_off(*release)]) {
        let api = Api::builder().release(release).in_memory();
        for object in &objects {
            create(&api, object.clone()).unwrap();
            let (mut found, kind) = (Vec::new(), object["kind"].as_str().unwrap());
            let ty = release.kind(object["apiVersion"].as_str().unwrap(), kind).unwrap();
            gated_fields(ty, release, "", &|value| value, &mut found);
            for (pointer, change) in found {
                let url = path(object) + if pointer.starts_with("/status") { "/status" } else { "" };
                let request = Request::patch(url, PatchType::Merge, change).with_param("dryRun", "All");
                let steps = api.call(request.with_trace()).trace.unwrap().steps;
                let is_in = |step: &Step| step.object.pointer(&pointer).is_some();
                let decoded = steps.iter().rfind(|step| matches!(step.stage, Stage::Request));
                assert!(decoded.is_some_and(is_in), "{release:?}: {kind} did not get {pointer}");
                kept.extend(steps.last().is_some_and(is_in).then(|| format!("{kind} {pointer}")));
                count += 1;
            }
        }
    }
    // The real server keeps these too.
    let lists = ["container", "ephemeralContainer", "initContainer"];
    assert_eq!(kept, lists.map(|list| format!("Pod /status/{list}Statuses/0/stopSignal")).into());
    assert!(count > 1000, "{count}");
}

#[test]
fn a_feature_that_the_stored_object_uses_is_kept_whole() {
    let mut deployment = workload("Deployment", "");
    let reads = "env: [{name: A, valueFrom: {fileKeyRef: {volumeName: scratch, path: a, key: A}}}]";
    let spec = pod("volumes: [{name: scratch}], hostnameOverride: mail", reads)["spec"].take();
    deployment["spec"]["template"]["spec"] = spec.clone();
    let mut live = create(&server("1.35", ""), deployment).unwrap();
    live["spec"]["template"]["spec"].as_object_mut().unwrap().remove("hostnameOverride");

    let release = Release::V1_35.with_gates("EnvFiles=false,HostnameOverride=false").unwrap();
    let change = json!({"hostnameOverride": "mail", "initContainers": spec["containers"]});
    let request = Request::patch(path(&live), PatchType::Merge, json!({"spec": {"template": {"spec": change}}}));
    let ty = release.kind("apps/v1", "Deployment").unwrap();
    let after = kmend_api::preview(release, &live, ty, &request).into_result().unwrap();
    let after = &after["spec"]["template"]["spec"];
    assert_eq!(after["initContainers"][0]["env"][0]["valueFrom"]["fileKeyRef"]["key"], "A");
    assert_eq!(after.get("hostnameOverride"), None);
}

#[test]
fn a_templates_image_volume_needs_a_reference_from_1_37() {
    let mut deployment = workload("Deployment", "");
    deployment["spec"]["template"]["spec"]["volumes"] = yaml("[{name: data, image: {}}]");
    let field = "spec.template.spec.volumes[0].image.reference";
    assert_eq!(by_release(|api| refused(create(api, deployment.clone()))), ["", "", "", field]);
}

#[test]
fn a_stateful_set_follows_the_release() {
    let set = workload("StatefulSet", "");
    let limit = |api: &Api| {
        let stored = create(api, set.clone()).unwrap();
        stored["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"].as_i64()
    };
    assert_eq!(by_release(limit), [None, None, None, Some(1)]);
    assert_eq!(limit(&server("1.35.3", "")), Some(1));
    let renamed = by_release(|api| {
        create(api, set.clone()).unwrap();
        refused(patch(api, &path(&set), yaml("spec: {serviceName: other}")))
    });
    assert_eq!(renamed, ["spec", "spec", "spec", "spec.serviceName"]);
}

#[test]
fn a_suspended_job_with_no_pods_may_move_and_grow_from_1_36() {
    const PAUSED: &str = "startTime: '2026-01-01T00:00:00Z', conditions: [{type: Suspended, status: 'True'}]";
    const GROW: &str = "containers: [{name: app, image: 'app:1', resources: {limits: {cpu: 2}}}]";
    const MOVE: &str = "nodeSelector: {disk: fast}";
    let accepts = |suspend: bool, status: &str, change: &str| {
        by_release(|api| {
            let url = path(&create(api, job(&format!("suspend: {suspend}"))).unwrap());
            patch(api, &format!("{url}/status"), yaml(&format!("status: {{{status}}}"))).unwrap();
            patch(api, &url, json!({"spec": {"template": {"spec": yaml(change)}}})).is_ok()
        })
    };
    assert_eq!(accepts(true, "", MOVE), [true; 4]);
    for (status, change) in [("", GROW), (PAUSED, GROW), (PAUSED, MOVE)] {
        assert_eq!(accepts(true, status, change), [false, false, true, true], "{status}: {change}");
    }
    assert_eq!(accepts(true, &format!("{PAUSED}, active: 1"), MOVE), [false; 4]);
    assert_eq!(accepts(true, "", &GROW.replace("app:1", "app:2")), [false; 4]);
    assert_eq!(accepts(false, "", GROW), [false; 4]);
}

#[test]
fn an_autoscaler_has_generations_from_1_37() {
    let (url, first) = (path(&autoscaler()), path(&autoscaler()).replace("/v2/", "/v1/"));
    let generations = by_release(|api| {
        let answers = [
            create(api, autoscaler()),
            patch(api, &first, yaml("metadata: {labels: {a: b}}")),
            patch(api, &url, yaml("spec: {maxReplicas: 4}")),
            patch(api, &first, yaml("spec: {targetCPUUtilizationPercentage: 50}")),
            patch(api, &format!("{url}/status"), yaml("status: {desiredReplicas: 2}")),
        ];
        answers.map(|answer| answer.unwrap()["metadata"]["generation"].as_i64().unwrap_or(0))
    });
    assert_eq!(generations[2..], [[0; 5], [1, 1, 2, 3, 3]]);
}

#[test]
fn a_conditions_generation_passes_through_version_1_from_1_37() {
    let (url, first) = (path(&autoscaler()), path(&autoscaler()).replace("/v2/", "/v1/"));
    let conditions = r#"[{"type":"AbleToScale","status":"True","observedGeneration":1}]"#;
    let annotations = json!({"autoscaling.alpha.kubernetes.io/conditions": conditions});
    let kept = by_release(|api| {
        create(api, autoscaler()).unwrap();
        patch(api, &format!("{first}/status"), json!({"metadata": {"annotations": annotations}})).unwrap();
        get(api, &url).unwrap()["status"]["conditions"][0]["observedGeneration"].as_i64()
    });
    assert_eq!(kept, [None, None, None, Some(1)]);
}
