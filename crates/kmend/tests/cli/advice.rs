//! plan, blame, mkpatch, `patch --compare` and `--safe`. `docs/plan.md` and `docs/findings.md` hold the main transcripts.

use crate::sandbox::Sandbox;

fn with(name: &str, kind: &str, fields: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}}}\n{fields}\n")
}

#[test]
fn a_plan_sees_what_the_run_makes_and_makes_no_store() {
    let shop = with("shop", "Namespace", "") + "---\n" + &with("a, namespace: shop", "ConfigMap", "");
    Sandbox::new().file("shop.yaml", shop).play(
        "
$ kmend plan -f shop.yaml
namespace/shop: create
configmap/a: create

2 to create
[exit 1]
$ test -e $KMEND_STORE
[exit 1]
$ kmend apply -f shop.yaml > /dev/null; kmend plan -f shop.yaml | tail -1
2 unchanged
$ echo '{apiVersion: v1, kind: Nothing, metadata: {name: a}}' | sed '1i ---' | kmend plan -f -
Refused (1)
  nothing/a
...
[exit 2]",
    );
}

#[test]
fn a_plan_prunes_and_reads_saved_objects() {
    let (a, b) = (with("a", "ConfigMap", "data: {k: old}"), with("b", "ConfigMap", ""));
    Sandbox::new().file("both.yaml", format!("{a}---\n{b}")).file("a.yaml", a.replace("old", "new")).play(
        "
$ kmend apply -f both.yaml > /dev/null; kmend get configmaps -o yaml > live.yaml; rm -r $KMEND_STORE
$ kmend plan -f a.yaml --live live.yaml --prune --all
warning: 2 of 2 live objects have no managedFields[..]
warning: Deprecated: kubectl apply will no longer prune non-namespaced resources[..]
Deleted (1)
  - configmap/b

configmap/a: update
  ~ data.k  old → new  a.yaml:4
unconfirmed: the plan rests on saved objects, and no cluster was asked

1 to update, 1 to delete; 2 unconfirmed
[exit 1]",
    );
}

#[test]
fn no_output_shows_a_secret_unless_it_is_asked_for() {
    let [old, new] = ["sesame", "simsim"].map(|word| with("door", "Secret", &format!("stringData: {{word: {word}}}")));
    let sandbox = Sandbox::new();
    sandbox
        .file("old.yaml", old)
        .file("new.yaml", new)
        .run("kmend apply -f old.yaml; kmend get secret door -o yaml > live.yaml");
    sandbox.file("wrong.yaml", with("door", "Secret", "stringData: {word: [simsim]}"));
    for command in [
        "plan -f new.yaml",
        "plan -f new.yaml -o json",
        "plan -f new.yaml -o markdown --server-side",
        "plan -f wrong.yaml --server-side",
        "blame secret/door",
        "patch secret door --compare --patch-file new.yaml",
        "patch --local -f old.yaml --compare --patch-file new.yaml -o json",
        "mkpatch old.yaml new.yaml",
        "mkpatch new.yaml live.yaml --type=merge",
        "mkpatch new.yaml live.yaml --type=json",
    ] {
        let leaks = |flag| {
            let printed = sandbox.run(&format!("kmend {command} {flag}"));
            ["sesame", "simsim", "c2VzYW1l", "c2ltc2lt"].iter().any(|word| printed.contains(word))
        };
        assert!(!leaks("") && leaks("--show-secrets"), "{command}");
    }
}

#[test]
fn the_users_text_cannot_steer_a_terminal_or_leave_a_markdown_block() {
    let sandbox = Sandbox::new();
    sandbox
        .file("old.yaml", with("a", "ConfigMap", ""))
        .file("new.yaml", with("a", "ConfigMap", r#"data: {k: "\e[2J\n```\n# hi\n"}"#));
    sandbox.play(
        r"
$ kmend apply -f old.yaml > /dev/null; kmend plan -f new.yaml -o markdown
### kmend plan: 1 to update

**update** `configmap/a`

````diff
+ data.k    new.yaml:4
+     \u{1b}[2J
+     ```
+     # hi
````
[exit 1]",
    );
}

#[test]
fn safe_stops_only_the_object_that_would_lose_data() {
    let other = with("b", "ConfigMap", "");
    let sandbox = Sandbox::new();
    sandbox
        .file("whole.yaml", with("a", "ConfigMap", "data: {k: v}"))
        .file("part.yaml", with("a", "ConfigMap", "---") + &other);
    sandbox.play(
        "
$ kmend apply -f whole.yaml
configmap/a created
$ kmend apply --server-side --safe -f part.yaml
error: configmap/a: [..] [ssa-takeover-deletes]
...
configmap/b serverside-applied
[exit 1]
$ kmend get configmap a -o 'jsonpath={.data.k}'
v",
    );
}

#[test]
fn mkpatch_refuses_what_its_type_cannot_say() {
    Sandbox::new().file("old.json", r#"{"a": 1}"#).file("new.json", r#"{"a": null}"#).play(
        r#"
$ kmend mkpatch old.json new.json --type=merge
error: the change at /a cannot be expressed: in such a patch a null deletes a field
...
[exit 1]
$ kmend mkpatch old.json new.json --type=json
[{"op":"replace","path":"/a","value":null}]"#,
    );
}
