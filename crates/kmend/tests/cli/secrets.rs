//! No error, warning or piece of advice gives a Secret's values away.

use crate::sandbox::Sandbox;

/// `hunter2` is the value, and `aHVudGVyMg==` its base64.
const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}";

#[track_caller]
fn assert_discreet(sandbox: &Sandbox, line: &str) -> String {
    let said = sandbox.run(line);
    assert!(!said.is_empty() && !said.contains("hunter") && !said.contains("aHVudGVy"), "$ {line}\n{said}");
    said
}

fn with_secret() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("db.yaml", SECRET).play("$ kmend apply -f db.yaml 2> /dev/null\nsecret/db created");
    sandbox
}

#[test]
fn mkpatch_masks_secrets_at_any_depth() {
    let typed = "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: db}, data: {password: hunter2}}]}";
    let list = format!("{{apiVersion: v1, kind: List, items: [{SECRET}]}}");
    let nested = format!("{{objects: [[{list}]]}}");
    let misspelt = SECRET.replace("stringData", "stringdata").replace("v1", "core/v1");
    for document in [&list, typed, &nested, &misspelt] {
        let sandbox = Sandbox::new();
        sandbox.file("old", document).file("new", document.replace("hunter2", "hunter3")).file("none", "{}");
        for (files, ty) in [("old new", "merge"), ("old new", "json"), ("none new", "merge"), ("none new", "json")] {
            let said = assert_discreet(&sandbox, &format!("kmend mkpatch {files} --type={ty}"));
            assert!(said.contains(r#""***""#) && said.contains("not one to apply"), "{said}");
            assert!(sandbox.run(&format!("kmend mkpatch {files} --type={ty} --show-secrets")).contains("hunter3"));
        }
    }
}

#[test]
fn mkpatch_leaves_what_is_no_secret() {
    let list =
        |value| format!("{{apiVersion: v1, kind: List, items: [{SECRET}, {{kind: ConfigMap, data: {{a: {value}}}}}]}}");
    Sandbox::new().file("old", list("x")).file("new", list("y2")).play(
        r#"$ kmend mkpatch old new --type=json | grep -o '"op":"replace"[^}]*'
"op":"replace","path":"/items/1/data/a","value":"y2""#,
    );
}

#[test]
fn an_annotation_that_copies_a_secret_is_masked() {
    let sandbox = with_secret();
    sandbox.run(r#"kmend annotate secret db team=shop kapp.k14s.io/original='{"data":{"password":"aHVudGVyMg=="}}'"#);
    for key in ["kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original"] {
        let said = assert_discreet(&sandbox, &format!("kmend annotate secret db {key}=x"));
        assert!(said.contains("already has") && said.contains(r#""password":"***""#), "{said}");
    }
    assert!(sandbox.run("kmend annotate secret db team=x").contains("already has team=shop"));
    sandbox.file("db.yaml", SECRET.replace("hunter2", "hunter3"));
    assert_discreet(&sandbox, "kmend diff -f db.yaml");
    assert_discreet(&sandbox, "kmend blame secret db");
}

#[test]
fn a_malformed_literal_or_line_is_located_and_not_quoted() {
    let sandbox = Sandbox::new();
    for literal in ["hunter2", "=hunter2", "password:aHVudGVyMg=="] {
        let line = format!("kmend create secret generic db --from-literal=a=b --from-literal={literal}");
        assert!(assert_discreet(&sandbox, &line).contains("in --from-literal number 2"));
    }
    for line in ["PASSWORD: aHVudGVyMg==", "PASSWORD hunter2", "9aHVudGVy/Mg=="] {
        sandbox.file("env", format!("A=b\n{line}\n"));
        assert!(
            assert_discreet(&sandbox, "kmend create secret generic db --from-env-file=env").contains("line 2 of env")
        );
    }
    for rest in ["--from-literal=password=my hunter2", "password=hunter2", "--from-file=password=aHVudGVyMg=="] {
        assert!(assert_discreet(&sandbox, &format!("kmend create secret generic db {rest}")).ends_with("[exit 1]\n"));
    }
}

#[test]
fn a_patch_that_fails_is_not_quoted() {
    let sandbox = with_secret();
    let patches = [
        r#"-p '{"data":{"password":"aHVudGVyMg=="'"#,
        r#"-p '{"dta":{password:"hunter2"}}'"#,
        r#"-p 'data: {password: @hunter2}'"#,
        r#"--type=json -p '[{"op":"add","path":"/data/password","value":"aHVudGVyMg==" "x"}]'"#,
        r#"-p '{"stringData":{"$patch":"odd","password":"hunter3"}}' --field-manager=x"#,
        r#"-p '{"$patch":"odd","data":{"password":"aHVudGVyMw=="}}'"#,
        r#"-p '{"data":{"password":["hunter3"]}}'"#,
    ];
    for target in ["secret db", "secret db --dry-run=client", "--local -f db.yaml", "secret db --compare"] {
        patches.iter().for_each(|patch| _ = assert_discreet(&sandbox, &format!("kmend patch {target} {patch}")));
    }
    assert!(
        sandbox.run(r#"kmend patch deployment web -p '{"spec":{replicas:1}}'"#).contains(r#"{"spec":{replicas:1}}"#)
    );
}

#[test]
fn a_file_that_may_be_a_secret_is_not_quoted() {
    let sandbox = with_secret();
    let files = [
        "PASSWORD=hunter2",
        "{apiVersion: v1, metadata: {name: db}, data: {password: aHVudGVyMg==}}",
        "{apiVersion: v1, kind: secret, metadata: {name: db}, data: {password: aHVudGVyMg==}}",
        "apiVersion: v1\nkind:\n  Secret\ndata:\n  password: @hunter2",
        "apiVersion: v1\nkind: !!str Secret\ndata:\n  password: @hunter2",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {$patch: odd, password: aHVudGVyMw==}}",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: [hunter3]}",
    ];
    for file in files {
        sandbox.file("bad.yaml", file);
        for command in ["apply", "apply --server-side", "create", "replace", "diff", "plan", "plan -o json", "lint"] {
            assert_discreet(&sandbox, &format!("kmend {command} -f bad.yaml; echo $?"));
        }
    }
}
