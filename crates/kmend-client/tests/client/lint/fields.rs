use super::{config_map, finds, is_quiet, object, pod, tells};

#[test]
fn a_string_that_yaml_takes_for_something_else() {
    for written in ["3306", "1.10", "true", "0x50", "1e3"] {
        let text = pod(&format!("    env: [{{name: A, value: {written}}}]"));
        tells(&text, "8 error unquoted-string", &format!("quote it: `\"{written}\"`"));
    }
    is_quiet(&pod("    env: [{name: A, value: 1.10.0}, {name: B, value: 2025-01-31}]"));
}

#[test]
fn a_value_of_another_type() {
    tells(&pod("    ports: [{containerPort: '80'}]"), "8 error wrong-type", "drop the quotes");
    tells(&pod("    env:\n      name: A"), "8 error wrong-type", "start each item with `- `");
    tells(&pod("    args:\n    - echo a: b"), "9 error wrong-type", "quote the item");
    let service = |port| object("v1", "Service", &format!("spec: {{ports: [{{port: 80, targetPort: {port}}}]}}"));
    tells(&service("'8080'"), "4 error wrong-type", "drop the quotes");
    is_quiet(&service("http"));
}

#[test]
fn a_value_that_cannot_be_decoded() {
    tells(&pod("    resources: {limits: {memory: 1GB}}"), "8 error malformed-value", "`1GB` is not a quantity");
    tells(&object("v1", "Secret", "data: {a: not base64}"), "4 error malformed-value", "`stringData`");
}

#[test]
fn an_unknown_field_gets_the_nearest_name() {
    tells(&pod("    imagePulPolicy: Always"), "8 error unknown-field", "did you mean `imagePullPolicy`?");
    tells(&pod("    working_dir: /"), "8 error unknown-field", "write `workingDir`");
    tells(&config_map("colour: red"), "4 error unknown-field", "its fields are apiVersion, binaryData, data");
}

#[test]
fn a_field_at_the_wrong_indentation_gets_its_home() {
    tells(&pod("  env: [{name: A}]"), "8 error misplaced-field", "`env` belongs in spec.containers[0], not in spec");
    tells(&pod("    volumes: []"), "8 error misplaced-field", "`volumes` belongs in spec, not in spec.containers[0]");
    tells(&pod("    limits: {cpu: 1m}"), "8 error misplaced-field", "belongs in spec.containers[0].resources");
    tells(&config_map("labels: {a: b}"), "4 error misplaced-field", "belongs in metadata, not in the top level");
}

#[test]
fn a_misfit_does_not_hide_what_else_is_refused() {
    let text = pod("    args: [1]\n    imagePullPolicy: Sometimes\n    colour: red");
    finds(&text, &["8 error unquoted-string", "9 error refused", "10 error unknown-field"]);
    // The mount has no name. It only seems to have no path.
    finds(
        &pod("    volumeMounts:\n    - readOnly: true\n      mountPat: /a"),
        &["9 error refused", "10 error unknown-field"],
    );
}

#[test]
fn a_kind_that_no_cluster_serves() {
    tells(&object("extensions/v1beta1", "Deployment", ""), "1 error unknown-kind", "apiVersion: apps/v1");
    tells(&object("v1", "Configmap", ""), "2 error unknown-kind", "did you mean `ConfigMap`?");
    tells(&object("rbac.authorization.k8.io/v1", "Role", ""), "1 warning unknown-kind", "rbac.authorization.k8s.io/v1");
    is_quiet(&object("serving.knative.dev/v1", "Service", "spec: {anything: 1}"));
}
