//! MutatingAdmissionPolicy: its trace, its releases, and what no server of 1.34 can show.

use kmend_api::trace::Stage;
use kmend_api::{Api, Refusal, Request, Status};
use kmend_merge::fields::Path;
use kmend_schema::Release;
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, faults, get, patch};

const GROUP: &str = "/apis/admissionregistration.k8s.io";

fn gated(release: Release) -> Release {
    release.with_gates("MutatingAdmissionPolicy=true").unwrap()
}

fn at(release: Release) -> Api {
    Api::builder().release(gated(release)).in_memory()
}

/// Stores a policy on all core resources, and its binding. An expression that begins with `[` is a JSON Patch.
fn enforce(api: &Api, name: &str, expression: &str) -> Result<Value, Status> {
    let version = if api.release().minor() < 36 { "v1beta1" } else { "v1" };
    let rule = json!({"apiGroups": [""], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]});
    let mutation = match expression.starts_with('[') {
        true => json!({"patchType": "JSONPatch", "jsonPatch": {"expression": expression}}),
        false => json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}}),
    };
    let spec =
        json!({"matchConstraints": {"resourceRules": [rule]}, "reinvocationPolicy": "Never", "mutations": [mutation]});
    let post = |plural: &str, spec: Value| {
        let object = json!({"metadata": {"name": name}, "spec": spec});
        api.call(Request::post(format!("{GROUP}/{version}/{plural}"), object)).into_result()
    };
    post("mutatingadmissionpolicies", spec)?;
    post("mutatingadmissionpolicybindings", json!({"policyName": name}))
}

fn pod(container: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [container]}})
}

#[test]
fn a_trace_names_the_policy_of_each_field() {
    let api = Api::in_memory();
    enforce(&api, "second", "Object{data: {'c': string(object.data.b) + '!'}}").unwrap();
    enforce(&api, "first", "[JSONPatch{op: 'move', from: '/data/a', path: '/data/b'}]").unwrap();
    let mut answer = api.call(Request::post(CONFIG_MAPS, config_map("one")).with_trace());
    let trace = answer.trace.take().unwrap();
    assert_eq!(answer.into_result().unwrap()["data"], json!({"b": "1", "c": "1!"}));
    for (field, wanted) in [("data.a", "first"), ("data.b", "first"), ("data.c", "second")] {
        let cause = trace.cause_of(&Path::dotted(field));
        assert!(matches!(cause, Some(Stage::Policy { policy, .. }) if policy == wanted), "{field}: {cause:?}");
    }
}

#[test]
fn a_failure_names_its_policy() {
    for (expression, code) in
        [("Object{data: {'b': object.data.absent}}", 403), ("[JSONPatch{op: 'add', path: '/a', value: 1}]", 500)]
    {
        let api = Api::in_memory();
        enforce(&api, "broken", expression).unwrap();
        let status = create(&api, config_map("one")).unwrap_err();
        assert!(matches!(status.refusal(), Some(Refusal::Policy { policy, .. }) if policy == "broken"), "{status:?}");
        assert_eq!(status.code, code);
    }
}

#[test]
fn a_copy_of_a_cluster_enforces_its_policies_in_either_version() {
    for release in [Release::V1_34, Release::V1_36] {
        let cluster = at(release);
        enforce(&cluster, "kept", "Object{data: {'b': '2'}}").unwrap();
        let copy = Api::builder().release(gated(release)).scratch(std::sync::Arc::new(cluster));
        assert_eq!(create(&copy, config_map("one")).unwrap()["data"]["b"], "2");
    }
}

#[test]
#[cfg(feature = "sqlite")]
fn a_policy_of_1_34_is_read_and_enforced_after_an_upgrade() {
    let folder = tempfile::tempdir().unwrap();
    let old = Api::builder().release(gated(Release::V1_34)).open(folder.path()).unwrap();
    enforce(&old, "kept", "Object{data: {'b': '2'}}").unwrap();
    let before = get(&old, &format!("{GROUP}/v1beta1/mutatingadmissionpolicies/kept")).unwrap();
    drop(old);
    Api::upgrade_store(folder.path(), Release::V1_37).unwrap();
    let new = Api::open(folder.path()).unwrap();
    let after = patch(&new, &format!("{GROUP}/v1/mutatingadmissionpolicies/kept"), json!({})).unwrap();
    assert_eq!(
        [&before["apiVersion"], &after["apiVersion"]],
        ["admissionregistration.k8s.io/v1beta1", "admissionregistration.k8s.io/v1"]
    );
    assert_eq!(after["spec"], before["spec"]);
    assert_eq!(create(&new, config_map("one")).unwrap()["data"]["b"], "2");
}

#[test]
fn from_1_35_an_object_with_a_repeated_key_can_be_configured() {
    let [before, after] = [Release::V1_34, Release::V1_35].map(|release| {
        let api = at(release);
        enforce(&api, "host", "Object{spec: Object.spec{hostname: 'a'}}").unwrap();
        create(&api, pod(json!({"name": "a", "image": "a:1", "env": [{"name": "A"}, {"name": "A"}]})))
    });
    assert!(before.unwrap_err().message.contains("duplicate entries for key [name=\"A\"]"));
    assert_eq!(after.unwrap()["spec"]["hostname"], "a");
}

#[test]
fn from_1_37_a_json_patch_may_hold_a_list_of_objects() {
    let [before, after] = [Release::V1_36, Release::V1_37].map(|release| {
        let api = at(release);
        let value = "[Object.spec.initContainers{name: 'b', image: 'b:1'}]";
        enforce(&api, "setup", &format!("[JSONPatch{{op: 'add', path: '/spec/initContainers', value: {value}}}]"))
            .unwrap();
        create(&api, pod(json!({"name": "a", "image": "a:1"})))
    });
    assert!(before.unwrap_err().message.contains("drops the request without an answer"));
    assert_eq!(after.unwrap()["spec"]["initContainers"][0]["imagePullPolicy"], "IfNotPresent");
}

#[test]
fn a_patch_that_doubles_itself_is_refused_before_it_is_made() {
    let api = Api::in_memory();
    let value = format!("['a']{}", ".map(x, dyn([x, x]))".repeat(40));
    enforce(&api, "huge", &format!("[JSONPatch{{op: 'add', path: '/a', value: {value}}}]")).unwrap();
    assert!(create(&api, config_map("one")).unwrap_err().message.ends_with("larger than any object can be"));
}

#[test]
fn list_extensions_are_taken_from_1_35() {
    let expression = "Object{data: {'keys': object.data.map(key, key).sort().reverse().join('')}}";
    assert_eq!(
        faults(enforce(&at(Release::V1_34), "keys", expression)),
        ["spec.mutations[0].applyConfiguration.expression"]
    );
    let api = at(Release::V1_35);
    enforce(&api, "keys", expression).unwrap();
    // Sorting a list whose type the checker does not know costs one unit, however long it is.
    let mut map = config_map("one");
    map["data"] = (0..1000).map(|number| (format!("{number:03}"), "")).collect();
    assert!(create(&api, map).unwrap()["data"]["keys"].as_str().unwrap().starts_with("999998997"));
}

#[test]
fn static_names_are_warned_of_in_1_36_and_refused_in_1_37() {
    let path = format!("{GROUP}/v1/validatingwebhookconfigurations");
    let object = json!({"metadata": {"name": "a.static.k8s.io"}});
    let answers = [Release::V1_35, Release::V1_36, Release::V1_37].map(|release| {
        let answer = at(release).call(Request::post(&path, object.clone()));
        (answer.code, answer.warnings.len())
    });
    assert_eq!(answers, [(201, 0), (201, 1), (422, 0)]);
    assert_eq!(faults(enforce(&Api::in_memory(), "a.static.k8s.io", "Object{}")), ["metadata.name"]);

    let api = Api::in_memory();
    let kind = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"});
    api.load(json!({"apiVersion": kind["apiVersion"], "kind": kind["kind"], "metadata": {"name": "a.static.k8s.io", "uid": "1"}})).unwrap();
    patch(&api, &format!("{path}/a.static.k8s.io"), json!({"metadata": {"labels": {"a": "b"}}})).unwrap();
}

#[test]
fn from_1_37_no_webhook_sees_a_review() {
    let rule = json!({"apiGroups": ["authentication.k8s.io"], "apiVersions": ["*"], "operations": ["*"], "resources": ["selfsubjectreviews"]});
    let webhook = json!({
        "name": "reviews.example.com",
        "clientConfig": {"service": {"namespace": "default", "name": "none"}},
        "rules": [rule],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    });
    let [before, after] = [Release::V1_36, Release::V1_37].map(|release| {
        let (api, object) = (at(release), json!({"metadata": {"name": "reviews"}, "webhooks": [webhook]}));
        let warnings = api.call(Request::post(format!("{GROUP}/v1/validatingwebhookconfigurations"), object)).warnings;
        (
            warnings,
            api.call(Request::post("/apis/authentication.k8s.io/v1/selfsubjectreviews", json!({}))).uncalled.len(),
        )
    });
    let warning = "webhooks[0].rules[0]: selfsubjectreviews.authentication.k8s.io is excluded from admission webhooks; \
        this rule will have no effect";
    assert_eq!([before, after], [(vec![], 1), (vec![warning.to_owned()], 0)]);
}
