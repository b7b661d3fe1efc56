//! Pods, and the kinds that run, scale and limit them.

use kmend_api::{Api, Body, Method, Request};
use serde_json::{Value, json};

use crate::pod_releases::server;
use crate::{collection, create, delete, faults, get, patch, path, yaml};

/// A Pod with one container. Both arguments are more fields, in YAML's flow style.
pub(crate) fn pod(spec: &str, container: &str) -> Value {
    let spec = yaml(&format!("{{containers: [{{name: app, image: 'app:1', {container}}}], {spec}}}"));
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec})
}

/// A workload of `apps/v1`, with more fields for its spec.
pub(crate) fn workload(kind: &str, spec: &str) -> Value {
    let mut object = yaml(&format!("{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: web}}, spec: {{{spec}}}}}"));
    object["spec"]["selector"] = json!({"matchLabels": {"app": "web"}});
    object["spec"]["template"] = json!({"metadata": {"labels": {"app": "web"}}, "spec": pod("", "")["spec"]});
    object
}

pub(crate) fn job(spec: &str) -> Value {
    let mut object = yaml(&format!("{{apiVersion: batch/v1, kind: Job, metadata: {{name: work}}, spec: {{{spec}}}}}"));
    object["spec"]["template"] =
        json!({"metadata": {"labels": {"app": "work"}}, "spec": pod("restartPolicy: Never", "")["spec"]});
    object
}

fn warnings(api: &Api, object: Value) -> Vec<String> {
    let response = api.call(Request::post(collection(&object), object));
    assert_eq!(response.code, 201);
    response.warnings
}

#[test]
fn only_a_readable_reference_to_latest_is_always_pulled() {
    let digest = format!("app@sha256:{}", "a".repeat(64));
    let always = ["app", "app:latest", "localhost:5000/team/app", "[::1]:5000/app"];
    let once = ["app:1", "App", "team/app_", "$(IMAGE)", &digest];
    for (images, policy) in [(&always[..], "Always"), (&once[..], "IfNotPresent")] {
        for image in images {
            let mut object = pod("", "");
            object["spec"]["containers"][0]["image"] = (*image).into();
            let stored = create(&Api::in_memory(), object).unwrap();
            assert_eq!(stored["spec"]["containers"][0]["imagePullPolicy"], policy, "{image}");
        }
    }
}

#[test]
fn a_pod_requests_its_limits_and_a_template_does_not() {
    let (api, limited) = (Api::in_memory(), pod("", "resources: {limits: {cpu: 0.5, memory: 1Gi}}"));
    let mut deployment = workload("Deployment", "");
    deployment["spec"]["template"]["spec"] = limited["spec"].clone();

    let stored = create(&api, limited).unwrap();
    assert_eq!(stored["spec"]["containers"][0]["resources"]["requests"], json!({"cpu": "500m", "memory": "1Gi"}));
    assert_eq!(stored["status"], json!({"phase": "Pending", "qosClass": "Guaranteed"}));
    let template = &create(&api, deployment).unwrap()["spec"]["template"];
    assert_eq!(template["spec"]["containers"][0]["resources"].get("requests"), None);
}

#[test]
fn all_faults_of_a_pod_come_at_once() {
    let object = pod(
        "dnsPolicy: None, volumes: [{name: data, secret: {}}], tolerations: [{operator: Equal}]",
        "ports: [{containerPort: 70000}], livenessProbe: {}, volumeMounts: [{name: data, mountPath: /data}]",
    );
    let expected = [
        "spec.containers[0].livenessProbe",
        "spec.containers[0].ports[0].containerPort",
        "spec.containers[0].volumeMounts[0].name",
        "spec.dnsConfig",
        "spec.tolerations[0].operator",
        "spec.volumes[0].secret.secretName",
    ];
    assert_eq!(faults(create(&Api::in_memory(), object)), expected);
}

#[test]
fn a_pod_update_may_change_an_image_but_not_a_command() {
    let (api, url) = (Api::in_memory(), path(&pod("", "")));
    let mut containers = create(&api, pod("", "")).unwrap()["spec"]["containers"].take();
    containers[0]["image"] = "app:2".into();
    assert_eq!(patch(&api, &url, json!({"spec": {"containers": containers}})).unwrap()["metadata"]["generation"], 2);

    containers[0]["command"] = json!(["sleep"]);
    let refusal = patch(&api, &url, json!({"spec": {"containers": containers}})).unwrap_err();
    assert!(refusal.message.contains("-   \"Command\": null,\n+   \"Command\": [\n"), "{}", refusal.message);
}

#[test]
fn a_resize_keeps_the_quality_of_service() {
    let (api, url) = (Api::in_memory(), path(&pod("", "")) + "/resize");
    create(&api, pod("", "resources: {limits: {cpu: 1, memory: 1Gi}}")).unwrap();
    let resize = |resources: &str| patch(&api, &url, json!({"spec": pod("", resources)["spec"]}));

    let resized = resize("resources: {limits: {cpu: 2, memory: 1Gi}}").unwrap();
    assert_eq!(resized["spec"]["containers"][0]["resources"]["requests"]["cpu"], "2");
    assert_eq!(faults(resize("resources: {limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 1}}")), ["spec"]);
}

#[test]
fn only_a_pod_on_a_node_gets_time_to_stop() {
    let (api, url) = (Api::in_memory(), path(&pod("", "")));
    create(&api, pod("", "")).unwrap();
    delete(&api, &url).unwrap();
    create(&api, pod("nodeName: one, terminationGracePeriodSeconds: 7", "")).unwrap();
    delete(&api, &url).unwrap();
    assert_eq!(get(&api, &url).unwrap()["metadata"]["deletionGracePeriodSeconds"], 7);
}

#[test]
fn classes_give_a_pod_its_priority_and_overhead() {
    let api = Api::in_memory();
    assert_eq!(create(&api, pod("priorityClassName: usual", "")).unwrap_err().code, 403);
    let classes = [
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual},
          value: 7, globalDefault: true}",
        "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm},
          handler: vm, overhead: {podFixed: {cpu: 1}}}",
    ];
    for class in classes {
        create(&api, yaml(class)).unwrap();
    }
    let spec = &create(&api, pod("runtimeClassName: vm", "")).unwrap()["spec"];
    assert_eq!(
        json!([spec["priorityClassName"], spec["priority"], spec["overhead"]]),
        json!(["usual", 7, {"cpu": "1"}])
    );
}

#[test]
fn a_limit_range_fills_in_and_refuses() {
    let api = Api::in_memory();
    let range =
        "{apiVersion: v1, kind: LimitRange, metadata: {name: cpu}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}";
    create(&api, yaml(range)).unwrap();

    let refusal = create(&api, pod("", "resources: {limits: {cpu: 3}}")).unwrap_err();
    assert_eq!(refusal.message, r#"pods "web" is forbidden: maximum cpu usage per Container is 2, but limit is 3"#);
    let resources = &create(&api, pod("", "")).unwrap()["spec"]["containers"][0]["resources"];
    assert_eq!(*resources, json!({"limits": {"cpu": "2"}, "requests": {"cpu": "2"}}));
}

#[test]
fn a_security_standard_refuses_pods_and_warns_of_templates() {
    let api = Api::in_memory();
    let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
    patch(&api, "/api/v1/namespaces/default", json!({"metadata": {"labels": labels}})).unwrap();
    let breach = r#"PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

    let refusal = create(&api, pod("hostPID: true", "")).unwrap_err();
    assert_eq!(refusal.message, format!("pods \"web\" is forbidden: violates {breach}"));
    let mut set = workload("DaemonSet", "");
    set["spec"]["template"]["spec"]["hostPID"] = true.into();
    assert_eq!(warnings(&api, set), [format!("would violate {breach}")]);
}

#[test]
fn an_image_volume_is_dropped_with_its_mounts() {
    let object = pod("volumes: [{name: model, image: {reference: m}}]", "volumeMounts: [{name: model, mountPath: /m}]");
    let spec = &create(&server("1.34", ""), object).unwrap()["spec"];
    assert_eq!((spec.get("volumes"), spec["containers"][0].get("volumeMounts")), (None, None));
}

#[test]
fn a_variable_that_hides_another_is_warned_of() {
    let object = pod("", "env: [{name: A, value: a}, {name: A, value: $(A)b}, {name: A, value: c}]");
    let expected =
        r#"spec.containers[0].env[2]: hides previous definition of "A", which may be dropped when using apply"#;
    assert_eq!(warnings(&Api::in_memory(), object), [expected]);
}

#[test]
fn annotations_move_the_generation_of_a_deployment_alone() {
    for (kind, generation) in [("Deployment", 2), ("ReplicaSet", 1), ("StatefulSet", 1), ("DaemonSet", 1)] {
        let api = Api::in_memory();
        let url = path(&create(&api, workload(kind, "")).unwrap());
        let annotated = patch(&api, &url, json!({"metadata": {"annotations": {"a": "b"}}})).unwrap();
        assert_eq!(annotated["metadata"]["generation"], generation, "{kind}");
    }
}

#[test]
fn a_daemon_set_counts_changes_to_its_template() {
    let api = Api::in_memory();
    let url = path(&create(&api, workload("DaemonSet", "")).unwrap());
    patch(&api, &url, json!({"spec": {"minReadySeconds": 1}})).unwrap();
    let metadata = &patch(&api, &url, json!({"spec": {"template": {"spec": {"hostname": "a"}}}})).unwrap()["metadata"];
    assert_eq!(metadata["generation"], 3);
    assert_eq!(metadata["annotations"]["deprecated.daemonset.template.generation"], "2");
}

#[test]
fn a_stateful_set_mounts_its_claims_and_cannot_change_them() {
    let claim = |size: &str| {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
        json!({"metadata": {"name": "data"}, "spec": spec})
    };
    let (api, mut set) = (server("1.34", ""), workload("StatefulSet", ""));
    set["spec"]["template"]["spec"] = pod("", "volumeMounts: [{name: data, mountPath: /data}]")["spec"].take();
    assert_eq!(faults(create(&api, set.clone())), ["spec.template.spec.containers[0].volumeMounts[0].name"]);

    set["spec"]["volumeClaimTemplates"] = json!([claim("1Gi")]);
    let url = path(&create(&api, set).unwrap());
    patch(&api, &url, json!({"spec": {"volumeClaimTemplates": [claim("1073741824")]}})).unwrap();
    assert_eq!(faults(patch(&api, &url, json!({"spec": {"volumeClaimTemplates": [claim("2Gi")]}}))), ["spec"]);
}

#[test]
fn a_job_without_labels_shares_the_generated_ones() {
    let stored = create(&Api::in_memory(), job("")).unwrap();
    assert_eq!(
        stored["spec"]["selector"]["matchLabels"]["batch.kubernetes.io/controller-uid"],
        stored["metadata"]["uid"]
    );
    assert_eq!(stored["metadata"]["labels"], stored["spec"]["template"]["metadata"]["labels"]);

    let mut labelled = job("");
    labelled["metadata"]["labels"] = json!({"app": "work"});
    assert_eq!(create(&Api::in_memory(), labelled).unwrap()["metadata"]["labels"], json!({"app": "work"}));
}

#[test]
fn a_job_may_be_moved_only_while_it_is_suspended() {
    let api = Api::in_memory();
    let url = path(&create(&api, job("suspend: true")).unwrap());
    let place =
        |disk: &str| json!({"spec": {"suspend": false, "template": {"spec": {"nodeSelector": {"disk": disk}}}}});
    patch(&api, &url, place("ssd")).unwrap();
    assert_eq!(faults(patch(&api, &url, place("hdd"))), ["spec.template"]);
}

#[test]
fn schedules_and_zones_are_read_as_the_server_reads_them() {
    let problem = |schedule: &str, zone: &str| {
        let spec = json!({"schedule": schedule, "timeZone": zone, "jobTemplate": {"spec": job("")["spec"]}});
        let cron = json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "sweep"}, "spec": spec});
        create(&Api::in_memory(), cron).err().map(|refusal| refusal.causes()[0].message.clone()).unwrap_or_default()
    };
    for schedule in ["*/5 1-3,7 ? JAN-mar sun", "@weekly", "@every 1h30m"] {
        assert_eq!(problem(schedule, "Europe/Paris"), "");
    }
    assert!(problem("0 0 * * 7", "UTC").ends_with("end of range (7) above maximum (6): 7"));
    assert!(problem("@every 1d", "UTC").ends_with(r#"unknown unit "d" in duration "1d""#));
    assert!(problem("@daily", "europe/paris").ends_with("unknown time zone europe/paris"));
}

#[test]
fn an_autoscaler_loses_nothing_when_it_is_written_as_v1() {
    let api = Api::in_memory();
    let stored = create(
        &api,
        yaml(
            "
            apiVersion: autoscaling/v2
            kind: HorizontalPodAutoscaler
            metadata: {name: web}
            spec:
              scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
              maxReplicas: 3
              behavior: {scaleDown: {selectPolicy: Disabled}}
              metrics:
              - type: Pods
                pods:
                  metric: {name: hits, selector: {matchLabels: {a: b}}}
                  target: {type: AverageValue, averageValue: 1k}
              - {type: External, external: {metric: {name: backlog}, target: {type: Value, value: 30}}}
              - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}",
        ),
    )
    .unwrap();
    let as_v1 = patch(&api, &path(&stored).replace("v2", "v1"), json!({"spec": {"maxReplicas": 4}})).unwrap();
    assert_eq!(as_v1["spec"]["targetCPUUtilizationPercentage"], 70);

    let mut expected = stored["spec"].clone();
    expected["maxReplicas"] = 4.into();
    assert_eq!(get(&api, &path(&stored)).unwrap()["spec"], expected);
}

#[test]
fn a_job_without_labels_is_stored_again_once() {
    let api = Api::in_memory();
    let job = yaml(
        "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, \
          spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}",
    );
    let made = create(&api, job).unwrap();
    let [first, second] = [(); 2].map(|()| patch(&api, &path(&made), json!({})).unwrap());
    assert_eq!(first["metadata"]["labels"], made["metadata"]["labels"]);
    assert_ne!(first["metadata"]["resourceVersion"], made["metadata"]["resourceVersion"]);
    assert_eq!(second, first);
}

#[test]
fn a_new_pod_keeps_the_class_of_its_status_and_nothing_else() {
    let pod = yaml(
        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: a, image: a}]}, \
          status: {qosClass: Burstable, phase: Running, podIP: 10.0.0.1}}",
    );
    assert_eq!(
        create(&server("1.34", ""), pod).unwrap()["status"],
        json!({"phase": "Pending", "qosClass": "Burstable"})
    );
}

#[test]
fn a_revision_can_be_replaced_by_the_text_that_made_it() {
    const REVISIONS: &str = "/apis/apps/v1/namespaces/default/controllerrevisions";
    let api = Api::in_memory();
    let send = |request: Request, number: &str| {
        let text = format!(r#"{{"metadata":{{"name":"web"}},"revision":1,"data":{{"a":{number}}}}}"#);
        api.call(request.with_body("application/json", Body::Bytes(text.into()))).code
    };
    assert_eq!(send(Request::from_url(Method::Post, REVISIONS), "1.0"), 201);
    let replace = |number| send(Request::from_url(Method::Put, &format!("{REVISIONS}/web")), number);
    assert_eq!([replace("1.0"), replace("2.0"), replace(" 1.0")], [200, 422, 422]);
}
