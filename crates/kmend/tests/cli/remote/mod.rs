//! The transport to real clusters, against a server on loopback that can misbehave.

mod certificates;
mod gateways;
mod kubeconfigs;
mod mock;
mod proxies;
mod urls;
mod watches;
mod words;

use std::io::{BufReader, Read};
use std::net::TcpListener;
use std::thread;

use kmend_api::Response;
use serde_json::json;

use self::mock::{Act, CONFIG_MAPS, Cluster, TOKEN, kubeconfig, refusal};
use crate::sandbox::Sandbox;

#[test]
fn only_a_flag_or_the_plugin_name_chooses_a_real_cluster() {
    let cluster = Cluster::plain();
    cluster.sandbox.play(
        "
$ KUBECONFIG=config kmend create configmap here
Using the local store in [..]/store, not a cluster.
configmap/here created
$ KUBECONFIG=config kmend --store $KMEND_STORE get configmaps -o name
configmap/here
",
    );
    assert_eq!(cluster.codes("/"), [0; 0]);
    cluster.sandbox.play(
        "
$ kmend create configmap there --kubeconfig config
configmap/there created
$ KUBECONFIG=absent:config kmend --context bare get configmaps
No resources found in default namespace.
$ ln -s $(command -v kmend) kubectl-mend && KUBECONFIG=config ./kubectl-mend get configmaps -o name
configmap/there
$ kmend --kubeconfig config --context prod get configmaps
error: the kubeconfig has no context \"prod\"
...
[..]choose one with --context: shop, bare
[exit 1]
",
    );
    assert!(cluster.seen.lock().unwrap().iter().all(|seen| seen.authorization == format!("Bearer {TOKEN}")));
}

#[test]
fn impersonation_is_sent_even_where_credentials_are_not() {
    let cluster = Cluster::plain();
    let user = json!({
        "token": TOKEN, "as": "ada", "as-uid": "7", "as-groups": ["dev"], "as-user-extra": {"a.io/team": ["web"]},
    });
    cluster.configure(json!({"server": cluster.distant_url()}), user);
    let sent = |flags: &str| {
        cluster.sandbox.play(&format!("$ kmend --kubeconfig config get --raw /version {flags} > /dev/null"));
        let seen = cluster.seen.lock().unwrap().pop().unwrap();
        assert_eq!(seen.authorization, "");
        seen.impersonation.join("; ").to_lowercase()
    };
    assert_eq!(sent(""), "user: ada; uid: 7; group: dev; extra-a.io%2fteam: web");
    assert_eq!(sent("--as zoë"), "user: zoë; uid: 7; group: dev; extra-a.io%2fteam: web");
    assert_eq!(sent("--as-uid 8"), "user: ada; uid: 8; group: dev; extra-a.io%2fteam: web");
    assert_eq!(sent("--as-group a,b --as-group c"), "user: ada; uid: 7; group: a,b; group: c; extra-a.io%2fteam: web");
}

#[test]
fn impersonation_that_cannot_work_is_refused() {
    Cluster::plain().sandbox.play(
        "
$ kmend create configmap a --as-uid 7
error: a group or a UID can be impersonated only with a user
...
[exit 1]
$ kmend --kubeconfig config create configmap a --as-group dev
error: a group, a UID or extra fields can be impersonated only with a user
...
[exit 1]
$ kmend --kubeconfig config create configmap a --as ''
error: a value is required for '--as <USER>' but none was supplied
...
[exit 1]
",
    );
}

#[test]
fn a_plan_takes_the_nearest_release_to_one_that_is_unknown_and_says_so() {
    for (told, nearest) in [("1.31", "1.34"), ("1.52", "1.37")] {
        let version = json!({"gitVersion": format!("v{told}.2-gke.1")});
        let cluster = Cluster::scripted(None, "/version", move |_, _| Act::Answer(Response::new(200, version.clone())));
        cluster.sandbox.play(&format!(
            r#"
$ echo '{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}' > a.yaml
$ kmend --kubeconfig config plan -f a.yaml | grep ^note
note: the cluster is of Kubernetes {told}, which kmend does not know; [..] the rules of {nearest}
$ kmend --kubeconfig config plan -f a.yaml -o markdown | grep -c 'of Kubernetes {told}'
1
$ kmend --kubeconfig config plan -f a.yaml -o json | grep kubernetesVersion
    "kubernetesVersion": "{nearest}",
"#
        ));
    }
}

#[test]
fn refused_credentials_are_said_plainly() {
    Cluster::start(|_, _| Act::Answer(refusal(401, TOKEN))).sandbox.play(
        "
$ kmend --kubeconfig config get configmaps
error: the cluster at http://127.0.0.1:[..] refuses the kubeconfig's credentials; they may have expired
[exit 1]
",
    );
}

#[test]
fn a_busy_cluster_is_asked_again_for_a_write_too() {
    let cluster = Cluster::start(|_, earlier| match earlier {
        0 => Act::Answer(refusal(429, "busy").with_header("retry-after", "0")),
        1 => Act::Answer(refusal(503, "starting").with_header("retry-after", "0")),
        _ => Act::Serve,
    });
    cluster.sandbox.play("$ kmend --kubeconfig config create configmap a\nconfigmap/a created");
    assert_eq!(cluster.codes(CONFIG_MAPS), [429, 503, 201]);
}

#[test]
fn patience_with_a_busy_cluster_ends() {
    let cluster = Cluster::start(|request, _| {
        Act::Answer(
            refusal(429, "busy").with_header("retry-after", if request.path == CONFIG_MAPS { "0" } else { "3600" }),
        )
    });
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config get configmaps
error: busy
[exit 1]
$ kmend --kubeconfig config get configmap later
error: busy
[exit 1]
",
    );
    assert_eq!(cluster.codes(CONFIG_MAPS).len(), 10 + 1);
}

#[test]
fn a_list_is_read_page_by_page() {
    let cluster = Cluster::plain();
    cluster.add("a").add("b").add("c").add("d").add("e").sandbox.play(
        "
$ kmend --kubeconfig config get configmaps -o name | xargs
configmap/a configmap/b configmap/c configmap/d configmap/e
$ kmend --kubeconfig config get configmaps --chunk-size=2 | cut -c1-4 | xargs
NAME a b c d e
",
    );
    let seen = cluster.seen.lock().unwrap();
    let lists = seen.iter().map(|seen| &seen.request).filter(|request| request.path == CONFIG_MAPS);
    let pages: Vec<_> = lists.map(|list| (list.param("limit").unwrap(), list.param("continue").is_some())).collect();
    assert_eq!(pages, [("500", false), ("2", false), ("2", true), ("2", true)]);
}

#[test]
fn a_dropped_read_is_sent_again() {
    let cluster = Cluster::start(|_, earlier| match earlier {
        0 => Act::HangUp,
        1 => Act::BreakOff,
        _ => Act::Serve,
    });
    cluster.add("a").sandbox.play("$ kmend --kubeconfig config get configmaps -o name\nconfigmap/a");
}

#[test]
fn a_dropped_write_is_not_sent_again() {
    let cluster = Cluster::start(|_, _| Act::HangUp);
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config create configmap a
error: the cluster at [..] dropped the connection before it had answered; the write may or may not have been made
[exit 1]
",
    );
    assert_eq!(cluster.codes(CONFIG_MAPS).len(), 1);
}

#[test]
fn a_silent_cluster_is_given_up_on() {
    Cluster::start(|_, _| Act::Stall).sandbox.play(
        "
$ kmend --kubeconfig config --request-timeout=200ms get configmaps
error: the cluster at [..] did not answer within --request-timeout
[exit 1]
",
    );
}

#[test]
fn a_closed_port_is_out_of_reach() {
    // A socket that is bound and does not listen refuses connections, and keeps its port from other tests.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://ada:{TOKEN}@{}", socket.local_addr().unwrap());
    Sandbox::new().file("config", kubeconfig(json!({"server": url}), json!({}))).play(
        "
$ kmend --kubeconfig config get configmaps
error: cannot reach the cluster at http://127.0.0.1:[..]: Connection refused[..]
[exit 1]
",
    );
}

#[test]
fn warnings_are_passed_on() {
    let cluster = Cluster::start(|_, _| {
        let list = Response::new(200, json!({"items": []}));
        Act::Answer(list.with_header("warning", r#"299 - "an \"old\" kind", 199 - "noise", 299 - "another""#))
    });
    cluster
        .sandbox
        .play("$ kmend --kubeconfig config get configmaps -o name\nwarning: an \"old\" kind\nwarning: another");
}

#[test]
fn documents_are_kept_until_their_hash_changes() {
    let cluster = Cluster::plain();
    let explain = "$ kmend --kubeconfig config explain configmap.immutable | grep FIELD\nFIELD: immutable <boolean>";
    cluster.sandbox.play(explain).play(explain);
    assert_eq!((cluster.codes("/apis"), cluster.codes("/openapi/v3/api/v1")), (vec![200, 304], vec![200]));

    cluster.sandbox.run("for file in ~/.cache/kmend/*/*; do echo damage >> $file; done");
    cluster.sandbox.play(explain);
    assert_eq!(cluster.codes("/openapi/v3/api/v1"), [200, 200]);

    let definition = |field: &str| {
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "hats.example.com"},
            "spec": {"group": "example.com", "scope": "Cluster", "names": {"plural": "hats", "kind": "Hat"}, "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {field: {"type": "integer"}}}},
            }]},
        })
    };
    for field in ["size", "brim"] {
        cluster.sandbox.file("hats.json", definition(field).to_string()).play(&format!(
            "
$ kmend --kubeconfig config apply -f hats.json > /dev/null
$ kmend --kubeconfig config explain hats.{field} | grep FIELD
FIELD: {field} <integer>
"
        ));
    }
}

#[test]
fn a_credential_program_is_run_and_never_quoted() {
    let cluster = Cluster::plain();
    let run = |script: String| {
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
        cluster.log_in(json!({"exec": exec}));
        cluster.sandbox.run("kmend --kubeconfig config get namespace shop -o name")
    };
    let credential =
        json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": TOKEN}});
    assert_eq!(run(format!("echo '{credential}'")), "namespace/shop\n");
    assert_eq!(cluster.seen.lock().unwrap()[0].authorization, format!("Bearer {TOKEN}"));

    for script in [format!("echo '{credential}'; exit 3"), format!("echo '[{TOKEN}'")] {
        let said = run(script);
        assert!(said.contains("cannot get the kubeconfig's credentials") && !said.contains(TOKEN), "{said}");
    }
}

#[test]
fn a_malformed_kubeconfig_is_not_quoted() {
    Sandbox::new().file("config", format!("users:\n- name: u\n  user: {TOKEN}\n")).play(
        "
$ kmend --kubeconfig config get configmaps
error: the kubeconfig \"config\" is malformed at line 3, column 9: users[0].user has the wrong type
[exit 1]
",
    );
}

#[test]
fn a_token_file_may_end_in_a_newline_and_a_token_may_hold_none() {
    let cluster = Cluster::plain();
    cluster.log_in(json!({"tokenFile": "token"}));
    cluster
        .sandbox
        .file("token", format!("{TOKEN}\n"))
        .play("$ kmend --kubeconfig config get ns shop -o name\nnamespace/shop");
    assert_eq!(cluster.seen.lock().unwrap()[0].authorization, format!("Bearer {TOKEN}"));

    cluster.log_in(json!({"token": "two\nlines"}));
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config get ns shop
error: the kubeconfig's token has a line break or a control character
[exit 1]
",
    );
}

#[test]
fn a_server_without_a_scheme_is_spoken_to_by_tls() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let first_byte =
        thread::spawn(move || BufReader::new(listener.accept().unwrap().0).bytes().next().unwrap().unwrap());
    let config = kubeconfig(json!({"server": address, "insecure-skip-tls-verify": true}), json!({}));
    Sandbox::new().file("config", config).play(
        "
$ kmend --kubeconfig config get --raw /version
error: cannot reach the cluster at https://127.0.0.1:[..]
[exit 1]
",
    );
    assert_eq!(first_byte.join().unwrap(), 22, "a TLS handshake starts so");
}
