//! `get --watch` on the local store, beside other processes.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Stdio};

use crate::sandbox::{KMEND, Sandbox};

/// A running `kmend get`, which is ended when this is dropped.
struct Watcher(Child);

impl Watcher {
    fn start(sandbox: &Sandbox, arguments: &str) -> (Watcher, BufReader<ChildStdout>) {
        let mut child = sandbox.command(KMEND).args(arguments.split(' ')).stdout(Stdio::piped()).spawn().unwrap();
        let out = BufReader::new(child.stdout.take().unwrap());
        (Watcher(child), out)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_watch_that_nobody_reads_keeps_no_writer_waiting_and_misses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.file("large", "x".repeat(300_000)).play("$ kmend create configmap first\nconfigmap/first created");
    let (_watcher, out) = Watcher::start(&sandbox, "get configmaps -w -o yaml");
    let mut names = out.lines().map_while(Result::ok).filter(|line| line.starts_with("  name: "));
    assert_eq!(names.next().unwrap(), "  name: first");
    // Each of these is more than a pipe holds.
    let done = sandbox.run("for name in a b c; do kmend create configmap $name --from-file=large; done");
    assert_eq!(done.matches("created").count(), 3, "{done}");
    assert_eq!(names.take(3).collect::<Vec<_>>(), ["  name: a", "  name: b", "  name: c"]);
}

#[test]
fn a_watch_ends_once_its_reader_has_gone() {
    let sandbox = Sandbox::new();
    sandbox.play("$ kmend create configmap first\nconfigmap/first created");
    let (mut watcher, out) = Watcher::start(&sandbox, "get configmaps -w -o name");
    assert_eq!(out.lines().next().unwrap().unwrap(), "configmap/first");
    sandbox.play("$ kmend create configmap second\nconfigmap/second created");
    assert!(watcher.0.wait().unwrap().success());
}
