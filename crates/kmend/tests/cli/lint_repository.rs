//! `kmend lint` on a repository: its folders, kustomizations and settings.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{KMEND, Sandbox};

const WRONG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {port: 80}\n";
const SOUND: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: sound}\n";
const PATCH: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3}\n";
const WORKFLOW: &str = "name: ci\non: [push]\njobs: {}\n";
const LOCKED: &str = "apiVersion: v1\nkind: Namespace\n\
                      metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: baseline}}\n";
const PRIVILEGED: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\n\
                          spec: {containers: [{name: c, image: x, securityContext: {privileged: true}}]}\n";
const WIDGET: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {size: 0}\n";
const WIDGETS: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties: {size: {type: integer}}
            x-kubernetes-validations:
            - rule: self.size > 0
";

/// Stands in for Kustomize. It notes each folder, and prints that folder's `built`, or fails with its `complaint`.
/// Asked for origins, it makes one of each `#origin FILE`.
const KUSTOMIZE: &str = r#"#!/bin/sh
if base=$(grep buildMetadata "$3/kustomization.yaml"); then
  base=$(echo "$base" | sed 's/.*"resources":\["\([^"]*\)".*/\1/')
  exec sed "s|#origin \(.*\)|annotations: {config.kubernetes.io/origin: 'path: $base/\1'}|" "$3/$base/built"
fi
echo "$3" >> "$HOME/builds"
if test -e "$3/complaint"; then cat "$3/complaint" >&2; exit 1; fi
cat "$3/built"
"#;

/// A sandbox with these files, and with `./lint`, which lints with the stand-in and prints only headings and counts.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let lint = "#!/bin/sh\nPATH=$PWD/bin:$PATH kmend lint \"$@\" 2>&1 | grep -v '^ \\|^$'\n";
    for (name, script) in [("bin/kustomize", KUSTOMIZE), ("lint", lint)] {
        sandbox.file(name, script);
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    files.iter().for_each(|(name, content)| _ = sandbox.file(name, content));
    sandbox
}

#[test]
fn what_is_no_manifest_is_passed_over_and_never_mended() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {k: 'ENC[a]'}\nsops: {version: '3'}\n";
    repository(&[
        ("workflows/ci.yaml", WORKFLOW),
        ("app/config.yaml", "alerting:\n  enabled: true\ncoords:\n  y: 2\n  on: x\n"),
        ("app/values.yaml", "replicaCount: 2\nkind: Deployment\n"),
        ("app/cm.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${APP}\n"),
        ("app/kustomization.yaml", "resources: [secret.sops.yaml]\npatches: [{path: patch.yaml}]\n# - idle.yaml\n"),
        ("app/secret.sops.yaml", secret),
        ("app/built", secret),
        ("app/patch.yaml", PATCH),
        ("app/old-patch.yaml", PATCH),
        ("app/idle.yaml", PATCH),
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart\n"),
        ("chart/templates/map.yaml", WRONG),
        ("skaffold.yaml", "apiVersion: skaffold/v4\nkind: Config\nmetadata: {name: a}\n"),
        ("web.sed.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web-{{id}}\n"),
        ("app/dispatcher.yaml", SOUND),
        ("tasks.yaml", "a:\n\tb: c\n"),
        ("web.tmpl.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ name }}\n"),
    ])
    .play(
        "
$ cp -R . ../before; ./lint -R --fix .
passed over 6 files with no manifest, 3 templates, 2 Kustomize files that no build uses
3 objects in 2 files and 1 build: nothing found
$ ./lint --fix workflows/ci.yaml tasks.yaml
workflows/ci.yaml:1:1: error [missing-identity]
...
$ diff -r . ../before
",
    );
}

#[test]
fn what_is_nearly_a_manifest_is_an_error() {
    repository(&[
        ("a.yaml", "apiVersion: v1\nmetadata: {name: a}\n"),
        ("b.yaml", "kind: Widget\nmetadata: {name: a}\n"),
        ("c.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a\n"),
        ("d.yaml", "apiversion: v1\nkind: ConfigMap\n"),
        ("e.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  summary: {{ $value }} is high\n"),
    ])
    .play(
        "
$ ./lint .
./a.yaml:1:1: error [missing-identity]
./b.yaml:1:1: error [missing-identity]
./c.yaml:3:11: error [syntax]
./d.yaml:1:1: error [missing-identity]
./e.yaml:5:[..]: error [syntax]
0 objects in 5 files: 5 errors, 0 warnings; --fix mends 1
",
    );
}

#[test]
fn gitignore_holds_within_folders() {
    let files = [(".git/HEAD", ""), (".gitignore", "out/\n"), ("app/out/a.yaml", WRONG), ("app/.b/b.yaml", SOUND)];
    repository(&files).play(
        "
$ echo '*' > ../.gitignore; ./lint -R app
1 object in 1 file: nothing found
$ ./lint app/out
app/out/a.yaml:4:14: error [unquoted-string]
...
",
    );
}

#[test]
fn each_overlay_is_a_build_and_a_shared_fault_is_told_once() {
    let built = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  #origin ../base/map.yaml\ndata: {port: 80}\n";
    repository(&[
        ("base/kustomization.yaml", "resources: [map.yaml]\n"),
        ("base/map.yaml", WRONG),
        ("dev/kustomization.yaml", "resources: [../base]\n"),
        ("dev/built", &format!("{built}---\n{PRIVILEGED}")),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
        ("prod/built", &format!("{built}---\n{LOCKED}")),
    ])
    .play(
        "
$ PATH=$PWD/bin:$PATH kmend lint -R --fix .
base/map.yaml:4:14: error [unquoted-string]
  data.port: `80` is read as a number, but a string belongs here (as dev and prod build it)
  fix: [..]

4 objects in 2 builds: 1 error, 0 warnings
[exit 1]
$ sort ~/builds; tail -n 1 base/map.yaml
./dev
./prod
data: {port: 80}
$ ./lint -k dev
base/map.yaml:4:14: error [unquoted-string]
2 objects in 1 build: 1 error, 0 warnings
$ ./lint --fix -k dev
error: --fix cannot rewrite what -k or --render prints
$ ./lint --render 'cat base/map.yaml'
RENDERED:4:14: error [unquoted-string]
1 object in 1 build: 1 error, 0 warnings
$ printf '[ignore]\\ndev = \"unquoted-string\"\\n' > kmend.toml; PATH=$PWD/bin:$PATH kmend lint -R . | grep data.port
  [..] (as prod builds it)
",
    );
}

#[test]
fn a_tree_that_would_fetch_or_run_something_is_not_built() {
    repository(&[
        ("base/kustomization.yaml", "resources:\n- patch.yaml\n- https://example.invalid/a.yaml\n"),
        ("base/patch.yaml", PATCH),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
        ("helm/kustomization.yaml", "helmCharts: [{name: a}]\n"),
        ("plugin/kustomization.yaml", "generators: [secrets.yaml]\n"),
        ("plugin/secrets.yaml", "apiVersion: example.com/v1\nkind: Decrypt\nmetadata: {name: a}\n"),
    ])
    .play(
        "
$ ./lint -R .; test ! -e ~/builds
base/kustomization.yaml:3:3: warning [build-not-checked]
helm/kustomization.yaml:1:14: warning [build-not-checked]
plugin/secrets.yaml:1:1: warning [build-not-checked]
0 objects in 0 files: 0 errors, 3 warnings
",
    );
}

#[test]
fn a_kustomization_that_does_not_build_is_an_error() {
    let misspelt = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresorces: [no-such-file.yaml]\n";
    let complaint = "Error: invalid Kustomization: json: unknown field \"resorces\"\n";
    repository(&[("kustomization.yaml", misspelt), ("complaint", complaint)]).play(&format!(
        "
$ PATH=$PWD/bin:$PATH kmend lint kustomization.yaml
kustomization.yaml:3:1: error [build-failed]
  the kustomization in . does not build: invalid Kustomization: json: unknown field \"resorces\"
...
[exit 1]
$ PATH=/nowhere {KMEND} lint .
./kustomization.yaml:1:1: warning [build-not-checked]
  the kustomization in . is not checked: neither kustomize nor kubectl is on the PATH
...
"
    ));
}

#[test]
fn a_complaint_that_may_quote_a_secret_is_not_shown() {
    let complaint = "Error: loading KV pairs: literal sources [hunter2]: invalid literal source hunter2\n";
    let files = [("kustomization.yaml", "secretGenerator: [{name: s, literals: [hunter2]}]"), ("complaint", complaint)];
    let printed = repository(&files).run("PATH=$PWD/bin:$PATH kmend lint .");
    assert!(printed.contains("[build-failed]") && !printed.contains("hunter2"), "{printed}");
}

#[test]
fn folders_of_plain_files_are_alternatives() {
    let open = LOCKED.replace("baseline", "privileged");
    let other = PRIVILEGED.replace("image: x", "image: z");
    repository(&[("dev/n.yaml", &open), ("dev/p.yaml", PRIVILEGED), ("prod/n.yaml", LOCKED), ("prod/p.yaml", &other)])
        .play(
            "
$ ./lint -R .
./prod/p.yaml:3:18: error [refused]
4 objects in 4 files: 1 error, 0 warnings
$ rm dev/n.yaml; ./lint -R . | tail -n 1
3 objects in 3 files: 2 errors, 0 warnings
$ ./lint dev/p.yaml prod/p.yaml
prod/p.yaml:3:18: warning [repeated-object]
...
",
        );
}

#[test]
fn a_folders_own_definition_comes_first() {
    let lax = WIDGETS.replace("> 0", ">= 0");
    repository(&[("a/d.yaml", &lax), ("a/w.yaml", WIDGET), ("b/d.yaml", WIDGETS), ("b/w.yaml", WIDGET)]).play(
        "
$ ./lint -R .
./b/w.yaml:4:1: error [refused]
4 objects in 4 files: 1 error, 0 warnings
$ sed s/self.size/self.sise/ b/d.yaml | ./lint -
STDIN:20:21: error [refused]
...
",
    );
}

#[test]
fn what_comes_with_counts_and_is_not_checked() {
    let files = [("app/w.yaml", WIDGET), ("app/p.yaml", PRIVILEGED), ("c/d/d.yaml", WIDGETS), ("c/n.yaml", LOCKED)];
    repository(&files).file("c/wrong.yaml", WRONG).play(
        "
$ ./lint app --with c
app/p.yaml:3:18: error [refused]
app/w.yaml:4:1: error [refused]
2 objects in 2 files: 2 errors, 0 warnings
$ kmend serve -f c/d/d.yaml -f c/n.yaml -- sh -c './lint app --kubeconfig \"$KUBECONFIG\"'
app/p.yaml:3:18: error [refused]
app/w.yaml:4:1: error [refused]
2 objects in 2 files: 2 errors, 0 warnings
$ ./lint app --with nowhere
error: the path \"nowhere\" does not exist
",
    );
}

#[test]
fn settings_exclude_ignore_and_bring() {
    let settings = "exclude = ['vendor/']\nwith = 'crds'\n[ignore]\n'old/*.yaml' = ['unquoted-string']\n";
    let files = [("vendor/a.yaml", WRONG), ("old/a.yaml", WRONG), ("new/w.yaml", WIDGET), ("crds/d.yaml", WIDGETS)];
    repository(&files).file("kmend.toml", settings).play(
        "
$ ./lint -R --fix .
./new/w.yaml:4:1: error [refused]
3 objects in 3 files: 1 error, 0 warnings, 1 ignored
$ cd old; kmend lint a.yaml ../new | tail -n 1
2 objects in 2 files: 1 error, 0 warnings, 1 ignored
$ ./lint vendor/a.yaml | tail -n 1
1 object in 1 file: 1 error, 0 warnings; --fix mends 1
",
    );
}

#[test]
fn bad_settings_are_an_error_at_their_line() {
    for (settings, place, words) in [
        ("\nexclud = []", "2:1", "did you mean `exclude`?"),
        ("[ignore]\n'*' = ['nul-label']", "2:8", "did you mean `null-label`?"),
        ("ignore = ['null-label']", "1:10", "a table from paths to ids"),
        ("[ignore]\nwith = 'crds'", "2:8", "move `with` above [ignore]"),
        ("exclude = [1]", "1:12", "takes a string or a list of strings"),
        ("exclude = ['a[']", "1:12", "unclosed character class"),
        ("kubernetes-version = '1.3'", "1:22", "1.34"),
        ("with = ['nowhere']", "1:9", "does not exist"),
        ("\nexclude = vendor", "2:11", "this is not TOML"),
    ] {
        let printed = repository(&[("kmend.toml", settings), ("a.yaml", SOUND)]).run("kmend lint a.yaml");
        let is_placed = printed.contains(&format!("kmend.toml:{place}"));
        assert!(is_placed && printed.contains(words) && printed.ends_with("[exit 1]\n"), "{printed}");
    }
}

#[test]
fn several_releases_share_their_findings() {
    let policy = "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingAdmissionPolicyBinding\n\
                  metadata: {name: a}\nspec: {policyName: a}\n";
    repository(&[("a.yaml", WRONG), ("b.yaml", policy)]).play(
        "
$ kmend lint . --kubernetes-version 1.34,1.35,1.37 | grep 'data.port\\|MutatingAdmissionPolicyBinding'
  data.port: `80` is read as a number, but a string belongs here
  there is no kind `MutatingAdmissionPolicyBinding` in [..] before Kubernetes 1.36 (on Kubernetes 1.34, 1.35)
$ echo 'kubernetes-version = [1.34, \"1.37\"]' > kmend.toml; kmend lint b.yaml | grep -c '(on Kubernetes 1.34)'
1
$ kmend lint b.yaml --kubernetes-version 1.37 > /dev/null
",
    );
}

#[test]
fn sarif_has_whole_rules_and_doubles_braces() {
    let printed = repository(&[("a.yaml", &format!("{SOUND}'{{0}}': a\n"))]).run("kmend lint a.yaml -o sarif; true");
    let run = &serde_json::from_str::<serde_json::Value>(&printed).unwrap()["runs"][0];
    assert!(run["results"][0]["message"]["text"].as_str().unwrap().contains("`{{0}}`"));
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().any(|rule| rule["id"] == run["results"][0]["ruleId"]));
    for part in ["shortDescription", "fullDescription", "help"] {
        assert!(rules.iter().all(|rule| rule[part]["text"].as_str().unwrap().ends_with('.')));
    }
}
