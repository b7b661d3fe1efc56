use serde_json::{Value, json};

use super::{config_map, fails, get};
use crate::sandbox::Sandbox;

/// Only Linux can cap a process's address space.
const CAP: &str = if cfg!(target_os = "linux") { "ulimit -v 1048576;" } else { "" };

const KINDS: &str = "configmaps,controllerrevisions,deployments";

const READERS: [&str; 7] = [
    "apply -f",
    "apply --server-side -f",
    "create -f",
    "replace --force -f",
    "patch configmap a --patch-file",
    "plan -f",
    "lint --fix -f",
];

/// Holds that each command refuses the file in these words, and changes nothing.
#[track_caller]
fn is_refused_by(commands: &[&str], file: impl AsRef<[u8]>, words: &str) {
    let sandbox = Sandbox::new();
    sandbox.file("good.yaml", config_map("a", "{a: b}")).file("bad", &file).file("before", &file);
    sandbox.play("$ kmend apply -f good.yaml\nconfigmap/a created");
    let before = get(&sandbox, KINDS);
    for command in commands {
        fails(&sandbox, &format!("{CAP} kmend {command} bad"), words);
    }
    assert_eq!(get(&sandbox, KINDS), before);
    sandbox.play("$ cmp before bad");
}

#[track_caller]
fn is_refused(file: impl AsRef<[u8]>, words: &str) {
    is_refused_by(&READERS, file, words);
}

#[test]
fn truncated() {
    is_refused(config_map("a", "{a: \"b"), "never closed");
    is_refused(r#"{"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "b""#, "bad:");
}

#[test]
fn binary() {
    is_refused(b"\x7fELF\x02\x01\x01\0\0\xff\xfe\x80", "not valid UTF-8");
    is_refused([0; 4096], "bad:1:1");
}

#[test]
fn two_hundred_thousand_levels_deep() {
    let nested = |open: &str, close: &str| open.repeat(200_000) + "1" + &close.repeat(200_000);
    for file in [config_map("a", &nested("[", "]")), nested("{\"a\":", "}"), nested("- ", "")] {
        is_refused(file, "nested more than 512 deep");
    }
}

#[test]
fn aliases_in_a_cycle() {
    is_refused(config_map("a", "&a {a: *a}"), "alias");
}

#[test]
fn aliases_in_a_tower() {
    let floor = |n: usize| format!("\n  a{n}: &a{n} [{}]", format!("*a{}, ", n - 1).repeat(9));
    is_refused(config_map("a", &format!("\n  a0: &a0 ha{}", (1..30).map(floor).collect::<String>())), "alias");
}

#[test]
fn a_long_string_behind_many_aliases() {
    let aliases: String = (0..900).map(|n| format!("\n  a{n}: *long")).collect();
    is_refused(config_map("a", &format!("\n  a: &long {}{aliases}", "k".repeat(100_000))), "alias");
}

#[test]
fn huge_numbers() {
    let deployment = |replicas: &str| {
        let template = "{metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}";
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: a}}\n\
             spec: {{replicas: {replicas}, selector: {{matchLabels: {{a: b}}}}, template: {template}}}"
        )
    };
    let writers = ["apply -f", "apply --server-side -f", "create -f", "plan -f", "lint -f"];
    for replicas in ["4294967301", "1e300", &"9".repeat(100_000)] {
        is_refused_by(&writers, deployment(replicas), "replicas");
    }
    is_refused(config_map("a", "{a: .inf}"), "bad:5:");
    is_refused(r#"{"data": {"a": 1e400}}"#, "bad:1:");
}

#[test]
fn an_oversized_object() {
    let head = "apiVersion: apps/v1\nkind: ControllerRevision\nmetadata: {name: a}\nrevision: 1";
    for size in [1_600_000, 3_200_000] {
        let file = format!("{head}\ndata: {{a: {}}}", "k".repeat(size));
        is_refused_by(&["apply --server-side -f", "create -f", "plan --server-side -f", "lint -f"], file, "too large");
    }
}

#[test]
fn copies_that_double() {
    let copy = |n| json!({"op": "copy", "from": "/data", "path": format!("/data/k{n}")});
    let commands =
        ["patch configmap a --type json --patch-file", "patch --local -f good.yaml -o name --type json --patch-file"];
    is_refused_by(&commands, (0..64).map(copy).collect::<Value>().to_string(), "cop");
}
