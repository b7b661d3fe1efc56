//! ValidatingAdmissionPolicy: what the conformance cases cannot see.

use kmend_api::{Api, Refusal, Request, Status};
use serde_json::{Value, json};

use super::{collection, config_map, create, delete, patch, yaml};

const POLICY: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/rules";
const BINDING: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/everywhere";

/// A server with one policy on all core resources, which denies.
fn under(mut spec: Value) -> Api {
    let api = Api::in_memory();
    let rule = json!({"apiGroups": [""], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]});
    spec["matchConstraints"] = json!({"resourceRules": [rule]});
    let binding = json!({"policyName": "rules", "validationActions": ["Deny"]});
    for (kind, name, spec) in [("Policy", "rules", spec), ("PolicyBinding", "everywhere", binding)] {
        let (version, kind) = ("admissionregistration.k8s.io/v1", format!("ValidatingAdmission{kind}"));
        create(&api, json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})).unwrap();
    }
    api
}

fn requiring(expression: &str) -> Value {
    json!({"validations": [{"expression": expression}]})
}

fn pod() -> Value {
    yaml(
        "
        apiVersion: v1
        kind: Pod
        metadata: {name: web, labels: {example.com/team: red}}
        spec:
          hostNetwork: true
          containers:
          - {name: a, image: 'a:1'}
          - {name: b, image: b, args: [x, z]}
          - {name: c, image: 'c:1'}",
    )
}

fn blamed(status: &Status) -> Option<&str> {
    let Some(Refusal::Policy { field, .. }) = status.refusal() else { panic!("{status:?}") };
    field.as_deref()
}

#[test]
fn a_denial_names_its_policy_binding_and_expression() {
    let api = under(json!({"validations": [{"expression": " has(object.data.b)\n", "message": "b is needed"}]}));
    let status = create(&api, config_map("a")).unwrap_err();
    let Some(Refusal::Policy { policy, binding, message, expression, field, .. }) = status.refusal() else { panic!() };
    assert_eq!((status.code, policy.as_str(), message.as_str()), (422, "rules", "b is needed"));
    let told = [binding, expression, field].map(Option::as_deref);
    assert_eq!(told, [Some("everywhere"), Some("has(object.data.b)"), Some("data.b")]);
}

#[test]
fn a_denial_names_the_field_that_decided_it() {
    let variables = json!([
        {"name": "all", "expression": "object.spec.?initContainers.orValue([]) + object.spec.containers"},
        {"name": "loose", "expression": "variables.all.filter(c, !c.image.contains(':'))"},
    ]);
    for (expression, field) in [
        ("object.spec.containers.all(c, c.image.contains(':'))", Some("spec.containers[1].image")),
        ("variables.all.all(c, c.name != '' && c.image.contains(':'))", Some("spec.containers[1].image")),
        ("size(variables.loose) == 0", Some("spec.containers[1].image")),
        ("object.spec.containers.all(c, c.?args.orValue([]).all(a, a != 'z'))", Some("spec.containers[1].args[1]")),
        ("!object.spec.containers.exists(c, c.name == 'c')", Some("spec.containers[2].name")),
        ("object.spec.containers.exists(c, c.name == 'd')", Some("spec.containers")),
        ("object.kind != 'Pod' || !has(object.spec.hostNetwork) || !object.spec.hostNetwork", Some("spec.hostNetwork")),
        ("object.metadata.name == 'web' && object.spec.hostNetwork == false", Some("spec.hostNetwork")),
        ("object.metadata.labels['example.com/team'] == 'blue'", Some("metadata.labels[example.com/team]")),
        ("'owner' in object.metadata.labels", Some("metadata.labels.owner")),
        ("object.spec.securityContext.runAsUser > 0", Some("spec.securityContext.runAsUser")),
        ("object.metadata.name == 'db' || object.spec.hostNetwork == false", None),
        ("request.userInfo.username == 'ada'", None),
    ] {
        let api = under(json!({"variables": variables, "validations": [{"expression": expression}]}));
        assert_eq!(blamed(&create(&api, pod()).unwrap_err()), field, "{expression}");
    }
}

#[test]
fn a_changed_policy_holds_from_the_next_request_on() {
    let api = under(requiring("object.metadata.name != 'a'"));
    create(&api, config_map("a")).unwrap_err();
    patch(&api, POLICY, json!({"spec": requiring("object.metadata.name != 'b'")})).unwrap();
    create(&api, config_map("a")).unwrap();
    create(&api, config_map("b")).unwrap_err();
    delete(&api, BINDING).unwrap();
    create(&api, config_map("b")).unwrap();
}

#[test]
fn a_scratch_copy_and_its_origin_each_keep_their_own_policy() {
    let api = under(requiring("true"));
    let copy = api.fork();
    patch(&copy, POLICY, json!({"spec": requiring("object.metadata.name != 'a'")})).unwrap();
    patch(&api, POLICY, json!({"spec": requiring("object.metadata.name != 'b'")})).unwrap();
    let verdicts = ["a", "b"].map(|name| [&copy, &api].map(|api| create(api, config_map(name)).is_ok()));
    assert_eq!(verdicts, [[false, true], [true, false]]);
}

#[test]
fn a_long_chain_of_variables_does_not_overflow_the_stack() {
    let link = |at: usize| json!({"name": format!("v{at}"), "expression": format!("variables.v{} + 1", at - 1)});
    let variables: Vec<Value> =
        [json!({"name": "v0", "expression": "0"})].into_iter().chain((1..=1000).map(link)).collect();
    let api = under(json!({"variables": variables, "validations": [{"expression": "variables.v1000 == 1000"}]}));
    create(&api, config_map("a")).unwrap();
}

#[test]
fn an_expression_that_would_run_for_ever_gives_a_warning() {
    let expression = format!("[object.data.a]{}.all(a, a == a)", ".map(x, [x, x])".repeat(40));
    let mut object = config_map("a");
    object["data"]["a"] = "a".repeat(1 << 16).into();
    let answer = under(requiring(&expression)).call(Request::post(collection(&object), object));
    assert!(answer.warnings[0].starts_with("kmend did not check the validation"), "{answer:?}");
    answer.into_result().unwrap();
}
