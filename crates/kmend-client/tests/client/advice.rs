//! `plan` and the review of writes. Each trap is met once, and missed narrowly once.

use std::sync::{Arc, Mutex};

use kmend_api::{Api, Body, Cluster, ClusterError, Method, PatchType, Request, Response, Status};
use kmend_client::advice::{self, Action, Op, Planned, Reviewer};
use kmend_client::patch::{self, Patch};
use kmend_client::{Selection, Session, Source, apply, create, replace};
use serde_json::json;

pub(crate) const BED: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: beds.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Bed, plural: beds}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

pub(crate) fn object(kind: &str, fields: &str) -> String {
    let version = if kind == "Bed" { "example.com/v1" } else { "v1" };
    let metadata = if fields.contains("metadata") { "" } else { "metadata: {name: it}, " };
    format!("{{apiVersion: {version}, kind: {kind}, {metadata}{fields}}}")
}

/// A Deployment with more fields in its spec, its Pod and its container. Each of those is empty or ends with a comma.
pub(crate) fn deployment(spec: &str, pod: &str, container: &str) -> String {
    let template = format!(
        "{{metadata: {{labels: {{a: b, c: d}}}}, spec: {{{pod} containers: [{{{container} name: app, image: i:1}}]}}}}"
    );
    let selector = if spec.contains("selector") { "" } else { "selector: {matchLabels: {a: b}}," };
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: it}}, spec: {{{spec} {selector} template: {template}}}}}"
    )
}

pub(crate) fn files(text: &str) -> Selection {
    Selection::of([Source::new("it.yaml", format!("---\n{text}"))])
}

/// `apply`, `server-side`, `take` (server-side, with conflicts forced) or `force`.
pub(crate) fn options(how: &str) -> apply::Options {
    let mut options = apply::Options::default();
    let (mut client, mut server) = (apply::ClientSide::default(), apply::ServerSide::default());
    (client.force, server.force_conflicts) = (how == "force", how == "take");
    options.mode = match how {
        "server-side" | "take" => apply::Mode::ServerSide(server),
        _ => apply::Mode::ClientSide(client),
    };
    options
}

/// Writes a file as `how` says; `merge KIND` and `strategic KIND` send it as a patch. Gives whether that succeeds.
pub(crate) fn write(session: &Session, how: &str, text: &str) -> bool {
    match how.split_once(' ') {
        Some((ty, kind)) => {
            let ty = if ty == "merge" { PatchType::Merge } else { PatchType::Strategic };
            let (patch, it) = (Patch::parse(Source::new("patch", text), ty).unwrap(), Selection::named([kind, "it"]));
            patch::patch(session, &it, &patch, &Default::default()).unwrap()[0].is_ok()
        }
        None if how == "create" => create::create(session, &files(text), &Default::default()).unwrap()[0].is_ok(),
        None if how == "replace" => replace::replace(session, &files(text), &Default::default()).unwrap()[0].is_ok(),
        None => apply::apply(session, &files(text), &options(how)).unwrap()[0].is_ok(),
    }
}

pub(crate) fn after(history: &[(&str, &str)]) -> Api {
    let api = Api::in_memory();
    for (how, text) in [("create", BED)].iter().chain(history) {
        assert!(write(&Session::new(&api), how, text), "{how} {text}");
    }
    api
}

pub(crate) fn plan(api: &Api, how: &str, text: &str) -> Planned {
    advice::plan(&Session::new(api), &api.fork(), &files(text), &options(how), &Default::default())
        .unwrap()
        .objects
        .remove(0)
}

/// The warnings of a real write, on a copy.
pub(crate) fn warnings(api: &Api, how: &str, text: &str) -> String {
    let (heard, copy) = (Mutex::new(String::new()), api.fork());
    let reviewer = Reviewer::new(|warning| heard.lock().unwrap().push_str(warning.message()));
    write(&Session::new(&copy).with_reviewer(&reviewer), how, text);
    heard.lock().unwrap().clone()
}

/// After `history`, the first write meets the trap, in its plan and for real, and the second meets none.
#[track_caller]
fn trap(id: &str, history: &[(&str, &str)], met: (&str, &str), missed: (&str, &str)) {
    let api = after(history);
    assert!(warnings(&api, met.0, met.1).contains(&format!("[{id}]")), "the write is not warned");
    assert_eq!(warnings(&api, missed.0, missed.1), "");
    let ids = |(how, text)| plan(&api, how, text).findings.iter().map(|finding| finding.id).collect::<Vec<_>>();
    let is_apply = |how| ["apply", "server-side", "take"].contains(&how);
    assert!(!is_apply(met.0) || ids(met).contains(&id), "the plan does not name it");
    assert!(!is_apply(missed.0) || ids(missed).is_empty(), "{:?}", ids(missed));
}

#[test]
fn ssa_takeover_deletes() {
    let [whole, part] = ["a: x, b: x", "c: x"].map(|data| object("ConfigMap", &format!("data: {{{data}}}")));
    trap("ssa-takeover-deletes", &[("apply", &whole)], ("server-side", &part), ("server-side", &whole));
}

#[test]
fn duplicate_removal_deletes_all() {
    let [twice, once, none] = ["{name: A}, {name: A}, {name: B}", "{name: A}", "{name: B}"]
        .map(|env| deployment("", "", &format!("env: [{env}],")));
    trap("duplicate-removal-deletes-all", &[("apply", &twice)], ("apply", &once), ("apply", &none));
}

#[test]
fn replicas_reset() {
    let [nine, one, unsaid] = ["replicas: 9,", "replicas: 1,", ""].map(|spec| deployment(spec, "", ""));
    for how in ["apply", "server-side"] {
        trap("replicas-reset", &[(how, &nine)], (how, &unsaid), (how, &one));
    }
    let scaled = [("apply", unsaid.as_str()), ("merge deployment", "spec: {replicas: 9}")];
    trap("replicas-reset", &scaled, ("replace", &unsaid), ("apply", &deployment("paused: true,", "", "")));
}

#[test]
fn dropped_map_takes_others_keys() {
    let [labelled, plain, empty] = [", labels: {a: b}", "", ", labels: {}"]
        .map(|more| object("ConfigMap", &format!("metadata: {{name: it{more}}}")));
    let history = [("apply", labelled.as_str()), ("merge configmap", "metadata: {labels: {c: d}}")];
    trap("dropped-map-takes-others-keys", &history, ("apply", &plain), ("apply", &empty));
    let probed = deployment("", "", "livenessProbe: {tcpSocket: {port: 80}},");
    assert_eq!(warnings(&after(&[("apply", &probed)]), "apply", &deployment("", "", "")), "", "defaults are nobody's");
}

#[test]
fn custom_list_replaced() {
    let [mine, both] = ["{name: a}", "{name: b}"].map(|rows| object("Bed", &format!("rows: [{rows}]")));
    let history = [("apply", mine.as_str()), ("merge bed", "rows: [{name: a}, {name: b}]")];
    trap("custom-list-replaced", &history, ("apply", &mine), ("apply", &both));
}

#[test]
fn merge_patch_replaces_list() {
    let patch = "spec: {template: {spec: {containers: [{name: app, image: i:2}]}}}";
    let live = deployment("", "", "args: [a],");
    trap(
        "merge-patch-replaces-list",
        &[("apply", &live)],
        ("merge deployment", patch),
        ("strategic deployment", patch),
    );
    assert_eq!(warnings(&after(&[("apply", &deployment("", "", ""))]), "merge deployment", patch), "");
}

#[test]
fn replace_drops_fields() {
    let [mine, theirs] = ["a: x", "b: x"].map(|data| object("ConfigMap", &format!("data: {{{data}}}")));
    let history = [("create", mine.as_str()), ("merge configmap", "data: {b: x}")];
    trap("replace-drops-fields", &history, ("replace", &mine), ("replace", &theirs));
}

#[test]
fn secret_in_last_applied() {
    let secret = object("Secret", "data: {a: eA==}");
    trap("secret-in-last-applied", &[], ("apply", &secret), ("server-side", &secret));
}

#[test]
fn stringdata_not_pruned() {
    let [two, one, changed] =
        ["a: x, b: x", "a: x", "a: z, b: x"].map(|data| object("Secret", &format!("stringData: {{{data}}}")));
    trap("stringdata-not-pruned", &[("server-side", &two)], ("server-side", &one), ("server-side", &changed));
}

#[test]
fn service_account_alias() {
    let pods = ["serviceAccountName: a,", "", "serviceAccountName: '', serviceAccount: '',"];
    let [with, without, cleared] = pods.map(|pod| deployment("", pod, ""));
    trap("service-account-alias", &[("apply", &with)], ("apply", &without), ("apply", &cleared));
}

#[test]
fn no_last_applied() {
    let (old, new) = (deployment("", "", "tty: true,"), deployment("", "", ""));
    trap("no-last-applied", &[("create", &old)], ("apply", &new), ("apply", &old));
}

#[test]
fn co_owned_field_stays() {
    let [made, full, less] =
        ["a: x", "a: x, b: x", "b: x"].map(|data| object("ConfigMap", &format!("data: {{{data}}}")));
    trap(
        "co-owned-field-stays",
        &[("create", &made), ("server-side", &full)],
        ("server-side", &less),
        ("server-side", &made),
    );
}

#[test]
fn stays_headless() {
    let specs = ["clusterIP: None, ports: [{port: 1}]", "ports: [{port: 1}]", "clusterIP: None, ports: [{port: 2}]"];
    let [headless, routed, changed] = specs.map(|spec| object("Service", &format!("spec: {{{spec}}}")));
    trap("stays-headless", &[("apply", &headless)], ("apply", &routed), ("apply", &changed));
}

#[test]
fn old_alternative_stays() {
    let from = "valueFrom: {fieldRef: {fieldPath: metadata.name}}";
    let [literal, switched, cleared] = ["value: x", from, &format!("value: null, {from}")]
        .map(|env| deployment("", "", &format!("env: [{{name: A, {env}}}],")));
    trap("old-alternative-stays", &[("create", &literal)], ("apply", &switched), ("apply", &cleared));
}

#[test]
fn old_volume_source_stays() {
    let [old, new] = ["emptyDir: {}", "secret: {secretName: s}"]
        .map(|source| deployment("", &format!("volumes: [{{name: v, {source}}}],"), ""));
    trap("old-volume-source-stays", &[("create", &old)], ("take", &new), ("apply", &new));
}

#[test]
fn defaulted_rolling_update() {
    let (rolling, recreate) = (deployment("", "", ""), deployment("strategy: {type: Recreate},", "", ""));
    trap("defaulted-rolling-update", &[("server-side", &rolling)], ("server-side", &recreate), ("apply", &recreate));
}

#[test]
fn exported_metadata() {
    let (clean, last) = (object("Bed", "size: 1"), r#"{"metadata":{"name":"it","resourceVersion":"1"}}"#);
    let poison = format!("metadata: {{annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{last}'}}}}");
    trap("exported-metadata", &[("apply", &clean), ("merge bed", &poison)], ("apply", &clean), ("replace", &clean));
}

#[test]
fn immutable_selector() {
    let selectors = ["{a: b}", "{a: b, c: d}", "{a: b}, matchExpressions: []"];
    let [old, new, respelled] =
        selectors.map(|labels| deployment(&format!("selector: {{matchLabels: {labels}}},"), "", ""));
    trap("immutable-selector", &[("apply", &old)], ("apply", &new), ("apply", &respelled));
}

#[test]
fn force_deletes_first() {
    let api = after(&[("apply", &object("ConfigMap", "immutable: true, data: {a: x}"))]);
    let refused = plan(&api, "force", &object("ConfigMap", "data: {'not a key': x}"));
    assert_eq!(
        refused.findings.iter().map(|finding| finding.id).collect::<Vec<_>>(),
        ["refused", "force-deletes-first", "immutable-field"]
    );
    let recreated = plan(&api, "force", &object("ConfigMap", "data: {a: z}"));
    let ids: Vec<_> = recreated.findings.iter().map(|finding| finding.id).collect();
    assert_eq!((recreated.action, ids), (Action::Recreate, vec!["immutable-field"]));
}

#[test]
fn drift_is_told_from_defaults() {
    let file = deployment("", "", "");
    let api = after(&[
        ("create", &file),
        ("apply", &file),
        ("merge deployment", "spec: {strategy: {rollingUpdate: {maxSurge: 7}}}"),
    ]);
    let planned = plan(&api, "apply", &file);
    let told: Vec<_> = planned.changes.iter().map(|change| (change.op, change.path.as_str())).collect();
    assert_eq!((planned.action, told), (Action::Unchanged, vec![(Op::Drift, "spec.strategy.rollingUpdate.maxSurge")]));
}

/// A cluster whose admission labels what is patched, adds a key to the ConfigMap `fine`, and lets no other be created.
struct Admitting(Api);

impl Cluster for Admitting {
    fn call(&self, mut request: Request) -> Result<Response, ClusterError> {
        assert!(request.method == Method::Get || request.param("dryRun").is_some(), "a plan writes nothing");
        match (request.method, &mut request.body) {
            (Method::Post, Body::Json(new)) if new["metadata"]["name"] == "fine" => {
                new["data"] = json!({"injected": "x"})
            }
            (Method::Post, _) => return Ok(Status::new(403, "Forbidden", "denied by policy").into()),
            (Method::Patch, Body::Json(patch)) => patch["metadata"]["labels"] = json!({"seen": "true"}),
            _ => {}
        }
        Cluster::call(&self.0, request)
    }
}

#[test]
fn a_real_cluster_has_the_last_word() {
    let cluster = Arc::new(Admitting(after(&[("apply", &object("ConfigMap", "data: {a: x}"))])));
    let text = ["data: {a: z}", "metadata: {name: new}", "metadata: {name: fine}"]
        .map(|fields| object("ConfigMap", fields))
        .join("\n---\n");
    let (session, copy) = (Session::new(&*cluster), Api::scratch(cluster.clone()));
    let plan = advice::plan(&session, &copy, &files(&text), &options("apply"), &Default::default()).unwrap();
    let reasons: Vec<_> =
        plan.objects[0].changes.iter().map(|change| (change.path.as_str(), change.reason.as_str())).collect();
    assert_eq!(reasons, [("data.a", ""), ("metadata.labels.seen", "changed by the server")]);
    assert!(
        plan.objects[1].action == Action::Refused && plan.objects[1].findings[0].message.contains("denied by policy")
    );
    assert_eq!(plan.objects[2].notes, ["changed by the server: data.injected"]);
}

#[test]
fn a_plan_keeps_its_results_as_it_is_asked_to() {
    let (api, file) = (Api::in_memory(), files(&object("Secret", "stringData: {a: b}")));
    let kept = [advice::Results::Kept, advice::Results::ForJson, advice::Results::Dropped].map(|results| {
        let mut showing = advice::Options::default();
        showing.results = results;
        let plan = advice::plan(&Session::new(&api), &api.fork(), &file, &options("apply"), &showing).unwrap();
        (plan.objects[0].result.is_some(), plan.into_value()["objects"][0]["result"]["data"]["a"].clone())
    });
    assert_eq!(kept, [(true, json!("***")), (false, json!("***")), (false, json!(null))]);
}
