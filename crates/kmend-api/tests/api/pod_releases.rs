//! What the releases change in Pods, where no server of 1.34 can show it. Each answer is listed from 1.34 to 1.37.

use kmend_api::{Api, Release, Request, Status};
use serde_json::{Value, json};

use crate::workloads::pod;
use crate::{create, faults, get, patch, yaml};

const POD: &str = "/api/v1/namespaces/default/pods/web";
const STATUS: &str = "/api/v1/namespaces/default/pods/web/status";
const RESIZE: &str = "/api/v1/namespaces/default/pods/web/resize";

pub(crate) fn server(version: &str, gates: &str) -> Api {
    Api::builder().release(version.parse::<Release>().unwrap().with_gates(gates).unwrap()).in_memory()
}

pub(crate) fn by_release<T>(ask: impl Fn(&Api) -> T) -> [T; 4] {
    ["1.34", "1.35", "1.36", "1.37"].map(|version| ask(&server(version, "")))
}

/// The fields that a refusal names, or nothing if the write is accepted.
pub(crate) fn refused(answer: Result<Value, Status>) -> String {
    if answer.is_ok() { String::new() } else { faults(answer).join(" ") }
}

fn message(answer: Result<Value, Status>) -> String {
    answer.err().map(|status| status.message).unwrap_or_default()
}

fn rules(action: &str) -> String {
    format!("restartPolicyRules: [{{action: {action}, exitCodes: {{operator: In, values: [42]}}}}]")
}

fn init(fields: &str) -> String {
    format!("initContainers: [{{name: setup, image: 'setup:1', {fields}}}]")
}

fn node(api: &Api, os: &str, status: &str) {
    let metadata = json!({"name": "one", "labels": {"kubernetes.io/os": os}});
    create(api, json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": yaml(status)})).unwrap();
}

#[test]
fn a_rule_may_restart_all_containers_from_1_36() {
    let all = format!("restartPolicy: Never, {}", rules("RestartAllContainers"));
    let action = "spec.containers[0].restartPolicyRules[0].action";
    assert_eq!(by_release(|api| refused(create(api, pod("", &all)))), ["", action, "", ""]);
    let sidecar = pod(&init(&format!("restartPolicy: Always, {}", rules("Restart"))), "");
    let list = "spec.initContainers[0].restartPolicyRules";
    assert_eq!(by_release(|api| refused(create(api, sidecar.clone()))), ["", list, "", ""]);
    let policy = "spec.initContainers[0].restartPolicy";
    assert_eq!(by_release(|api| refused(create(api, pod(&init(&rules("Restart")), "")))), ["", policy, policy, policy]);
}

#[test]
fn the_limit_on_rules_speaks_of_items_from_1_36() {
    let mut many = pod("", &format!("restartPolicy: Never, {}", rules("Restart")));
    let list = &mut many["spec"]["containers"][0]["restartPolicyRules"];
    *list = vec![list[0].clone(); 21].into();
    let [_, before, after, _] = by_release(|api| message(create(api, many.clone())));
    assert!(before.ends_with("Too long: may not be more than 20 bytes"), "{before}");
    assert!(after.ends_with("Too many: 21: must have at most 20 items"), "{after}");
}

#[test]
fn rules_let_an_ended_init_container_run_again() {
    let reruns = |api: &Api, action: &str, code: i32| {
        let own = init(&format!("restartPolicy: Never, {}", rules(action)));
        create(api, pod(&format!("restartPolicy: Never, {own}"), "")).unwrap();
        let report = |state| json!({"status": {"initContainerStatuses": [{"name": "setup", "state": state}]}});
        patch(api, STATUS, report(json!({"terminated": {"exitCode": code}}))).unwrap();
        patch(api, STATUS, report(json!({"running": {}}))).is_ok()
    };
    assert_eq!(by_release(|api| reruns(api, "Restart", 42)), [false, true, true, true]);
    assert_eq!(by_release(|api| reruns(api, "Restart", 1)), [false; 4]);
    assert!(reruns(&server("1.36", ""), "RestartAllContainers", 1));
}

#[test]
fn a_plain_init_container_cannot_restart_on_resize_from_1_36() {
    let object = pod(&init("resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]"), "");
    let field = "spec.initContainers[0].resizePolicy[0].restartPolicy";
    assert_eq!(by_release(|api| refused(create(api, object.clone()))), ["", "", field, field]);
}

#[test]
fn what_a_resize_may_change_follows_the_release() {
    let resizes = |spec: &str, change: &str| {
        by_release(|api| {
            create(api, pod(spec, "")).unwrap();
            refused(patch(api, RESIZE, json!({"spec": yaml(change)})))
        })
    };
    let storage = "containers: [{name: app, resources: {limits: {ephemeral-storage: 1Gi}}}]";
    assert_eq!(resizes("", storage), ["", "spec", "spec", "spec"]);
    let sized = |cpu| init(&format!("resources: {{requests: {{cpu: {cpu}}}}}"));
    assert_eq!(resizes(&sized(1), &sized(2)), ["spec", "spec", "", ""]);

    let own = "resources: {requests: {cpu: 2}}";
    assert_eq!(resizes(own, "resources: {requests: {cpu: 3}}"), ["[]", "[]", "", ""]);
    assert_eq!(resizes(own, "resources: null")[2..], ["spec spec.resources", ""]);
    let pages = "resources: {limits: {cpu: 9, hugepages-2Mi: 2Mi}}";
    assert_eq!(resizes(own, pages)[2..], ["spec", "spec"]);
}

#[test]
fn a_resize_must_fit_its_node_from_1_36() {
    let resize = |api: &Api, cpu: &str| {
        create(api, pod("nodeName: one", "resources: {requests: {cpu: 1}}")).unwrap();
        let container = json!({"name": "app", "resources": {"requests": {"cpu": cpu}}});
        patch(api, RESIZE, json!({"spec": {"containers": [container]}}))
    };
    let on = |os: &str, cpu: &str| {
        by_release(|api| {
            node(api, os, "capacity: {cpu: 2, memory: 1Gi}");
            resize(api, cpu).err().map(|status| (status.causes()[0].reason.clone(), status.message))
        })
    };
    assert_eq!(on("linux", "2"), [None, None, None, None]);
    let [_, before, after, _] = on("linux", "2.5");
    let words = "pods \"web\" is forbidden: node didn't have enough allocatable resources: \
        cpu, requested: 2500, allocatable: 2000";
    assert_eq!((before, after), (None, Some(("NodeCapacity".to_owned(), words.to_owned()))));
    assert_eq!(on("windows", "2")[2].as_ref().unwrap().0, "UnsupportedPlatform");
    assert!(message(resize(&server("1.36", ""), "2")).ends_with("node \"one\" not found"));
}

#[test]
fn a_resize_needs_the_features_that_it_uses() {
    let resize = |gates: &str, declared: &str| {
        let api = &server("1.36", gates);
        node(api, "linux", &format!("{{capacity: {{cpu: 8}}, declaredFeatures: [{declared}]}}"));
        create(api, pod("nodeName: one, resources: {requests: {cpu: 1}}", "")).unwrap();
        message(patch(api, RESIZE, yaml("spec: {resources: {requests: {cpu: 2}}}")))
    };
    let feature = "InPlacePodLevelResourcesVerticalScaling";
    assert!(resize("", "").ends_with(&format!("requires features {feature} which are not available on node \"one\"")));
    assert_eq!(resize("", feature), "");
    assert_eq!(resize("NodeDeclaredFeatures=false", ""), "");
}

#[test]
fn declared_features_are_sorted_names() {
    let status = yaml("declaredFeatures: [B/c, B/c, A, lower]");
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "one"}, "status": status});
    let fields = "status.declaredFeatures[1] status.declaredFeatures[2] status.declaredFeatures[3]";
    assert_eq!(by_release(|api| refused(create(api, node.clone()))), ["", "", fields, fields]);
}

#[test]
fn a_pods_own_resources_are_completed_after_admission_from_1_37() {
    let [.., before, after] = by_release(|api| {
        let limits = yaml("limits: [{type: Container, default: {cpu: 1, memory: 1Gi}}]");
        create(api, json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "all"}, "spec": limits}))
            .unwrap();
        create(api, pod("resources: {requests: {cpu: 2}}", "")).unwrap()
    });
    assert_eq!(before["spec"]["resources"], json!({"requests": {"cpu": "2"}}));
    let both = json!({"cpu": "2", "memory": "1Gi"});
    assert_eq!(after["spec"]["resources"], json!({"requests": both, "limits": both}));
    assert_eq!([&before["status"]["qosClass"], &after["status"]["qosClass"]], ["Burstable", "Guaranteed"]);

    let omitted = by_release(|api| {
        create(api, pod("resources: {requests: {cpu: 2}}", "")).unwrap();
        refused(patch(api, POD, yaml("spec: {resources: null}")))
    });
    assert_eq!(omitted, ["spec", "spec", "spec", ""]);
}

#[test]
fn empty_resources_do_not_decide_the_class_from_1_37() {
    let object = pod("resources: {}", "resources: {requests: {cpu: 1}}");
    let classes = by_release(|api| create(api, object.clone()).unwrap()["status"]["qosClass"].clone());
    assert_eq!(classes[2..], ["BestEffort", "Burstable"]);
}

#[test]
fn a_status_keeps_the_claims_that_it_omits_from_1_37() {
    let after = |sent: Value| {
        by_release(|api| {
            create(api, pod("resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]", "")).unwrap();
            patch(api, STATUS, yaml("status: {resourceClaimStatuses: [{name: gpu}]}")).unwrap();
            let pod = patch(api, STATUS, json!({"status": {"resourceClaimStatuses": sent}})).unwrap();
            pod["status"].get("resourceClaimStatuses").is_some()
        })
    };
    assert_eq!(after(Value::Null), [false, false, false, true]);
    assert_eq!(after(json!([])), [false; 4]);
}

#[test]
fn what_a_container_may_report_follows_the_release() {
    let reports = |fields: &str| {
        by_release(|api| {
            create(api, pod("", "resources: {limits: {example.com/gpu: 1}}")).unwrap();
            patch(api, STATUS, yaml(&format!("status: {{containerStatuses: [{{name: app, {fields}}}]}}"))).is_ok()
        })
    };
    assert_eq!(reports("user: {linux: {uid: 4294967295}}"), [false, false, false, true]);
    assert_eq!(reports("user: {linux: {gid: 4294967295}}"), [false; 4]);
    let health = |message: &str| {
        let device = format!("{{resourceID: a, health: Unhealthy, message: '{message}'}}");
        reports(&format!("allocatedResourcesStatus: [{{name: example.com/gpu, resources: [{device}]}}]"))
    };
    assert_eq!(health("too hot"), [true; 4]);
    assert_eq!([health(""), health(&"x".repeat(1025))], [[true, true, false, false]; 2]);
}

#[test]
fn a_bindings_node_name_is_checked_from_1_37() {
    let binding = yaml("{apiVersion: v1, kind: Binding, metadata: {name: web}, target: {name: Bad_name}}");
    let codes = by_release(|api| {
        create(api, pod("", "")).unwrap();
        api.call(Request::post(format!("{POD}/binding"), binding.clone())).code
    });
    assert_eq!(codes, [201, 201, 201, 500]);
}

#[test]
fn a_certificates_user_annotations_need_domains() {
    let with = |key: &str| {
        let source = format!("{{signerName: a.b/c, keyType: ED25519, keyPath: k, userAnnotations: {{{key}: x}}}}");
        let volumes = format!("volumes: [{{name: id, projected: {{sources: [{{podCertificate: {source}}}]}}}}]");
        refused(create(&server("1.35", "PodCertificateRequest=true"), pod(&volumes, "")))
    };
    assert_eq!(with("Example.com/role"), "");
    assert_eq!(with("role"), "spec.volumes[0].projected.sources[0].podCertificate.userAnnotations");
}

#[test]
fn pod_security_has_the_standards_of_its_release() {
    let admits = |level: &str, version: &str, object: Value| {
        by_release(|api| {
            let key = "pod-security.kubernetes.io/enforce";
            let labels = json!({key: level, format!("{key}-version"): version});
            patch(api, "/api/v1/namespaces/default", json!({"metadata": {"labels": labels}})).unwrap();
            create(api, object.clone()).is_ok()
        })
    };
    let contained = |context: &str| {
        let rest =
            "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}";
        pod("hostUsers: false", &format!("securityContext: {{{context}, {rest}}}"))
    };
    assert_eq!(admits("restricted", "latest", contained("runAsUser: 0")), [false, true, true, true]);
    assert_eq!(admits("restricted", "v1.34", contained("runAsUser: 0")), [false; 4]);
    assert_eq!(admits("baseline", "v1.99", contained("procMount: Unmasked")), [false, true, true, true]);
    assert_eq!(admits("restricted", "latest", contained("procMount: Unmasked")), [false; 4]);
    let tuned = pod("securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: '1'}]}", "");
    assert_eq!(admits("baseline", "latest", tuned.clone()), [false, false, false, true]);
    assert_eq!(admits("baseline", "v1.36", tuned), [false; 4]);
}

#[test]
fn a_quota_charges_nothing_for_moving_cpu_between_containers_from_1_37() {
    const QUOTA: &str = "/api/v1/namespaces/default/resourcequotas/cpu";
    let sized = |first: i32, second: i32| -> Value {
        let container = |(name, cpu)| json!({"name": name, "image": "app:1", "resources": {"requests": {"cpu": cpu}}});
        [("a", first), ("b", second)].into_iter().map(container).collect()
    };
    let used = by_release(|api| {
        create(api, json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "cpu"}})).unwrap();
        patch(api, &format!("{QUOTA}/status"), yaml("status: {hard: {cpu: 9}, used: {cpu: 0}}")).unwrap();
        let mut object = pod("", "");
        object["spec"]["containers"] = sized(1, 2);
        create(api, object).unwrap();
        patch(api, STATUS, json!({"status": {"containerStatuses": sized(1, 2)}})).unwrap();
        patch(api, RESIZE, json!({"spec": {"containers": sized(2, 1)}})).unwrap();
        get(api, QUOTA).unwrap()["status"]["used"]["cpu"].clone()
    });
    assert_eq!(used, ["4", "4", "4", "3"]);
}
