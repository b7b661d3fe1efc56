//! Propose, then commit: requests that overlap.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, OnceLock};
use std::thread;

use kmend_api::admission::Attributes;
use kmend_api::{Api, Builder, Cluster, PatchType, Request, Status, User};
use serde_json::{Value, json};

use crate::admission::Validating;
use crate::{CONFIG_MAPS, collection, config_map, create, delete, get, patch, path};

/// Holds the first request of the user `slow` inside admission.
struct Gate {
    barrier: Barrier,
    attempts: AtomicUsize,
}

impl Gate {
    fn new() -> (Arc<Gate>, Builder) {
        let gate = Arc::new(Gate { barrier: Barrier::new(2), attempts: AtomicUsize::new(0) });
        let own = Arc::clone(&gate);
        let hold = Validating(move |attributes: &Attributes| {
            if attributes.user().name == "slow" && own.attempts.fetch_add(1, Ordering::SeqCst) == 0 {
                attributes.warn("the first attempt");
                own.barrier.wait();
                own.barrier.wait();
            }
            Ok(())
        });
        (gate, Api::builder().plugin(hold))
    }

    /// Runs `meanwhile` while the request is held. Gives its answer, and how often it has met admission.
    fn hold(&self, api: &Api, request: Request, meanwhile: impl FnOnce()) -> (Result<Value, Status>, usize) {
        self.attempts.store(0, Ordering::SeqCst);
        let response = thread::scope(|scope| {
            let held = scope.spawn(|| api.call(request.with_user(User::new("slow", ["system:masters"]))));
            self.barrier.wait();
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(meanwhile));
            self.barrier.wait();
            outcome.unwrap();
            held.join().unwrap()
        });
        let attempts = self.attempts.load(Ordering::SeqCst);
        assert!(attempts == 1 || response.warnings.is_empty(), "{:?}", response.warnings);
        (response.into_result(), attempts)
    }
}

fn add(key: &str) -> Value {
    json!({"data": {key: "1"}})
}

fn service(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

#[test]
fn a_request_held_in_admission_delays_nobody_and_starts_again() {
    let folder = tempfile::tempdir().unwrap();
    for is_on_disk in [false, true] {
        let (gate, builder) = Gate::new();
        let api = if is_on_disk { builder.open(folder.path()).unwrap() } else { builder.in_memory() };
        let other_process = if is_on_disk { Api::open(folder.path()).unwrap() } else { api.clone() };
        let url = path(&create(&api, config_map("a")).unwrap());
        let (answer, attempts) = gate.hold(&api, Request::patch(&url, PatchType::Merge, add("slow")), || {
            assert_eq!(get(&api, CONFIG_MAPS).unwrap()["items"][0]["data"], json!({"a": "1"}));
            patch(&api, &url, add("b")).unwrap();
            patch(&other_process, &url, add("c")).unwrap();
        });
        assert_eq!((&answer.unwrap()["data"], attempts), (&json!({"a": "1", "b": "1", "c": "1", "slow": "1"}), 2));
    }
}

#[test]
fn a_request_starts_again_only_for_what_it_rests_on() {
    let (gate, builder) = Gate::new();
    let api = builder.in_memory();
    let (answer, attempts) = gate.hold(&api, Request::post(CONFIG_MAPS, config_map("a")), || {
        create(&api, config_map("b")).unwrap();
        patch(&api, "/api/v1/namespaces/default", json!({"metadata": {"labels": {"seen": "yes"}}})).unwrap();
    });
    assert_eq!((answer.is_ok(), attempts), (true, 1));
}

#[test]
fn an_overtaken_put_is_a_conflict() {
    let (gate, builder) = Gate::new();
    let api = builder.in_memory();
    let mut object = create(&api, config_map("a")).unwrap();
    object["data"]["a"] = "2".into();
    let url = path(&object);
    let (answer, _) = gate.hold(&api, Request::put(&url, object), || _ = patch(&api, &url, add("b")).unwrap());
    assert_eq!(answer.unwrap_err().reason, "Conflict");
    assert_eq!(get(&api, &url).unwrap()["data"], json!({"a": "1", "b": "1"}));
}

#[test]
fn two_services_never_get_one_node_port() {
    let (gate, builder) = Gate::new();
    let api = builder.in_memory();
    let named = |name| service(name, json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30001}]}));
    let request = Request::post(collection(&named("a")), named("a"));
    let (answer, _) = gate.hold(&api, request, || _ = create(&api, named("b")).unwrap());
    assert_eq!(crate::faults(answer), ["spec.ports[0].nodePort"]);
}

#[test]
fn nothing_slips_into_a_namespace_that_has_gone() {
    let (gate, builder) = Gate::new();
    let api = builder.collect_garbage(true).in_memory();
    let url = path(&create(&api, namespace("brief")).unwrap());
    let request = Request::post(format!("{url}/configmaps"), config_map("a"));
    let (answer, _) = gate.hold(&api, request, || _ = delete(&api, &url).unwrap());
    assert_eq!(answer.unwrap_err().code, 404);
    assert_eq!(get(&api, "/api/v1/configmaps").unwrap()["items"], json!([]));
}

#[test]
fn a_plugin_may_call_the_server() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Arc::new(OnceLock::<Api>::new()));
    let own = Arc::downgrade(&server);
    let again = Validating(move |attributes: &Attributes| match attributes.name().len() {
        ..3 => create(own.upgrade().unwrap().get().unwrap(), config_map(&format!("{}a", attributes.name()))).map(drop),
        _ => Ok(()),
    });
    let api = server.get_or_init(|| Api::builder().plugin(again).open(folder.path()).unwrap());
    create(api, config_map("a")).unwrap();
    assert_eq!(get(api, CONFIG_MAPS).unwrap()["items"].as_array().unwrap().len(), 3);
}

#[test]
fn a_request_that_panics_writes_nothing() {
    // The clock is read between the write of the Pod's condition and its removal, among other places.
    static CALLS_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);
    let clock = || {
        assert!(CALLS_LEFT.fetch_sub(1, Ordering::SeqCst) != 0, "the clock has broken");
        std::time::UNIX_EPOCH
    };
    let api = Api::builder().clock(clock).in_memory();
    let before = create(&api, crate::admission::pod("one")).unwrap();
    let eviction = Request::post(format!("{}/eviction", path(&before)), json!({"metadata": {"name": "one"}}));
    let survived = (0..20).find(|calls| {
        CALLS_LEFT.store(*calls, Ordering::SeqCst);
        let response = api.call(eviction.clone());
        CALLS_LEFT.store(usize::MAX, Ordering::SeqCst);
        assert_eq!(get(&api, &path(&before)).ok().as_ref(), (response.code == 500).then_some(&before));
        response.is_success()
    });
    assert!(survived >= Some(3), "{survived:?}");
}

#[test]
fn a_write_beside_a_batch_is_on_disk_when_it_is_answered() {
    let folder = tempfile::tempdir().unwrap();
    let (api, other_process) = (Api::open(folder.path()).unwrap(), Api::open(folder.path()).unwrap());
    let mut work = || {
        create(&api, config_map("batched")).unwrap();
        let beside = thread::scope(|scope| scope.spawn(|| create(&api, config_map("beside"))).join());
        assert!(get(&other_process, &path(&beside.unwrap().unwrap())).is_ok());
        create(&api, config_map("last")).unwrap();
        assert!(get(&other_process, &path(&config_map("last"))).is_err());
    };
    api.batch(&mut work).unwrap();
    assert_eq!(get(&other_process, CONFIG_MAPS).unwrap()["items"].as_array().unwrap().len(), 3);
}

#[test]
fn a_long_list_shows_one_moment_while_others_write() {
    let (api, is_done) = (Api::in_memory(), AtomicBool::new(false));
    let names: Vec<String> = (0..1100).map(|number| format!("c{number:04}")).collect();
    names.iter().for_each(|name| api.load(config_map(name)).unwrap());
    thread::scope(|scope| {
        scope.spawn(|| {
            for count in (0..).take_while(|_| !is_done.load(Ordering::SeqCst)) {
                patch(&api, &format!("{CONFIG_MAPS}/c1099"), json!({"data": {"a": count.to_string()}})).unwrap();
            }
        });
        let lists: Vec<_> = (0..10).map(|_| get(&api, &format!("{CONFIG_MAPS}?labelSelector=!x"))).collect();
        is_done.store(true, Ordering::SeqCst);
        let version = |object: &Value| object["metadata"]["resourceVersion"].as_str().unwrap().parse::<u64>().unwrap();
        for list in lists.into_iter().map(Result::unwrap) {
            assert_eq!(list["items"].as_array().unwrap().len(), names.len());
            assert!(version(&list["items"][1099]) <= version(&list));
        }
    });
}
