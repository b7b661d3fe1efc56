//! What 1.35 to 1.37 change for every kind. Each test asks the release before a change, and the release of it.

use kmend_api::{Api, Body, Method, PatchType, Request, Status};
use serde_json::{Value, json};

use crate::{config_map, create, faults, get, patch, path, server_of, yaml};

const UNSAFE: &str = "ignoreStoreReadErrorWithClusterBreakingPotential";

fn send(api: &Api, method: Method, url: &str, media_type: &'static str, text: &'static str) -> Result<Value, Status> {
    api.call(Request::from_url(method, url).with_body(media_type, Body::Bytes(text.into()))).into_result()
}

#[test]
fn bad_delete_options_are_a_bad_request_from_1_35() {
    for (version, code) in [("1.34", 500), ("1.35", 400)] {
        let api = server_of(version);
        let url = path(&create(&api, config_map("a")).unwrap());
        for body in ["x", "[]", r#"{"gracePeriodSeconds": "x"}"#, r#"{"kind": "Pod"}"#] {
            assert_eq!(send(&api, Method::Delete, &url, "application/json", body).unwrap_err().code, code, "{body}");
        }
        get(&api, &url).unwrap();
    }
}

#[test]
fn an_unsafe_delete_is_an_ordinary_one_until_it_is_refused_in_1_37() {
    let (before, after, url) = (server_of("1.36"), server_of("1.37"), path(&config_map("a")));
    let unsafely = |api: &Api, url: &str| crate::delete(api, &format!("{url}?{UNSAFE}=true"));
    for api in [&before, &after] {
        create(api, config_map("a")).unwrap();
    }
    unsafely(&before, &url).unwrap();
    assert_eq!(unsafely(&after, &url).unwrap_err().code, 409);
    assert_eq!(unsafely(&after, &path(&config_map("b"))).unwrap_err().code, 404);
    assert_eq!(faults(unsafely(&after, crate::CONFIG_MAPS)), [UNSAFE]);
    crate::grant(&after, "ada", "[{apiGroups: [''], resources: [configmaps], verbs: [delete]}]");
    let ada = after.impersonating(kmend_api::User::new("ada", [""; 0]));
    assert_eq!(unsafely(&ada, &url).unwrap_err().code, 403);
    get(&after, &url).unwrap();

    let gated = before.release().with_gates("AllowUnsafeMalformedObjectDeletion=true").unwrap();
    assert_eq!(faults(unsafely(&Api::builder().release(gated).in_memory(), &url)), [UNSAFE]);
}

#[test]
fn an_apply_makes_no_object_that_is_marked_for_deletion_from_1_37() {
    for (version, is_marked) in [("1.36", true), ("1.37", false)] {
        let mut object = config_map("a");
        object["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z".into();
        let apply = Request::patch(path(&object), PatchType::Apply, object).with_param("fieldManager", "m");
        let made = server_of(version).call(apply).into_result().unwrap();
        assert_eq!(made["metadata"].get("deletionTimestamp").is_some(), is_marked, "{version}");
    }
}

#[test]
fn what_a_namespace_has_left_behind_may_be_updated_from_1_37() {
    for (version, is_allowed) in [("1.36", false), ("1.37", true)] {
        let (api, mut object) = (server_of(version), config_map("a"));
        object["metadata"]["namespace"] = "gone".into();
        api.load(object.clone()).unwrap();
        api.unload(yaml("{apiVersion: v1, kind: Namespace, metadata: {name: gone}}")).unwrap();
        assert_eq!(patch(&api, &path(&object), json!({"data": {"b": "2"}})).is_ok(), is_allowed, "{version}");
        object["metadata"]["name"] = "b".into();
        assert_eq!(create(&api, object).unwrap_err().code, 404);
    }
}

#[test]
fn a_patch_that_is_no_json_is_refused_before_its_object_is_missed_from_1_37() {
    for (version, code) in [("1.36", 404), ("1.37", 400)] {
        let refusal =
            send(&server_of(version), Method::Patch, &path(&config_map("a")), PatchType::Merge.media_type(), "{");
        assert_eq!(refusal.unwrap_err().code, code);
    }
}

#[test]
fn a_fault_names_its_owner_reference_and_its_condition_from_1_37() {
    let expected = [
        ("1.36", "metadata.ownerReferences.uid", "status.conditions[1].type"),
        ("1.37", "metadata.ownerReferences[0].uid", "status.conditions[1]"),
    ];
    for (version, owner, repeat) in expected {
        let (api, mut object) = (server_of(version), config_map("a"));
        object["metadata"]["ownerReferences"] = yaml("[{apiVersion: v1, kind: Pod, name: a}]");
        assert_eq!(faults(create(&api, object)), [owner]);
        let budget = create(&api, yaml("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}}"));
        let ready = yaml("{type: Ready, status: 'True', reason: Test, lastTransitionTime: '2026-01-01T00:00:00Z'}");
        let url = format!("{}/status", path(&budget.unwrap()));
        assert_eq!(faults(patch(&api, &url, json!({"status": {"conditions": [ready, ready]}}))), [repeat]);
    }
}

#[test]
fn owners_outlast_a_write_whose_ownership_cannot_be_worked_out_from_1_37() {
    let definition = yaml(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com},
          spec: {group: example.com, scope: Namespaced, names: {plural: things, kind: Thing}, versions: [
            {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
              size: {type: string}, colour: {type: string}}}}}]}}",
    );
    for (version, keeps) in [("1.36", false), ("1.37", true)] {
        let api = server_of(version);
        create(&api, definition.clone()).unwrap();
        let thing = create(&api, yaml("{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, size: big}"));
        let mut misfit = thing.unwrap();
        misfit["size"] = json!([]);
        api.load(misfit.clone()).unwrap();
        let mended = patch(&api, &path(&misfit), json!({"size": "small"})).unwrap();
        assert_eq!(mended["metadata"].get("managedFields"), keeps.then_some(&misfit["metadata"]["managedFields"]));
    }
}

#[test]
fn the_debug_pages_come_with_1_36() {
    let ask = |api: &Api, page: &str, accept: &str| {
        let mut request = Request::get(page);
        request.accept = accept.to_owned().into();
        api.call(request)
    };
    let api = server_of("1.36");
    assert_eq!(ask(&server_of("1.35"), "/statusz", "").code, 404);
    let text = ask(&api, "/flagz", "application/json, */*").body.into_bytes();
    assert!(String::from_utf8_lossy(&text).contains("\nservice-cluster-ip-range=10.96.0.0/12\n"));
    assert_eq!(ask(&api, "/flagz", "application/json").code, 406);
    let status = ask(&api, "/statusz", "application/json;g=config.k8s.io;v=v1beta1;as=Statusz");
    assert!(status.warnings.is_empty());
    let status = status.into_result().unwrap();
    assert_eq!([&status["kind"], &status["emulationVersion"], &status["paths"][0]], ["Statusz", "1.36", "/flagz"]);
    let older = ask(&api, "/flagz", "application/json;g=config.k8s.io;v=v1alpha1;as=Flagz");
    assert_eq!(older.warnings.len(), 1);
    assert_eq!(older.into_result().unwrap()["flags"]["authorization-mode"], "[RBAC]");
}
