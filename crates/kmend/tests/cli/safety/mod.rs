//! Nothing is lost: not to a kill, a race, a failing disk, bad input or a new release.

mod bad_input;
mod disk;
mod erasure;
mod format;
mod kills;
mod races;

use serde_json::Value;

use crate::sandbox::Sandbox;

/// What `kmend get ARGUMENTS` gives, which must succeed.
#[track_caller]
fn get(sandbox: &Sandbox, arguments: &str) -> Value {
    let printed = sandbox.run(&format!("kmend get {arguments} -o json --show-managed-fields"));
    serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{printed}"))
}

/// Holds that a line fails with a message that has these words.
#[track_caller]
fn fails(sandbox: &Sandbox, line: &str, words: &str) {
    let printed = sandbox.run(line);
    let has_failed = printed.ends_with("[exit 1]\n") || printed.ends_with("[exit 2]\n");
    assert!(has_failed && printed.contains(words) && printed.len() < 10_000, "$ {line}\n{printed:.2000}");
}

fn config_map(name: &str, data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {data}\n")
}
