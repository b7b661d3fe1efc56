//! DeviceTaintRule.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use kmend_api::{Api, Request};
use serde_json::{Value, json};

use super::{many, object, server, try_create};
use crate::{create, delete, faults, patch, path, yaml};

fn rule(spec: &str) -> Value {
    object("resource.k8s.io/v1", "DeviceTaintRule", &format!("spec: {{{spec}}}"))
}

/// A server, and the seconds since 1970 that its clock shows.
fn clocked() -> (Api, Arc<AtomicU64>) {
    let seconds = Arc::new(AtomicU64::new(60));
    let shown = Arc::clone(&seconds);
    (Api::builder().clock(move || UNIX_EPOCH + Duration::from_secs(shown.load(Ordering::SeqCst))).in_memory(), seconds)
}

#[test]
fn the_time_of_a_taint_is_that_of_its_effect() {
    let (api, clock) = clocked();
    let stored = create(&api, rule("taint: {key: hot, effect: None}")).unwrap();
    assert_eq!(stored["spec"]["taint"]["timeAdded"], "1970-01-01T00:01:00Z");
    assert!(stored["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:taint"]["f:timeAdded"].is_object());
    clock.store(120, Ordering::SeqCst);
    let change = |taint: Value| {
        let changed = patch(&api, &path(&stored), json!({"spec": {"taint": taint}})).unwrap();
        json!([changed["metadata"]["generation"], changed["spec"]["taint"]["timeAdded"]])
    };
    assert_eq!(change(json!({"value": "very"})), json!([2, "1970-01-01T00:01:00Z"]));
    assert_eq!(change(json!({"effect": "NoSchedule"})), json!([3, "1970-01-01T00:02:00Z"]));
    let dated = json!({"effect": "NoExecute", "timeAdded": "2020-01-01T00:00:00Z"});
    assert_eq!(change(dated), json!([4, "2020-01-01T00:00:00Z"]));
}

#[test]
fn a_rule_needs_a_taint_and_well_formed_names() {
    let api = server("1.37");
    assert_eq!(faults(try_create(&api, &rule(""))), ["spec.taint.effect", "spec.taint.key"]);
    let wrong = rule("deviceSelector: {driver: '', pool: A, device: a.b}, taint: {key: k, value: a b, effect: Never}");
    let selector = ["device", "driver", "pool"].map(|name| format!("spec.deviceSelector.{name}"));
    let taint = ["effect", "value"].map(|name| format!("spec.taint.{name}"));
    assert_eq!(faults(try_create(&api, &wrong)), [&selector[..], &taint[..]].concat());
    assert_eq!(try_create(&server("1.36"), &rule("taint: {key: k, effect: None}")).unwrap_err().code, 404);
}

#[test]
fn the_status_of_a_rule_is_written_apart_and_has_at_most_eight_conditions() {
    let api = server("1.37");
    let status = |count| {
        let condition =
            "{type: T#, status: 'True', reason: R, message: '', lastTransitionTime: '2020-01-01T00:00:00Z'}";
        yaml(&format!("conditions: [{}]", many(count, condition)))
    };
    let mut sent = rule("taint: {key: k, effect: None}");
    sent["status"] = status(1);
    let stored = create(&api, sent).unwrap();
    assert_eq!(stored["status"], json!({}));
    let report = |status| {
        let all = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"taint": {"key": "other"}}, "status": status});
        patch(&api, &format!("{}/status", path(&stored)), all)
    };
    assert_eq!(faults(report(status(9))), ["status.conditions"]);
    let reported = report(status(8)).unwrap();
    assert_eq!([&reported["spec"], &reported["status"]], [&stored["spec"], &status(8)]);
    assert!(reported["metadata"]["labels"].is_null());
    assert_eq!(delete(&api, &path(&stored)).unwrap()["kind"], "DeviceTaintRule");
}

#[test]
fn a_table_shows_the_taint() {
    let (api, clock) = clocked();
    let stored = create(&api, rule("taint: {key: hot, value: very, effect: None, timeAdded: '1970-01-01T00:01:30Z'}"));
    clock.store(100, Ordering::SeqCst);
    let request = Request::get(path(&stored.unwrap())).with_accept("application/json;as=Table;v=v1;g=meta.k8s.io");
    let table = api.call(request).into_result().unwrap();
    let names: Vec<&Value> = table["columnDefinitions"].as_array().unwrap().iter().map(|each| &each["name"]).collect();
    assert_eq!(json!(names), json!(["Name", "Key", "Value", "Effect", "TimeAdded", "Age"]));
    assert_eq!(table["rows"][0]["cells"], json!(["a", "hot", "very", "None", "10s", "40s"]));
}
