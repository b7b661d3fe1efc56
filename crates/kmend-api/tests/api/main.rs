//! The write path, through requests alone.

mod access;
mod admission;
mod allocation;
mod bootstrap;
mod certificates;
mod cluster;
mod collect;
mod concurrency;
mod custom;
#[cfg(feature = "cel")]
mod custom_releases;
mod devices;
mod disk;
mod later_access;
mod later_writes;
mod lists;
#[cfg(feature = "cel")]
mod mutating_policies;
mod packed;
mod patterns;
mod pod_releases;
#[cfg(feature = "cel")]
mod policies;
mod quotas;
mod stores;
mod tokens;
mod trace;
mod watch;
mod workload_releases;
mod workloads;
mod writes;

use kmend_api::{Api, Method, PatchType, Request, Status};
use serde_json::{Value, json};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// The collection of an object's kind, in `default` if the kind is namespaced. Custom kinds are named `Thing`.
fn collection(object: &Value) -> String {
    let (api_version, kind) = (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    let mut resources = kmend_schema::builtin::resources().iter();
    let known = resources.find(|resource| (resource.api_version, resource.kind) == (api_version, kind));
    let (plural, namespaced) = known.map_or(("things", true), |resource| (resource.plural, resource.namespaced));
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
    let within = if namespaced { format!("/namespaces/{namespace}") } else { String::new() };
    format!("/{root}/{api_version}{within}/{plural}")
}

fn path(object: &Value) -> String {
    format!("{}/{}", collection(object), object["metadata"]["name"].as_str().unwrap())
}

fn yaml(text: &str) -> Value {
    kmend_manifest::parse_yaml(text.as_bytes()).unwrap().value
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": "1"}})
}

fn create(api: &Api, object: Value) -> Result<Value, Status> {
    api.call(Request::post(collection(&object), object)).into_result()
}

fn get(api: &Api, url: &str) -> Result<Value, Status> {
    api.call(Request::from_url(Method::Get, url)).into_result()
}

fn delete(api: &Api, url: &str) -> Result<Value, Status> {
    api.call(Request::from_url(Method::Delete, url)).into_result()
}

/// Sends a merge patch.
fn patch(api: &Api, url: &str, patch: Value) -> Result<Value, Status> {
    api.call(Request::from_url(Method::Patch, url).with_body(PatchType::Merge.media_type(), patch)).into_result()
}

fn server_of(version: &str) -> Api {
    Api::builder().release(version.parse().unwrap()).in_memory()
}

/// Gives a user these rules in the whole cluster.
fn grant(api: &Api, user: &str, rules: &str) {
    let start = format!("apiVersion: rbac.authorization.k8s.io/v1, metadata: {{name: '{user}'}}");
    create(api, yaml(&format!("{{{start}, kind: ClusterRole, rules: {rules}}}"))).unwrap();
    let link = format!("roleRef: {{kind: ClusterRole, name: '{user}'}}, subjects: [{{kind: User, name: '{user}'}}]");
    create(api, yaml(&format!("{{{start}, kind: ClusterRoleBinding, {link}}}"))).unwrap();
}

/// The fields that a refusal names, sorted, each once.
fn faults(answer: Result<Value, Status>) -> Vec<String> {
    let status = answer.expect_err("it was accepted");
    let fields: std::collections::BTreeSet<_> = status.causes().iter().map(|cause| cause.field.clone()).collect();
    fields.into_iter().collect()
}
