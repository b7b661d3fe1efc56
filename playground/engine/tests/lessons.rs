//! Holds the playground to the `kmend` program: each script that the page shows is run, and must give the page's answer.
//!
//! `cargo test --workspace` builds that program. Otherwise build it first, or name it in `$KMEND`.

#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use kmend_playground::Player;
use serde_json::{Value, json};

const PATCH_TYPES: [&str; 3] = ["strategic", "merge", "json"];

fn lessons() -> Vec<Value> {
    let text = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../lessons.yaml")).unwrap();
    list(&kmend_manifest::parse_plain(&text).unwrap()).to_vec()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn program() -> PathBuf {
    let beside_the_test = || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("kmend");
    let program = env::var_os("KMEND").map_or_else(beside_the_test, PathBuf::from);
    program.canonicalize().unwrap_or_else(|_| panic!("there is no {}: run `cargo build` first", program.display()))
}

/// What a script prints on its two streams. It has a home of its own, and may leave no file where it starts.
fn run(script: &str) -> [String; 2] {
    let (home, start) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(program(), home.path().join("kmend")).unwrap();
    let path = format!("{}:{}", home.path().display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", path).env("HOME", home.path()).env("TMPDIR", home.path());
    let done = shell.current_dir(&start).stdin(Stdio::null()).args(["-c", script]).output().unwrap();
    assert_eq!(fs::read_dir(&start).unwrap().count(), 0);
    [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// An object without what differs from one run to the next. The order of the managers follows their times.
fn timeless(yaml: &str) -> Value {
    let mut object = kmend_manifest::parse_yaml(yaml.as_bytes()).unwrap().value;
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| !matches!(key.as_str(), "uid" | "resourceVersion" | "creationTimestamp"));
    if let Some(Value::Array(managers)) = metadata.get_mut("managedFields") {
        managers.iter_mut().for_each(|entry| drop(entry.as_object_mut().unwrap().remove("time")));
        managers.sort_by_key(Value::to_string);
    }
    object
}

fn play(player: &mut Player, scenario: &Value) -> Value {
    serde_json::to_value(player.play(&serde_json::from_value(scenario.clone()).unwrap()).unwrap()).unwrap()
}

/// The page's answer, once the program has given the same object, the same word for the write and the same errors.
fn confirmed(scenario: &Value) -> Value {
    let answer = play(&mut Player::default(), scenario);
    let [printed, complaints] = run(text(&answer["script"]));
    let context = format!("{}\n{printed}\n{complaints}", text(&answer["script"]));
    let (said, object) = printed.split_at(printed.find("apiVersion:").expect(&context));
    assert_eq!(timeless(object), timeless(text(&answer["stored"])), "{context}");
    assert_eq!(list(&answer["liveProblems"]).iter().find(|problem| problem["isError"] == true), None);

    let trial = kept(&answer);
    assert!(text(&answer["script"]).contains(&format!("\n{}\n", text(&trial["command"]))), "{context}");
    if let Some(action) = list(&trial["actions"]).last() {
        assert!(said.ends_with(&format!(" {}\n", text(action))), "{context}");
    }
    for error in list(&trial["problems"]).iter().filter(|problem| problem["isError"] == true) {
        assert!(text(&error["message"]).lines().all(|line| complaints.contains(line)), "{error}\n{context}");
    }
    let refusals = list(&answer["refused"]).iter().filter(|refused| **refused == true).count();
    assert_eq!(complaints.lines().filter(|line| line.starts_with("error")).count(), refusals, "{context}");
    answer
}

fn kept(answer: &Value) -> &Value {
    &list(&answer["trials"])[answer["kept"].as_u64().unwrap() as usize]
}

/// `refused`, or the fields that are lost.
fn outcome(answer: &Value) -> Value {
    let lost = list(&kept(answer)["changes"]).iter().filter(|row| row["isLost"] == true);
    if kept(answer)["isRefused"] == true { "refused".into() } else { lost.map(|row| row["path"].clone()).collect() }
}

#[test]
fn each_write_of_each_lesson_gets_the_answer_of_the_command() {
    for lesson in lessons() {
        let writes = list(&lesson["writes"]);
        for (at, write) in writes.iter().enumerate() {
            let types = if write["way"] == "patch" { &PATCH_TYPES[..] } else { &PATCH_TYPES[..1] };
            let as_type = |patch_type: &&str| {
                let mut scenario = json!({"live": lesson["live"], "writes": writes[..=at]});
                scenario["writes"][at]["patchType"] = json!(patch_type);
                outcome(&confirmed(&scenario))
            };
            assert_eq!(
                types.iter().map(as_type).collect::<Value>(),
                lesson["expect"][at],
                "{}, write {at}",
                lesson["id"]
            );
        }
    }
}

#[test]
fn what_was_played_before_does_not_change_an_answer() {
    let mut player = Player::default();
    for lesson in lessons() {
        // Each write is tried in the last one's place, so that all but the first find the cluster made already.
        let earlier = list(&lesson["writes"]).split_last().unwrap().1;
        for last in list(&lesson["writes"]).iter().chain(list(&lesson["writes"])) {
            let writes = Vec::from_iter(earlier.iter().chain([last]));
            let scenario = json!({"live": lesson["live"], "writes": writes});
            assert_eq!(play(&mut player, &scenario), play(&mut Player::default(), &scenario));
        }
    }
}

fn config_map(metadata: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata: {data}")
}

#[test]
fn the_script_keeps_the_users_text_as_text() {
    let live = config_map("{name: a, namespace: shop}", "{a: \"x\nEOF\n_EOF\n$(touch ~/x) `id` \\\\ ' %s\"}");
    let marked =
        format!("\u{feff}{}", config_map("{name: a, namespace: shop}", "\r\n  b: |\r\n    it's\t\\n \u{202e}é"));
    let manager = "-it's $(id) `id` \"a\" \\ *";
    let write = json!({"way": "server-side", "manager": manager, "manifest": marked});
    let answer = confirmed(&json!({"release": "1.34", "live": {"way": "create", "manifest": live}, "writes": [write]}));
    let stored = timeless(text(&answer["stored"]));
    assert_eq!(stored["data"], json!({"a": "x EOF _EOF $(touch ~/x) `id` \\ ' %s", "b": "it's\t\\n \u{202e}é\n"}));
    assert!(list(&stored["metadata"]["managedFields"]).iter().any(|entry| entry["manager"] == manager));
    assert!(!text(&answer["script"]).contains(['\r', '\t', '\u{202e}', '\u{feff}']));
}

#[test]
fn an_edited_last_applied_annotation_decides_what_is_removed() {
    let [live, file] = ["{a: x, b: x, c: x}", "{a: x}"].map(|data| config_map("{name: a}", data));
    let write = json!({"way": "apply", "manifest": file, "lastApplied": config_map("{name: a}", "{b: x}")});
    assert_eq!(outcome(&confirmed(&json!({"live": {"manifest": live}, "writes": [write]}))), json!(["data.b"]));
}

#[test]
fn a_replace_loses_what_others_have_added() {
    let file = config_map("{name: a}", "{a: x}");
    let writes = json!([{"way": "patch", "strategic": "data: {b: x}"}, {"way": "replace", "manifest": file}]);
    let answer = confirmed(&json!({"live": {"way": "create", "manifest": file}, "writes": writes}));
    assert_eq!(outcome(&answer), json!(["data.b"]));
}

#[test]
fn an_object_that_was_saved_from_a_cluster_keeps_its_owners_and_its_last_applied_annotation() {
    let lesson = lessons().into_iter().find(|lesson| lesson["id"] == "replicas").unwrap();
    let scaled = confirmed(&json!({"live": lesson["live"], "writes": [lesson["writes"][0]]}));
    let idle = json!({"way": "patch", "strategic": "{}"});
    let restored = confirmed(&json!({"live": {"manifest": scaled["stored"]}, "writes": [idle]}));
    let [scaled, restored] = [scaled, restored].map(|answer| timeless(text(&answer["stored"])));
    for part in ["/spec", "/metadata/annotations", "/metadata/managedFields"] {
        assert_eq!(restored.pointer(part).unwrap(), scaled.pointer(part).unwrap());
    }
}
