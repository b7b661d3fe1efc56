//! Watches: order, selectors, bookmarks and the end of history.

use std::task::{Poll, Waker};

use kmend_api::{Api, Method, Request, Watch};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, delete, patch};

pub(crate) fn start(api: &Api, query: &str) -> Watch {
    api.watch(&Request::from_url(Method::Get, &format!("{CONFIG_MAPS}?watch=1&{query}"))).unwrap()
}

pub(crate) fn drain(watch: &mut Watch) -> Vec<Value> {
    let next = || match watch.poll_next(Waker::noop()) {
        Poll::Ready(line) => line.map(|line| serde_json::from_slice(&line).unwrap()),
        Poll::Pending => None,
    };
    std::iter::from_fn(next).collect()
}

fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect()
}

#[test]
fn an_object_enters_and_leaves_a_selector() {
    let (api, url) = (Api::in_memory(), format!("{CONFIG_MAPS}/a"));
    let mut watch = start(&api, "labelSelector=lit");
    create(&api, config_map("a")).unwrap();
    for value in [json!("1"), json!("1"), json!("2"), Value::Null, json!("3")] {
        patch(&api, &url, json!({"metadata": {"labels": {"lit": value}}})).unwrap();
    }
    delete(&api, &url).unwrap();
    assert_eq!(types(&drain(&mut watch)), ["ADDED", "MODIFIED", "DELETED", "ADDED", "DELETED"]);
}

#[test]
fn initial_events_end_in_a_bookmark() {
    let api = Api::in_memory();
    create(&api, config_map("a")).unwrap();
    let events =
        drain(&mut start(&api, "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"));
    assert_eq!(types(&events), ["ADDED", "BOOKMARK"]);
    assert_eq!(events[1]["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
}

#[test]
fn a_watch_from_forgotten_history_gets_a_410() {
    let (api, url) = (Api::in_memory(), format!("{CONFIG_MAPS}/a"));
    let first = create(&api, config_map("a")).unwrap();
    let filler = "x".repeat(1_000_000);
    for round in 0..40 {
        patch(&api, &url, json!({"data": {"a": format!("{round}{filler}")}})).unwrap();
    }
    let events =
        drain(&mut start(&api, &format!("resourceVersion={}", first["metadata"]["resourceVersion"].as_str().unwrap())));
    assert_eq!((types(&events), &events[0]["object"]["code"]), (vec!["ERROR"], &json!(410)));
}
