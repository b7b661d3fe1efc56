//! Writes that race, and what comes back with them.

use kmend_server::{Api, Service};
use serde_json::{Map, Value, json};
use tokio::task::JoinSet;

use crate::client::{Client, JSON, MAPS, MERGE};

async fn eight_clients_lose_nothing(service: Service) {
    let client = Client::over_tls(service).await;
    client.create(MAPS, json!({"metadata": {"name": "shared"}, "data": {"first": ""}})).await;
    let mut writers = JoinSet::new();
    for writer in 0..8 {
        let client = client.clone();
        writers.spawn(async move {
            let mut own = Map::new();
            for key in (0..10).map(|round| format!("{writer}-{round}")) {
                own.insert(key.clone(), "".into());
                let (media_type, patch) = match writer % 4 {
                    0 => (MERGE, json!({"data": {key: ""}})),
                    1 => ("application/strategic-merge-patch+json", json!({"data": {key: ""}})),
                    2 => (
                        "application/json-patch+json",
                        json!([{"op": "add", "path": format!("/data/{key}"), "value": ""}]),
                    ),
                    _ => {
                        ("application/apply-patch+yaml", json!({"apiVersion": "v1", "kind": "ConfigMap", "data": own}))
                    }
                };
                let url = format!("{MAPS}/shared?fieldManager=writer-{writer}");
                client.send("PATCH", &url, media_type, patch.to_string()).await.expect(200);
            }
        });
    }
    writers.join_all().await;
    assert_eq!(client.get(&format!("{MAPS}/shared")).await.expect(200)["data"].as_object().unwrap().len(), 81);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn eight_clients_patch_one_object_in_memory() {
    eight_clients_lose_nothing(Service::in_memory()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn eight_clients_patch_one_object_in_a_store() {
    let folder = tempfile::tempdir().unwrap();
    eight_clients_lose_nothing(Service::new(Api::open(folder.path()).unwrap())).await;
}

#[tokio::test]
async fn a_refusal_spoils_no_write_that_shares_its_commit() {
    let folder = tempfile::tempdir().unwrap();
    let client = Client::of(Service::new(Api::open(folder.path()).unwrap()));
    let create = |name: &str| client.send("POST", MAPS, JSON, json!({"metadata": {"name": name}}).to_string());
    let (a, b, c, d) = tokio::join!(create("a"), create("b"), create("Not Valid"), create("d"));
    assert_eq!([a.code, b.code, c.code, d.code], [201, 201, 422, 201]);

    let reopened = Client::of(Service::new(Api::open(folder.path()).unwrap()));
    assert_eq!(reopened.get(MAPS).await.expect(200)["items"].as_array().unwrap().len(), 3);
}

async fn warnings_about(unknown_fields: impl Iterator<Item = String>) -> Vec<String> {
    let mut object: Value = unknown_fields.map(|name| (name, 1)).collect();
    object["metadata"] = json!({"name": "odd"});
    let reply = Client::in_memory().send("POST", MAPS, JSON, object.to_string()).await;
    reply.expect(201);
    reply.headers.get_all("warning").iter().map(|value| String::from_utf8(value.as_bytes().into()).unwrap()).collect()
}

#[tokio::test]
async fn warnings_are_quoted() {
    let warnings = warnings_about(["größe", "line\nbreak"].into_iter().map(String::from)).await;
    assert_eq!(warnings, [r#"299 - "unknown field \"größe\"""#, r#"299 - "unknown field \"line\\nbreak\"""#]);
}

#[tokio::test]
async fn too_many_warnings_are_cut_short() {
    let warnings = warnings_about((10..50).map(|number| format!("{number}{}", "x".repeat(300)))).await;
    assert_eq!(warnings.iter().map(String::len).collect::<Vec<_>>(), [r#"299 - "\""#.len() + 256; 16]);
}

/// Holds each write until the test lets it go.
struct Hold(tokio::sync::mpsc::UnboundedSender<std::sync::mpsc::Sender<()>>);

impl kmend_api::admission::Plugin for Hold {
    fn name(&self) -> &str {
        "Hold"
    }

    fn validate(&self, _: &kmend_api::admission::Attributes) -> Result<(), kmend_api::Status> {
        let (release, released) = std::sync::mpsc::channel();
        self.0.send(release).unwrap();
        released.recv().unwrap();
        Ok(())
    }
}

#[tokio::test(flavor = "current_thread")]
async fn a_plugin_that_waits_does_not_stall_the_runtime() {
    let (arrive, mut arrived) = tokio::sync::mpsc::unbounded_channel();
    let client = Client::of(Service::new(Api::builder().plugin(Hold(arrive)).in_memory()));
    let meanwhile = async {
        let release = arrived.recv().await.unwrap();
        assert_eq!(client.get(MAPS).await.expect(200)["items"], json!([]));
        release.send(()).unwrap();
    };
    let (created, ()) = tokio::join!(client.create_map("held"), meanwhile);
    assert_eq!(created["metadata"]["name"], "held");
}
