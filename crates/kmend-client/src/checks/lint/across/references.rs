//! References to a key or a port that an object in the files lacks.

use serde_json::Value;

use super::selectors::{Workload, pairs};
use super::{Scope, name_of, pod_in};
use crate::checks::finding::Finding;
use crate::checks::lint::file::group_kind;
use crate::checks::lint::unknown::{holds_unknown, is_unknown};
use crate::input::manifest::Manifest;
use crate::json::{entries, text};
use crate::suggestion::nearest;

/// A message lists, and a suggestion is sought among, no more names than these.
const MOST_LISTED: usize = 8;
const MOST_COMPARED: usize = 200;

/// With more workloads behind a Service than this, the rest are not asked for their ports.
const MOST_BACKENDS: usize = 64;

pub(super) fn broken<'a>(manifest: &'a Manifest, scope: &Scope<'a>) -> Vec<Finding> {
    let object = &manifest.object;
    let mut check = Check { manifest, scope, namespace: scope.own.namespace_of(object), findings: Vec::new() };
    match group_kind(object) {
        ("", "Service") => check.target_ports(&object["spec"]),
        ("networking.k8s.io", "Ingress") => check.ingress(&object["spec"]),
        ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => check.route(&object["spec"]),
        _ => pod_in(object).into_iter().for_each(|(path, pod)| check.pod(&format!("{path}spec"), &pod["spec"])),
    }
    check.findings
}

struct Check<'a, 's> {
    manifest: &'a Manifest,
    scope: &'s Scope<'a>,
    namespace: &'a str,
    findings: Vec<Finding>,
}

impl<'a> Check<'a, '_> {
    fn pod(&mut self, path: &str, spec: &'a Value) {
        for (path, container) in ["initContainers", "containers"].into_iter().flat_map(|key| items(path, spec, key)) {
            for (path, variable) in items(&path, container, "env") {
                for (kind, key) in [("ConfigMap", "configMapKeyRef"), ("Secret", "secretKeyRef")] {
                    let reference = &variable["valueFrom"][key];
                    if reference.is_object() && reference["optional"] != true {
                        self.key(&format!("{path}.valueFrom.{key}.key"), kind, &reference["name"], &reference["key"]);
                    }
                }
            }
            self.probes(&path, container);
        }
        for (path, volume) in items(path, spec, "volumes") {
            let projected = items(&format!("{path}.projected"), &volume["projected"], "sources");
            for (path, source) in [(path, volume)].into_iter().chain(projected) {
                for (kind, key) in [("ConfigMap", "configMap"), ("Secret", "secret")] {
                    let source = &source[key];
                    let name = source.get("secretName").unwrap_or(&source["name"]);
                    for (path, item) in items(&format!("{path}.{key}"), source, "items") {
                        if source["optional"] != true {
                            self.key(&format!("{path}.key"), kind, name, &item["key"]);
                        }
                    }
                }
            }
        }
    }

    fn key(&mut self, field: &str, kind: &'a str, name: &'a Value, key: &Value) {
        let Some((holder, key)) = self.scope.find([kind, self.namespace, text(name)]).zip(key.as_str()) else { return };
        let maps = ["data", "stringData", "binaryData"].map(|map| holder[map].as_object());
        if maps.iter().flatten().any(|map| map.contains_key(key)) {
            return;
        }
        let keys = maps.iter().flatten().flat_map(|map| map.keys()).map(String::as_str);
        let keys: Vec<&str> = keys.take(MOST_COMPARED).collect();
        // One that is written empty, or a token's, is there for a controller to fill.
        if !keys.is_empty() && holder["type"] != "kubernetes.io/service-account-token" {
            let lack = format!("the {kind} `{}` has no key `{key}`, so the Pod cannot start", text(name));
            self.report(field, &lack, key, &keys);
        }
    }

    fn probes(&mut self, path: &str, container: &Value) {
        for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
            for action in ["httpGet", "tcpSocket"] {
                let Some(port) = port_name(&container[probe][action]["port"]) else { continue };
                let names = Vec::from_iter(port_names(container));
                if !names.contains(&port) {
                    let lack = format!("this container has no port named `{port}`, so the probe cannot run");
                    self.report(&format!("{path}.{probe}.{action}.port"), &lack, port, &names);
                }
            }
        }
    }

    fn target_ports(&mut self, spec: &'a Value) {
        let Some(selector) = pairs(&spec["selector"]) else { return };
        let indexes = [Some(&self.scope.own), self.scope.around].into_iter().flatten();
        let mut selected = indexes.map(|index| {
            Vec::from_iter(index.workloads.selected(self.namespace, &selector).take(MOST_BACKENDS).copied())
        });
        let Some(backends): Option<Vec<Workload>> = selected.find(|some| !some.is_empty()) else { return };
        let containers =
            backends.iter().flat_map(|one| ["containers", "initContainers"].map(|key| &one.pod["spec"][key]));
        let names: Vec<&str> = containers.flat_map(entries).flat_map(port_names).collect();
        for (path, port) in items("spec", spec, "ports") {
            if let Some(name) = port_name(&port["targetPort"]).filter(|name| !names.contains(name)) {
                let (kind, owner) = (text(&backends[0].object["kind"]), name_of(backends[0].object));
                let lack = format!("the {kind} `{owner}` has no port named `{name}`, so this port leads nowhere");
                self.report(&format!("{path}.targetPort"), &lack, name, &names);
            }
        }
    }

    fn ingress(&mut self, spec: &'a Value) {
        let paths =
            items("spec", spec, "rules").flat_map(|(path, rule)| items(&(path + ".http"), &rule["http"], "paths"));
        let backends = paths.map(|(path, one)| (path + ".backend", &one["backend"]));
        for (path, backend) in backends.chain([("spec.defaultBackend".to_owned(), &spec["defaultBackend"])]) {
            let service = &backend["service"];
            // The AWS load balancer controller takes this name for a pointer to an annotation.
            for key in ["name", "number"].into_iter().filter(|_| service["port"]["name"] != "use-annotation") {
                let field = format!("{path}.service.port.{key}");
                self.service_port(&field, self.namespace, &service["name"], &service["port"][key]);
            }
        }
    }

    fn route(&mut self, spec: &'a Value) {
        for (path, backend) in items("spec", spec, "rules").flat_map(|(path, rule)| items(&path, rule, "backendRefs")) {
            if text(&backend["group"]).is_empty() && matches!(text(&backend["kind"]), "" | "Service") {
                let namespace = backend["namespace"].as_str().unwrap_or(self.namespace);
                self.service_port(&format!("{path}.port"), namespace, &backend["name"], &backend["port"]);
            }
        }
    }

    fn service_port(&mut self, field: &str, namespace: &'a str, name: &'a Value, port: &Value) {
        let Some(service) = self.scope.find(["Service", namespace, text(name)]) else { return };
        let (key, what) = match port {
            Value::String(name) if !name.is_empty() => ("name", "port named"),
            Value::Number(number) if number.as_i64() != Some(0) => ("port", "port"),
            _ => return,
        };
        let ports = entries(&service["spec"]["ports"]);
        if service["spec"]["type"] == "ExternalName" || ports.iter().any(|own| own[key] == *port || holds_unknown(own))
        {
            return;
        }
        let spelt = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let own = Vec::from_iter(ports.iter().filter_map(|own| own.get(key)).map(spelt));
        let lack = format!("the Service `{}` has no {what} `{}`", text(name), spelt(port));
        self.report(field, &lack, &spelt(port), &Vec::from_iter(own.iter().map(String::as_str)));
    }

    fn report(&mut self, field: &str, lack: &str, wanted: &str, there: &[&str]) {
        if is_unknown(wanted) || there.iter().any(|name| is_unknown(name)) {
            return;
        }
        let fix = match nearest(wanted, there.iter().copied()).filter(|_| wanted.contains(char::is_alphabetic)) {
            Some(name) => format!("did you mean `{name}`?"),
            None if (1..=MOST_LISTED).contains(&there.len()) => format!("add it, or use `{}`", there.join("` or `")),
            None => "add it there".to_owned(),
        };
        let finding = Finding::warning("broken-reference", format!("{field}: {lack}")).with_fix(fix);
        self.findings.push(finding.at(self.manifest.origin.place_of(field)));
    }
}

/// The entries of a list in `parent`, each with its path.
fn items<'v>(path: &str, parent: &'v Value, key: &str) -> impl Iterator<Item = (String, &'v Value)> + use<'v> {
    let path = format!("{path}.{key}");
    entries(&parent[key]).iter().enumerate().map(move |(index, item)| (format!("{path}[{index}]"), item))
}

/// A number in quotes is no name, and is refused as it is.
fn port_name(port: &Value) -> Option<&str> {
    port.as_str().filter(|name| name.contains(char::is_alphabetic))
}

fn port_names(container: &Value) -> impl Iterator<Item = &str> {
    entries(&container["ports"]).iter().filter_map(|port| port["name"].as_str())
}
