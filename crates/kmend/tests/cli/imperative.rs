//! create KIND, run, expose, label, annotate, set image and rollout.

use crate::sandbox::Sandbox;

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {tier: front}
spec:
  containers:
  - {name: app, image: 'app:1', resources: {limits: {cpu: 0.5}}}
";

#[test]
fn each_command_writes_as_its_own_manager() {
    Sandbox::new().play(
        "
$ kmend create deployment web --image=shop/app:1 --port=8080
deployment.apps/web created
$ kmend set image deployment/web app=shop/app:2
deployment.apps/web image updated
$ kmend set image deployment/web app=shop/app:2
$ kmend label deployment web tier=front
deployment.apps/web labeled
$ kmend annotate deployment web 'note=a b'
deployment.apps/web annotated
$ kmend rollout restart deployment/web
deployment.apps/web restarted
$ kmend expose deployment web
service/web exposed
$ kmend run tool --image=busybox
pod/tool created
$ kmend get deploy/web svc/web pod/tool -o jsonpath='{.items[*].metadata.managedFields[*].manager}' | xargs -n1 | sort | xargs
kubectl-annotate kubectl-create kubectl-expose kubectl-label kubectl-rollout kubectl-run kubectl-set
$ kmend get service web -o jsonpath='{.metadata.labels} {.spec.selector} {.spec.ports}'
{\"app\":\"web\",\"tier\":\"front\"} {\"app\":\"web\"} [{\"port\":8080,\"protocol\":\"TCP\",\"targetPort\":8080}]
",
    );
}

#[test]
fn a_dry_run_writes_nothing_wherever_its_flag_stands() {
    Sandbox::new().play(
        "
$ kmend create --dry-run=client -o yaml namespace shop
apiVersion: v1
kind: Namespace
metadata:
  name: shop
spec: {}
status: {}
$ kmend create --dry-run=server secret generic words
secret/words created (server dry run)
$ kmend get namespace/shop secret/words --ignore-not-found
",
    );
}

#[test]
fn a_label_changes_only_with_overwrite() {
    Sandbox::new().file("pod.yaml", POD).play(
        "
$ kmend create -f pod.yaml
pod/web created
$ kmend label pod web tier=back
error: pod/web already has tier=front
...
[..]pass --overwrite to change a value
[exit 1]
$ kmend label pods --all tier=back --overwrite
pod/web labeled
$ kmend label -f pod.yaml --list
tier=back
$ kmend label pod web absent-
label \"absent\" not found.
pod/web not labeled
$ kmend label pod web tier-
pod/web unlabeled
",
    );
}

#[test]
fn local_changes_a_file_however_it_was_saved_and_opens_no_store() {
    let sandbox = Sandbox::new();
    let windows = format!("\u{feff}# 주석\n{POD}").replace('\n', "\r\n");
    sandbox
        .file("clean.yaml", POD)
        .file("as saved.yaml", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for change in ["label note=x", "annotate note=中文", "set image app=app:2"] {
        let [clean, saved] = ["clean.yaml", "as saved.yaml"]
            .map(|file| sandbox.run(&format!("kmend {change} --local -f '{file}' -o yaml")));
        assert!(clean.contains(change.split('=').next_back().unwrap()), "{clean}");
        assert_eq!(saved, clean);
    }
    sandbox.play("$ ls ~\nwork");
}

#[test]
fn an_unknown_container_fails_and_the_others_are_set() {
    Sandbox::new().file("pod.yaml", POD).play(
        "
$ kmend set image --local -f pod.yaml app=app:2 log=tail -o jsonpath='{.spec.containers}'
error: pod/web has no container named \"log\"
...
[..]its containers are: app
[{\"image\":\"app:2\",\"name\":\"app\",\"resources\":{\"limits\":{\"cpu\":\"500m\"}}}]
[exit 1]
",
    );
}

#[test]
fn data_comes_from_literals_folders_and_env_files() {
    let sandbox = Sandbox::new();
    sandbox.file("conf/motd", "hello\n").file("conf/blob", b"\xff").file("conf/deeper/skipped", "");
    sandbox
        .file("good.env", "\u{feff}# note\r\nA=\"1\"\r\n\r\n  B\r\n")
        .file("bad.env", "A=1\nexport B=secret\n")
        .play(
            r#"
$ kmend create configmap a --from-file=conf --from-literal=q=a=b,c -o jsonpath='{.data} {.binaryData}'
{"motd":"hello\n","q":"a=b,c"} {"blob":"/w=="}
$ B=2 kmend create configmap b --from-env-file=good.env -o jsonpath='{.data}'
{"A":"\"1\"","B":"2"}
$ kmend create secret generic c --from-env-file=bad.env
error: what stands before the = cannot be the name of a variable
...
[..]in line 2 of bad.env
...
[exit 1]
$ kmend create configmap d --from-file=conf --from-literal=motd=again
error: the key "motd" is given twice
...
[exit 1]
"#,
        );
}

#[test]
fn a_bare_cr_in_an_env_file_ends_no_line_and_is_told_of() {
    Sandbox::new().file("old.env", "A=1\rB=2\r").file("keys.env", "A\rhunter2\r").play(
        r#"
$ kmend create configmap a --from-env-file=old.env -o jsonpath='{.data}'
warning: line 1 of old.env has a bare CR: [..]
...
[..]end the lines with LF or CRLF
{"A":"1\rB=2"}
$ kmend create secret generic a --from-env-file=keys.env
error: this is neither KEY=VALUE nor the name of a variable
...
[..]end the lines with LF or CRLF
[exit 1]
"#,
    );
}

#[test]
fn set_env_is_held_back_where_its_patch_would_delete_the_variable() {
    let containers = "[{name: app, image: a, env: [{name: A, value: '1'}, {name: A, value: '2'}]}]";
    let controller = format!(
        "{{apiVersion: v1, kind: ReplicationController, metadata: {{name: web}}, \
         spec: {{template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: {containers}}}}}}}}}"
    );
    Sandbox::new().file("web.yaml", controller).play(
        "
$ kmend create -f web.yaml 2> /dev/null
replicationcontroller/web created
$ kmend set env rc/web A=2 --safe
error: replicationcontroller/web: the container app has A more than once, and this patch deletes them all [duplicate-removal-deletes-all]
...
[exit 1]
$ kmend set env rc/web A=3 --safe --dry-run=server
replicationcontroller/web env updated (server dry run)
$ kmend set env rc/web A- --safe
replicationcontroller/web env updated
",
    );
}

#[test]
fn taint_all_takes_every_node() {
    Sandbox::new().play(
        "
$ for name in a b; do echo \"{apiVersion: v1, kind: Node, metadata: {name: $name}}\" | kmend create -f -; done
node/a created
node/b created
$ kmend taint nodes a --all spot:NoSchedule
warning: a node's name has no effect with --all or --selector
node/a tainted
node/b tainted
",
    );
}

#[test]
fn a_registrys_password_is_in_no_message() {
    let sandbox = Sandbox::new();
    for rest in ["Bad_Name --docker-username=a", "a", "a --docker-username=a hunter2", "a --from-file=absent"] {
        let said = sandbox.run(&format!("kmend create secret docker-registry --docker-password=hunter2 {rest}"));
        assert!(said.ends_with("[exit 1]\n") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn lines_that_kubectl_misreads_get_a_warning_or_a_hint() {
    Sandbox::new().file("pod.yaml", POD).play(
        r#"
$ printf 'A=pass#word\nB=1 # why\n# note\rC=1\n' | kmend set env --local -f pod.yaml -e - -o jsonpath='{..value};'
warning: as with kubectl, the value in line 1 ends at its #; give it as an argument instead
warning: line 3 of the variables has a bare CR: as with kubectl, that ends no line
pass 1 ;
$ printf '\357\273\277a\n' > marked; printf 'a\rb\r' > old; kmend create secret tls a --cert=marked --key=old 2>&1 | grep help
 = help: save "marked" as ASCII, without a byte order mark
 = help: save "old" with lines that end in LF or CRLF
"#,
    );
}
