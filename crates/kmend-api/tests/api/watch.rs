//! Watches: order, selectors, bookmarks and the end of history.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Poll, Wake, Waker};

use kmend_api::{Api, Method, Request, Watch};
use serde_json::{Value, json};

use crate::custom::{THINGS, definition, thing};
use crate::{CONFIG_MAPS, config_map, create, delete, patch, path};

pub(crate) fn start(api: &Api, query: &str) -> Watch {
    api.watch(&Request::from_url(Method::Get, &format!("{CONFIG_MAPS}?watch=1&{query}"))).unwrap()
}

pub(crate) fn drain(watch: &mut Watch) -> Vec<Value> {
    let next = || match watch.poll_next(Waker::noop()) {
        Poll::Ready(line) => line.map(|line| serde_json::from_slice(&line).unwrap()),
        Poll::Pending => None,
    };
    std::iter::from_fn(next).collect()
}

fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect()
}

#[test]
fn an_object_enters_and_leaves_a_selector() {
    let (api, url) = (Api::in_memory(), format!("{CONFIG_MAPS}/a"));
    let mut watch = start(&api, "labelSelector=lit");
    create(&api, config_map("a")).unwrap();
    for value in [json!("1"), json!("1"), json!("2"), Value::Null, json!("3")] {
        patch(&api, &url, json!({"metadata": {"labels": {"lit": value}}})).unwrap();
    }
    delete(&api, &url).unwrap();
    assert_eq!(types(&drain(&mut watch)), ["ADDED", "MODIFIED", "DELETED", "ADDED", "DELETED"]);
}

#[test]
fn initial_events_end_in_a_bookmark() {
    let api = Api::in_memory();
    create(&api, config_map("a")).unwrap();
    let events =
        drain(&mut start(&api, "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"));
    assert_eq!(types(&events), ["ADDED", "BOOKMARK"]);
    assert_eq!(events[1]["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
}

#[test]
fn a_watch_from_forgotten_history_gets_a_410() {
    let (api, url) = (Api::in_memory(), format!("{CONFIG_MAPS}/a"));
    let first = create(&api, config_map("a")).unwrap();
    let filler = "x".repeat(1_000_000);
    for round in 0..40 {
        patch(&api, &url, json!({"data": {"a": format!("{round}{filler}")}})).unwrap();
    }
    let events =
        drain(&mut start(&api, &format!("resourceVersion={}", first["metadata"]["resourceVersion"].as_str().unwrap())));
    assert_eq!((types(&events), &events[0]["object"]["code"]), (vec!["ERROR"], &json!(410)));
}

/// A watch that is polled only once it has been woken, as a runtime does it.
struct Task {
    watch: Watch,
    wakes: Arc<Wakes>,
    polled_at: Option<usize>,
    /// The type of each event, and `END`.
    heard: Vec<String>,
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

impl Task {
    fn start(api: &Api, url: &str) -> Task {
        let watch = api.watch(&Request::from_url(Method::Get, &format!("{url}&watch=1"))).unwrap();
        let mut task = Task { watch, wakes: Arc::default(), polled_at: None, heard: Vec::new() };
        task.run();
        task
    }

    fn wakes(&self) -> usize {
        self.wakes.0.load(Ordering::SeqCst)
    }

    /// What it has heard since the last call.
    fn run(&mut self) -> Vec<String> {
        while self.polled_at.replace(self.wakes()) != Some(self.wakes()) {
            while let Poll::Ready(line) = self.watch.poll_next(&Arc::clone(&self.wakes).into()) {
                let event = line.map_or(json!({"type": "END"}), |line| serde_json::from_slice(&line).unwrap());
                self.heard.push(event["type"].as_str().unwrap().to_owned());
                if event["type"] == "END" {
                    break;
                }
            }
        }
        std::mem::take(&mut self.heard)
    }
}

/// A server to watch and one to write to: in memory, on disk, and as two processes that share a store.
fn with_each_store(test: impl Fn(&Api, &Api)) {
    let (memory, folders) = (Api::in_memory(), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let open = |which: usize| Api::builder().sync_to_disk(false).open(folders[which].path()).unwrap();
    let disk = open(0);
    for (watched, written) in [(&memory, &memory), (&disk, &disk), (&open(1), &open(1))] {
        test(watched, written);
    }
}

#[test]
fn a_write_wakes_only_the_watches_that_it_concerns() {
    with_each_store(|watched, written| {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}});
        let mut others = [
            "/api/v1/secrets?labelSelector=lit",
            "/api/v1/secrets?fieldSelector=metadata.name=b",
            "/api/v1/secrets?fieldSelector=type=other",
            "/api/v1/namespaces/other/secrets?",
            "/api/v1/configmaps?",
        ]
        .map(|url| Task::start(watched, url));
        let mut concerned = Task::start(watched, "/api/v1/secrets?fieldSelector=type=Opaque");
        create(written, secret.clone()).unwrap();
        watched.refresh();
        patch(written, &path(&secret), json!({"stringData": {"a": "1"}})).unwrap();
        watched.refresh();
        assert_eq!(concerned.run(), ["ADDED", "MODIFIED"]);
        assert_eq!(others.each_ref().map(Task::wakes), [0; 5]);

        for (value, event) in [(json!("1"), "ADDED"), (Value::Null, "DELETED")] {
            patch(written, &path(&secret), json!({"metadata": {"labels": {"lit": value}}})).unwrap();
            watched.refresh();
            assert_eq!(others[0].run(), [event]);
        }
    });
}

#[test]
fn a_watch_that_nothing_concerns_outlasts_the_history() {
    let (api, url) = (Api::in_memory(), format!("{CONFIG_MAPS}/a"));
    let [mut woken, mut polled] = [(); 2].map(|()| Task::start(&api, "/api/v1/configmaps?labelSelector=lit"));
    create(&api, config_map("a")).unwrap();
    patch(&api, &url, json!({"data": {"ballast": "x".repeat(1_000_000)}})).unwrap();
    (0..36).for_each(|round| _ = patch(&api, &url, json!({"data": {"a": round.to_string()}})).unwrap());
    assert!(drain(&mut polled.watch).is_empty());
    patch(&api, &url, json!({"metadata": {"labels": {"lit": ""}}})).unwrap();
    assert_eq!(woken.run(), ["ADDED"]);
}

/// The reference ends a watch at the same changes.
#[test]
fn only_a_change_of_its_spec_or_names_ends_the_watches_of_a_definition() {
    with_each_store(|watched, written| {
        create(written, definition(json!({"type": "object"}))).unwrap();
        let one = path(&create(written, thing(json!({}))).unwrap());
        let hold = |finalizers: Value| patch(written, &one, json!({"metadata": {"finalizers": finalizers}})).unwrap();
        let heard = |task: &mut Task| {
            watched.refresh();
            task.run()
        };
        let mut task = Task::start(watched, "/apis/example.com/v1/things?");
        patch(written, THINGS, json!({"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}}})).unwrap();
        hold(json!(["example.com/hold"]));
        assert_eq!(heard(&mut task), ["MODIFIED"]);
        for spec in [
            json!({"names": {"shortNames": ["th"]}}),
            definition(json!({"type": "object", "description": "A"}))["spec"].take(),
        ] {
            patch(written, THINGS, json!({"spec": spec})).unwrap();
            assert_eq!(heard(&mut task), ["END"]);
            task = Task::start(watched, "/apis/example.com/v1/things?");
        }
        delete(written, THINGS).unwrap();
        assert_eq!(heard(&mut task), ["MODIFIED"]);
        hold(Value::Null);
        assert_eq!(heard(&mut task), ["DELETED", "END"]);
    });
}
