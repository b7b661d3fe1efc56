//! Discovery and OpenAPI, as custom resources come and change.

use http::Request;
use serde_json::{Value, json};

use crate::client::{Client, MERGE, Reply};

pub(crate) const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

fn versions(schema: Value) -> Value {
    json!([{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}])
}

pub(crate) async fn define_widgets(client: &Client) {
    let spec = json!({
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"plural": "widgets", "kind": "Widget"},
        "versions": versions(json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})),
    });
    client.create(DEFINITIONS, json!({"metadata": {"name": "widgets.example.com"}, "spec": spec})).await;
}

async fn get(client: &Client, url: &str, headers: &[(&str, &str)]) -> Reply {
    let request = headers.iter().fold(Request::get(url), |request, (name, value)| request.header(*name, *value));
    client.exchange(request, "").await
}

#[tokio::test]
async fn discovery_is_fresh_until_a_definition_comes() {
    let client = Client::in_memory();
    let first = get(&client, "/apis", &[("accept", AGGREGATED)]).await;
    let again = [("accept", AGGREGATED), ("if-none-match", first.headers["etag"].to_str().unwrap())];
    assert_eq!(get(&client, "/apis", &again).await.code, 304);
    assert_eq!(client.get("/apis/example.com/v1").await.code, 404);

    define_widgets(&client).await;
    let groups = get(&client, "/apis", &again).await.expect(200);
    assert_eq!(
        groups["items"].as_array().unwrap().last().unwrap()["versions"][0]["resources"][0]["resource"],
        "widgets"
    );
    assert_eq!(client.get("/apis/example.com/v1").await.expect(200)["resources"][0]["kind"], "Widget");
}

#[tokio::test]
async fn a_document_gets_a_new_hash_with_a_new_schema() {
    let client = Client::in_memory();
    let listed = async || {
        let index = client.get("/openapi/v3").await.expect(200);
        index["paths"]["apis/example.com/v1"]["serverRelativeURL"].as_str().unwrap().to_owned()
    };
    define_widgets(&client).await;
    let old = listed().await;
    assert_eq!(client.get(&old).await.headers["cache-control"], "public, immutable");

    let schema = json!({"type": "object", "properties": {"size": {"type": "integer"}}});
    let patch = json!({"spec": {"versions": versions(schema)}}).to_string();
    client.send("PATCH", &format!("{DEFINITIONS}/widgets.example.com"), MERGE, patch).await.expect(200);
    let (new, moved) = (listed().await, client.get(&old).await);
    assert_eq!((moved.code, moved.headers["location"].to_str().unwrap()), (301, new.as_str()));
    let schemas = &client.get(&new).await.expect(200)["components"]["schemas"];
    assert_eq!(schemas["com.example.v1.Widget"]["properties"]["size"], json!({"type": "integer"}));
}

#[tokio::test]
async fn a_built_in_document_has_paths_and_merge_keys() {
    let document = Client::in_memory().get("/openapi/v3/apis/apps/v1").await.expect(200);
    let patch = &document["paths"]["/apis/apps/v1/namespaces/{namespace}/deployments/{name}"]["patch"];
    assert!(patch["parameters"].as_array().unwrap().iter().any(|parameter| parameter["name"] == "fieldValidation"));
    let pod = &document["components"]["schemas"]["io.k8s.api.core.v1.PodSpec"];
    assert_eq!(pod["properties"]["containers"]["x-kubernetes-patch-merge-key"], "name");
}

#[tokio::test]
async fn version_2_comes_as_protobuf() {
    let accept = ("accept", "application/com.github.proto-openapi.spec.v2@v1.0+protobuf");
    let reply = get(&Client::in_memory(), "/openapi/v2", &[accept]).await;
    assert_eq!(reply.headers["content-type"], "application/com.github.proto-openapi.spec.v2.v1.0+protobuf");
    assert!(reply.body.starts_with(b"\x0a\x032.0\x12"));
}
