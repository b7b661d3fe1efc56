//! The order in which a real cluster sees the writes.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use kmend_api::{Body, Method, Status};
use kmend_client::{Selection, Session, Source, apply};

use crate::cluster::Scripted;

/// The names of the objects as their creation ends. The one named `slow` first waits for the one named `next`.
fn arrivals(objects: &[(&str, &str, &str)], patience: Duration, may_list_quotas: bool) -> String {
    let seen = Arc::new((Mutex::new(Vec::<String>::new()), Condvar::new()));
    let heard = Arc::clone(&seen);
    let cluster = Scripted::new(move |api, request| {
        if let (Method::Post, Body::Json(object)) = (request.method, &request.body) {
            let name = object["metadata"]["name"].as_str().unwrap();
            let waits = |names: &mut Vec<String>| name == "slow" && !names.contains(&"next".to_owned());
            heard.1.wait_timeout_while(heard.0.lock().unwrap(), patience, waits).unwrap().0.push(name.to_owned());
            heard.1.notify_all();
        } else if !may_list_quotas && request.path.ends_with("/resourcequotas") {
            return Status::new(403, "Forbidden", "no").into();
        }
        api.call(request)
    });
    let document = |(kind, name, rest): &(&str, &str, &str)| {
        format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}}}, {rest}}}\n")
    };
    let files = Selection::of([Source::new("a.yaml", objects.iter().map(document).collect::<String>())]);
    assert!(apply::apply(&Session::new(&cluster), &files, &Default::default()).unwrap().iter().all(Result::is_ok));
    seen.0.lock().unwrap().join(" ")
}

const BRIEFLY: Duration = Duration::from_millis(100);

#[test]
fn no_write_overtakes_one_that_it_may_depend_on() {
    let (any, pinned) = ("spec: {ports: [{port: 1}]}", "spec: {type: NodePort, ports: [{port: 1, nodePort: 30001}]}");
    let pod = "spec: {containers: [{name: a, image: a}]}";
    for objects in [
        [("ServiceAccount", "slow", ""), ("Secret", "next", "")],
        [("ConfigMap", "slow", ""), ("Service", "next", any)],
        [("Service", "slow", pinned), ("Service", "next", any)],
        [("Pod", "slow", pod), ("Pod", "next", pod)],
    ] {
        assert_eq!(arrivals(&objects, BRIEFLY, true), "slow next", "{objects:?}");
    }
    let parted = [("ConfigMap", "slow", ""), ("Secret", "between", ""), ("ConfigMap", "next", "")];
    assert_eq!(arrivals(&parted, BRIEFLY, true), "slow between next");
}

#[test]
fn neighbours_of_one_kind_overlap_unless_a_quota_may_count_them() {
    let maps = [("ConfigMap", "slow", ""), ("ConfigMap", "next", "")];
    assert_eq!(arrivals(&maps, Duration::from_secs(60), true), "next slow");
    assert_eq!(arrivals(&maps, BRIEFLY, false), "slow next");
    assert_eq!(arrivals(&[("ResourceQuota", "quota", ""), maps[0], maps[1]], BRIEFLY, true), "quota slow next");
}
