//! Services, their names and addresses, and the other kinds that hold addresses.
//!
//! No case can store an address and then turn StrictIPCIDRValidation on. What the tests below expect of stored ones at
//! 1.34 is what kube-apiserver 1.34.3 answers when it is started again with the gate.

use serde_json::{Value, json};

use super::{inherit, object, server, try_create, warnings};
use crate::{create, faults, get, patch, path, yaml};

const STRICT: &str = "1.34 StrictIPCIDRValidation=true";
const NETWORKING: &str = "networking.k8s.io/v1";

fn service(spec: &str) -> Value {
    object("v1", "Service", &format!("spec: {{ports: [{{port: 80}}], {spec}}}"))
}

fn label() -> Value {
    json!({"metadata": {"labels": {"a": "b"}}})
}

/// Stores an object as 1.35 does, and gives it to a server of another release.
fn moved_to(release: &str, object: Value, status: Option<Value>) -> (kmend_api::Api, String) {
    let (lenient, api) = (server("1.35 RelaxedServiceNameValidation=true"), server(release));
    let mut stored = create(&lenient, object).unwrap();
    if let Some(status) = status {
        stored = patch(&lenient, &format!("{}/status", path(&stored)), json!({"status": status})).unwrap();
    }
    let url = inherit(&api, stored);
    (api, url)
}

#[test]
fn a_service_is_warned_of_prefer_close_from_1_35_and_of_external_addresses_from_1_36() {
    let close = service("trafficDistribution: PreferClose");
    assert!(warnings(&server("1.34"), &close).is_empty());
    assert_eq!(
        warnings(&server("1.35"), &close),
        ["spec.trafficDistribution: \"PreferClose\" is deprecated; use \"PreferSameZone\""]
    );
    let (external, api) = (service("externalIPs: [192.0.2.1]"), server("1.36"));
    assert!(warnings(&server("1.35"), &external).is_empty());
    assert_eq!(
        warnings(&api, &external),
        ["spec.externalIPs is deprecated and may no longer be implemented in some clusters"]
    );
    let headless = service("externalIPs: [192.0.2.1], clusterIP: None");
    assert_eq!(warnings(&api, &headless), ["spec.externalIPs is ignored for headless services"]);
}

#[test]
fn names_relax_and_addresses_tighten_in_1_36() {
    let (before, after) = (server("1.35"), server("1.36"));
    let mut numbered = service("");
    numbered["metadata"]["name"] = json!("3d");
    assert_eq!(faults(try_create(&before, &numbered)), ["metadata.name"]);
    assert!(try_create(&after, &numbered).is_ok());
    let padded = service("externalIPs: [192.0.2.01]");
    assert!(try_create(&before, &padded).is_ok());
    assert_eq!(faults(try_create(&after, &padded)), ["spec.externalIPs[0]"]);
    assert!(try_create(&server("1.37 StrictIPCIDRValidation=false"), &padded).is_ok());
    assert_eq!(
        warnings(&after, &service("loadBalancerIP: 192.0.2.01")),
        ["spec.loadBalancerIP: non-standard IP address \"192.0.2.01\" is invalid: use \"192.0.2.1\""]
    );
}

#[test]
fn a_service_keeps_its_stored_addresses_each_in_its_own_field() {
    let balanced = |addresses: &[&str]| json!({"loadBalancer": {"ingress": addresses.iter().map(|ip| json!({"ip": ip})).collect::<Vec<_>>()}});
    let spec = "type: LoadBalancer, clusterIP: 10.96.0.077, externalIPs: [192.0.2.01], \
        loadBalancerSourceRanges: [10.1.2.3/16]";
    let (api, url) = moved_to(STRICT, service(spec), Some(balanced(&["192.0.2.03"])));
    assert!(patch(&api, &url, label()).is_ok());
    let more = yaml(
        "spec: {externalIPs: [1.2.3.4, 192.0.2.01, 192.0.2.03], \
         loadBalancerSourceRanges: [1.0.0.0/8, ' 10.1.2.3/16', 10.1.2.4/16]}",
    );
    assert_eq!(faults(patch(&api, &url, more)), ["spec.LoadBalancerSourceRanges[2]", "spec.externalIPs[2]"]);
    let status = json!({"status": balanced(&["1.1.1.1", "192.0.2.03", "192.0.2.01"])});
    assert_eq!(faults(patch(&api, &format!("{url}/status"), status)), ["status.loadBalancer.ingress[2].ip"]);
}

#[test]
fn an_annotation_keeps_its_ranges_only_while_it_does_not_change() {
    const RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
    let mut annotated = service("type: LoadBalancer");
    annotated["metadata"]["annotations"] = json!({RANGES: "10.1.2.3/16"});
    let (api, url) = moved_to(STRICT, annotated, None);
    assert!(patch(&api, &url, label()).is_ok());
    let longer = json!({"metadata": {"annotations": {RANGES: "10.1.2.3/16,1.0.0.0/8"}}});
    assert_eq!(faults(patch(&api, &url, longer)), [format!("metadata.annotations[{RANGES}]")]);
}

#[test]
fn endpoints_keep_their_addresses_only_while_the_list_does_not_change() {
    let subsets = |port| format!("subsets: [{{addresses: [{{ip: 10.1.2.03}}], ports: [{{port: {port}}}]}}]");
    let (api, url) = moved_to(STRICT, object("v1", "Endpoints", &subsets(80)), None);
    assert!(patch(&api, &url, label()).is_ok());
    assert_eq!(faults(patch(&api, &url, yaml(&subsets(81)))), ["subsets[0].addresses[0].ip"]);

    let slice =
        object("discovery.k8s.io/v1", "EndpointSlice", "addressType: IPv4, endpoints: [{addresses: [10.1.2.03]}]");
    let (api, url) = moved_to(STRICT, slice, None);
    assert!(patch(&api, &url, yaml("ports: [{port: 81}]")).is_ok());
    let zoned = yaml("endpoints: [{addresses: [10.1.2.03], zone: z}]");
    assert_eq!(faults(patch(&api, &url, zoned)), ["endpoints[0].addresses[0]"]);
}

#[test]
fn a_network_policy_keeps_its_ranges_from_1_36() {
    let policy = || object(NETWORKING, "NetworkPolicy", "spec: {ingress: [{from: [{ipBlock: {cidr: 10.0.0.1/8}}]}]}");
    let (api, url) = moved_to(STRICT, policy(), None);
    assert_eq!(faults(patch(&api, &url, label())), ["spec.ingress[0].from[0].ipBlock.cidr"]);
    let (api, url) = moved_to("1.36", policy(), None);
    let more = yaml("spec: {egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.1/8, 10.0.0.2/8]}}]}]}");
    assert_eq!(faults(patch(&api, &url, more)), ["spec.egress[0].to[0].ipBlock.except[1]"]);
}

#[test]
fn a_pod_keeps_the_addresses_of_its_status_but_not_those_of_its_spec_nor_a_node_its_ranges() {
    let pod = |spec| object("v1", "Pod", &format!("spec: {{containers: [{{name: c, image: i}}], {spec}}}"));
    let (api, url) = moved_to(STRICT, pod(""), Some(yaml("podIPs: [{ip: 10.1.2.03}]")));
    let report = |status| patch(&api, &format!("{url}/status"), json!({"status": yaml(status)}));
    assert!(report("message: fine").is_ok());
    assert_eq!(faults(report("{hostIP: 10.1.2.03, hostIPs: [{ip: 10.1.2.03}]}")), ["status.hostIPs[0]"]);

    let (api, url) = moved_to(STRICT, pod("hostAliases: [{ip: 10.1.2.03}]"), None);
    assert_eq!(faults(patch(&api, &url, label())), ["spec.hostAliases[0].ip"]);
    let (api, url) = moved_to(STRICT, object("v1", "Node", "spec: {podCIDR: 10.1.2.3/16}"), None);
    assert_eq!(faults(patch(&api, &url, label())), ["spec.podCIDRs[0]"]);
}

#[test]
fn without_the_gate_only_a_stored_rule_lets_a_backend_start_with_a_digit() {
    let backend = "{service: {name: 3d, port: {number: 80}}}";
    let fallback = format!("spec: {{defaultBackend: {backend}}}");
    let (api, url) = moved_to("1.35", object(NETWORKING, "Ingress", &fallback), None);
    assert_eq!(faults(patch(&api, &url, label())), ["spec.defaultBackend.service.name"]);
    let ruled = format!("spec: {{rules: [{{http: {{paths: [{{path: /, pathType: Exact, backend: {backend}}}]}}}}]}}");
    let (api, url) = moved_to("1.35", object(NETWORKING, "Ingress", &ruled), None);
    assert!(patch(&api, &url, yaml(&fallback)).is_ok());
}

#[test]
fn from_1_36_only_the_subresource_writes_the_status_of_a_service_cidr() {
    let status =
        yaml("conditions: [{type: Ready, status: 'True', reason: R, lastTransitionTime: '2020-01-01T00:00:00Z'}]");
    let range = object(NETWORKING, "ServiceCIDR", &format!("spec: {{cidrs: [10.200.0.0/16]}}, status: {status}"));
    for (release, is_kept) in [("1.35", true), ("1.36", false), ("1.36 ServiceCIDRStatusFieldWiping=false", true)] {
        let api = server(release);
        let is_ready = |range: Value| range["status"]["conditions"][0]["type"] == "Ready";
        assert!(is_ready(get(&api, "/apis/networking.k8s.io/v1/servicecidrs/kubernetes").unwrap()), "{release}");
        assert_eq!(is_ready(create(&api, range.clone()).unwrap()), is_kept, "{release}");
        assert_eq!(is_ready(patch(&api, &path(&range), json!({"status": status})).unwrap()), is_kept, "{release}");
        assert!(is_ready(patch(&api, &format!("{}/status", path(&range)), json!({"status": status})).unwrap()));
    }
}
