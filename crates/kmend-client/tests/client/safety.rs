//! What is held back on a real cluster, and what is not.

use std::sync::{Arc, Mutex};

use kmend_api::{Api, Body, Method, PatchType, Request, Status};
use kmend_client::advice::{self, Action, Plan, Planned, Reviewer};
use kmend_client::{ErrorKind, Session, apply, delete, replace};
use serde_json::{Value, json};

use crate::advice::{BED, deployment, files, object, options, write};
use crate::cluster::Scripted;

fn cluster(history: &[(&str, &str)]) -> Arc<Scripted> {
    prepared(Scripted::new(Api::call), history)
}

fn prepared(cluster: Scripted, history: &[(&str, &str)]) -> Arc<Scripted> {
    history.iter().for_each(|(how, text)| assert!(write(&Session::new(&cluster.api), how, text), "{how} {text}"));
    Arc::new(cluster)
}

fn plan(cluster: &Arc<Scripted>, text: &str, options: &apply::Options) -> Plan {
    let mut files = files(text);
    files.all = options.prune.is_some();
    advice::plan(&Session::new(&**cluster), &Api::scratch(cluster.clone()), &files, options, &Default::default())
        .unwrap()
}

/// The ids of the traps for which an apply holds objects back. Its plan must say the same.
#[track_caller]
fn held_back(cluster: &Arc<Scripted>, text: &str, options: &apply::Options) -> Vec<String> {
    let (plan, reviewer, mut files) = (plan(cluster, text, options), Reviewer::new(|_| ()), files(text));
    files.all = options.prune.is_some();
    let results = apply::apply(&Session::new(&**cluster).with_reviewer(&reviewer), &files, options).unwrap();
    let is_passed_over = |object: &&Planned| object.findings.iter().any(|one| one.id == "prune-leaves-behind");
    let written = plan.objects.iter().filter(|object| !is_passed_over(object));
    let foreseen: Vec<_> = written.map(|object| object.held_back.is_some()).collect();
    assert_eq!(foreseen, results.iter().map(Result::is_err).collect::<Vec<_>>(), "{results:?}");
    assert!(plan.count(Action::Refused) == 0 && plan.fails() == foreseen.contains(&true));
    let errors =
        results.into_iter().filter_map(Result::err).inspect(|error| assert_eq!(error.kind(), ErrorKind::Unsafe));
    errors.map(|error| error.message().rsplit('[').next().unwrap().replace(']', "")).collect()
}

#[track_caller]
fn holds(history: &[(&str, &str)], (how, text): (&str, &str), ids: &[&str]) {
    assert_eq!(held_back(&cluster(history), text, &options(how)), ids);
}

#[test]
fn a_loss_is_held_back_only_on_a_real_cluster_or_by_request() {
    let (nine, unsaid) = (deployment("replicas: 9,", "", ""), deployment("", "", ""));
    holds(&[("apply", &nine)], ("apply", &unsaid), &["replicas-reset"]);
    let goes_through = |how, is_real: bool, safe: Option<bool>| {
        let (cluster, warned) = (cluster(&[("apply", &nine)]), Mutex::new(false));
        let reviewer = Reviewer::new(|_| *warned.lock().unwrap() = true).safe(safe);
        let session = if is_real { Session::new(&*cluster) } else { Session::new(&cluster.api) };
        let is_written = write(&session.with_reviewer(&reviewer), how, &unsaid);
        assert_eq!(is_written, *warned.lock().unwrap(), "what goes through is warned of");
        is_written
    };
    assert!(goes_through("apply", false, None) && goes_through("apply", true, Some(false)));
    assert!(!goes_through("apply", false, Some(true)));
    assert!(goes_through("replace", true, None) && !goes_through("replace", true, Some(true)));
}

#[test]
fn a_repeated_key_is_held_back_only_if_its_values_differ() {
    for (data, ids) in [
        ("a: x, a: z", &["repeated-yaml-key"][..]),
        ("a: 1, a: '1'", &["repeated-yaml-key"]),
        ("a: x, a: 'x'", &[]),
        ("a: x}, data: {a: x", &[]),
        ("a: x}, data: {b: x", &["repeated-yaml-key"]),
    ] {
        holds(&[], ("apply", &object("ConfigMap", &format!("data: {{{data}}}"))), ids);
    }
    let [first, second] =
        ["a", "b"].map(|name| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n"));
    holds(&[("apply", &second)], ("apply", &(first + &second)), &["repeated-yaml-key"]);
}

#[test]
fn a_merge_key_is_held_back_only_if_it_overwrites_a_value() {
    for (data, ids) in
        [("a: x, <<: {a: z}", &["merge-key-overwrites"][..]), ("a: x, <<: {a: x}", &[]), ("<<: {a: z}, a: x", &[])]
    {
        holds(&[], ("apply", &object("ConfigMap", &format!("data: {{{data}}}"))), ids);
    }
}

#[test]
fn gathered_rules_are_held_only_if_they_would_be_wiped() {
    let role = |rules| {
        let rest = format!("aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{a: b}}}}]}}, rules: [{rules}]");
        object("ClusterRole", &rest).replace("v1", "rbac.authorization.k8s.io/v1")
    };
    let (rule, patch) = ("{nonResourceURLs: [/a], verbs: [get]}", "rules: [{nonResourceURLs: [/a], verbs: [get]}]");
    let history = [("apply", &*role("")), ("merge clusterrole", patch)];
    holds(&history, ("apply", &role("")), &["aggregated-role-has-rules"]);
    holds(&history, ("apply", &role(rule)), &[]);
}

fn stateful_set(service: &str, more: &str) -> String {
    let claim = "{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    deployment(&format!("serviceName: {service}, volumeClaimTemplates: [{claim}], {more}"), "", "")
        .replace("Deployment", "StatefulSet")
}

#[test]
fn only_a_fragment_is_held_at_the_move_to_server_side_apply() {
    let ledger = stateful_set("a", "");
    assert!(plan(&cluster(&[("apply", &ledger)]), &ledger, &options("take")).objects[0].findings.is_empty());
    holds(&[("apply", &deployment("paused: true,", "", ""))], ("server-side", &deployment("", "", "")), &[]);

    let map = |data| object("ConfigMap", &format!("data: {{{data}}}"));
    let history = [("apply", &*map("a: x, b: x, c: x"))];
    holds(&history, ("server-side", &map("a: x, b: x")), &[]);
    holds(&history, ("server-side", &map("a: x, d: x")), &["ssa-takeover-deletes"]);

    let secret = |labels, key| {
        format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a, labels: {{{labels}}}}}, stringData: {{{key}}}}}")
    };
    holds(&[("apply", &secret("a: x", ""))], ("server-side", &secret("", "")), &[]);
    let cluster = cluster(&[("apply", &secret("a: x, b: x", "key: x"))]);
    let planned = plan(&cluster, &secret("", "key: x"), &options("server-side")).objects.remove(0);
    let takeover = planned.findings.iter().find(|finding| finding.id == "ssa-takeover-deletes").unwrap();
    assert!(takeover.message.ends_with("omits: metadata.labels.a and metadata.labels.b"), "{takeover:?}");

    let service = |ports| object("Service", &format!("spec: {{selector: {{a: b, c: d, e: f}}, {ports}}}"));
    let history = [("apply", &*service("ports: [{port: 80}]"))];
    holds(&history, ("server-side", &service("")), &["ssa-takeover-deletes"]);
}

#[test]
fn what_a_webhook_puts_back_is_not_lost() {
    let injecting = Scripted::new(|api, mut request| {
        if let Body::Json(bed) = &mut request.body {
            bed.get_mut("rows").and_then(Value::as_array_mut).into_iter().for_each(|rows| rows.push(json!("sidecar")));
        }
        api.call(request)
    });
    let bed = |rows| object("Bed", &format!("rows: [{rows}]"));
    let cluster = prepared(injecting, &[("create", BED), ("apply", &bed("a")), ("merge bed", "rows: [a, sidecar]")]);
    assert!(held_back(&cluster, &bed("b"), &options("apply")).is_empty());
    assert!(write(&Session::new(&cluster.api), "merge bed", "rows: [b, sidecar, theirs]"));
    assert_eq!(held_back(&cluster, &bed("c"), &options("apply")), ["custom-list-replaced"]);
}

#[test]
fn a_user_who_may_patch_and_not_get_is_guarded_too() {
    let blind =
        Scripted::new(|api, request| match request.method == Method::Get && request.path.contains("/deployments") {
            true => Status::new(403, "Forbidden", "no").into(),
            false => api.call(request),
        });
    let cluster = prepared(blind, &[("server-side", &deployment("replicas: 9,", "", ""))]);
    assert_eq!(held_back(&cluster, &deployment("", "", ""), &options("server-side")), ["replicas-reset"]);
    assert!(held_back(&cluster, &deployment("replicas: 8,", "", ""), &options("server-side")).is_empty());
}

#[test]
fn force_is_held_where_data_goes_with_the_object() {
    let claim = |class| {
        let spec = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";
        object("PersistentVolumeClaim", &format!("spec: {{storageClassName: {class}, {spec}}}"))
    };
    let history = [("apply", &*claim("slow")), ("merge pvc", "metadata: {finalizers: null}")];
    holds(&history, ("force", &claim("fast")), &[]);
    let bound = cluster(&history[..1]);
    let status = "/api/v1/namespaces/default/persistentvolumeclaims/it/status";
    assert!(
        bound.api.call(Request::patch(status, PatchType::Merge, json!({"status": {"phase": "Bound"}}))).is_success()
    );
    assert_eq!(held_back(&bound, &claim("fast"), &options("force")), ["force-deletes-data"]);
    let (reviewer, mut forced) = (Reviewer::new(|_| ()), replace::Options::default());
    forced.force = Some(delete::Policy::default());
    let replaced = replace::replace(&Session::new(&*bound).with_reviewer(&reviewer), &files(&claim("fast")), &forced);
    assert_eq!(replaced.unwrap().remove(0).unwrap_err().kind(), ErrorKind::Unsafe);

    let deleting = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},";
    holds(&[("apply", &stateful_set("a", deleting))], ("force", &stateful_set("b", deleting)), &["force-deletes-data"]);
    holds(&[("apply", &stateful_set("a", ""))], ("force", &stateful_set("b", "")), &[]);

    let everywhere = BED.replace("Namespaced", "Cluster");
    holds(&[("apply", BED), ("create", &object("Bed", "a: b"))], ("force", &everywhere), &["force-deletes-data"]);
}

#[test]
fn pruning_is_held_where_it_takes_more_than_it_names() {
    let pruning = |kinds: &[&str]| {
        let mut options = apply::Options::default();
        options.prune = Some(apply::Prune::new(kinds.iter().map(|&kind| kind.to_owned()).collect()).unwrap());
        options
    };
    let inside = |kind, name| object(kind, &format!("metadata: {{name: {name}, namespace: it}}"));
    let (namespace, app) = (object("Namespace", ""), object("ConfigMap", ""));
    let held = |history: &[(&str, &str)], file: &str| {
        held_back(&cluster(&[&[("apply", &*namespace)], history].concat()), file, &pruning(&[]))
    };
    assert_eq!(held(&[("create", &inside("Secret", "records"))], &app), ["prune-takes-contents"]);
    assert_eq!(held(&[], &inside("ConfigMap", "new")), ["prune-takes-contents"]);
    let usual =
        [("create", &*inside("ServiceAccount", "default")), ("create", &inside("ConfigMap", "kube-root-ca.crt"))];
    assert!(held(&usual, &app).is_empty());

    let kinds = ["apiextensions.k8s.io/v1/CustomResourceDefinition", "example.com/v1/Bed"];
    let history = [("apply", BED), ("apply", &object("Bed", "a: b"))];
    assert_eq!(held_back(&cluster(&history), &app, &pruning(&kinds[..1])), ["prune-takes-contents"]);
    assert!(held_back(&cluster(&history), &app, &pruning(&kinds)).is_empty());
}

#[test]
fn a_definition_is_held_where_it_drops_a_field_that_objects_have() {
    let with = |fields: &str| {
        let rows = format!("rows: {{type: array, items: {{type: object, properties: {{{fields}}}}}}}");
        BED.replace("x-kubernetes-preserve-unknown-fields: true", &format!("properties: {{{rows}}}"))
    };
    let [a, b, c] = ["a: {type: string},", "b: {type: string},", "c: {type: string, default: x},"];
    let (whole, bed) = (with(&[a, b, c].concat()), object("Bed", "rows: [{a: x}]"));
    for how in ["apply", "server-side"] {
        let history = [(how, &*whole), ("apply", &bed)];
        holds(&history, (how, &with(&[b, c].concat())), &["definition-drops-stored-field"]);
        holds(&history, (how, &with(a)), &[]);
        holds(&history, (how, BED), &[]);
        let moved = format!("{}\n---\n{}", object("Bed", "rows: [{b: x}]"), with(b));
        holds(&[(how, &whole), (how, &bed)], (how, &moved), &[]);
    }
    holds(&[("apply", BED), ("create", &bed)], ("apply", &with(b)), &["definition-drops-stored-field"]);
}
