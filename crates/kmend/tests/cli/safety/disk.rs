use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

use super::format::{FORMAT_1, with_store};
use super::{config_map, fails, get};
use crate::sandbox::{KMEND, Sandbox};

const NOBODY: u32 = 65534;

/// As a full disk does, this makes a write fail once a file has so many blocks of 512 bytes.
fn within(blocks: usize, line: &str) -> String {
    format!("trap '' XFSZ; ulimit -f {blocks}; {line}")
}

#[test]
fn a_full_disk_fails_the_whole_command() {
    let sandbox = with_store(FORMAT_1);
    let before = get(&sandbox, "configmaps -A");
    sandbox
        .file("a.yaml", config_map("small", "{}") + &config_map("large", &format!("{{a: {}}}", "k".repeat(900_000))));
    for blocks in [0, 100, 1000] {
        fails(&sandbox, &within(blocks, "kmend create -f a.yaml > /dev/null"), "full");
        assert_eq!(sandbox.run(&within(blocks, "kmend create -f a.yaml 2> /dev/null")), "[exit 1]\n");
        assert_eq!(get(&sandbox, "configmaps -A"), before);
    }
    sandbox.play("$ kmend create -f a.yaml\nconfigmap/small created\nconfigmap/large created");
}

#[test]
fn a_store_that_could_not_be_made_is_made_later() {
    let sandbox = Sandbox::new();
    fails(&sandbox, &within(20, "kmend create configmap a"), "full");
    sandbox.play("$ kmend create configmap a\nconfigmap/a created");
}

/// Root may write anywhere, so a test that runs as root has another user run a copy of kmend.
#[test]
fn a_read_only_folder() {
    let sandbox = with_store(FORMAT_1);
    let is_root = fs::metadata(sandbox.path("")).unwrap().uid() == 0;
    let copy = sandbox.command("sh").args(["-c", r#"ln "$0" kmend || cp "$0" kmend"#, KMEND]).output().unwrap();
    assert!(copy.status.success());
    sandbox.play(r#"$ chmod a+rx . ..; chmod a=rx "$KMEND_STORE"; chmod a=r "$KMEND_STORE"/*"#);
    for store in [r#""$KMEND_STORE""#, r#""$KMEND_STORE/new""#] {
        let mut shell = sandbox.command("sh");
        if is_root {
            shell.uid(NOBODY).gid(NOBODY);
        }
        let done = shell.args(["-c", &format!("./kmend create configmap a --store {store}")]).output().unwrap();
        let told = String::from_utf8_lossy(&done.stderr);
        let names_the_cause = ["read-only", "writable", "Permission denied"].iter().any(|cause| told.contains(cause));
        assert!(done.status.code() == Some(1) && told.contains("cannot use the store") && names_the_cause, "{told}");
    }
    sandbox.play(r#"$ chmod -R u+w "$KMEND_STORE""#);
    is_untouched(&sandbox, FORMAT_1);
}

#[test]
fn a_damaged_store() {
    let mut altered = FORMAT_1.to_vec();
    for at in (0..FORMAT_1.len()).filter(|&at| FORMAT_1[at..].starts_with(b"Oslo")) {
        altered[at] = b'A';
    }
    let zeroed = [&FORMAT_1[..200], &vec![0; FORMAT_1.len() - 200]].concat();
    for store in [&altered, &zeroed, &FORMAT_1[..FORMAT_1.len() / 2], &b"some other file".repeat(99), &[]] {
        refuses(store, "is damaged");
    }
}

#[test]
fn a_store_from_a_newer_kmend() {
    let mut store = FORMAT_1.to_vec();
    // SQLite's header has the `user_version` here.
    store[60..64].copy_from_slice(&99_u32.to_be_bytes());
    refuses(&store, "has format 99");
}

#[track_caller]
fn refuses(store: &[u8], words: &str) {
    let sandbox = with_store(store);
    for line in ["get configmap settings", "label configmap settings a=b", "delete configmap settings"] {
        fails(&sandbox, &format!("kmend -n shop {line}"), words);
    }
    is_untouched(&sandbox, store);
}

#[track_caller]
fn is_untouched(sandbox: &Sandbox, store: &[u8]) {
    sandbox.file("before.db", store).play(r#"$ cmp before.db "$KMEND_STORE/store.db""#);
}
