//! Bodies in protobuf.

use serde_json::json;

use crate::client::{Client, MAPS, Reply};

/// A field of bytes, of fewer than 128.
fn field(number: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    [vec![number << 3 | 2, i8::try_from(content.len()).unwrap().cast_unsigned()], content].concat()
}

fn envelope(kind: &str, fields: &[&[u8]]) -> Vec<u8> {
    let identity = field(1, &[&field(1, &[b"v1"]), &field(2, &[kind.as_bytes()])]);
    [b"k8s\0".to_vec(), identity, field(2, fields)].concat()
}

fn config_map() -> Vec<u8> {
    let entry = |number, key: &[u8], value: &[u8]| field(number, &[&field(1, &[key]), &field(2, &[value])]);
    let metadata = field(1, &[&field(1, &[b"web"]), &field(2, &[]), &field(8, &[])]);
    envelope("ConfigMap", &[&metadata, &entry(2, b"text", b"on"), &entry(3, b"raw", b"\xff"), b"\x20\x01"])
}

async fn send(client: &Client, method: &str, url: &str, body: &[u8]) -> Reply {
    client.send(method, url, "application/vnd.kubernetes.protobuf", body).await
}

#[tokio::test]
async fn an_object_is_stored_as_its_json_would_be() {
    let stored = send(&Client::in_memory(), "POST", MAPS, &config_map()).await.expect(201);
    let seen = json!([stored["data"], stored["binaryData"], stored["immutable"], stored["metadata"]["generateName"]]);
    assert_eq!(seen, json!([{"text": "on"}, {"raw": "/w=="}, true, null]));
}

#[tokio::test]
async fn the_options_of_a_delete_are_read() {
    let client = Client::in_memory();
    client.create_map("web").await;
    let other_uid = envelope("DeleteOptions", &[&field(2, &[&field(1, &[b"another"])])]);
    assert_eq!(send(&client, "DELETE", &format!("{MAPS}/web"), &other_uid).await.expect(409)["reason"], "Conflict");
}

#[tokio::test]
async fn a_body_cut_anywhere_is_refused() {
    let (client, whole) = (Client::in_memory(), config_map());
    for length in 0..whole.len() {
        let code = send(&client, "POST", MAPS, &whole[..length]).await.code;
        assert!(matches!(code, 400 | 422), "{length} bytes got {code}");
    }
}
