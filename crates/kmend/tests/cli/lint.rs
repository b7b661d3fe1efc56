//! `kmend lint`: its formats, its exit codes, and what `--fix` does to files.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const WRONG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  port: 3306 # MySQL\n";
const DOUBTFUL: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {canary: }}\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("wrong.yaml", WRONG).file("doubtful.yaml", DOUBTFUL);
    sandbox
}

#[test]
fn an_error_fails_and_a_warning_only_if_strict() {
    sandbox().play(
        r#"
$ kmend lint -f wrong.yaml
wrong.yaml:5:9: error [unquoted-string]
  data.port: `3306` is read as a number, but a string belongs here
  --fix: quote it: `"3306"`

1 object in 1 file: 1 error, 0 warnings; --fix mends 1
[exit 1]
$ COLUMNS=60 kmend lint -f - < doubtful.yaml
STDIN:3:30: warning [null-label]
  the label `canary` has no value: create and server-side
  apply store "", but client-side apply deletes it
  fix: write "", or drop the line

1 object in 1 file: 0 errors, 1 warning
$ kmend lint --strict doubtful.yaml > /dev/null
[exit 1]
$ test ! -e "$KMEND_STORE"
"#,
    );
}

#[test]
fn objects_that_name_no_namespace_are_in_the_commands() {
    let map = |more| format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a{more}}}}}\n");
    Sandbox::new().file("a.yaml", map("") + &map(", namespace: shop")).play(
        "
$ kmend lint a.yaml -n other
2 objects in 1 file: nothing found
$ kmend lint a.yaml -n shop
a.yaml:4:[..]: warning [repeated-object]
...
$ KMEND_NAMESPACE=shop kmend lint a.yaml | tail -n 1
2 objects in 1 file: 0 errors, 1 warning
$ kmend lint a.yaml -n Shop
error [refused]
  `Shop`: no namespace can have this name
...
[exit 1]
",
    );
}

#[test]
fn json_and_sarif() {
    let printed = |format| -> Value {
        serde_json::from_str(&sandbox().run(&format!("mv wrong.yaml 'a b.yaml'; kmend lint a*l -o {format}; true")))
            .unwrap()
    };
    let finding = json!({
        "id": "unquoted-string", "severity": "error", "file": "a b.yaml", "line": 5, "column": 9, "command": null,
        "message": "data.port: `3306` is read as a number, but a string belongs here", "fix": "quote it: `\"3306\"`",
    });
    assert_eq!(printed("json")["findings"], json!([finding]));

    let run = &printed("sarif")["runs"][0];
    let place = json!({"artifactLocation": {"uri": "a%20b.yaml"}, "region": {"startLine": 5, "startColumn": 9}});
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!(run["results"][0]["ruleId"], "unquoted-string");
    assert_eq!(run["results"][0]["level"], "error");
}

#[test]
fn fix_keeps_links_and_permissions_and_leaves_nothing_behind() {
    sandbox().play(
        r#"
$ chmod 640 wrong.yaml; ln -s wrong.yaml link.yaml; kmend lint --fix link.yaml
mended link.yaml
1 object in 1 file: nothing found
$ tail -n 1 wrong.yaml; ls -l wrong.yaml | cut -c 1-10; test -L link.yaml && ls -A
  port: "3306" # MySQL
-rw-r-----
doubtful.yaml
link.yaml
wrong.yaml
"#,
    );
}

#[test]
fn a_file_that_cannot_be_mended_stays_whole() {
    sandbox().file("before", WRONG).play(
        "
$ (trap '' XFSZ; ulimit -f 0; kmend lint --fix wrong.yaml)
error: cannot mend wrong.yaml, which is left as it was: [..]
...
[exit 1]
$ chmod a-w wrong.yaml; kmend lint --fix wrong.yaml
error: cannot mend wrong.yaml, which is left as it was: it is read-only, or no regular file
...
[exit 1]
$ cmp before wrong.yaml && ls -A
before
doubtful.yaml
wrong.yaml
$ kmend lint --fix -f - < wrong.yaml
error: --fix cannot rewrite standard input
...
[exit 1]
",
    );
}

#[test]
fn control_characters_are_shown_not_sent() {
    let printed = sandbox().file("a.yaml", format!("{WRONG}\"\\e[2Ja\\nb\": 1\n")).run("kmend lint a.yaml");
    assert!(printed.contains(r"has no field `\u{1b}[2Ja\nb`"), "{printed}");
}
