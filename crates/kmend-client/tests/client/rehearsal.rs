//! `plan` on a real cluster, whose dry run decides each step.

use std::sync::Arc;

use kmend_api::{Api, Body, Method, Request, Response, Status};
use kmend_client::advice::{self, Action, Plan};
use kmend_client::{Selection, Session, Source, apply};
use serde_json::{Value, json};

use crate::advice::{BED, files, object, options, write};
use crate::cluster::Scripted;

/// A cluster that has had these applies, and gives the script's refusals. It fails the test if it is written to.
fn cluster(applied: &[&str], refuse: fn(&Request) -> Option<Status>) -> Arc<Scripted> {
    let cluster = Scripted::new(move |api, request| {
        let is_dry = match &request.body {
            Body::Json(options) if request.method == Method::Delete => options["dryRun"] == json!(["All"]),
            _ => request.method == Method::Get || request.param("dryRun").is_some(),
        };
        assert!(is_dry, "a plan writes nothing");
        refuse(&request).map_or_else(|| api.call(request), Response::from)
    });
    applied.iter().for_each(|text| assert!(write(&Session::new(&cluster.api), "apply", text), "{text}"));
    Arc::new(cluster)
}

fn plan_with(cluster: &Arc<Scripted>, files: &Selection, options: &apply::Options) -> Plan {
    advice::plan(&Session::new(&**cluster), &Api::scratch(cluster.clone()), files, options, &Default::default())
        .unwrap()
}

/// `prune` prunes all; the other ways are those of [`options`].
fn plan(cluster: &Arc<Scripted>, how: &str, documents: &[&str]) -> Plan {
    let (mut files, mut options) = (files(&documents.join("\n---\n")), options(how));
    (files.all, options.prune) = (how == "prune", (how == "prune").then(Default::default));
    plan_with(cluster, &files, &options)
}

/// Each object's action, with a `?` if it is unconfirmed.
fn actions(plan: &Plan) -> String {
    let told = plan.objects.iter().map(|one| format!("{}{}", one.action, one.unconfirmed.as_ref().map_or("", |_| "?")));
    told.collect::<Vec<_>>().join(" ")
}

fn map(name: &str, size: &str) -> String {
    object("ConfigMap", &format!("metadata: {{name: {name}}}, data: {{size: {size}}}"))
}

fn denied() -> Status {
    Status::new(403, "Forbidden", r#"it is forbidden: User "ada" cannot do that"#)
}

#[test]
fn force_follows_a_refusal_that_only_the_cluster_makes() {
    let frozen = |request: &Request| (request.method == Method::Patch).then(|| Status::new(422, "Invalid", "frozen"));
    let cluster = cluster(&[&map("a", "small")], frozen);
    assert_eq!(actions(&plan(&cluster, "apply", &[&map("a", "large")])), "refused");
    let forced = plan(&cluster, "force", &[&map("a", "large")]);
    assert_eq!(actions(&forced), "recreate?");
    assert_eq!(forced.objects[0].result.as_ref().unwrap()["data"]["size"], "large");
}

#[test]
fn a_finalizer_only_delays_force() {
    let held =
        |size| object("ConfigMap", &format!("metadata: {{name: a, finalizers: [a.b/c]}}, immutable: true, {size}"));
    assert_eq!(actions(&plan(&cluster(&[&held("")], |_| None), "force", &[&held("data: {a: b}")])), "recreate?");
}

#[test]
fn pruning_follows_a_write_that_only_the_cluster_takes() {
    let lenient = Scripted::new(|api, mut request| {
        if let Body::Json(Value::Object(object)) = &mut request.body {
            object.remove("ofALaterRelease");
        }
        api.call(request)
    });
    assert!(write(&Session::new(&lenient.api), "apply", &map("old", "small")));
    let (mut files, mut options) = (files(&object("ConfigMap", "ofALaterRelease: 1")), options("apply"));
    (files.all, options.prune) = (true, Some(Default::default()));
    options.write.validation = Some(kmend_client::Validation::Strict);
    assert_eq!(actions(&plan_with(&Arc::new(lenient), &files, &options)), "create delete");
}

#[test]
fn pruning_stops_where_the_cluster_refuses() {
    let [a, b, c] = ["a", "b", "c"].map(|name| map(name, "small"));
    let guarded = |request: &Request| {
        (request.method == Method::Delete && request.path.ends_with("/b")).then(|| Status::new(422, "Invalid", "kept"))
    };
    assert_eq!(actions(&plan(&cluster(&[&a, &b, &c], guarded), "prune", &[&a])), "unchanged refused");

    let confined = cluster(&[&a, &b], |request| (request.path == "/api/v1/namespaces").then(denied));
    let planned = plan(&confined, "prune", &[&a]);
    assert_eq!((actions(&planned).as_str(), planned.errors.len()), ("unchanged delete", 1));
}

#[test]
fn the_rest_is_pruned_for_a_user_who_may_not_list_namespaces() {
    let confined = Scripted::new(|api, request| match request.path == "/api/v1/namespaces" {
        true => denied().into(),
        false => api.call(request),
    });
    assert!(write(&Session::new(&confined), "apply", &map("old", "small")));
    let (mut files, mut options) = (files(&map("new", "small")), options("apply"));
    (files.all, options.prune) = (true, Some(Default::default()));
    let results = apply::apply(&Session::new(&confined), &files, &options).unwrap();
    let done: Vec<_> =
        results.iter().map(|result| result.as_ref().map_or("failed", |done| done.action.as_str())).collect();
    assert_eq!(done, ["created", "pruned", "failed"]);
}

#[test]
fn a_custom_resource_needs_no_readable_definition() {
    let closed = |request: &Request| request.path.contains("customresourcedefinitions").then(denied);
    let [old, new] = ["size: 1", "size: 2"].map(|fields| object("Bed", fields));
    assert_eq!(actions(&plan(&cluster(&[BED, &old], closed), "apply", &[&new])), "update");
    let read_only =
        |request: &Request| (request.method != Method::Get || request.path.contains("definitions")).then(denied);
    let predicted = plan(&cluster(&[BED, &old], read_only), "apply", &[&new]);
    assert_eq!((actions(&predicted).as_str(), &predicted.objects[0].changes[0].after), ("update?", &json!(2)));
}

#[test]
fn not_found_is_excused_only_for_what_the_run_creates() {
    let needy = |request: &Request| {
        let is_map = request.method == Method::Post && request.path.ends_with("/configmaps");
        is_map.then(|| Status::new(403, "Forbidden", r#"denied: service account "robot" not found"#))
    };
    let (cluster, a) = (cluster(&[], needy), map("a", "small"));
    let named = |kind, name| object(kind, &format!("metadata: {{name: {name}}}"));
    assert_eq!(actions(&plan(&cluster, "apply", &[&a])), "refused");
    assert_eq!(actions(&plan(&cluster, "apply", &[&named("ServiceAccount", "other"), &a])), "create refused");
    assert_eq!(actions(&plan(&cluster, "apply", &[&named("Secret", "robot"), &a])), "create refused");
    assert_eq!(actions(&plan(&cluster, "apply", &[&named("ServiceAccount", "robot"), &a])), "create create?");
}

#[test]
fn what_the_run_creates_first_is_foreseen_and_marked() {
    let inside = object("Bed", "metadata: {name: a, namespace: it}");
    let planned = plan(&cluster(&[], |_| None), "apply", &[&object("Namespace", ""), BED, &inside]);
    assert_eq!(actions(&planned), "create create create?");
}

#[test]
fn a_reader_gets_the_prediction_and_a_writer_the_refusal() {
    let (old, new, secret) = (map("a", "small"), map("a", "large"), object("Secret", ""));
    let reader = cluster(&[&old, &map("b", "small")], |request| (request.method != Method::Get).then(denied));
    assert_eq!(actions(&plan(&reader, "prune", &[&new, &secret])), "update? create? delete?");
    assert_eq!(actions(&plan(&reader, "apply", &[&old, &map("c", "[]")])), "unchanged refused?");
    let writer = cluster(&[&old], |request| (request.method == Method::Post).then(denied));
    assert_eq!(actions(&plan(&writer, "apply", &[&secret, &new])), "refused update");
}

#[test]
fn dropping_the_last_finalizer_is_a_delete() {
    let with = |finalizers| object("ConfigMap", &format!("metadata: {{name: it, finalizers: [{finalizers}]}}"));
    let cluster = cluster(&[&with("a.b/c, a.b/d")], |_| None);
    assert!(cluster.api.call(Request::delete("/api/v1/namespaces/default/configmaps/it")).is_success());
    for (finalizers, action) in [("a.b/c", Action::Update), ("", Action::Delete)] {
        assert_eq!(plan(&cluster, "apply", &[&with(finalizers)]).objects[0].action, action);
        let (session, files) = (Session::new(&cluster.api), files(&with(finalizers)));
        let local = advice::plan(&session, &cluster.api.fork(), &files, &options("apply"), &Default::default());
        assert_eq!(local.unwrap().objects[0].action, action);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_among_the_errors() {
    let files = Selection::of([Source::new("good.yaml", map("a", "small")), Source::new("bad.yaml", "a: b\nc: [")]);
    let printed = plan_with(&cluster(&[], |_| None), &files, &options("apply")).into_value();
    assert_eq!(
        (&printed["errors"][0]["file"], &printed["objects"][0]["confirmed"]),
        (&json!("bad.yaml"), &json!(true))
    );
}

#[test]
fn a_user_who_may_create_and_not_patch_is_no_reader() {
    let cluster = cluster(&[&map("a", "small")], |request| (request.method == Method::Patch).then(denied));
    assert_eq!(actions(&plan(&cluster, "apply", &[&map("a", "large")])), "refused");
}
