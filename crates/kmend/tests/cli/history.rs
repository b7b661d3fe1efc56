//! `history` and `undo` as commands, and the journal's place on disk. `docs/history.md` has the usual transcripts.

use crate::sandbox::Sandbox;

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: m, labels: {app: a}}, data: {k: one}}";

#[test]
fn no_secret_reaches_the_journal_by_any_way() {
    let sandbox = Sandbox::new();
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}";
    sandbox.file("db.yaml", secret).file("u:hunter2@host/db.yaml", secret.replace("hunter2", "hunter9"));
    let commands = [
        "create secret generic one --from-literal=password=hunter2 --save-config",
        "create --save-config secret generic two --from-literal password=hunter2",
        "create secret docker-registry three --docker-username=a --docker-password hunter2",
        "apply -f db.yaml",
        "apply -f u:hunter2@host/db.yaml",
        "apply --server-side --force-conflicts --render 'sed s/hunter2/hunter3/ db.yaml'",
        r#"patch secret db '-p{"stringData":{"password":"hunter4"}}'"#,
        r#"patch secret db --type json --patch '[{"op":"add","path":"/data/b","value":"aHVudGVyNQ=="}]'"#,
        "annotate secret db copy=user:hunter4",
        r#"annotate secret db original='{"data":{"old":"aHVudGVyMQ=="}}'"#,
        "patch secret db --set data.c=aHVudGVyNw==",
        "annotate secret db hash=f52fbd32b2b3b86ff88ef6c490628285",
        "label secrets --all a=b",
        "edit secret db",
        "replace -f db.yaml",
        "replace -f db.yaml --force",
        "delete secrets --all",
    ];
    commands.iter().for_each(|command| _ = sandbox.run(&format!("EDITOR='sed -i s/NQ==/Ng==/' kmend {command}")));
    let said = sandbox.run("cat ~/.local/state/kmend/history/*/*/*; kmend history -o json; kmend undo; kmend undo 6");
    assert_eq!(said.matches(r#""format":1"#).count(), commands.len(), "{said}");
    assert!(["hunter", "aHVudGVy", "f52fbd32"].iter().all(|part| !said.contains(part)), "{said}");
    sandbox.play("$ kmend get secrets\nNo resources found in default namespace.");
}

#[test]
fn a_command_line_keeps_only_what_is_harmless() {
    Sandbox::new().file("m.yaml", MAP).play(
        r#"
$ kmend -n default apply --server-side=true --force-conflicts=false -f m.yaml --store "$KMEND_STORE" > /dev/null
$ kmend label cm m a=b --overwrite > /dev/null; kmend annotate cm/m a=b > /dev/null
$ kmend run web --image=web --env=A=b -- login -p word > /dev/null
$ kmend delete cm -l app=a --wait=false > /dev/null
$ kmend history -o yaml | grep command:
- command: apply --server-side --force-conflicts=false -f m.yaml -n default
- command: label cm m a=b --overwrite
- command: annotate cm/m a=***
- command: run web *** *** *** --image=web --env=***
- command: delete cm -l app=a --wait=false
"#,
    );
}

#[test]
fn the_journal_is_private_and_only_a_real_write_makes_it() {
    Sandbox::new().file("m.yaml", MAP).play(
        r#"
$ kmend apply -f m.yaml --dry-run=server -o name; kmend plan -f m.yaml > /dev/null; kmend auth can-i get pods
configmap/m
yes
$ kmend create serviceaccount a --history=false; kmend create token a > /dev/null; kmend delete sa a --dry-run=server -o name
serviceaccount/a created
serviceaccount/a
$ KMEND_HISTORY=false kmend create configmap a; kmend history; kmend undo; ls -A ~
configmap/a created
No writes are recorded.
error: there is nothing to undo: the history of this target is empty
store
work
$ KMEND_HISTORY=perhaps kmend apply -f m.yaml
error: KMEND_HISTORY is "perhaps", and must be true or false
[exit 1]
$ umask 0; XDG_STATE_HOME=~/state KMEND_HISTORY=false kmend apply -f m.yaml --history
configmap/m created
$ find ~/state/kmend -exec ls -ld {} + | cut -c1-10 | sort -u
-rw-------
drwx------
"#,
    );
}

#[test]
fn a_command_that_cannot_be_recorded_says_so_and_goes_on() {
    Sandbox::new().file("file", "").play(
        "
$ XDG_STATE_HOME=$PWD/file kmend create configmap a
warning: this command cannot be undone, since it cannot be recorded in [..]
configmap/a created
",
    );
}

#[test]
fn each_store_has_its_own_history_and_a_reset_one_has_none() {
    Sandbox::new().play(
        r#"
$ kmend create configmap a && kmend delete configmap a -o name && kmend history --store other
configmap/a created
configmap/a
No writes are recorded.
$ ln -s "$KMEND_STORE" link && kmend history --store link --as nobody --limit 1 | grep -c configmap/a
1
$ rm -r "$KMEND_STORE" && kmend undo 2 --as nobody
error: the history of this target has no command 2
[exit 1]
"#,
    );
}

#[test]
fn the_targets_that_were_written_longest_ago_lose_their_history() {
    Sandbox::new().play(
        "
$ mkdir -p ~/.local/state/kmend/history/stores && cd ~/.local/state/kmend/history/stores && mkdir $(seq 100) && touch -t 202001010000 7
$ kmend create configmap a && cd ~/.local/state/kmend/history/stores && ls | grep -c . && test ! -e 7
configmap/a created
100
",
    );
}

#[test]
fn what_another_wrote_while_the_editor_was_open_stays() {
    let editor = r#"kmend label --history=false configmap m app- > /dev/null && sed -i s/one/two/ "$1""#;
    Sandbox::new().file("m.yaml", MAP).file("editor.sh", editor).play(
        r#"
$ kmend create -f m.yaml && EDITOR='sh editor.sh' kmend edit configmap m && kmend undo
configmap/m created
configmap/m edited
Undoing 2: edit configmap m
configmap/m reverted
  ~ data.k  two → one
"#,
    );
}

#[test]
fn a_prune_and_a_namespace_come_back() {
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n---\n";
    Sandbox::new()
        .file("m.yaml", format!("{namespace}{MAP}"))
        .file("n.yaml", MAP.replace("name: m", "name: next"))
        .play(
            "
$ export KMEND_NAMESPACE=shop; kmend apply -f m.yaml > /dev/null; kmend apply -f n.yaml --prune -l app=a 2> /dev/null
configmap/next created
configmap/m pruned
$ kmend undo --dry-run 2> /dev/null; kmend undo > /dev/null 2>&1; kmend get configmaps -n shop -o name
Undoing 2: apply -f n.yaml --prune -l app=a
configmap/m restored under a new UID (dry run)
configmap/next deleted (dry run)
configmap/m
$ kmend delete -f m.yaml -n shop > /dev/null; kmend undo
warning: namespace/shop comes back without what it held, unless the command named that too
warning: a restored object comes back without its status, and without the objects that it owned
Undoing 4: delete -f m.yaml -n shop
namespace/shop restored under a new UID
configmap/m restored under a new UID
$ kmend create configmap theirs -n shop --history=false; kmend undo --safe
configmap/theirs created
Undoing 5: undo 4
error: namespace/shop: deleting this Namespace deletes all that it holds: configmap/theirs [undo-deletes-later-writes]
 |
 = note: the object was not deleted, because of --safe
 = note: nothing was undone
 = help: save that first, or undo the later commands
 = help: --partial undoes the other objects
[exit 1]
",
        );
}

#[test]
fn a_served_cluster_is_undone_as_a_real_one() {
    Sandbox::new().file("m.yaml", MAP).play(
        r#"
$ kmend serve -- sh -c 'kmend apply -f m.yaml && kmend label --history=false cm m a=b && kmend undo 2>&1 | grep note; kmend undo --safe=false 2> /dev/null' 2> /dev/null
configmap/m created
configmap/m labeled
 = note: the object was not deleted, because data would be lost; --safe=false does as kubectl does
Undoing 1: apply -f m.yaml
configmap/m deleted
"#,
    );
}

#[test]
fn an_apply_set_goes_back_with_its_parent() {
    let others = ["Role", "RoleBinding"].map(|kind| {
        let role = if kind == "Role" { "" } else { ", roleRef: {kind: Role, name: r}" };
        format!("---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: {kind}, metadata: {{name: r}}{role}}}\n")
    });
    let network = "---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: r}, spec: {}}\n\
        ---\n{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: r}}";
    Sandbox::new().file("m.yaml", MAP).file("all.yaml", format!("{MAP}\n{}{network}", others.concat())).play(
        "
$ kmend apply -f all.yaml --prune --applyset set -n default > /dev/null; kmend get secret set -o yaml | grep -v resourceV > before
$ kmend apply -f m.yaml --prune --applyset set -n default | grep -c pruned
4
$ kmend undo 2> /dev/null | grep -c 'restored\\|secret/set reverted'
5
$ kmend get secret set -o yaml | grep -v resourceV | cmp - before
",
    );
}
