//! What stands before a cluster may redirect, add a path, or withhold the OpenAPI documents.

use kmend_api::{Body, Method, Request, Response};
use serde_json::json;

use super::certificates::{any_tls, first_version, secure, user_with};
use super::mock::{Act, CONFIG_MAPS, Cluster, TOKEN, refusal};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: a, image: IMAGE}]}}";

fn redirect(code: u16, location: String) -> Act {
    Act::Answer(Response::new(code, Body::Empty).with_header("location", location))
}

fn without(prefix: &str, request: &Request) -> Option<Act> {
    let mut inner = request.clone();
    inner.path = request.path.strip_prefix(prefix)?.to_owned();
    Some(Act::ServeAs(inner))
}

/// Sends each request to the same URL below `/moved`, and serves it there.
fn moving(code: u16) -> Cluster {
    Cluster::scripted(None, "", move |request, _| {
        without("/moved", request).unwrap_or_else(|| redirect(code, format!("/moved{}", request.url())))
    })
}

#[test]
fn a_307_or_308_is_followed_with_the_body_and_the_token() {
    for cluster in [moving(307), moving(308)] {
        cluster.sandbox.play("$ kmend --kubeconfig config create configmap a\nconfigmap/a created");
        assert!(cluster.seen.lock().unwrap().iter().all(|seen| seen.authorization == format!("Bearer {TOKEN}")));
    }
}

#[test]
fn a_redirect_never_changes_what_a_write_does() {
    moving(302).add("a").sandbox.play(
        "
$ kmend --kubeconfig config delete configmap a
error: the cluster at [..] redirects to [..]/configmaps/a, with a 302, which would turn the write into a read
[exit 1]
$ kmend --kubeconfig config get configmaps -o name
configmap/a
",
    );
    let forgetful = Cluster::start(|request, _| match request.method {
        Method::Post if !request.query.is_empty() => redirect(307, request.path.clone()),
        _ => Act::Serve,
    });
    forgetful.sandbox.play(
        "
$ kmend --kubeconfig config create configmap a --dry-run=server
error: the cluster at [..] redirects to [..]/configmaps, which would turn the dry run into a write
[exit 1]
$ kmend --kubeconfig config get configmaps -o name
",
    );
}

#[test]
fn another_host_is_sent_no_credentials() {
    let (other, (certificate, key)) = (secure(any_tls()), first_version());
    let url = other.add("a").url.clone();
    let cluster =
        Cluster::scripted(any_tls(), CONFIG_MAPS, move |request, _| redirect(307, url.clone() + &request.url()));
    let mut user = user_with(&certificate, &key);
    (user["token"], user["as"]) = (json!(TOKEN), json!("ada"));
    cluster.log_in(user);
    cluster.sandbox.play("$ kmend --kubeconfig config get configmaps -o name\nconfigmap/a");
    let [first, second] = [&cluster, &other].map(|server| server.seen.lock().unwrap().pop().unwrap());
    assert!(first.has_certificate && !first.authorization.is_empty());
    assert!(!second.has_certificate && second.authorization.is_empty() && second.impersonation == ["user: ada"]);
}

#[test]
fn a_redirect_out_of_tls_or_in_a_circle_is_refused() {
    let plain = Cluster::plain();
    let url = plain.url.clone();
    let cluster = Cluster::scripted(any_tls(), "", move |request, _| {
        redirect(307, if request.path == "/a/circle" { "../a/circle".to_owned() } else { url.clone() })
    });
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config get --raw /version
error: the cluster at [..] redirects to http://127.0.0.1:[..], which is not encrypted
[exit 1]
$ kmend --kubeconfig config get --raw /a/circle
error: the cluster at [..] redirects 10 times over
[exit 1]
",
    );
    assert_eq!(plain.codes("/"), [0; 0]);
}

#[test]
fn a_server_may_have_a_path_which_its_openapi_index_repeats() {
    let cluster = Cluster::scripted(None, "", |request, _| match request.path.as_str() {
        "/k8s/prod/openapi/v3" => {
            let index = json!({"paths": {"api/v1": {"serverRelativeURL": "/k8s/prod/openapi/v3/api/v1"}}});
            Act::Answer(Response::new(200, index))
        }
        _ => without("/k8s/prod", request).unwrap_or(Act::HangUp),
    });
    cluster.configure(json!({"server": format!("{}/k8s/prod/", cluster.url)}), json!({})).play(
        "
$ kmend --kubeconfig config create configmap a
configmap/a created
$ kmend --kubeconfig config explain configmap.immutable | grep FIELD
FIELD: immutable <boolean>
",
    );
}

#[test]
fn built_in_types_stand_in_for_openapi_that_is_refused() {
    for (path, code) in [("/openapi/v3", 403), ("/openapi/v3/", 503)] {
        let cluster = Cluster::scripted(None, path, move |_, _| Act::Answer(refusal(code, "no")));
        let warning =
            format!("warning: the cluster answers {code} for its OpenAPI, so the types of Kubernetes [..] are used");
        cluster.sandbox.file("1.yaml", POD.replace("IMAGE", "one")).file("2.yaml", POD.replace("IMAGE", "two"));
        cluster.sandbox.play(&format!(
            "
$ kmend --kubeconfig config apply -f 1.yaml 2> /dev/null
pod/web created
$ kmend --kubeconfig config apply -f 2.yaml
{warning}
pod/web configured
$ kmend --kubeconfig config explain configmap.immutable 2>&1 | grep -e FIELD -e warning
{warning}
FIELD: immutable <boolean>
"
        ));
    }
}
