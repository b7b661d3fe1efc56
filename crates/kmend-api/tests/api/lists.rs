//! Selectors, pages and the other forms of a list.

use kmend_api::{Api, Request};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, delete, get, patch};

fn with(names: &str) -> Api {
    let api = Api::in_memory();
    names.split(' ').for_each(|name| _ = create(&api, config_map(name)).unwrap());
    api
}

fn names(list: &Value) -> String {
    let names = list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn pages_show_the_objects_as_they_were_at_the_first() {
    let api = with("e a d b c");
    let mut page = get(&api, &format!("{CONFIG_MAPS}?limit=2")).unwrap();
    delete(&api, &format!("{CONFIG_MAPS}/c")).unwrap();
    create(&api, config_map("cc")).unwrap();
    patch(&api, &format!("{CONFIG_MAPS}/d"), json!({"data": {"a": "2"}})).unwrap();

    let mut seen = vec![(names(&page), page["metadata"]["remainingItemCount"].as_u64())];
    while let Some(token) = page["metadata"]["continue"].as_str() {
        page = get(&api, &format!("{CONFIG_MAPS}?limit=2&continue={token}")).unwrap();
        assert!(page["items"].as_array().unwrap().iter().all(|item| item["data"]["a"] == "1"));
        seen.push((names(&page), page["metadata"]["remainingItemCount"].as_u64()));
    }
    assert_eq!(seen, [("a b".into(), Some(3)), ("c d".into(), Some(1)), ("e".into(), None)]);
}

#[test]
fn selectors_choose_by_label_and_field() {
    let api = with("a b c");
    patch(&api, &format!("{CONFIG_MAPS}/b"), json!({"metadata": {"labels": {"tier": "web"}}})).unwrap();
    let chosen = |query: &str| {
        get(&api, &format!("{CONFIG_MAPS}?{query}")).map(|list| names(&list)).map_err(|status| status.code)
    };
    assert_eq!(chosen("labelSelector=tier+notin+(web)"), Ok("a c".into()));
    assert_eq!(chosen("labelSelector=tier&limit=1"), Ok("b".into()));
    assert_eq!(chosen("fieldSelector=metadata.name%3Dc"), Ok("c".into()));
    assert_eq!(chosen("fieldSelector=data.a%3D1"), Err(400));
    assert_eq!(chosen("labelSelector=tier+in+web"), Err(400));
    assert_eq!(chosen("resourceVersion=999999"), Err(504));
}

#[test]
fn accept_chooses_a_table_or_metadata() {
    let api = with("a");
    let read = |form: &str| {
        let accept = format!("application/json;as={form};v=v1;g=meta.k8s.io");
        api.call(Request::get(CONFIG_MAPS).with_accept(accept)).into_result()
    };
    assert_eq!(read("Table").unwrap()["rows"][0]["cells"][1], 1);
    let bare = read("PartialObjectMetadataList").unwrap();
    assert_eq!((names(&bare).as_str(), bare["items"][0].get("data")), ("a", None));
    assert_eq!(read("Chart").unwrap_err().code, 406);
}

#[test]
fn a_collection_is_deleted_by_selector() {
    let api = with("a b");
    assert_eq!(names(&delete(&api, &format!("{CONFIG_MAPS}?fieldSelector=metadata.name!%3Db")).unwrap()), "a");
    assert_eq!(names(&get(&api, CONFIG_MAPS).unwrap()), "b");
}
