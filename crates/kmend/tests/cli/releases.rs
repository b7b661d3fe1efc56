//! Choosing a release and its gates, and a store's own release.

use crate::sandbox::Sandbox;

const SET: &str = "
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: 'db:1'}]}
";

const POLICY: &str = "
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: team}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration: {expression: 'Object{data: {\"team\": \"shop\"}}'}
";

#[test]
fn discovery_and_explain_follow_the_choice() {
    Sandbox::new().play(
        "
$ kmend api-resources --store new -o name | grep taint
devicetaintrules.resource.k8s.io
$ ! kmend api-resources --store old --kubernetes-version 1.36 -o name | grep taint
$ kmend explain pod.spec --store 35 --kubernetes-version v1.35.1 | grep -E '^  (workloadRef|schedulingGroup)'
  workloadRef\t<WorkloadReference>
$ KMEND_KUBERNETES_VERSION=1.36 kmend explain pod.spec | grep -E '^  (workloadRef|schedulingGroup)'
  schedulingGroup\t<PodSchedulingGroup>
$ KMEND_KUBERNETES_VERSION=1.36 kmend serve --kubernetes-version 1.35 -- kmend version -o yaml | grep -i 'inor:'
  emulationMinor: \"35\"
  minCompatibilityMinor: \"34\"
  minor: \"35\"
",
    );
}

#[test]
fn a_choice_that_cannot_be_met_is_refused_with_its_source() {
    Sandbox::new().play(
        r#"
$ kmend get pods --kubernetes-version 1.29
error: --kubernetes-version: kmend knows Kubernetes 1.34 to 1.37, and not 1.29
[exit 1]
$ KMEND_KUBERNETES_VERSION=latest kmend get pods
error: KMEND_KUBERNETES_VERSION: "latest" is no Kubernetes version; write it as in 1.37
[exit 1]
$ kmend get pods --kubernetes-version 1.34,1.37
error: only lint takes several Kubernetes versions
...
[exit 1]
$ KMEND_FEATURE_GATES=envfiles=true kmend completion bash
error: KMEND_FEATURE_GATES: kmend does not know the feature gate "envfiles"
 |
 = help: did you mean EnvFiles?
[exit 1]
$ kmend get pods --feature-gates ImageVolume=false
error: --feature-gates: the feature gate ImageVolume cannot be turned off since Kubernetes 1.36
[exit 1]
$ ! test -e "$KMEND_STORE"
$ kmend version --gates --kubernetes-version 1.36 --feature-gates HPAScaleToZero=true | grep -E '^(HPA|ImageVolume=)'
HPAConfigurableTolerance=true
HPAScaleToZero=true
ImageVolume=true (fixed)
"#,
    );
}

const POD: &str = "
apiVersion: v1
kind: Pod
metadata: {name: once}
spec:
  containers:
  - name: sweep
    image: sweep:1
";

/// The findings of `lint` and of `plan` about the release, which must be the same.
fn found(file: &str, release: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.file("a.yaml", file);
    let run = |line: &str| -> serde_json::Value {
        let printed =
            sandbox.run(&format!("kmend {line} -f a.yaml -o json --kubernetes-version {release} 2> /dev/null || :"));
        serde_json::from_str(&printed).unwrap()
    };
    let told = |findings: &serde_json::Value| -> Vec<String> {
        let ids = ["needs-newer-release", "dropped-field"];
        let own = findings.as_array().unwrap().iter().filter(|one| ids.iter().any(|id| one["id"] == *id));
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        own.map(|one| format!("{} {}: {}", text(&one["severity"]), text(&one["id"]), text(&one["message"]))).collect()
    };
    let (lint, plan) = (told(&run("lint")["findings"]), told(&run("plan")["objects"][0]["findings"]));
    assert_eq!(lint, plan);
    lint
}

#[test]
fn a_dropped_field_is_named_with_the_first_release_that_takes_it() {
    let file = format!("{POD}    restartPolicy: Never\n");
    let told =
        "warning needs-newer-release: the server drops spec.containers[sweep].restartPolicy before Kubernetes 1.35";
    assert_eq!(found(&file, "1.34"), [told]);
    assert!(found(&file, "1.35").is_empty());
    assert!(found(&file, "1.34 --feature-gates ContainerRestartRules=true").is_empty());
    let set = format!("{SET}  updateStrategy: {{rollingUpdate: {{maxUnavailable: 2}}}}\n");
    assert!(found(&set, "1.35")[0].ends_with("rollingUpdate.maxUnavailable before Kubernetes 1.37"));
    Sandbox::new().file("a.yaml", file).play(
        "
$ kmend lint a.yaml --kubernetes-version 1.34 | grep fix:
  fix: move it up to spec if it was meant there; otherwise do without it, or give --kubernetes-version 1.35 [..]
",
    );
}

#[test]
fn a_field_that_no_release_keeps_is_named_with_its_gate() {
    let file = format!("{POD}    lifecycle: {{stopSignal: SIGINT, preStop: {{sleep: {{seconds: 1}}}}}}\n");
    let told = "warning dropped-field: the server drops spec.containers[sweep].lifecycle.stopSignal";
    assert_eq!(found(&file, "1.37"), [told]);
    let file = format!("{POD}  volumes: [{{name: v, emptyDir: {{mode: 0o700}}}}]\n");
    let told = "warning dropped-field: the server drops spec.volumes[v].emptyDir.mode, since the feature gate \
                EmptyDirVolumeMode is off";
    assert_eq!(found(&file, "1.37"), [told]);
}

#[test]
fn a_field_a_value_or_a_kind_of_a_later_release_is_an_error_that_names_it() {
    let driver = "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: d}, \
                  spec: {preventPodSchedulingIfMissing: true}}";
    let service = "{apiVersion: v1, kind: Service, metadata: {name: 3d}, spec: {ports: [{port: 80}]}}";
    let rule = "{apiVersion: resource.k8s.io/v1, kind: DeviceTaintRule, metadata: {name: r}, \
                spec: {taint: {key: a, effect: NoSchedule}}}";
    for (file, told) in [
        (driver, "there is no field spec.preventPodSchedulingIfMissing before Kubernetes 1.37"),
        (service, "metadata.name is refused before Kubernetes 1.36: Invalid value"),
        (rule, "there is no kind `DeviceTaintRule` in `resource.k8s.io/v1` before Kubernetes 1.37"),
    ] {
        let findings = found(file, "1.34");
        let start = format!("error needs-newer-release: {told}");
        assert!(findings.len() == 1 && findings[0].starts_with(&start), "{findings:?}");
        assert!(found(file, "1.37").is_empty());
    }
}

#[test]
fn zeros_a_status_and_what_every_release_refuses_are_not_blamed_on_the_release() {
    assert!(found(&format!("{POD}    tty: false\n    args: []\nstatus: {{message: old}}\n"), "1.34").is_empty());
    assert!(found(&format!("{POD}    imag: a\n    imagePullPolicy: Often\n"), "1.34").is_empty());
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: b}}";
    assert!(found(secret, "1.34").is_empty());
}

#[test]
fn a_store_keeps_its_release_until_it_is_upgraded() {
    Sandbox::new().file("db.yaml", SET).file("policy.yaml", POLICY).play(
        r#"
$ kmend store upgrade
error: there is no store in [..]
...
[exit 1]
$ kmend apply -f db.yaml --kubernetes-version 1.34
statefulset.apps/db created
$ kmend apply --server-side -f policy.yaml --feature-gates MutatingAdmissionPolicy=true
mutatingadmissionpolicy.admissionregistration.k8s.io/team serverside-applied
$ kmend version
kmend [..], which matches Kubernetes 1.34.3
$ ! kmend get apiservices -o name | grep migration
$ kmend get sts --kubernetes-version 1.37
error: the store [..] is of Kubernetes 1.34, and not of 1.37
 |
 = help: `kmend store upgrade --kubernetes-version 1.37` moves it for good; --store DIR names another
[exit 1]
$ kmend store upgrade --kubernetes-version 1.35
The store has moved from Kubernetes 1.34 to 1.35, which changed 0 objects.
$ kmend store upgrade
The store has moved from Kubernetes 1.35 to 1.37, which changed 2 objects.
$ kmend store upgrade
The store is of Kubernetes 1.37 already.
$ kmend get sts db -o jsonpath='{.spec.updateStrategy.rollingUpdate} {.metadata.generation}'
{"maxUnavailable":1,"partition":0} 1
$ kmend get mutatingadmissionpolicy team --show-managed-fields -o jsonpath='{..apiVersion}'
admissionregistration.k8s.io/v1 admissionregistration.k8s.io/v1
$ kmend get apiservices -o name | grep migration
apiservice.apiregistration.k8s.io/v1.storagemigration.k8s.io
$ kmend store upgrade --kubernetes-version 1.36
error: the store [..] is of Kubernetes 1.37, and not of 1.36
 |
 = help: a store cannot move back; make a new one
[exit 1]
"#,
    );
}

#[test]
fn a_local_patch_merges_by_the_chosen_releases_types() {
    let migration = "{apiVersion: storagemigration.k8s.io/v1, kind: StorageVersionMigration, metadata: {name: a}}";
    let sandbox = Sandbox::new();
    sandbox.file("a.yaml", migration);
    sandbox.play(
        r#"
$ kmend patch --local -f a.yaml -p '{}' -o name
storageversionmigration.storagemigration.k8s.io/a
$ kmend patch --local -f a.yaml -p '{}' -o name --kubernetes-version 1.34 2>/dev/null
[exit 1]
$ kmend mkpatch a.yaml a.yaml
{}
$ kmend mkpatch a.yaml a.yaml --kubernetes-version 1.34 2>/dev/null
[exit 1]
"#,
    );
}
