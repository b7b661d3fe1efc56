//! With no kmend running, a deleted or replaced value is in none of the store's files.

use super::format::{FORMAT_1, with_store};
use crate::sandbox::Sandbox;

const WRITE_AND_REPLACE: &str = "kmend create secret generic a --from-literal key=first-first-first \
    && kmend patch secret a -p '{\"stringData\": {\"key\": \"other-other-other\"}}'";
/// The starts of those two values in base64.
const FIRST: &str = "Zmlyc3QtZmlyc3Qt";
const OTHER: &str = "b3RoZXItb3RoZXIt";

fn holds(sandbox: &Sandbox, text: &str) -> bool {
    sandbox.run(&format!(r#"grep -rqaF '{text}' "$KMEND_STORE" && echo found"#)).starts_with("found")
}

#[test]
fn a_command_erases_what_it_replaces_or_deletes() {
    let sandbox = Sandbox::new();
    sandbox.run(WRITE_AND_REPLACE);
    assert_eq!([FIRST, OTHER].map(|text| holds(&sandbox, text)), [false, true]);
    sandbox.run("kmend delete secret a");
    assert!(!holds(&sandbox, OTHER));
}

#[test]
fn a_server_erases_when_it_stops() {
    let sandbox = Sandbox::new();
    sandbox.file("write.sh", format!(r#"{WRITE_AND_REPLACE} && grep -rqaF {FIRST} "$1" && echo kept"#));
    let printed = sandbox.run(r#"kmend serve --store "$KMEND_STORE" -- sh write.sh "$KMEND_STORE""#);
    assert!(printed.contains("kept\n"), "{printed}");
    assert_eq!([FIRST, OTHER].map(|text| holds(&sandbox, text)), [false, true]);
}

#[test]
fn a_read_erases_what_a_killed_server_has_left() {
    let sandbox = Sandbox::new();
    sandbox.file("write.sh", format!("{WRITE_AND_REPLACE} && kill -9 $PPID"));
    sandbox.run(r#"kmend serve --store "$KMEND_STORE" -- sh write.sh"#);
    assert!(holds(&sandbox, FIRST));
    sandbox.run("kmend get secrets");
    assert_eq!([FIRST, OTHER].map(|text| holds(&sandbox, text)), [false, true]);
}

#[test]
fn a_read_erases_what_the_last_release_has_left() {
    let sandbox = with_store(FORMAT_1);
    assert!(holds(&sandbox, "d6d9e323-2228-4c14-8cfd-98214c644776"));
    sandbox.run("kmend get namespaces");
    assert!(!holds(&sandbox, "d6d9e323-2228-4c14-8cfd-98214c644776"));
}
