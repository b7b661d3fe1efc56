//! Bodies that no client should send.

use kmend_server::{Api, Service};
use serde_json::json;

use crate::client::{Client, JSON, MAPS, MERGE};
use crate::documents::{WIDGETS, define_widgets};

const YAML: &str = "application/yaml";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const APPLY: &str = "application/apply-patch+yaml";
const STRATEGIC: &str = "application/strategic-merge-patch+json";
const JSON_PATCH: &str = "application/json-patch+json";

fn nested(depth: usize) -> String {
    format!(r#"{{"spec":{}{}}}"#, "[".repeat(depth), "]".repeat(depth))
}

fn alias_tower() -> String {
    let level = |n: usize| format!("l{}: &l{0} [{}]\n", n + 1, vec![format!("*l{n}"); 9].join(","));
    format!("l0: &l0 x\n{}", (0..12).map(level).collect::<String>())
}

fn doubling_copies() -> String {
    let seed = json!({"op": "add", "path": "/x", "value": ["x".repeat(1000)]});
    let copies = std::iter::repeat_n(json!({"op": "copy", "from": "/x", "path": "/x/-"}), 40);
    json!(std::iter::once(seed).chain(copies).collect::<Vec<_>>()).to_string()
}

#[tokio::test]
async fn each_gets_its_refusal_and_changes_nothing() {
    let client = Client::over_tls(Service::in_memory()).await;
    client.create_map("kept").await;
    let before = client.get(MAPS).await.expect(200);

    let aliased_string = format!("s: &s {}\nmany: [{}]\n", "x".repeat(100_000), ["*s"; 300].join(","));
    let bodies: [(&str, Vec<u8>, u16); 16] = [
        (JSON, br#"{"metadata":{"name":"cut"#.into(), 400),
        (JSON, (0..=255).collect(), 400),
        (YAML, (0..=255).collect(), 400),
        (PROTOBUF, b"k8s\0\x0a\xff\xff\xff\xff\x0f".into(), 400),
        (JSON, nested(200_000).into(), 400),
        (YAML, nested(200_000).into(), 400),
        (MERGE, nested(200_000).into(), 400),
        (APPLY, nested(200_000).into(), 400),
        (YAML, b"data: &a {again: *a}".into(), 400),
        (YAML, alias_tower().into(), 400),
        (APPLY, aliased_string.into(), 400),
        (JSON, br#"{"metadata":{"name":"huge","generation":1e400}}"#.into(), 400),
        (JSON, vec![b' '; (3 << 20) + 1], 413),
        (MERGE, vec![b' '; 20 << 20], 413),
        (JSON_PATCH, doubling_copies().into(), 422),
        ("application/cbor", vec![0xa0], 415),
    ];
    for (number, (media_type, body, code)) in bodies.into_iter().enumerate() {
        let reply = match media_type.contains("patch") {
            true => client.send("PATCH", &format!("{MAPS}/kept?fieldManager=test"), media_type, body).await,
            false => client.send("POST", MAPS, media_type, body).await,
        };
        assert_eq!(reply.code, code, "body {number}: {:.300}", String::from_utf8_lossy(&reply.body));
        assert_eq!(reply.expect(code)["kind"], "Status");
    }
    assert_eq!(client.get(MAPS).await.expect(200), before);
}

#[tokio::test]
async fn the_largest_body_is_taken() {
    let mut body = br#"{"metadata":{"name":"padded"}}"#.to_vec();
    body.resize(3 << 20, b' ');
    Client::in_memory().send("POST", MAPS, JSON, body).await.expect(201);
}

#[tokio::test]
async fn a_deep_object_fits_on_the_small_stack_of_a_test() {
    let client = Client::in_memory();
    define_widgets(&client).await;
    let spec = format!("{}1{}", r#"{"a":"#.repeat(490), "}".repeat(490));
    let widget =
        format!(r#"{{"apiVersion":"example.com/v1","kind":"Widget","metadata":{{"name":"w"}},"spec":{spec}}}"#);
    assert_eq!(client.send("PATCH", &format!("{WIDGETS}/w?fieldManager=test"), APPLY, widget).await.code, 201);
    assert!(String::from_utf8_lossy(&client.get(WIDGETS).await.body).contains(&spec));
}

#[tokio::test]
async fn an_unknown_method_is_refused() {
    assert_eq!(Client::in_memory().send("OPTIONS", MAPS, JSON, "").await.expect(405)["reason"], "MethodNotAllowed");
}

#[tokio::test]
async fn a_patch_that_panics_a_real_server_ends_its_connection_and_is_explained() {
    let (log, logged) = std::sync::mpsc::channel();
    let api = Api::builder().log(move |line| log.send(line.to_owned()).unwrap()).in_memory();
    let service = Service::new(api);
    let (connected, in_process) = (Client::over_tls(service.clone()).await, Client::of(service));
    let before = connected.create_map("kept").await;
    let url = format!("{MAPS}/kept");
    let patch = json!({"metadata": {"finalizers": [], "$setElementOrder/finalizers": [{"a": "b"}]}}).to_string();

    assert!(connected.goes_unanswered(&url, STRATEGIC, &patch).await);
    let status = in_process.send("PATCH", &url, STRATEGIC, patch).await.expect(500);
    let message = status["message"].as_str().unwrap();
    assert!(message.contains("a real server panics") && message.contains("map[a:b]"), "{message}");
    assert_eq!(logged.try_recv().unwrap(), format!(r#"configmaps "kept": {message}"#));
    assert_eq!(connected.get(&url).await.expect(200), before);
}
