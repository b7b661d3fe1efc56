//! Webhooks in the test's own process, and those that are not called.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use kmend_api::{PatchType, Refusal, Request, WebhookKind};
use kmend_server::{Api, Body, Service, Webhooks};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::client::{Client, JSON, MAPS, MERGE};

pub(crate) const NAME: &str = "check.example.com";
pub(crate) const VALIDATING: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const MUTATING: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const TILES: [&str; 2] = ["/apis/example.com/v1/tiles", "/apis/example.com/v2/tiles"];

/// One webhook for new ConfigMaps.
pub(crate) fn configuration(client_config: Value) -> Value {
    json!({"metadata": {"name": "checks"}, "webhooks": [{
        "name": NAME,
        "clientConfig": client_config,
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }]})
}

pub(crate) fn behind_a_service() -> Value {
    json!({"service": {"namespace": "system", "name": "hooks", "path": "/check"}})
}

pub(crate) fn answered(mut review: Value, mut response: Value) -> Value {
    response["uid"] = review["request"]["uid"].clone();
    review["response"] = response;
    review
}

fn definition() -> Value {
    let version = |name: &str, field: &str| {
        let schema = json!({"type": "object", "properties": {field: {"type": "integer"}}});
        json!({"name": name, "served": true, "storage": name == "v1", "schema": {"openAPIV3Schema": schema}})
    };
    json!({"metadata": {"name": "tiles.example.com"}, "spec": {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"plural": "tiles", "kind": "Tile"},
        "versions": [version("v1", "size"), version("v2", "width")],
        "conversion": {
            "strategy": "Webhook",
            "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": behind_a_service()},
        },
    }})
}

fn tile() -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Tile", "metadata": {"name": "floor"}, "size": 3})
}

#[tokio::test]
async fn a_closure_mutates_and_calls_back_at_any_depth() {
    let slot = Arc::new(OnceLock::<Client>::new());
    let own = Arc::clone(&slot);
    let client = Client::of(Service::with_webhooks(Webhooks::new().with_fn(NAME, async move |review: Value| {
        if let Some(depth) = review["request"]["name"].as_str().unwrap().parse::<u32>().unwrap().checked_sub(1) {
            own.get().unwrap().create_map(&depth.to_string()).await;
        }
        // [{"op":"add","path":"/immutable","value":true}]
        let patch = "W3sib3AiOiJhZGQiLCJwYXRoIjoiL2ltbXV0YWJsZSIsInZhbHVlIjp0cnVlfV0=";
        answered(review, json!({"allowed": true, "patchType": "JSONPatch", "patch": patch}))
    })));
    slot.get_or_init(|| client.clone()).create(MUTATING, configuration(behind_a_service())).await;
    assert_eq!(client.create_map("40").await["immutable"], true);
    assert_eq!(client.get(MAPS).await.expect(200)["items"].as_array().unwrap().len(), 41);
}

#[tokio::test]
async fn a_slow_webhook_delays_only_its_own_request() {
    let gates = Arc::new([Semaphore::new(0), Semaphore::new(0)]);
    let own = Arc::clone(&gates);
    let webhooks = Webhooks::new().with_fn(NAME, async move |review: Value| {
        if review["request"]["name"] == "slow" {
            own[0].add_permits(1);
            drop(own[1].acquire().await);
        }
        answered(review, json!({"allowed": true}))
    });
    let folder = tempfile::tempdir().unwrap();
    let client = Client::over_tls(Service::new(Api::builder().webhooks(webhooks).open(folder.path()).unwrap())).await;
    client.create(VALIDATING, configuration(behind_a_service())).await;
    let meanwhile = async {
        drop(gates[0].acquire().await);
        client.create_map("quick").await;
        client.get(&format!("{MAPS}/slow")).await.expect(404);
        gates[1].add_permits(1);
    };
    tokio::join!(client.create_map("slow"), meanwhile);
}

#[tokio::test]
async fn a_tower_service_gets_the_post_of_a_real_server() {
    let service = tower::service_fn(async |request: http::Request<Body>| {
        let (head, body) = request.into_parts();
        let review = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap();
        let status = json!({"code": 403, "message": format!("{} {}", head.method, head.uri)});
        let answer = answered(review, json!({"allowed": false, "status": status}));
        Ok::<_, Infallible>(http::Response::new(Full::new(Bytes::from(answer.to_string()))))
    });
    let client = Client::of(Service::with_webhooks(Webhooks::new().with_service(NAME, service)));
    client.create(VALIDATING, configuration(behind_a_service())).await;
    assert_eq!(
        client.send("POST", MAPS, JSON, r#"{"metadata":{"name":"a"}}"#).await.expect(403)["message"],
        "admission webhook \"check.example.com\" denied the request: POST /check?timeout=10s"
    );
}

#[test]
fn a_closure_that_panics_or_never_answers_is_a_failed_call() {
    let webhooks = Webhooks::new().with_fn(NAME, async |review: Value| {
        assert_ne!(review["request"]["name"], "panics");
        std::future::pending::<Value>().await
    });
    let (api, mut impatient) = (Api::builder().webhooks(webhooks).in_memory(), configuration(behind_a_service()));
    impatient["webhooks"][0]["timeoutSeconds"] = 1.into();
    assert!(!api.may_wait());
    assert_eq!(api.call(Request::post(VALIDATING, impatient)).code, 201);
    assert!(api.may_wait());
    for (name, cause) in [("panics", "the webhook panicked"), ("hangs", "context deadline exceeded")] {
        let status = api.call(Request::post(MAPS, json!({"metadata": {"name": name}}))).into_result().unwrap_err();
        assert!(status.code == 500 && status.message.ends_with(cause), "{status}");
        assert!(matches!(status.refusal(), Some(Refusal::Webhook(webhook)) if webhook.name == NAME));
    }
}

#[tokio::test]
async fn a_converter_serves_writes_and_watches_and_may_call_back() {
    let slot = Arc::new(OnceLock::<Client>::new());
    let own = Arc::clone(&slot);
    let webhooks = Webhooks::new().with_fn("tiles.example.com", async move |review: Value| {
        own.get().unwrap().get(MAPS).await.expect(200);
        let mut tile = review["request"]["objects"][0].clone();
        tile["apiVersion"] = review["request"]["desiredAPIVersion"].clone();
        let [from, to] = if tile["size"].is_null() { ["width", "size"] } else { ["size", "width"] };
        tile[to] = tile.as_object_mut().unwrap().remove(from).unwrap();
        answered(review, json!({"result": {"status": "Success"}, "convertedObjects": [tile]}))
    });
    let client = Client::of(Service::with_webhooks(webhooks));
    slot.get_or_init(|| client.clone()).create(DEFINITIONS, definition()).await;
    let mut events = client.watch(TILES[1], "").await;
    client.create(TILES[0], tile()).await;
    assert_eq!(events.next().await.unwrap()["object"]["width"], 3);
    client.send("PATCH", &format!("{}/floor", TILES[1]), MERGE, r#"{"width":4}"#).await.expect(200);
    assert_eq!(events.next().await.unwrap()["object"]["width"], 4);
    assert_eq!(client.get(TILES[0]).await.expect(200)["items"][0]["size"], 4);
}

#[test]
fn a_webhook_that_is_not_called_is_named_when_it_matches() {
    let (api, mut conditional) = (Api::in_memory(), configuration(behind_a_service()));
    conditional["webhooks"][0]["matchConditions"] = json!([{"name": "named", "expression": "request.name != 'b'"}]);
    assert_eq!(api.call(Request::post(MUTATING, conditional)).code, 201);
    let [matched, passed] = ["a", "b"].map(|name| api.call(Request::post(MAPS, json!({"metadata": {"name": name}}))));
    let warning = "mutating webhook \"check.example.com\" of configuration \"checks\" was not called: only \
        `kmend serve` calls webhooks";
    assert_eq!((matched.code, &matched.warnings[..]), (201, &[warning.to_owned()][..]));
    assert!(matches!(&matched.uncalled[..], [only] if only.webhook.kind == WebhookKind::Mutating));
    assert!(passed.warnings.is_empty() && passed.uncalled.is_empty());
}

#[test]
fn a_conversion_that_needs_an_uncalled_webhook_is_an_error() {
    let api = Api::in_memory();
    assert_eq!(api.call(Request::post(DEFINITIONS, definition())).code, 201);
    assert_eq!(api.call(Request::post(TILES[0], tile())).code, 201);
    let mut owned_in_v2 = tile();
    owned_in_v2["metadata"] = json!({"name": "wall", "managedFields": [{
        "manager": "new",
        "operation": "Update",
        "apiVersion": "example.com/v2",
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:width": {}},
    }]});
    api.load(owned_in_v2).unwrap();
    for request in [
        Request::get(TILES[1]),
        Request::get(format!("{}/floor", TILES[1])),
        Request::post(TILES[1], json!({"apiVersion": "example.com/v2", "kind": "Tile", "metadata": {"name": "new"}})),
        Request::patch(format!("{}/wall", TILES[0]), PatchType::Merge, json!({"size": 5})),
    ] {
        let status = api.call(request).into_result().unwrap_err();
        assert!(status.message.contains("the conversion webhook of \"tiles.example.com\" was not called"), "{status}");
        assert!(matches!(status.refusal(), Some(Refusal::WebhookNotCalled(_))), "{status}");
    }
    assert_eq!(api.call(Request::get(TILES[0])).into_result().unwrap()["items"].as_array().unwrap().len(), 2);
}
