//! Any JSON reads back as it was written from a collection that is large enough for memory to pack it.

#![no_main]

use kmend_api::{Api, Request};
use serde_json::{Value, json};

const REVISIONS: &str = "/apis/apps/v1/namespaces/default/controllerrevisions";

thread_local!(static API: Api = {
    let api = Api::in_memory();
    for number in 0..300 {
        api.call(Request::post(REVISIONS, revision(&format!("r{number}"), json!({})))).into_result().expect("it is valid");
    }
    api
});

fn revision(name: &str, data: Value) -> Value {
    json!({"metadata": {"name": name}, "revision": 1, "data": data})
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let data = serde_json::from_str(text).unwrap_or_else(|_| json!({text: text}));
    API.with(|api| {
        if let Ok(created) = api.call(Request::post(REVISIONS, revision("a", data))).into_result() {
            // A large write pushes it out of those that stay text.
            api.call(Request::post(REVISIONS, revision("b", json!({"ballast": "x".repeat(1 << 20)}))));
            api.call(Request::delete(format!("{REVISIONS}/b")));
            assert_eq!(api.call(Request::get(format!("{REVISIONS}/a"))).into_result().ok(), Some(created));
            api.call(Request::delete(format!("{REVISIONS}/a")));
        }
    });
});
