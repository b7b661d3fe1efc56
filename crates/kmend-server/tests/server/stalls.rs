//! Requests that may take long hold up no other, even on a runtime with one thread.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::SystemTime;

use kmend_api::{Method, Request};
use kmend_server::{Api, Service};

use crate::client::{Client, JSON, MAPS};

#[tokio::test]
async fn collections_are_not_read_on_the_thread_that_serves_the_connections() {
    // Each of these requests looks at the clock.
    let threads = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&threads);
    let clock = move || {
        noted.lock().unwrap().push(thread::current().id());
        SystemTime::now()
    };
    let client = Client::of(Service::new(Api::builder().clock(clock).in_memory()));
    client.create_map("a").await;
    for (method, url, is_in_place) in
        [("GET", &*format!("{MAPS}/a"), true), ("GET", MAPS, false), ("DELETE", MAPS, false)]
    {
        threads.lock().unwrap().clear();
        client.send(method, url, JSON, "").await.expect(200);
        assert_eq!(threads.lock().unwrap()[0] == thread::current().id(), is_in_place, "{method} {url}");
    }
}

#[test]
fn documents_and_what_a_delete_sets_off_may_take_long_too() {
    let api = Api::in_memory();
    let is_long = |method, url| api.may_take_long(&Request::from_url(method, url));
    assert!(["/openapi/v2", "/openapi/v3/apis/apps/v1", "/apis"].iter().all(|url| is_long(Method::Get, url)));
    assert!(is_long(Method::Delete, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/a"));
    assert!(!is_long(Method::Get, "/readyz") && !is_long(Method::Post, MAPS));
    assert!(!is_long(Method::Delete, "/api/v1/namespaces/a"));
    api.set_collect_garbage(true);
    assert!(is_long(Method::Delete, "/api/v1/namespaces/a"));
}
