use kmend_client::Source;
use kmend_client::lint::{self, Options};

use super::{WIDGETS, findings, finds, is_quiet, object, pod, tells, with_metadata};

#[test]
fn each_cause_has_its_place() {
    let told = finds(
        &pod("    ports: [{containerPort: 70000}]\n  restartPolicy: No1"),
        &["8 error refused", "9 error refused"],
    );
    assert!(told.contains("spec.containers[0].ports[0].containerPort: Invalid value: 70000"), "{told}");
}

#[test]
fn other_objects_are_taken_to_exist() {
    is_quiet(&with_metadata("name: a, namespace: elsewhere"));
    tells(&with_metadata("name: a, namespace: Else_Where"), "3 error refused", "no namespace can have this name");
    tells(&with_metadata("name: a, namespace: a/b"), "3 error refused", "no namespace can have this name");
    is_quiet(&pod("  priorityClassName: high\n  runtimeClassName: gvisor"));
    finds(&pod("  priorityClassName: high\n  restartPolicy: Seldom"), &["9 error refused"]);
    is_quiet(&object("v1", "Event", "involvedObject: {kind: Pod, name: a, namespace: elsewhere}"));
    is_quiet("apiVersion: v1\nkind: Namespace\nmetadata: {name: default}");
}

#[test]
fn what_depends_on_the_cluster_is_a_warning() {
    let service =
        |port| object("v1", "Service", &format!("spec:\n  clusterIP: 172.31.0.9\n  ports: [{{port: {port}}}]"));
    tells(&service(80), "4 warning refused", "depends on the cluster's settings");
    finds(&service(0), &["4 warning refused", "6 error refused", "6 error refused"]);
}

#[test]
fn what_only_one_kind_of_apply_refuses_is_a_warning() {
    tells(&with_metadata("name: a, finalizers: [a.b/c, a.b/c]"), "3 warning refused", "server-side apply refuses this");
}

#[test]
fn the_servers_warnings_are_passed_on() {
    tells(&object("v1", "Endpoints", ""), "1 warning server-warning", "deprecated");
}

#[test]
fn definitions_are_learnt_from_any_file() {
    let check = |version: &str, spec: &str| {
        let widget = object(&format!("example.com/{version}"), "Widget", &format!("spec: {{{spec}}}"));
        let report = lint::check(&[Source::new("a", widget), Source::new("b", WIDGETS)], &Options::default());
        report.findings.iter().map(|finding| finding.id).collect::<Vec<_>>()
    };
    assert_eq!(check("v1", "size: 0"), ["refused"]);
    assert_eq!(check("v1", "color: red"), ["unknown-field"]);
    assert_eq!(check("v1", "colour: no"), ["boolean-like-scalar"]);
    assert_eq!(check("v2", "size: 1"), ["unknown-kind"]);
    assert!(check("v1", "size: 1, colour: red").is_empty());
}

#[test]
fn without_a_definition_only_the_metadata_is_checked() {
    let widget = object("example.com/v1", "Widget", "spec: {size: 0}");
    let report = lint::check(&[Source::new("a", widget.as_str())], &Options::default());
    assert!(report.findings.is_empty() && report.undefined["Widget.example.com"] == 1);
    finds(&widget.replace("name: a", "name: a, labels: {a: b c}"), &["3 error refused"]);
    finds(&widget.replace("name: a", "name: a, labels: {a: 1}"), &["3 error unquoted-string"]);
}

#[test]
fn a_secrets_values_are_masked() {
    let docker = "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: 7391x}";
    for rest in
        ["stringData: {a: 7391}", "data: {a: 7391!}", "data: {a: [7391]}", "data: a=7391", "data: {7: 7391}", docker]
    {
        let found = findings(&object("v1", "Secret", rest));
        let told = found.iter().map(|finding| finding.to_value().to_string()).collect::<String>();
        assert!(told.contains("\"error\"") && !told.contains("7391") && !told.contains("'x'"), "{told}");
    }
    let mut options = Options::default();
    options.show_secrets = true;
    let report = lint::check(&[Source::new("a", object("v1", "Secret", "data: {a: 7391!}"))], &options);
    assert!(report.findings[0].message.contains("7391"));
}
