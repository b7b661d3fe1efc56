//! Reading and merging kubeconfigs, and running their credential programs.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::certificates::{any_tls, first_version, secure};
use super::mock::{Act, Cluster, TOKEN, refusal};

const V1: &str = "client.authentication.k8s.io/v1";

/// A user whose program adds what it is told to the file `runs`, and gives this status.
fn program(status: Value) -> Value {
    let credential = json!({"apiVersion": V1, "kind": "ExecCredential", "status": status}).to_string();
    let script = r#"printf '%s\n' "$KUBERNETES_EXEC_INFO" >> runs; printf %s "$0""#;
    json!({"exec": {"apiVersion": V1, "command": "sh", "args": ["-c", script, credential]}})
}

fn runs(cluster: &Cluster) -> Vec<Value> {
    let told = cluster.sandbox.run("touch runs; cat runs; rm runs");
    told.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_empty_value_is_an_absent_one() {
    let cluster = secure(any_tls());
    let mut user = program(json!({"token": TOKEN, "clientCertificateData": "", "clientKeyData": ""}));
    for field in ["token", "tokenFile", "username", "password", "client-certificate", "client-key-data", "as"] {
        user[field] = json!("");
    }
    (user["auth-provider"], user["exec"]["env"], user["exec"]["interactiveMode"]) =
        (json!(null), json!(null), json!(""));
    let settings =
        json!({"insecure-skip-tls-verify": true, "proxy-url": "", "tls-server-name": "", "extensions": null});
    cluster.configure(settings, user);
    let seen = cluster.visit("");
    assert_eq!((seen.authorization, seen.impersonation), (format!("Bearer {TOKEN}"), vec![]));
}

#[test]
fn the_first_file_that_says_something_decides() {
    let cluster = Cluster::plain();
    let first = "
kind: ''
current-context: ''
clusters: null
contexts: [{name: unfinished, context: {}}]
users:
- {name: u, user: {token: earlier, token: first}}
- {name: unused, user: {exec: {interactiveMode: Odd}}}
---
current-context: unread
";
    cluster.add("a").sandbox.file("empty", "").file("first", first).play(
        "
$ ln -s $(command -v kmend) kubectl-mend && KUBECONFIG=empty:first:config ./kubectl-mend get configmaps -o name
configmap/a
",
    );
    assert_eq!(cluster.seen.lock().unwrap()[0].authorization, "Bearer first");
}

#[test]
fn credentials_rank_as_in_kubectl() {
    let cluster = Cluster::plain();
    let sent = |settings: Value, user: Value| {
        cluster.configure(settings, user).file("token", "filed");
        cluster.visit("").authorization
    };
    assert_eq!(sent(json!({}), json!({"token": "t", "tokenFile": "token"})), "Bearer filed");
    assert_eq!(sent(json!({}), json!({"token": "t", "tokenFile": "absent"})), "Bearer t");
    assert_eq!(sent(json!({}), json!({"username": "u"})), "Basic dTo=");
    assert_eq!(
        sent(json!({"server": cluster.url.replace("//", "//a:b%40@")}), json!({"token": "t"})),
        "Basic YTpiQA=="
    );
    assert_eq!(sent(json!({"server": cluster.url["http://".len()..]}), json!({})), "");
    assert_eq!(sent(json!({}), json!({"token": "t", "exec": program(json!({}))["exec"]})), "Bearer t");
    assert_eq!(runs(&cluster).len(), 0);
}

#[test]
fn a_program_runs_once_while_its_token_is_valid() {
    let cluster = Cluster::plain();
    let count = |expires: Timestamp| {
        cluster.log_in(program(json!({"token": TOKEN, "expirationTimestamp": expires.to_string()})));
        cluster.sandbox.play("$ kmend --kubeconfig config get namespace shop -o name\nnamespace/shop");
        runs(&cluster).len()
    };
    assert_eq!(count(Timestamp::now() + SignedDuration::from_secs(59)), 1);
    assert!(count(Timestamp::UNIX_EPOCH) > 1);
}

#[test]
fn a_program_runs_again_when_a_token_that_has_worked_is_refused() {
    let cluster = Cluster::start(|_, earlier| if earlier == 0 { Act::Answer(refusal(401, "")) } else { Act::Serve });
    cluster.log_in(program(json!({"token": TOKEN})));
    cluster.add("a").sandbox.play("$ kmend --kubeconfig config get configmaps -o name\nconfigmap/a");
    assert_eq!(runs(&cluster).len(), 2);
}

#[test]
fn a_program_is_told_of_the_cluster_and_that_there_is_no_terminal() {
    let (cluster, (certificate, key)) = (secure(any_tls()), first_version());
    let mut user = program(json!({"token": TOKEN, "clientCertificateData": certificate, "clientKeyData": key}));
    user["exec"]["provideClusterInfo"] = json!(true);
    let extension = json!({"name": "client.authentication.k8s.io/exec", "extension": {"audience": null}});
    cluster.configure(json!({"insecure-skip-tls-verify": true, "extensions": [extension]}), user.clone());
    let seen = cluster.visit("");
    assert_eq!((seen.authorization, seen.has_certificate), (format!("Bearer {TOKEN}"), true));
    let told = json!({"server": cluster.url, "insecure-skip-tls-verify": true, "config": {"audience": null}});
    let spec = json!({"interactive": false, "cluster": told});
    assert_eq!(runs(&cluster), [json!({"apiVersion": V1, "kind": "ExecCredential", "spec": spec})]);

    user["exec"]["interactiveMode"] = json!("Always");
    cluster.log_in(user);
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config get ns
error: the kubeconfig's `exec` is always interactive, and needs a terminal on standard input
[exit 1]
",
    );
}

#[test]
fn a_program_that_gives_nothing_does_not_make_the_user_anonymous() {
    let cluster = Cluster::plain();
    cluster.log_in(program(json!({})));
    cluster.sandbox.play(
        r#"
$ kmend --kubeconfig config get ns
error: cannot get the kubeconfig's credentials: the program "sh" gave neither a token nor a certificate
[exit 1]
"#,
    );
}
