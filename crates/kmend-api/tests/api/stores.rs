//! The store on disk, and scratch copies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kmend_api::{Api, Cluster};
use serde_json::json;

use crate::watch::{drain, start};
use crate::{CONFIG_MAPS, config_map, create, delete, faults, get, patch, path};

#[test]
fn parallel_writers_lose_nothing_and_a_watch_sees_each_write_once() {
    let folder = tempfile::tempdir().unwrap();
    let (first, second) = (Api::open(folder.path()).unwrap(), Api::open(folder.path()).unwrap());
    let url = path(&create(&first, config_map("a")).unwrap());
    let mut watch = start(&first, "");
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let (api, url) = (if writer < 6 { &first } else { &second }, &url);
            scope.spawn(move || {
                (0..5).for_each(|key| _ = patch(api, url, json!({"data": {format!("{writer}-{key}"): ""}})).unwrap())
            });
        }
    });
    let sizes: Vec<usize> =
        drain(&mut watch).iter().map(|event| event["object"]["data"].as_object().unwrap().len()).collect();
    assert_eq!(sizes, (1..=41).collect::<Vec<_>>());
}

#[test]
fn a_batch_is_seen_by_others_when_it_ends() {
    let folder = tempfile::tempdir().unwrap();
    let (writer, reader) = (Api::open(folder.path()).unwrap(), Api::open(folder.path()).unwrap());
    let url = path(&config_map("a"));
    let mut work = || {
        create(&writer, config_map("a")).unwrap();
        assert_eq!([get(&writer, &url).is_ok(), get(&reader, &url).is_ok()], [true, false]);
    };
    writer.batch(&mut work).unwrap();
    assert_eq!(get(&reader, &url).unwrap()["data"], json!({"a": "1"}));
}

#[test]
fn a_copy_reads_through_and_never_writes_back() {
    let source = Api::in_memory();
    let (a, b) = (create(&source, config_map("a")).unwrap(), create(&source, config_map("b")).unwrap());
    for copy in [source.fork(), Api::scratch(Arc::new(source.clone()))] {
        assert_eq!(get(&copy, &path(&a)).unwrap(), a);
        patch(&copy, &path(&a), json!({"data": {"a": "2"}})).unwrap();
        delete(&copy, &path(&b)).unwrap();
        let items = get(&copy, CONFIG_MAPS).unwrap()["items"].take();
        assert_eq!((items.as_array().unwrap().len(), &items[0]["data"]["a"]), (1, &json!("2")));
    }
    assert_eq!([get(&source, &path(&a)).unwrap(), get(&source, &path(&b)).unwrap()], [a, b]);
}

#[test]
fn a_copy_takes_what_is_loaded_and_unloaded_over_its_source() {
    let source = Api::in_memory();
    let (mut a, b) = (create(&source, config_map("a")).unwrap(), create(&source, config_map("b")).unwrap());
    let copy = source.fork();
    a["data"] = json!({"a": "loaded"});
    copy.load(a.clone()).unwrap();
    copy.unload(b).unwrap();
    assert_eq!(get(&copy, &path(&a)).unwrap(), a);
    assert_eq!(get(&copy, CONFIG_MAPS).unwrap()["items"].as_array().unwrap().len(), 1);
}

#[test]
fn a_fork_knows_the_node_ports_that_are_taken() {
    let service = |name: &str| {
        let spec = json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30001}]});
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
    };
    let source = Api::in_memory();
    create(&source, service("a")).unwrap();
    assert_eq!(faults(create(&source.fork(), service("b"))), ["spec.ports[0].nodePort"]);
}

#[test]
fn a_saved_object_is_loaded_as_it_is() {
    let (api, mut saved) = (Api::in_memory(), create(&Api::in_memory(), config_map("a")).unwrap());
    saved["metadata"]["namespace"] = "elsewhere".into();
    api.load(saved.clone()).unwrap();
    assert_eq!(get(&api, &path(&saved)).unwrap(), saved);
}

/// The serial numbers of the values that any file in a folder holds, whole or in part.
fn serials_in(folder: &std::path::Path) -> BTreeSet<u32> {
    let files = std::fs::read_dir(folder).unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
    let serial = |bytes: &[u8]| str::from_utf8(bytes.get(2..7)?).ok()?.parse::<u32>().ok();
    files
        .flat_map(|bytes| {
            memchr::memmem::find_iter(&bytes, "@@").filter_map(|at| serial(&bytes[at..])).collect::<Vec<_>>()
        })
        .collect()
}

#[test]
fn the_files_hold_no_old_value_whatever_the_writes() {
    let (folder, mut dice) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (mut live, mut serial) = (BTreeMap::new(), 0);
    // The long run outlasts the history, whose rows are then deleted.
    for writes in [400, 30, 5, 60, 2400, 1, 40].into_iter().chain([15; 20]) {
        let api = Api::open(folder.path()).unwrap();
        let mut work = || {
            for _ in 0..writes {
                let (mut object, length) = (config_map(&format!("c{}", dice.u32(..300))), dice.usize(3..400));
                serial += 1;
                object["data"]["a"] =
                    format!("@@{serial:05}").repeat(if length % 50 == 0 { 3000 } else { length }).into();
                match live.insert(path(&object), serial) {
                    None => create(&api, object),
                    Some(_) if dice.bool() => patch(&api, &path(&object), object),
                    Some(_) => delete(&api, &path(&object)).inspect(|_| _ = live.remove(&path(&object))),
                }
                .unwrap();
            }
        };
        api.batch(&mut work).unwrap();
        drop(api);
        assert_eq!(serials_in(folder.path()), live.values().copied().collect());
    }
}

#[test]
fn history_stays_while_another_connection_is_open() {
    let folder = tempfile::tempdir().unwrap();
    let (watcher, writer) = (Api::open(folder.path()).unwrap(), Api::open(folder.path()).unwrap());
    let mut watch = start(&watcher, "");
    delete(&writer, &path(&create(&writer, config_map("a")).unwrap())).unwrap();
    drop(writer);
    assert_eq!(drain(&mut watch).iter().map(|event| &event["type"]).collect::<Vec<_>>(), ["ADDED", "DELETED"]);
}
