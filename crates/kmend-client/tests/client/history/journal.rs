//! What is recorded, when, and at what cost.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use kmend_api::{Api, Cluster, ClusterError, Method, Request, Response, Status};
use kmend_client::history::{self, Deed, Journal, State};
use kmend_client::{Selection, Session, apply, delete};
use serde_json::{Value, json};

use super::{Desk, MAPS, config_map, files, get, other_writes};
use crate::cluster::Scripted;

fn maps(count: usize, value: &str) -> Vec<Value> {
    (0..count).map(|number| config_map(&format!("m{number}"), json!({"k": value}))).collect()
}

fn file(desk: &Desk, id: u64) -> String {
    fs::read_to_string(desk.folder.path().join(format!("{id}.jsonl"))).unwrap()
}

#[test]
fn a_write_is_in_the_file_before_it_is_sent() {
    let (place, found) = (Arc::new(Mutex::new(std::path::PathBuf::new())), Arc::new(AtomicBool::new(false)));
    let (path, is_found) = (place.clone(), found.clone());
    let cluster = Scripted::new(move |api, request| {
        if request.method == Method::Delete {
            is_found.store(fs::read_to_string(&*path.lock().unwrap()).unwrap().contains("precious"), Ordering::Relaxed);
        }
        api.call(request)
    });
    let desk = Desk::new(&cluster);
    *place.lock().unwrap() = desk.folder.path().join("2.jsonl");
    desk.apply(&maps(1, "precious"));
    desk.delete(&Selection::named(["cm/m0"]));
    assert!(found.load(Ordering::Relaxed));
}

#[test]
fn what_the_command_has_read_is_not_read_again() {
    let reads = Arc::new(Mutex::new(Vec::new()));
    let log = reads.clone();
    let cluster = Scripted::new(move |api, request| {
        if request.method == Method::Get && request.path.starts_with(MAPS) {
            log.lock().unwrap().push(request.path.clone());
        }
        api.call(request)
    });
    let (desk, mut server_side, mut all) = (Desk::new(&cluster), apply::Options::default(), Selection::named(["cm"]));
    (server_side.mode, all.all) = (apply::Mode::ServerSide(Default::default()), true);
    desk.apply(&maps(10, "1"));
    desk.apply(&maps(10, "2"));
    desk.run(|session| apply::apply(session, &files(&maps(20, "2")[10..]), &server_side)).unwrap();
    desk.patch("cm/m0", json!({"data": {"k": "3"}})).unwrap();
    desk.run(|session| delete::delete(session, delete::targets(session, &all)?, &Default::default())).unwrap();
    assert_eq!(*reads.lock().unwrap(), [MAPS, MAPS, MAPS, &format!("{MAPS}/m0"), MAPS]);
    assert!(desk.list()[1].objects.iter().all(|it| it.item.resource.kind == "ConfigMap" && it.changes.len() == 1));
    assert_eq!(desk.undo(None).matches("restored").count(), 20);
}

#[test]
fn a_refused_or_idle_write_leaves_no_entry() {
    let cluster = Scripted::new(|api, request| api.call(request));
    let (desk, mut server_side) = (Desk::new(&cluster), apply::Options::default());
    server_side.mode = apply::Mode::ServerSide(Default::default());
    let apply = |objects: &[Value]| desk.run(|session| apply::apply(session, &files(objects), &server_side)).unwrap();
    apply(&maps(12, "1"));
    apply(&maps(12, "1"));
    desk.patch("cm/m0", json!({"data": {"no good": "1"}})).unwrap_err();
    desk.patch("cm/m0", json!({"data": {"k": "1"}})).unwrap();
    assert_eq!(fs::read_dir(desk.folder.path()).unwrap().count(), 1);
    apply(&[maps(12, "1"), vec![config_map("no good", json!({})), config_map("new", json!({}))]].concat());
    assert_eq!(desk.undo(None), "configmap/new deleted");
}

/// Loses the answer to every write of `kmend patch` and `delete`, which it stores or does not.
struct Lossy(Api, bool);

impl Cluster for Lossy {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        if request.param("fieldManager") != Some("kubectl-patch") && request.method != Method::Delete {
            return Ok(self.0.call(request));
        }
        self.1.then(|| self.0.call(request));
        Err(ClusterError::new("the connection broke"))
    }
}

#[test]
fn a_write_without_an_answer_is_judged_by_the_live_object() {
    for is_stored in [false, true] {
        let cluster = Lossy(Api::in_memory(), is_stored);
        let desk = Desk::new(&cluster);
        desk.apply(&maps(2, "1"));
        desk.patch("cm/m0", json!({"data": {"k": "2"}})).unwrap_err();
        desk.delete(&Selection::named(["cm/m1"]));
        assert!(desk.list()[1..].iter().all(|command| command.objects[0].deed == Deed::Unknown));
        let expected = match is_stored {
            false => ["m0 unchanged", "m1 unchanged"],
            true => ["it is not known what it changed", "m1 restored under a new UID"],
        };
        for (said, expected) in [desk.undo(2), desk.undo(3)].iter().zip(expected) {
            assert!(said.ends_with(expected), "{said}");
        }
    }
}

#[test]
fn a_server_error_is_a_refusal_unless_the_write_may_have_been_stored() {
    for (code, is_stored, entries) in [(500, false, 1), (500, true, 2), (504, false, 2)] {
        let cluster = Scripted::new(move |api, request| match request.method {
            Method::Patch => {
                is_stored.then(|| api.call(request));
                Status::new(code, "", "trouble").into()
            }
            _ => api.call(request),
        });
        let desk = Desk::new(&cluster);
        desk.apply(&maps(1, "1"));
        desk.patch("cm/m0", json!({"data": {"k": "2"}})).unwrap_err();
        assert_eq!(desk.ids().len(), entries);
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_read_and_never_misleads() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    desk.apply(&maps(1, "1"));
    desk.patch("cm/m0", json!({"data": {"k": "2"}})).unwrap();
    let (whole, mut outcomes) = (file(&desk, 2), Vec::new());
    for end in (0..whole.len()).filter(|&end| end % 37 == 0 || whole.as_bytes()[end] == b'\n') {
        fs::write(desk.folder.path().join("2.jsonl"), &whole[..end]).unwrap();
        assert!(desk.list()[1..].iter().all(|command| command.state == State::Interrupted));
        outcomes
            .push(desk.undo_with(|options| (options.id, options.dry_run) = (Some(2), kmend_client::DryRun::Client)));
    }
    outcomes.dedup();
    let unknown =
        "the change to configmap/m0 cannot be undone: the command got no answer, so it is not known what it changed";
    assert_eq!(outcomes, ["the history of this target has no command 2", unknown, "configmap/m0 reverted"]);
}

#[test]
fn a_damaged_or_newer_file_is_named_and_not_passed_over() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    ["1", "2"].into_iter().for_each(|value| desk.apply(&maps(1, value)));
    let whole = file(&desk, 2);
    for (old, new, words) in
        [("\"before\":{", "\"before\":[", "is damaged"), ("\"format\":1", "\"format\":2", "a newer kmend")]
    {
        fs::write(desk.folder.path().join("2.jsonl"), whole.replace(old, new)).unwrap();
        assert!(desk.undo(None).contains(words));
        assert_eq!(desk.ids(), [1, 2]);
    }
}

#[test]
fn two_commands_at_once_get_a_file_each_and_are_not_undone_while_they_run() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    desk.run(|first| {
        first.send(Request::post(MAPS, json!({"metadata": {"generateName": "first-"}}))).unwrap();
        assert_eq!(desk.undo(None), "command 1 cannot be undone: it is still running");
        std::thread::scope(|scope| {
            for object in maps(8, "1") {
                scope.spawn(|| desk.apply(&[object]));
            }
        });
    });
    assert_eq!(desk.ids(), Vec::from_iter(1..=9));
    assert!(desk.undo(1).starts_with("configmap/first-"));
    assert_eq!(get(&api, MAPS)["items"].as_array().unwrap().len(), 8);
}

#[test]
fn the_oldest_commands_make_room_and_one_that_has_none_is_given_up_whole() {
    let api = Api::in_memory();
    let desk = Desk::new(&api);
    let apply = |objects: &[Value]| {
        desk.with(&desk.journal().with_limit(8000), |it| apply::apply(it, &files(objects), &Default::default()))
            .unwrap();
        let sizes = fs::read_dir(desk.folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= 8000);
    };
    (0..10).for_each(|round| apply(&maps(1, &round.to_string())));
    assert!(desk.ids().ends_with(&[9, 10]) && desk.ids()[0] > 1 && desk.warned().is_empty());
    apply(&maps(30, "large"));
    assert!(desk.warned().starts_with("this command cannot be undone"));
    assert_eq!(get(&api, MAPS)["items"].as_array().unwrap().len(), 30);
    assert_eq!(desk.undo(None), "command 11 cannot be undone: the history had no room for its writes");
}

#[test]
fn another_cluster_at_the_same_address_has_none_of_the_history() {
    let forbidding = || {
        Scripted::new(|api, request| match request.path.ends_with("/kube-system") {
            true => Status::new(403, "Forbidden", "no").into(),
            false => api.call(request),
        })
    };
    let (api, rebuilt, shut) = (Api::in_memory(), Api::in_memory(), forbidding());
    let desk = Desk::new(&api);
    let journal = |cluster, authority: &str| Journal::new(desk.folder.path(), cluster).with_authority(authority.into());
    desk.with(&journal(&api, "one"), |it| apply::apply(it, &files(&maps(1, "1")), &Default::default())).unwrap();
    let count = |cluster: &dyn Cluster, authority: &str| {
        let journal = Journal::new(desk.folder.path(), cluster).with_authority(authority.into());
        history::list(&Session::new(cluster), &journal, &Default::default()).unwrap().len()
    };
    assert_eq!(
        [count(&api, "rotated"), count(&rebuilt, "one"), count(&shut, "one"), count(&shut, "two")],
        [1, 0, 1, 0]
    );
}

#[test]
fn a_secret_is_undone_only_where_that_takes_no_value() {
    let api = Api::in_memory();
    let (desk, path) = (Desk::new(&api), "/api/v1/namespaces/default/secrets/db");
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"a": "hunter2"}});
    desk.apply(&[secret]);
    let first = get(&api, path);
    for harmless in [
        json!({"metadata": {"labels": {"a": "b"}, "annotations": {"c": "d"}}}),
        json!({"stringData": {"b": "hunter3"}}),
    ] {
        desk.patch("secret/db", harmless).unwrap();
        assert_eq!(desk.undo(None), "secret/db reverted");
        let mut now = get(&api, path);
        now["metadata"]["resourceVersion"] = first["metadata"]["resourceVersion"].clone();
        assert_eq!(now, first);
    }
    let withheld = "secret/db cannot be restored: the history holds no Secret's values";
    assert_eq!(desk.undo(None), withheld);
    desk.patch("secret/db", json!({"stringData": {"c": "hunter4"}})).unwrap();
    other_writes(&api, path, json!({"stringData": {"c": "theirs"}}));
    assert!(desk.undo(None).contains("it has been written since"));
    desk.patch("secret/db", json!({"stringData": {"a": "hunter5"}})).unwrap();
    assert_eq!(desk.undo(None), withheld);
    desk.delete(&Selection::named(["secret/db"]));
    assert_eq!((desk.undo(None).as_str(), get(&api, path)), (withheld, Value::Null));
}
