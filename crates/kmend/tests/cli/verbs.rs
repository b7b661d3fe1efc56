//! The commands that write files' objects, each by its page in `transcripts/`; and what is true of them all.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use crate::manual;
use crate::sandbox::{KMEND, Sandbox};

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  greeting: 안녕 你好\n  text: |\n    one\n    two\n";

fn play(page: &str) {
    assert_ne!(manual::play(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/transcripts").join(page)), 0);
}

#[test]
fn acting_as_another_user() {
    play("access.md");
}

#[test]
fn apply() {
    play("apply.md");
}

#[test]
fn create_replace_scale_and_delete() {
    play("lifecycle.md");
}

#[test]
fn diff() {
    play("diff.md");
}

#[test]
fn edit() {
    play("edit.md");
}

#[test]
fn patch() {
    play("patch.md");
}

#[test]
fn refusals() {
    play("refusals.md");
}

/// The same text as people's editors save it.
fn variants(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let texts = [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace("data:\n", "data:  \n"),
        format!("# a remark\n---\n{text}---\n# nothing\n---\n"),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]).collect()
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.file("clean.yaml", MAP).play("$ kmend apply -f clean.yaml\nconfigmap/a created");
    for variant in variants(MAP) {
        sandbox.file("my files/a b.yaml", variant).play(
            "
$ kmend apply -f 'my files'
configmap/a unchanged
$ kmend patch configmap a --patch-file 'my files/a b.yaml'
configmap/a patched (no change)",
        );
    }
    for variant in variants("{\"data\":\n{\"greeting\": \"안녕 你好\"}}\n") {
        sandbox
            .file("patch.json", variant)
            .play("$ kmend patch configmap a --patch-file patch.json\nconfigmap/a patched (no change)");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end_and_loses_no_write() {
    let sandbox = Sandbox::new();
    let padded = format!("{MAP}  padding: {}\n---\n", "x".repeat(20_000));
    sandbox.file("many.yaml", (0..20).map(|n| padded.replace("name: a", &format!("name: a{n}"))).collect::<String>());
    let mut command = sandbox.command(KMEND);
    command.args(["create", "-f", "many.yaml", "-o", "yaml"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "apiVersion: v1");
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), String::from_utf8(done.stderr).unwrap()), (Some(0), String::new()));
    assert_eq!(sandbox.run("kmend get configmaps -o name").lines().count(), 20);
}

#[test]
fn colour_is_for_those_who_want_it() {
    let sandbox = Sandbox::new();
    sandbox.file("a.yaml", MAP);
    for line in ["kmend diff -f a.yaml", "kmend replace -f a.yaml"] {
        let is_coloured = |variables: &str| sandbox.run(&format!("{variables} {line}")).contains('\x1b');
        assert_eq!(["", "CLICOLOR_FORCE=1", "CLICOLOR_FORCE=1 NO_COLOR=1"].map(is_coloured), [false, true, false]);
    }
}

#[test]
fn an_error_passes_no_control_character_on() {
    let sandbox = Sandbox::new();
    sandbox.file("a\x1b[2J.yaml", format!("{MAP}\"b\\e[2J\\r\": \"\u{202e}\"\n"));
    let printed = sandbox.run("CLICOLOR_FORCE=1 kmend apply -f .");
    assert!(printed.contains("a\\u{1b}[2J.yaml") && printed.ends_with("[exit 1]\n"), "{printed}");
    assert!(!printed.contains("\x1b[2J") && !printed.contains(['\r', '\u{202e}']), "{printed:?}");
}

#[test]
fn the_hunks_of_a_diff_turn_the_old_lines_into_the_new() {
    // Every list of up to three of two values, against every other: all the ways in which lines can repeat.
    let list = |bits: u32| (0..bits.ilog2()).map(|at| ["a", "b"][(bits >> at & 1) as usize]).collect::<Vec<_>>();
    let pairs: Vec<_> = (2..16).flat_map(|old| (2..16).map(move |new| [list(old), list(new)])).collect();
    let sandbox = Sandbox::new();
    for (side, file) in ["old.json", "new.json"].into_iter().enumerate() {
        let object = |(number, pair): (usize, &[Vec<&str>; 2])| {
            let (metadata, text) = (json!({"name": format!("m{number:03}")}), pair[side].join("\n") + "\n");
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"text": text}}).to_string()
        };
        sandbox.file(file, pairs.iter().enumerate().map(object).collect::<String>());
    }
    let printed = sandbox.run("kmend create -f old.json --save-config > /dev/null; kmend diff -f new.json");
    let diffs: Vec<_> = printed.split("diff -u -N ").skip(1).collect();
    assert_eq!(diffs.len(), 14 * 13);
    for (diff, pair) in diffs.into_iter().zip(pairs.iter().filter(|[old, new]| old != new)) {
        let side =
            |mark: char| diff.lines().filter_map(|line| line.strip_prefix([' ', mark])?.strip_prefix("    ")).collect();
        assert_eq!(&[side('-'), side('+')] as &[Vec<&str>; 2], pair, "{diff}");
    }
}
