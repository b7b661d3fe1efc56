//! Watches as streams.

use std::collections::BTreeSet;

use kmend_server::{Api, Service};
use serde_json::json;
use tokio::task::JoinSet;

use crate::client::{Client, MAPS, version};

async fn sees_parallel_writes_once_and_in_order(service: Service) {
    let client = Client::over_tls(service).await;
    let start = version(&client.get(MAPS).await.expect(200));
    let mut events = client.watch_maps(&format!("resourceVersion={start}")).await;

    let mut writers = JoinSet::new();
    for writer in 0..8 {
        let (client, name) = (client.clone(), format!("writer-{writer}"));
        writers.spawn(async move {
            let mut versions = vec![version(&client.create_map(&name).await)];
            for round in 0..15 {
                versions.push(version(&client.patch_map(&name, json!({"data": {"round": round.to_string()}})).await));
            }
            versions
        });
    }
    let mut seen = Vec::new();
    while seen.len() < 8 * 16 {
        seen.push(version(&events.next().await.unwrap()["object"]));
    }
    let reported: BTreeSet<u64> = writers.join_all().await.into_iter().flatten().collect();
    assert_eq!(seen, Vec::from_iter(reported));

    client.create_map("last").await;
    assert_eq!(events.next_brief().await, "ADDED last");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn parallel_writes_in_memory_are_seen_once_and_in_order() {
    sees_parallel_writes_once_and_in_order(Service::in_memory()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn parallel_writes_to_a_store_are_seen_once_and_in_order() {
    let folder = tempfile::tempdir().unwrap();
    sees_parallel_writes_once_and_in_order(Service::new(Api::open(folder.path()).unwrap())).await;
}

#[tokio::test]
async fn a_stalled_watcher_holds_up_no_writer() {
    let service = Service::in_memory();
    let (watcher, writer) = (Client::over_tls(service.clone()).await, Client::of(service));
    let mut stalled = watcher.watch_maps("").await;

    // Far more than the socket's buffers hold.
    writer.create(MAPS, json!({"metadata": {"name": "large"}, "data": {"ballast": "x".repeat(500_000)}})).await;
    for round in 0..24 {
        writer.patch_map("large", json!({"data": {"round": round.to_string()}})).await;
    }
    assert_eq!(watcher.get("/readyz").await.body, "ok");
    assert_eq!(stalled.next_brief().await, "ADDED large");
}

#[tokio::test]
async fn a_watch_ends_at_its_timeout_with_a_bookmark_if_it_takes_them() {
    let client = Client::in_memory();
    let mut plain = client.watch_maps("timeoutSeconds=1").await;
    let start = version(&client.get(MAPS).await.expect(200));
    let query = format!("timeoutSeconds=1&allowWatchBookmarks=true&resourceVersion={start}");
    let mut marked = client.watch_maps(&query).await;
    let unrelated = client.create("/api/v1/namespaces", json!({"metadata": {"name": "other"}})).await;

    let bookmark = marked.next().await.unwrap();
    assert_eq!((&bookmark["type"], version(&bookmark["object"])), (&json!("BOOKMARK"), version(&unrelated)));
    assert_eq!((marked.next().await, plain.next().await), (None, None));
}

#[tokio::test]
async fn initial_events_end_with_a_bookmark() {
    let client = Client::in_memory();
    client.create_map("before").await;
    let query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let mut events = client.watch_maps(query).await;
    client.create_map("after").await;

    assert_eq!(events.next_brief().await, "ADDED before");
    let bookmark = events.next().await.unwrap();
    assert_eq!(bookmark["object"]["metadata"]["annotations"], json!({"k8s.io/initial-events-end": "true"}));
    assert_eq!(events.next_brief().await, "ADDED after");
}
