//! What shows only between the objects of one build.

use kmend_client::Source;
use kmend_client::lint::{self, Options};

use super::{finds, is_quiet, object, pod, tells};

/// A workload on four lines, whose Pods have these labels and a port `http`, and whose container goes on with `rest`.
fn workload(kind: &str, name: &str, labels: &str, rest: &str) -> String {
    let container = format!("{{name: c, image: web:1, ports: [{{name: http, containerPort: 80}}], {rest}}}");
    let template = format!("{{metadata: {{labels: {{{labels}}}}}, spec: {{containers: [{container}]}}}}");
    let spec = format!("{{selector: {{matchLabels: {{{labels}}}}}, template: {template}}}");
    format!("apiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {spec}\n---\n")
}

fn deployment(name: &str, labels: &str) -> String {
    workload("Deployment", name, labels, "")
}

/// A Service named `a`, with its `spec` on its fourth line.
fn service(selector: &str, target: &str) -> String {
    object("v1", "Service", &format!("spec: {{selector: {{{selector}}}, ports: [{{port: 80, targetPort: {target}}}]}}"))
}

#[test]
fn a_selector_that_misses_its_workload() {
    let missed = "9 warning selects-nothing";
    tells(&(deployment("a", "app: a") + &service("app: aa", "80")), missed, "Deployment `a` has `app: a`");
    tells(&(deployment("a", "app: a") + &service("app: a, tier: web", "80")), missed, "has no label `tier`");
    tells(&(deployment("a-deployment", "app: a") + &service("app: b", "80")), missed, "asks for `app: b`");
    tells(&(deployment("b", "app: frontend") + &service("app: fronted", "80")), missed, "has `app: frontend`");
    let budget = object("policy/v1", "PodDisruptionBudget", "spec: {selector: {matchLabels: {app: b}}}");
    tells(&(deployment("a", "app: a") + &budget), missed, "spec.selector.matchLabels");
}

#[test]
fn a_workload_that_is_merely_absent_is_no_finding() {
    is_quiet(&service("app: a", "http"));
    is_quiet(&(deployment("b", "app: b") + &service("app: a", "http")));
    is_quiet(&(deployment("b", "app: web-1") + &service("app: web-2", "80")));
    is_quiet(&(deployment("a, namespace: other", "app: b") + &service("app: a", "80")));
    is_quiet(&(deployment("a", "app: a") + &deployment("b", "app: b") + &service("app: b", "80")));
}

#[test]
fn labels_that_pods_gain_later_are_not_missed() {
    let database = workload("StatefulSet", "a", "app: a", "");
    is_quiet(&(database.clone() + &service("app: a, statefulset.kubernetes.io/pod-name: a-0", "80")));
    is_quiet(&(database + &service("app: a, role: primary", "80")));
}

#[test]
fn a_port_that_the_pods_lack() {
    let with = |target| deployment("a", "app: a") + &service("app: a", target);
    tells(&with("htpp"), "9 warning broken-reference", "did you mean `http`?");
    is_quiet(&with("http"));
    is_quiet(&with("8080"));
    let probed =
        |port| workload("Deployment", "a", "app: a", &format!("readinessProbe: {{tcpSocket: {{port: {port}}}}}"));
    tells(&probed("health"), "4 warning broken-reference", "no port named `health`");
    is_quiet(&probed("http"));
}

#[test]
fn a_port_that_a_service_lacks() {
    let ingress = |name, port| {
        let spec = format!("spec: {{defaultBackend: {{service: {{name: {name}, port: {{{port}}}}}}}}}\n---");
        object("networking.k8s.io/v1", "Ingress", &spec) + &service("app: a", "80")
    };
    tells(&ingress("a", "number: 8080"), "4 warning broken-reference", "the Service `a` has no port `8080`");
    tells(&ingress("a", "name: web"), "4 warning broken-reference", "no port named `web`");
    is_quiet(&ingress("a", "number: 80"));
    is_quiet(&ingress("absent", "number: 8080"));
    let route =
        object("gateway.networking.k8s.io/v1", "HTTPRoute", "spec: {rules: [{backendRefs: [{name: a, port: 81}]}]}");
    tells(&format!("{route}---\n{}", service("app: a", "80")), "4 warning broken-reference", "use `80`");
}

#[test]
fn a_key_that_a_config_map_or_a_secret_lacks() {
    let with = |reference: &str, data: &str| {
        let variable = format!("    env: [{{name: X, valueFrom: {{configMapKeyRef: {{{reference}}}}}}}]\n---");
        pod(&variable) + &object("v1", "ConfigMap", data)
    };
    tells(&with("name: a, key: nope", "data: {key: v}"), "8 warning broken-reference", "has no key `nope`");
    is_quiet(&with("name: a, key: key", "data: {key: v}"));
    is_quiet(&with("name: a, key: nope, optional: true", "data: {key: v}"));
    is_quiet(&with("name: absent, key: nope", "data: {key: v}"));
    is_quiet(&with("name: a, key: nope", ""));
    let mounted = pod("  volumes: [{name: v, secret: {secretName: a, items: [{key: tls.cert, path: c}]}}]\n---");
    tells(&(mounted + &object("v1", "Secret", "data: {tls.crt: YQ==}")), "8 warning broken-reference", "`tls.crt`?");
}

#[test]
fn an_object_in_two_files() {
    let check = |second: &str| {
        let files = [Source::new("a.yaml", deployment("l", "app: l")), Source::new("b.yaml", second)];
        Vec::from_iter(lint::check(&files, &Options::default()).findings.into_iter().map(|finding| finding.message))
    };
    let other = deployment("l", "app: l").replace("web:1", "web:2");
    assert_eq!(check(&other), ["the Deployment `l` is already at a.yaml:3, and this one overwrites it"]);
    assert!(check(&deployment("l", "app: l")).is_empty());
}

#[test]
fn a_namespace_refuses_a_privileged_pod() {
    let namespace = |level| {
        let labels = format!("{{pod-security.kubernetes.io/enforce: {level}}}");
        format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: default, labels: {labels}}}}}")
    };
    let privileged = pod("    securityContext: {privileged: true}");
    finds(&(privileged.clone() + &namespace("baseline")), &["3 error refused"]);
    is_quiet(&(privileged + &namespace("privileged")));
}
