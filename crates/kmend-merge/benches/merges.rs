//! Each merge on a Deployment with 10 and with 1,000 variables, and the `json-patch` crate beside ours.

use divan::Bencher;
use kmend_merge::json_patch::Dialect;
use kmend_merge::schema::{Type, builtin};
use kmend_merge::server_side::{FieldManager, Managers};
use kmend_merge::{merge_patch, strategic};
use serde_json::{Value, json};

const SIZES: [usize; 2] = [10, 1000];

fn main() {
    divan::main();
}

fn ty() -> &'static Type {
    builtin::kind("apps/v1", "Deployment").unwrap()
}

/// Every value in it that can change is `stamp`.
fn deployment(variables: usize, stamp: &str) -> Value {
    let env: Value = (0..variables).map(|at| json!({"name": format!("E{at}"), "value": stamp})).collect();
    let container = json!({"name": "app", "image": stamp, "env": env, "ports": [{"containerPort": 80}]});
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "labels": {"stamp": stamp}},
        "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": template},
    })
}

/// Times `change` on a fresh copy of the old Deployment.
fn on_old(bencher: Bencher, size: usize, change: impl Fn(&mut Value) + Sync) {
    let old = deployment(size, "old");
    bencher.with_inputs(|| old.clone()).bench_refs(change);
}

fn operations(size: usize) -> Value {
    kmend_merge::json_patch::two_way(&deployment(size, "old"), &deployment(size, "new"))
}

#[divan::bench(args = SIZES)]
fn json_patch_ours(bencher: Bencher, size: usize) {
    let patch = operations(size);
    on_old(bencher, size, |old| kmend_merge::json_patch::apply(old, &patch, Dialect::Rfc6902).unwrap());
}

/// From the same JSON as ours.
#[divan::bench(args = SIZES)]
fn json_patch_theirs(bencher: Bencher, size: usize) {
    let patch = operations(size);
    on_old(bencher, size, |old| {
        json_patch::patch(old, &<json_patch::Patch as serde::Deserialize>::deserialize(&patch).unwrap()).unwrap()
    });
}

#[divan::bench(args = SIZES)]
fn json_patch_theirs_parsed_before(bencher: Bencher, size: usize) {
    let patch: json_patch::Patch = serde_json::from_value(operations(size)).unwrap();
    on_old(bencher, size, |old| json_patch::patch(old, &patch).unwrap());
}

#[divan::bench(args = SIZES)]
fn merge_patch_ours(bencher: Bencher, size: usize) {
    let patch = deployment(size, "new");
    on_old(bencher, size, |old| merge_patch::apply_rfc7386(old, &patch));
}

#[divan::bench(args = SIZES)]
fn merge_patch_theirs(bencher: Bencher, size: usize) {
    let patch = deployment(size, "new");
    on_old(bencher, size, |old| json_patch::merge(old, &patch));
}

#[divan::bench(args = SIZES)]
fn strategic_apply(bencher: Bencher, size: usize) {
    let patch = strategic::two_way(&deployment(size, "old"), &deployment(size, "new"), ty()).unwrap();
    on_old(bencher, size, |old| strategic::apply(old, &patch, ty()).unwrap());
}

#[divan::bench(args = SIZES)]
fn strategic_three_way(bencher: Bencher, size: usize) {
    let (old, new) = (deployment(size, "old"), deployment(size, "new"));
    bencher.bench(|| strategic::three_way(&old, &new, &old, ty(), true).unwrap());
}

#[divan::bench(args = SIZES)]
fn server_side_apply(bencher: Bencher, size: usize) {
    let (server, new) = (FieldManager::new(ty(), "apps/v1"), deployment(size, "new"));
    let live = server.apply(None, deployment(size, "old"), Managers::default(), "a", false).unwrap();
    let apply = |new| server.apply(Some(&live.object), new, live.managers.clone(), "a", false).unwrap();
    bencher.with_inputs(|| new.clone()).bench_local_values(apply);
}

#[divan::bench(args = SIZES)]
fn server_side_update(bencher: Bencher, size: usize) {
    let (server, old, new) = (FieldManager::new(ty(), "apps/v1"), deployment(size, "old"), deployment(size, "new"));
    let managers = server.update(None, &old, Managers::default(), "a").unwrap();
    bencher.bench_local(|| server.update(Some(&old), &new, managers.clone(), "b").unwrap());
}

#[divan::bench(args = SIZES)]
fn managed_fields_read_and_written(bencher: Bencher, size: usize) {
    let managers = FieldManager::new(ty(), "apps/v1").update(None, &deployment(size, "old"), Managers::default(), "a");
    let text = serde_json::to_string(&managers.unwrap()).unwrap();
    bencher.bench(|| serde_json::to_string(&serde_json::from_str::<Managers>(&text).unwrap()).unwrap());
}
