//! `-k`, `--render`, `--from` and `--from-rev`, with stand-ins for Kustomize and git.
//! `conformance/review` plays the like with the real programs.

use crate::sandbox::Sandbox;

/// Prints a folder's `built`. Asked for origins, it prints that folder's `traced`, with the way there for `@`.
const KUSTOMIZE: &str = r##"#!/usr/bin/env bash
base=$(sed -n '/buildMetadata/s/.*"resources":\["\([^"]*\)".*/\1/p' "$3/kustomization.yaml")
[ -z "$base" ] || exec sed "s|@|$base|" "$3/$base/traced"
for file in $(sed -n 's/^- \(\.\.[^ ]*\)$/\1/p' "$3/kustomization.yaml"); do
  [ -e "$3/$file" ] || { echo "Error: no $file" >&2; exit 1; }
done
echo "# Warning: from ${0##*/}" >&2
cat "$3/built"
"##;

/// Each folder of `$HOME/commits` is a commit of the repository `$HOME/work`.
const GIT: &str = r#"#!/usr/bin/env bash
while [ "$1" = -c ]; do shift 2; done
case "$1 $2" in
  "rev-parse --show-toplevel") echo "$HOME/work" ;;
  "rev-parse --verify") [ -d "$HOME/commits/${5%^*}" ] && echo "${5%^*}" ;;
  read-tree*) echo "$HOME/commits/$2" > "$GIT_INDEX_FILE" ;;
  ls-files*) cd "$(cat "$GIT_INDEX_FILE")" && find . -type f | while read -r f; do printf '100644 0 0\t%s\0' "${f#./}"; done ;;
  checkout-index*)
    while read -r -d '' name; do
      mkdir -p "$(dirname "${4#*=}$name")" && cp "$(cat "$GIT_INDEX_FILE")/$name" "${4#*=}$name" && echo "$name"
    done >> "$HOME/checked-out" ;;
esac
"#;

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: proxy
        image: proxy
      - name: app
        image: app:1
";

/// `kmend` finds the stand-ins, and `changes ARGS` outlines a plan.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let outline = r#"#!/usr/bin/env bash
PATH=$HOME/bin:$PATH kmend plan -o json "$@" > "$HOME/plan"
status=$?
sed -n 's/^ \{12\}"\(action\|name\)": "\(.*\)",\?/\2/p' "$HOME/plan" | paste - - | tr '\t' ' '
exit $status
"#;
    sandbox
        .file("../bin/kustomize", KUSTOMIZE)
        .file("../bin/git", GIT)
        .file("../bin/changes", outline)
        .run("chmod +x ~/bin/*");
    sandbox
}

fn config(name: &str, value: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{key: {value}}}\n")
}

#[test]
fn an_error_in_a_build_points_at_the_file_that_wrote_the_field() {
    let kustomization = "\
resources:
- ../base/web.yaml
replicas:
- name: web
  count: -1
patches:
- path: patch.yaml
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/minReadySeconds
      value: -2
";
    let patch = "kind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      containers:\n      \
                 - name: app\n        imagePullPolicy: Often\n";
    let built = WEB.replace("name: web\nspec:\n", "name: prod-web\nspec:\n  replicas: -1\n  minReadySeconds: -2\n");
    let built = built.replace("image: proxy", "image: ''") + "        imagePullPolicy: Often\n";
    let origin = "prod-web\n  annotations: {config.kubernetes.io/origin: 'path: @/../base/web.yaml'}";
    sandbox()
        .file("base/web.yaml", config("web", "a") + "---\n" + &WEB.replace("image: proxy", "image: ''"))
        .file("prod/kustomization.yaml", kustomization)
        .file("prod/patch.yaml", patch)
        .file("prod/traced", built.replace("prod-web", origin))
        .file("prod/built", built)
        .play(
            r"
$ PATH=~/bin:$PATH kmend apply -k prod 2>&1 | grep -oE '(base|prod)/[a-z.]+:[0-9]+|# Warning.*' | LC_ALL=C sort
# Warning: from kustomize
base/web.yaml:18
prod/kustomization.yaml:12
prod/kustomization.yaml:5
prod/patch.yaml:8",
        );
}

#[test]
fn kubectl_builds_where_there_is_no_kustomize() {
    sandbox().file("app/kustomization.yaml", "").file("app/built", config("a", "b")).play(
        r#"
$ mkdir ~/few; for tool in bash sed cat kmend; do ln -s "$(command -v $tool)" ~/few; done
$ PATH=~/few kmend apply -k app 2>&1 | head -n 1
error: cannot build the kustomization "app": neither kustomize nor kubectl is on the PATH
$ cp ~/bin/kustomize ~/few/kubectl; PATH=~/few kmend apply -k app
# Warning: from kubectl
configmap/a created
$ kmend apply -k app/built 2>&1 | head -n 1
error: "app/built" is a file, and a kustomization is named by its folder
$ kmend apply -k . 2>&1 | head -n 1
error: there is no kustomization.yaml in "."
$ kmend apply -k app -f app/built 2>&1 | head -n 1
error: -k cannot be used with -f or -R"#,
    );
}

#[test]
fn an_error_in_a_chart_points_at_its_template() {
    let template = "\
{{- if .Values.on }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include \"name\" . }}
  labels:
    {{- include \"labels\" . | nindent 4 }}
spec:
  {{- /* A comment, with }} in it. */}}
  ports:
    - port: {{ .Values.port }}
{{- end }}
";
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\nspec:\n  ports:\n    - port: 70000\n";
    sandbox()
        .file("charts/one/Chart.yaml", "name: web")
        .file("charts/one/templates/service.yaml", template)
        .file("output", format!("{}---\n# Source: web/templates/service.yaml\n{service}", config("a", "b")))
        .play(
            "
$ kmend apply --render 'cat output; true charts/one' 2>&1 | grep -e '-->'
[..]--> charts/one/templates/service.yaml:11:[..]
$ kmend apply --render 'cat output' 2>&1 | grep -e '-->'
[..]--> web/templates/service.yaml (rendered):7:[..]
$ kmend apply --render 'cat output; echo no chart >&2; PASSWORD=simsim exit 3'
error: the command that renders the manifests has failed: sh ended with exit status: 3
 |
 = note: no chart
[exit 1]",
        );
}

#[test]
fn a_revision_is_read_from_a_subfolder_with_paths_that_are_new_or_gone() {
    sandbox()
        .file("../commits/abc/deploy/app/a.yaml", config("a", "old") + &config("dropped", "x"))
        .file("../commits/abc/deploy/gone/g.yaml", config("g", "x"))
        .file("deploy/app/a.yaml", config("a", "new"))
        .file("deploy/fresh.yaml", config("fresh", "x"))
        .play(
            r#"
$ cd deploy; ~/bin/changes --from-rev abc -f app -f gone -f "$PWD/fresh.yaml"
warning: "gone" has no manifests any more, so all that it had is deleted
warning: "[..]/fresh.yaml" has no manifests at abc, so all in it is new
update a
create fresh
delete dropped
delete g
[exit 1]
$ cd deploy; ~/bin/changes --from-rev abc --render 'cat app/*.yaml' --server-side
update a
delete dropped
[exit 1]
$ ~/bin/changes --from-rev abc -f 'deploy/g*/*.yaml' 2> /dev/null
delete g
[exit 1]
$ ~/bin/changes --from-rev abc -f nowhere
error: the path "nowhere" does not exist
[exit 2]
$ ~/bin/changes --from-rev mian -f deploy 2>&1 | head -n 1
error: the repository in "[..]" has no commit, branch or tag "mian"
$ ~/bin/changes --from-rev abc -f ../bin 2>&1 | head -n 1
error: "../bin" is outside the repository in "[..]", and has no revisions
$ ~/bin/changes --from-rev abc --render "cat $PWD/deploy/fresh.yaml" 2>&1 | head -n 1
error: the command names "[..]/fresh.yaml", which is the same at every revision
$ ~/bin/changes --from-rev abc --render "cat deploy/fresh.yaml" 2>&1 | head -n 1
error: at abc, the command that renders the manifests has failed: sh ended with exit status: 1
$ ~/bin/changes --from-rev abc -f - 2>&1 | head -n 1
error: standard input has no revisions
$ ~/bin/changes --from deploy/app -f deploy/app --context prod
error: plan --from reads only files, and takes no --store, --kubeconfig or --context
[exit 2]"#,
        );
}

#[test]
fn only_what_a_kustomization_uses_is_checked_out() {
    sandbox()
        .file("../commits/abc/prod/kustomization.yaml", "resources:\n- ../base\n")
        .file("../commits/abc/prod/built", config("a", "old"))
        .file("../commits/abc/base/kustomization.yaml", "resources:\n- ../shared/b.yaml\n")
        .file("../commits/abc/shared/b.yaml", "")
        .file("../commits/abc/shared/unused.yaml", "")
        .file("prod/kustomization.yaml", "")
        .file("prod/built", config("a", "new"))
        .play(
            "
$ ~/bin/changes --from-rev abc -k prod; cat ~/checked-out
# Warning: from kustomize
update a
prod/built
prod/kustomization.yaml
base/kustomization.yaml
shared/b.yaml
$ ~/bin/changes --from ~/commits/abc/prod -k prod 2> /dev/null
update a
[exit 1]",
        );
}

#[test]
fn every_command_says_once_that_a_bare_cr_hides_documents() {
    let object = |name| format!("apiVersion: v1\rkind: ConfigMap\rmetadata: {{name: {name}}}\r");
    let sandbox = Sandbox::new();
    sandbox.file("one.yaml", object("a")).file("two.yaml", [object("a"), object("b")].join("---\r"));
    let commands = ["create", "apply", "replace", "diff", "get", "label --local a=b", "patch --local -p {}", "delete"];
    for command in commands {
        let printed = sandbox.run(&format!("kmend {command} -f two.yaml"));
        assert_eq!(printed.matches("does not see a `---` after a bare CR").count(), 1, "{command}: {printed}");
    }
    assert_eq!(sandbox.run("kmend create -f one.yaml"), "configmap/a created\n");
}
