//! What the verbs ask of a cluster that is far away, and has other users.

use std::sync::Mutex;
use std::time::Duration;

use kmend_api::{Api, Cluster, ClusterError, Method, Request, Response, Status};
use kmend_client::{Error, Outcome, Selection, Session, Source, apply, delete, replace};
use serde_json::{Value, json};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// May answer a request in the cluster's stead, or change the cluster before it does.
type Meddler = fn(&Api, &Request, usize) -> Option<Status>;

/// A cluster that is not known to be kmend's own, and remembers the requests about ConfigMaps.
struct Distant {
    api: Api,
    meddler: Meddler,
    asked: Mutex<Vec<Method>>,
}

impl Distant {
    fn new(meddler: Meddler) -> Distant {
        Distant { api: Api::in_memory(), meddler, asked: Mutex::default() }
    }

    /// How many reads and writes there have been since the last call.
    fn count(&self) -> (usize, usize) {
        let asked = std::mem::take(&mut *self.asked.lock().unwrap());
        let reads = asked.iter().filter(|&&method| method == Method::Get).count();
        (reads, asked.len() - reads)
    }

    fn apply(&self, text: &str) -> Vec<String> {
        let results = apply::apply(&Session::new(self), &files(text), &apply::Options::default()).unwrap();
        let said = |result: Result<Outcome, Error>| match result {
            Ok(done) => format!("{} {}", done.object["metadata"]["name"].as_str().unwrap(), done.action),
            Err(error) => error.message().to_owned(),
        };
        results.into_iter().map(said).collect()
    }

    fn stored(&self, name: &str) -> Value {
        self.api.call(Request::get(format!("{MAPS}/{name}"))).into_result().unwrap()
    }
}

impl Cluster for Distant {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        if request.path.starts_with(MAPS) {
            let mut asked = self.asked.lock().unwrap();
            let earlier = asked.iter().filter(|&&method| method == request.method).count();
            asked.push(request.method);
            if let Some(status) = (self.meddler)(&self.api, &request, earlier) {
                return Ok(status.into());
            }
        }
        Ok(self.api.call(request))
    }

    fn concurrency(&self) -> usize {
        4
    }

    fn pause(&self, _: Duration) {}
}

fn files(text: &str) -> Selection {
    Selection::of([Source::new("a.yaml", text)])
}

fn map(name: &str, size: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{size: {size}}}}}\n")
}

fn maps(size: &str) -> String {
    (0..20).map(|number| map(&format!("m{number}"), size)).collect()
}

fn all(action: &str) -> Vec<String> {
    (0..20).map(|number| format!("m{number} {action}")).collect()
}

#[test]
fn many_objects_are_read_with_one_list_and_reported_in_order() {
    let cluster = Distant::new(|_, _, _| None);
    assert_eq!((cluster.apply(&maps("small")), cluster.count()), (all("created"), (1, 20)));
    assert_eq!((cluster.apply(&maps("small")), cluster.count()), (all("unchanged"), (1, 0)));
    assert_eq!((cluster.apply(&maps("large")), cluster.count()), (all("configured"), (1, 20)));
}

#[test]
fn whoever_may_not_list_reads_one_by_one() {
    let cluster = Distant::new(|_, request, _| request.param("limit").map(|_| Status::new(403, "Forbidden", "no")));
    assert_eq!((cluster.apply(&maps("small")), cluster.count()), (all("created"), (21, 20)));
}

#[test]
fn an_object_beyond_the_listed_page_is_still_found() {
    let cluster = Distant::new(|_, _, _| None);
    cluster.apply(&(0..50).map(|number| map(&format!("a{number}"), "small")).collect::<String>());
    cluster.apply(&maps("small"));
    cluster.count();
    assert_eq!((cluster.apply(&maps("small")), cluster.count()), (all("unchanged"), (21, 0)));
}

#[test]
fn an_object_that_is_given_twice_is_written_in_the_files_order() {
    let cluster = Distant::new(|_, _, _| None);
    let said = cluster.apply(&(maps("small") + &map("m3", "large") + &map("m3", "large")));
    assert_eq!(said[20..], ["m3 configured", "m3 unchanged"]);
    assert_eq!(cluster.stored("m3")["data"]["size"], "large");
}

#[test]
fn a_namespace_is_made_before_what_follows_it() {
    let inside = maps("small").replace("{name:", "{namespace: shop, name:");
    let text = format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop}}}}\n{inside}");
    assert_eq!(Distant::new(|_, _, _| None).apply(&text)[1..], all("created"));
}

#[test]
fn an_object_that_appears_meanwhile_is_patched() {
    let cluster = Distant::new(|api, request, _| {
        let theirs = json!({"metadata": {"name": "a"}, "data": {"owner": "them"}});
        (request.method == Method::Post).then(|| api.call(Request::post(MAPS, theirs)));
        None
    });
    assert_eq!(cluster.apply(&map("a", "small")), ["a configured"]);
    assert_eq!(cluster.stored("a")["data"], json!({"owner": "them", "size": "small"}));
}

#[test]
fn a_patch_that_meets_a_conflict_is_made_again_five_times() {
    let cluster = Distant::new(|_, request, earlier| {
        (request.method == Method::Patch && earlier < 8).then(|| Status::new(409, "Conflict", "busy"))
    });
    cluster.apply(&map("a", "small"));
    assert_eq!(cluster.apply(&map("a", "large")), ["busy"]);
    assert_eq!(cluster.apply(&map("a", "large")), ["a configured"]);
    assert_eq!(cluster.count().1, 1 + 6 + 3);
}

#[test]
fn a_refusal_quotes_no_value_of_a_secret() {
    let api = Api::in_memory();
    for values in ["{pin: 73914}", "{name: 73914, labels: 73914}", r#""one\n73914""#, "{pins: [73914]}"] {
        let secret = files(&format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData: {values}"));
        for options in ["server-side", "apply"].map(crate::advice::options) {
            let refusal = apply::apply(&Session::new(&api), &secret, &options).unwrap().remove(0).unwrap_err();
            let told = format!("{refusal} {refusal:?}");
            assert!(told.contains("a.yaml:4:") && !told.contains("73914"), "{told}");
        }
    }
}

#[test]
fn a_forced_replacement_that_fails_after_its_trial_puts_the_old_object_back() {
    let cluster = Distant::new(|_, request, earlier| {
        (request.method == Method::Post && earlier == 2).then(|| Status::new(403, "Forbidden", "denied"))
    });
    cluster.apply(&map("a", "small"));
    let mut options = replace::Options::default();
    options.force = Some(delete::Policy::default());
    let results = replace::replace(&Session::new(&cluster), &files(&map("a", "large")), &options).unwrap();
    assert!(results[0].as_ref().unwrap_err().notes()[0].contains("was put back"));
    assert_eq!(cluster.stored("a")["data"]["size"], "small");
}

#[test]
fn a_brief_apply_keeps_what_names_each_object_and_still_warns_of_one_that_is_going() {
    let (api, warnings) = (Api::in_memory(), Mutex::new(Vec::new()));
    let warn = |warning: &str| warnings.lock().unwrap().push(warning.to_owned());
    let mut options = apply::Options::default();
    options.brief = true;
    let apply = |size: &str| {
        let text = map("a", size).replace("name: a", "name: a, finalizers: [example.com/keep]");
        apply::apply(&Session::new(&api).on_warning(&warn), &files(&text), &options).unwrap().remove(0).unwrap()
    };
    let outcomes = ["small", "small", "large"].map(apply);
    let uid = api.call(Request::delete(format!("{MAPS}/a"))).into_result().unwrap()["metadata"]["uid"].take();
    let metadata = json!({"name": "a", "namespace": "default", "uid": uid});
    for (outcome, action) in outcomes.into_iter().zip(["created", "unchanged", "configured"]) {
        assert_eq!(outcome.action.as_str(), action);
        assert_eq!(outcome.object, json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
    }
    assert!(warnings.lock().unwrap().is_empty());
    apply("huge");
    assert_eq!(*warnings.lock().unwrap(), ["configmap/a is being deleted"]);
}

#[test]
fn an_object_that_outgrows_the_annotation_is_handed_over() {
    let api = Api::in_memory();
    let run = |data: &str, options: &apply::Options| {
        let text = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {data}");
        apply::apply(&Session::new(&api), &files(&text), options).unwrap().remove(0).unwrap().object
    };
    run("{big: x, old: x}", &apply::Options::default());
    let options = crate::advice::options("take");
    assert_eq!(run(&format!("{{big: {}}}", "x".repeat(300_000)), &options)["data"].get("old"), None);
}
