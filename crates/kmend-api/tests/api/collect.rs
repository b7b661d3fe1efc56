//! Garbage collection, and the end of a namespace.

use kmend_api::Api;
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, delete, get, patch, path};

fn collecting() -> Api {
    let api = Api::in_memory();
    api.set_collect_garbage(true);
    api
}

fn owned(api: &Api, name: &str, owners: &[&Value]) -> Value {
    let reference = |owner: &&Value| {
        let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "blockOwnerDeletion": true})
    };
    let mut object = config_map(name);
    object["metadata"]["ownerReferences"] = owners.iter().map(reference).collect();
    create(api, object).unwrap()
}

fn left(api: &Api) -> Vec<String> {
    let list = get(api, CONFIG_MAPS).unwrap();
    list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap().into()).collect()
}

#[test]
fn dependents_go_with_their_last_owner() {
    let api = collecting();
    let (a, b) = (owned(&api, "a", &[]), owned(&api, "b", &[]));
    let child = owned(&api, "child", &[&a, &b]);
    owned(&api, "grandchild", &[&child]);
    delete(&api, &path(&a)).unwrap();
    assert_eq!(get(&api, &path(&child)).unwrap()["metadata"]["ownerReferences"].as_array().unwrap().len(), 1);
    delete(&api, &path(&b)).unwrap();
    assert_eq!(left(&api), [""; 0]);
}

#[test]
fn nothing_is_collected_unless_asked() {
    let api = Api::in_memory();
    let owner = owned(&api, "owner", &[]);
    owned(&api, "child", &[&owner]);
    delete(&api, &path(&owner)).unwrap();
    assert_eq!(left(&api), ["child"]);
}

#[test]
fn orphans_stay_without_their_reference() {
    let api = collecting();
    let owner = owned(&api, "owner", &[]);
    let child = owned(&api, "child", &[&owner]);
    delete(&api, &format!("{}?propagationPolicy=Orphan", path(&owner))).unwrap();
    assert_eq!(left(&api), ["child"]);
    assert_eq!(get(&api, &path(&child)).unwrap()["metadata"].get("ownerReferences"), None);
}

#[test]
fn in_the_foreground_an_owner_waits_for_its_dependents() {
    let api = collecting();
    let owner = owned(&api, "owner", &[]);
    let child = owned(&api, "child", &[&owner]);
    let held = path(&owned(&api, "held", &[&child]));
    patch(&api, &held, json!({"metadata": {"finalizers": ["example.com/hold"]}})).unwrap();
    delete(&api, &format!("{}?propagationPolicy=Foreground", path(&owner))).unwrap();
    assert_eq!(left(&api), ["child", "held", "owner"]);
    patch(&api, &held, json!({"metadata": {"finalizers": null}})).unwrap();
    assert_eq!(left(&api), [""; 0]);
}

#[test]
fn owners_in_a_circle_do_not_wait_for_each_other() {
    let api = collecting();
    let a = owned(&api, "a", &[]);
    let b = owned(&api, "b", &[&a]);
    let back = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "b", "uid": b["metadata"]["uid"], "blockOwnerDeletion": true});
    patch(&api, &path(&a), json!({"metadata": {"ownerReferences": [back]}})).unwrap();
    delete(&api, &format!("{}?propagationPolicy=Foreground", path(&a))).unwrap();
    assert_eq!(left(&api), [""; 0]);
}

#[test]
fn a_namespace_goes_once_it_is_empty() {
    let (api, mut held) = (collecting(), config_map("held"));
    let namespace =
        path(&create(&api, json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})).unwrap());
    held["metadata"] = json!({"name": "held", "namespace": "shop", "finalizers": ["example.com/hold"]});
    let held = path(&create(&api, held).unwrap());
    delete(&api, &namespace).unwrap();
    assert_eq!(get(&api, &namespace).unwrap()["status"]["phase"], "Terminating");
    patch(&api, &held, json!({"metadata": {"finalizers": null}})).unwrap();
    assert_eq!(get(&api, &namespace).unwrap_err().code, 404);
}

#[test]
fn an_owner_waits_for_its_last_blocking_dependent_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let on_disk = Api::builder().collect_garbage(true).sync_to_disk(false).open(folder.path()).unwrap();
    for (api, seed) in [collecting(), on_disk].iter().flat_map(|api| (0..4).map(move |seed| (api, seed))) {
        let (owner, mut dice) = (owned(api, &format!("owner{seed}"), &[]), fastrand::Rng::with_seed(seed));
        let mut blocking = Vec::new();
        for number in 0..12 {
            let mut child = owned(api, &format!("child{seed}-{number}"), &[&owner]);
            child["metadata"]["finalizers"] = json!(["example.com/hold"]);
            child["metadata"]["ownerReferences"][0]["blockOwnerDeletion"] = (number % 3 != 0).into();
            patch(api, &path(&child), child.clone()).unwrap();
            blocking.extend((number % 3 != 0).then(|| path(&child)));
        }
        delete(api, &format!("{}?propagationPolicy=Foreground", path(&owner))).unwrap();
        dice.shuffle(&mut blocking);
        for child in blocking {
            get(api, &path(&owner)).unwrap();
            let field = if dice.bool() { "finalizers" } else { "ownerReferences" };
            let was = patch(api, &child, json!({"metadata": {field: null}})).unwrap();
            assert!(was["metadata"]["deletionTimestamp"].is_string());
        }
        assert_eq!(get(api, &path(&owner)).unwrap_err().code, 404);
    }
}
