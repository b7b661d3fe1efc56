//! The objects that a store gets when their resource is first used.

use std::sync::Arc;

use kmend_api::{Api, Request};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, create, delete, get, path};

const ROLES: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles";

fn items(api: &Api, url: &str) -> Vec<Value> {
    get(api, url).unwrap()["items"].as_array().unwrap().clone()
}

fn revision(api: &Api) -> Value {
    get(api, CONFIG_MAPS).unwrap()["metadata"]["resourceVersion"].clone()
}

#[test]
fn each_is_stored_as_a_write_would_store_it() {
    let (api, mut counts) = (Api::in_memory(), Vec::new());
    let groups = ["rbac.authorization.k8s.io", "flowcontrol.apiserver.k8s.io", "apiregistration.k8s.io"];
    for resource in kmend_schema::builtin::resources().iter().filter(|resource| groups.contains(&resource.group)) {
        let found = items(&api, &format!("/apis/{}/{}", resource.api_version, resource.plural));
        counts.push(found.len());
        for mut object in found {
            (object["apiVersion"], object["kind"]) = (resource.api_version.into(), resource.kind.into());
            assert_eq!(api.call(Request::put(path(&object), object.clone())).into_result().unwrap(), object);
        }
    }
    counts.sort();
    assert_eq!(counts, [7, 7, 8, 11, 22, 50, 69]);
}

#[test]
fn their_names_are_taken_before_anybody_has_looked() {
    let view =
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "view"}});
    assert_eq!(create(&Api::in_memory(), view).unwrap_err().reason, "AlreadyExists");
}

#[test]
fn one_that_is_deleted_stays_deleted() {
    let folder = tempfile::tempdir().unwrap();
    delete(&Api::open(folder.path()).unwrap(), &format!("{ROLES}/view")).unwrap();
    let api = Api::open(folder.path()).unwrap();
    for api in [api.fork(), Api::scratch(Arc::new(api.clone())), api] {
        assert_eq!(items(&api, ROLES).len(), 68);
    }
}

#[test]
fn a_fork_makes_the_same_ones_and_writes_nothing_to_its_origin() {
    let api = Api::in_memory();
    let (before, url) = (revision(&api), format!("{ROLES}/view"));
    let forked = get(&api.fork(), &url).unwrap();
    assert_eq!(revision(&api), before);
    assert_eq!(get(&api, &url).unwrap()["metadata"]["uid"], forked["metadata"]["uid"]);
}

#[test]
fn first_readers_side_by_side_all_see_them_once() {
    let folder = tempfile::tempdir().unwrap();
    let apis = [(); 4].map(|()| Api::open(folder.path()).unwrap());
    let lists = std::thread::scope(|scope| {
        apis.each_ref().map(|api| scope.spawn(|| items(api, ROLES))).map(|reader| reader.join().unwrap())
    });
    assert!(lists.iter().all(|list| list.len() == 69 && *list == lists[0]));
}
