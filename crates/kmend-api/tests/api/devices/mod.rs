//! Devices, storage and networking from release to release. What 1.34 does is held by the conformance cases.

mod claims;
mod gated_fields;
mod networking;
mod slices;
mod storage;
mod taint_rules;

use kmend_api::{Api, Release, Request, Status};
use serde_json::{Value, json};

use crate::yaml;

const DEVICES: &str = "/apis/resource.k8s.io/v1";

/// A new server of a release such as `1.36`, which may be followed by a space and its gates.
fn server(release: &str) -> Api {
    let (version, gates) = release.split_once(' ').unwrap_or((release, ""));
    Api::builder().release(version.parse::<Release>().unwrap().with_gates(gates).unwrap()).in_memory()
}

/// An object named `a`, with these other fields in YAML's flow style.
fn object(api_version: &str, kind: &str, fields: &str) -> Value {
    let mut object = yaml(&format!("{{{fields}}}"));
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    object["metadata"]["name"] = json!("a");
    object
}

fn dry_run(object: &Value) -> Request {
    Request::post(crate::collection(object), object.clone()).with_param("dryRun", "All")
}

fn try_create(api: &Api, object: &Value) -> Result<Value, Status> {
    api.call(dry_run(object)).into_result()
}

fn warnings(api: &Api, object: &Value) -> Vec<String> {
    let response = api.call(dry_run(object));
    assert!(response.is_success(), "{:?}", response.into_result());
    response.warnings
}

/// Puts an object into the store as it is, as if a server with other rules had taken it. Gives its URL.
fn inherit(api: &Api, mut object: Value) -> String {
    if crate::collection(&object).contains("/namespaces/") {
        object["metadata"]["namespace"] = json!("default");
    }
    api.load(object.clone()).unwrap();
    crate::path(&object)
}

/// The items that a template gives for `0..count`, with the number in place of `#`.
fn many(count: usize, template: &str) -> String {
    (0..count).map(|at| template.replace('#', &at.to_string())).collect::<Vec<_>>().join(", ")
}
