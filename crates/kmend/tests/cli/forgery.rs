//! A newline in a name or a key starts no line in what kmend says.

use crate::sandbox::Sandbox;

const ROLE: &str =
    r#"{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "a\n::error::x"}}"#;

#[track_caller]
fn assert_unforged(sandbox: &Sandbox, line: &str) {
    let said = sandbox.run(line);
    let mut lines = said.split(['\n', '\r', '\u{85}', '\u{2028}']);
    let is_forged = lines.any(|line| line.trim_start().starts_with("::error::"));
    assert!(said.contains("::error::") && !is_forged && !said.contains('\x1b'), "$ {line}\n{said}");
}

#[test]
fn a_key_forges_no_line_in_an_error_a_warning_or_a_finding() {
    let sandbox = Sandbox::new();
    for key in [r"a\n::error::x", r"a\n  ::error::x", r"a\r::error::x\u001b[2K", r"a\u2028::error::x", "a ::error::x"] {
        for rest in [format!(r#""data": {{"{key}": "b"}}"#), format!(r#""{key}": 1"#)] {
            let file = format!(r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "a"}}, {rest}}}"#);
            sandbox.file("a.json", file);
            for command in
                ["apply", "apply --server-side", "create --validate=warn", "plan", "plan -o markdown", "lint"]
            {
                assert_unforged(&sandbox, &format!("COLUMNS=10 kmend {command} -f a.json"));
            }
            sandbox.run("kmend delete configmap a");
        }
    }
}

#[test]
fn a_name_forges_no_line() {
    let sandbox = Sandbox::new();
    sandbox.file("role.json", ROLE).file("b\n::error::x.yaml", "kind: [");
    for command in ["diff", "plan", "get", "apply", "create", "annotate a=b", "replace --force", "delete", "delete"] {
        assert_unforged(&sandbox, &format!("kmend {command} -f role.json"));
    }
    for rest in ["apply -f .", "apply -f *.yaml", "lint *.yaml", "version *.yaml", "get pods -n *.yaml"] {
        assert_unforged(&sandbox, &format!("kmend {rest}"));
    }
}

#[test]
fn a_key_forges_no_advice_in_a_plan() {
    let file = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a\nrun: rm": "b"}}"#;
    Sandbox::new()
        .file("a.json", file)
        .play("$ kmend plan -f a.json | grep '^[ |]*run:'\n      | run: rm]: Invalid value[..]");
}

#[test]
fn the_header_of_a_diff_quotes_a_name_as_gnu_diff_does() {
    Sandbox::new().file("role.json", ROLE.replace("::x", r#"::é \""#)).play(
        r#"
$ kmend diff -f role.json | sed -n 2p
--- "[..]/rbac.authorization.k8s.io.v1.ClusterRole..a\n::error::\303\251 \""
"#,
    );
}
