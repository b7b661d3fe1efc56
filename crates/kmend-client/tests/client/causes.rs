//! A plan's reasons come from the trace of the write, on the local store and on a real cluster alike.

use std::sync::Arc;

use kmend_api::Api;
use kmend_client::{Session, advice};

use crate::advice::{deployment, files, object, options, write};
use crate::cluster::Scripted;

/// The reason for each change, as `path: reason`.
fn reasons(history: &[(&str, &str)], how: &str, text: &str) -> Vec<String> {
    let cluster = Arc::new(Scripted::new(|api, request| {
        let mut answer = api.call(request);
        answer.trace = None;
        answer
    }));
    history.iter().for_each(|(how, text)| assert!(write(&Session::new(&cluster.api), how, text)));
    let told = |session: Session, copy: Api| {
        let plan = advice::plan(&session, &copy, &files(text), &options(how), &Default::default()).unwrap();
        Vec::from_iter(plan.objects[0].changes.iter().map(|change| format!("{}: {}", change.path, change.reason)))
    };
    let local = told(Session::new(&cluster.api), cluster.api.fork());
    assert_eq!(local, told(Session::new(&*cluster), Api::scratch(cluster.clone())));
    local
}

#[test]
fn a_default_is_told_from_what_the_strategy_sets() {
    let service = |ty| object("Service", &format!("spec: {{type: {ty}, ports: [{{port: 80}}]}}"));
    let told = reasons(&[("apply", &service("ClusterIP"))], "apply", &service("NodePort"));
    let [policy, port] =
        ["spec.externalTrafficPolicy: default", "spec.ports[80/TCP].nodePort: allocated by the server"];
    assert_eq!(told, [policy, port, "spec.type: "]);
    let told = reasons(&[("apply", &service("NodePort"))], "apply", &service("ClusterIP"));
    assert!(told.contains(&"spec.ports[80/TCP].nodePort: cleared by the server".to_owned()), "{told:?}");
}

#[test]
fn an_admission_plug_in_is_named() {
    let told = reasons(&[], "apply", &object("PersistentVolumeClaim", CLAIM));
    let finalizer =
        "metadata.finalizers[kubernetes.io/pvc-protection]: set by StorageObjectInUseProtection, in admission";
    assert!(told.contains(&finalizer.to_owned()), "{told:?}");
}

const CLAIM: &str = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

#[test]
fn the_hand_over_is_told_from_an_ordinary_removal() {
    let [paused, plain] = ["paused: true,", ""].map(|more| deployment(more, "", ""));
    assert_eq!(reasons(&[("server-side", &paused)], "server-side", &plain), ["spec.paused: left the file"]);
    let handed_over = "spec.paused: client-side apply owned it, and the file omits it";
    assert_eq!(reasons(&[("apply", &paused)], "server-side", &plain), [handed_over]);
}

/// A webhook for new ConfigMaps, on one line.
pub(crate) fn webhook() -> String {
    let rule = r#"{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}"#;
    format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: checks}}, \
         webhooks: [{{name: maps.example.com, clientConfig: {{service: {{namespace: system, name: checks}}}}, \
         rules: [{rule}], admissionReviewVersions: [v1], sideEffects: None}}]}}"
    )
}

/// The findings' ids for the last object, on the local store and on a real cluster that both hold `stored`.
fn findings(stored: &[&str], text: &str) -> [Vec<&'static str>; 2] {
    let cluster = Arc::new(Scripted::new(|api, request| {
        let answer = api.call(request);
        kmend_api::Response::new(answer.code, answer.body)
    }));
    stored.iter().for_each(|text| assert!(write(&Session::new(&cluster.api), "apply", text)));
    let targets =
        [(Session::new(&cluster.api), cluster.api.fork()), (Session::new(&*cluster), Api::scratch(cluster.clone()))];
    targets.map(|(session, copy)| {
        let mut plan = advice::plan(&session, &copy, &files(text), &options("apply"), &Default::default()).unwrap();
        let last = plan.objects.pop().unwrap();
        assert!(last.notes.is_empty(), "{:?}", last.notes);
        last.findings.iter().map(|finding| finding.id).collect()
    })
}

fn in_a_new_namespace(data: &str) -> String {
    let map = object("ConfigMap", &format!("metadata: {{name: a, namespace: it}}, data: {{{data}}}"));
    format!("{}\n---\n{map}", object("Namespace", ""))
}

#[test]
fn a_webhook_is_named_unless_a_dry_run_has_called_it() {
    assert_eq!(findings(&[&webhook()], &object("ConfigMap", "")), [vec!["webhook-not-called"], vec![]]);
    assert_eq!(findings(&[&webhook()], &in_a_new_namespace("")), [["webhook-not-called"]; 2]);
}

#[test]
fn a_clusters_policy_holds_where_no_dry_run_can_ask_it() {
    let policy = crate::lint::policies::policy("object.data.size == 's'", "", "");
    let policy = policy.trim_start_matches("---\n");
    assert_eq!(findings(&[policy], &in_a_new_namespace("size: xl")), [["refused"]; 2]);
    assert!(findings(&[policy], &in_a_new_namespace("size: s")).concat().is_empty());
}

#[test]
fn a_write_that_only_moves_the_resource_version_is_an_update() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: a},
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}";
    let api = Api::in_memory();
    let actions = [(); 3].map(|()| {
        let session = Session::new(&api);
        let plan = advice::plan(&session, &api.fork(), &files(job), &options("server-side"), &Default::default());
        assert!(write(&session, "server-side", job));
        plan.unwrap().objects[0].action.to_string()
    });
    assert_eq!(actions, ["create", "update", "unchanged"]);
}

/// A mutating policy on ConfigMaps and Deployments, and its binding, each on one line.
pub(crate) fn mutating_policy(expression: &str) -> [String; 2] {
    let head = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: sized}, kind: MutatingAdmissionPolicy";
    let rule = r#"{apiGroups: ["*"], apiVersions: [v1], operations: ["*"], resources: [configmaps, deployments]}"#;
    let mutation = format!("{{patchType: ApplyConfiguration, applyConfiguration: {{expression: \"{expression}\"}}}}");
    let spec =
        format!("matchConstraints: {{resourceRules: [{rule}]}}, reinvocationPolicy: Never, mutations: [{mutation}]");
    [format!("{{{head}, spec: {{{spec}}}}}"), format!("{{{head}Binding, spec: {{policyName: sized}}}}")]
}

#[test]
fn a_cluster_that_serves_the_beta_of_mutating_policies_has_their_gate() {
    struct Distant(Api);

    impl kmend_api::Cluster for Distant {
        fn call(&self, request: kmend_api::Request) -> Result<kmend_api::Response, kmend_api::ClusterError> {
            Ok(self.0.call(request))
        }
    }

    for gates in ["", "MutatingAdmissionPolicy=true"] {
        let release = kmend_api::Release::V1_34.with_gates(gates).unwrap();
        assert_eq!(kmend_api::release_of(&Distant(Api::builder().release(release).in_memory())), Ok(release));
    }
}

#[test]
fn a_mutating_policy_is_named() {
    let [policy, binding] = mutating_policy("Object{data: {'size': 's', 'by': 'policy'}}");
    let (map, bound) =
        (|data| object("ConfigMap", &format!("data: {{{data}}}")), [("apply", &*policy), ("apply", &*binding)]);
    let told = reasons(&bound, "apply", &map("size: xl, own: a"));
    assert_eq!(told, ["data.by: set by the policy sized", "data.own: ", "data.size: set by the policy sized"]);
    let told = reasons(&[bound[0], bound[1], ("apply", &map("size: xl, own: a"))], "apply", &map("size: xl, own: b"));
    assert_eq!(told, ["data.own: ", "data.size: changed back by the policy sized"]);
}
