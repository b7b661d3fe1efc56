//! What a workload's controller would meet.

use super::{finds, is_quiet, object, tells};

const REFUSED: &str = "warning pods-would-be-refused";

/// A workload of eleven lines. Its name is on line 3, `spec` on 5, the Pod's spec on 9 and its container on 11.
fn workload(kind: &str, name: &str, spec: &str, pod: &str, container: &str) -> String {
    let (group, selector) = if kind == "Job" { ("batch", "") } else { ("apps", "selector: {matchLabels: {a: b}}") };
    let image = if container.contains("image:") { "" } else { "image: app:1, " };
    format!(
        "apiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n  {spec}\n  {selector}\n  \
         template:\n    metadata: {{labels: {{a: b}}}}\n    spec:\n      {pod}\n      \
         containers: [{{name: app, {image}{container}}}]\n"
    )
}

fn deployment(spec: &str, pod: &str, container: &str) -> String {
    workload("Deployment", "web", spec, pod, container)
}

fn cron_job(image: &str) -> String {
    let pod = format!("{{restartPolicy: Never, containers: [{{name: a, image: '{image}'}}]}}");
    object(
        "batch/v1",
        "CronJob",
        &format!("spec:\n  schedule: '@daily'\n  jobTemplate:\n    spec: {{template: {{spec: {pod}}}}}"),
    )
}

fn with(first: &str, second: &str) -> String {
    format!("{first}---\n{second}")
}

#[test]
fn each_controllers_pod_is_validated() {
    for (kind, pod) in [
        ("Deployment", ""),
        ("DaemonSet", ""),
        ("ReplicaSet", ""),
        ("StatefulSet", ""),
        ("Job", "restartPolicy: Never"),
    ] {
        tells(
            &workload(kind, "a", "", pod, "image: 'app:1 '"),
            &format!("11 {REFUSED}"),
            "leading or trailing whitespace",
        );
        is_quiet(&workload(kind, &"a".repeat(52), "", pod, ""));
    }
    finds(&workload("Deployment", &["a"; 127].join("."), "", "", ""), &["3 warning server-warning"]);
    is_quiet(&workload("Job", "a", "completionMode: Indexed\n  completions: 3", "restartPolicy: Never", ""));
    tells(&cron_job("app:1 "), &format!("7 {REFUSED}"), "this CronJob is accepted");
    is_quiet(&cron_job("app:1"));
}

#[test]
fn a_template_that_is_refused_itself_is_told_once() {
    finds(&deployment("", "", "imagePullPolicy: Sometimes"), &["11 error refused"]);
    let mistyped = workload("StatefulSet", "a", "volumeClaimTemplates: [1]", "volumes: 1", "");
    assert!(!finds(&mistyped, &["5 error wrong-type", "10 error wrong-type"]).contains("Pods"));
}

#[test]
fn a_stateful_sets_pods_have_its_name_and_its_claims() {
    tells(&workload("StatefulSet", &"a".repeat(53), "", "", ""), &format!("3 {REFUSED}"), "at most 52 characters");
    let claims = "volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], \
                  resources: {requests: {storage: 9Gi}}}}]";
    let set = workload("StatefulSet", "a", claims, "", "volumeMounts: [{name: d, mountPath: /d}]");
    let range = |most| {
        object(
            "v1",
            "LimitRange",
            &format!("spec: {{limits: [{{type: PersistentVolumeClaim, max: {{storage: {most}}}}}]}}"),
        )
    };
    tells(&with(&set, &range("5Gi")), &format!("5 {REFUSED}"), "its claims would be refused");
    is_quiet(&with(&set, &range("9Gi")));
}

#[test]
fn a_quota_is_counted_from_its_spec() {
    let quota = object("v1", "ResourceQuota", "spec: {hard: {requests.cpu: '2'}}");
    let sized = |replicas| deployment(&format!("replicas: {replicas}"), "", "resources: {requests: {cpu: 500m}}");
    tells(&with(&deployment("", "", ""), &quota), &format!("11 {REFUSED}"), "must specify requests.cpu");
    tells(&with(&sized(5), &quota), &format!("5 {REFUSED}"), "only 4 of its 5 Pods");
    tells(
        &with(&with(&sized(3), &sized(2).replace("web", "api")), &quota),
        &format!("17 {REFUSED}"),
        "only 1 of its 2",
    );
    is_quiet(&with(&sized(4), &quota));
    is_quiet(&with(&deployment("replicas: 0", "", ""), &quota));
    is_quiet(&with(&sized(5), &quota.replace("name: a", "name: a, namespace: other")));
    let range = object("v1", "LimitRange", "spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}");
    is_quiet(&with(&deployment("", "", ""), &with(&quota, &range)));
}

#[test]
fn pod_security_is_enforced_on_the_pods() {
    let namespace = |mode| {
        let labels = format!("{{pod-security.kubernetes.io/{mode}: baseline}}");
        format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: default, labels: {labels}}}\n")
    };
    let privileged = deployment("", "", "securityContext: {privileged: true}");
    tells(&with(&privileged, &namespace("enforce")), &format!("9 {REFUSED}"), "violates PodSecurity");
    finds(&with(&privileged, &namespace("warn")), &["1 warning server-warning"]);
    is_quiet(&with(&deployment("", "", ""), &namespace("enforce")));
}

#[test]
fn a_policy_sees_the_pod_as_its_controllers() {
    let policy = |expression: &str| {
        let rule = "{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}";
        let spec = format!(
            "spec: {{matchConstraints: {{resourceRules: [{rule}]}}, validations: [{{expression: \"{expression}\"}}]}}"
        );
        let admission = |kind, spec| object("admissionregistration.k8s.io/v1", kind, spec);
        let binding = admission("ValidatingAdmissionPolicyBinding", "spec: {policyName: a, validationActions: [Deny]}");
        with(&deployment("", "", ""), &with(&admission("ValidatingAdmissionPolicy", &spec), &binding))
    };
    tells(
        &policy("object.spec.containers.all(c, c.image.startsWith('corp/'))"),
        &format!("11 {REFUSED}"),
        "the policy a",
    );
    is_quiet(&policy("'pod-template-hash' in object.metadata.labels && has(object.metadata.ownerReferences)"));
    is_quiet(&policy("request.userInfo.username.endsWith(':replicaset-controller')"));
}

#[test]
fn what_is_absent_from_the_files_is_taken_to_exist() {
    let absent = "priorityClassName: a\n      priority: 7\n      runtimeClassName: b\n      serviceAccountName: c";
    is_quiet(&deployment("", absent, ""));
    tells(&deployment("", absent, "image: ' app'"), &format!("14 {REFUSED}"), "whitespace");
}

#[test]
fn replicas_beside_autoscaler() {
    let scaled = |spec, target, range| {
        let autoscaler = format!("spec: {{scaleTargetRef: {{apiVersion: apps/v1, {target}}}, {range}}}");
        with(&deployment(spec, "", ""), &object("autoscaling/v2", "HorizontalPodAutoscaler", &autoscaler))
    };
    let (web, range) = ("kind: Deployment, name: web", "maxReplicas: 9");
    tells(&scaled("replicas: 2", web, range), "5 warning replicas-beside-autoscaler", "scales it back to 2");
    is_quiet(&scaled("", web, range));
    is_quiet(&scaled("replicas: 2", "kind: Deployment, name: api", range));
    is_quiet(&scaled("replicas: 2", "kind: StatefulSet, name: web", range));
    is_quiet(&scaled("replicas: 2", web, "minReplicas: 2, maxReplicas: 2"));
}
