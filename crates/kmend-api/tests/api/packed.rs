//! A collection that is large enough for memory to pack its objects.

use kmend_api::Api;
use serde_json::{Map, Value, json};

use crate::watch::{drain, start};
use crate::{CONFIG_MAPS, config_map, create, delete, get, patch};

/// ConfigMaps whose values look like the JSON around them, with more keys among them than can get an index.
fn filled() -> (Api, Vec<Value>) {
    const PIECES: [&str; 14] =
        ["\"", "\":", ":", ",", "{}", "{", "a", "f:", ".", "\\", "é", "\n", "\u{1}", "\"name\":"];
    let (api, mut dice) = (Api::in_memory(), fastrand::Rng::with_seed(1));
    let mut one = |number: usize| {
        let mut entry = || {
            let key: String = (0..dice.usize(1..80)).map(|_| dice.alphabetic()).collect();
            (key, (0..dice.usize(..20)).map(|_| PIECES[dice.usize(..PIECES.len())]).collect::<String>().into())
        };
        let mut object = config_map(&format!("map-{number:03}"));
        object["data"] = (0..10).map(|_| entry()).collect::<Map<_, _>>().into();
        create(&api, object).unwrap()
    };
    let created = (0..500).map(&mut one).collect();
    // The last writes stay text, until later ones push them out.
    for name in ["a", "b"] {
        let data = json!({"ballast": "x".repeat(600_000)});
        create(
            &api,
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("z{name}")}, "data": data}),
        )
        .unwrap();
    }
    (api, created)
}

#[test]
fn each_object_reads_back_as_it_was_written() {
    let (api, created) = filled();
    let listed = get(&api, CONFIG_MAPS).unwrap();
    for (number, object) in created.iter().enumerate() {
        assert_eq!(get(&api, &format!("{CONFIG_MAPS}/map-{number:03}")).unwrap(), *object);
        assert_eq!(listed["items"][number]["metadata"], object["metadata"]);
        assert_eq!(listed["items"][number]["data"], object["data"]);
    }
}

#[test]
fn a_watch_and_a_later_page_see_earlier_versions() {
    let (api, created) = filled();
    let page = get(&api, &format!("{CONFIG_MAPS}?limit=400")).unwrap();
    let mut watch = start(&api, &format!("resourceVersion={}", page["metadata"]["resourceVersion"].as_str().unwrap()));
    let change = |number| patch(&api, &format!("{CONFIG_MAPS}/map-{number}"), json!({"data": {"new": "1"}})).unwrap();
    let changed: Vec<_> = (400..440).map(change).collect();
    delete(&api, &format!("{CONFIG_MAPS}/map-499")).unwrap();

    let seen: Vec<_> = drain(&mut watch).into_iter().map(|mut event| event["object"].take()).collect();
    assert_eq!((&seen[..40], &seen[40]["data"]), (&changed[..], &created[499]["data"]));
    let rest =
        get(&api, &format!("{CONFIG_MAPS}?limit=400&continue={}", page["metadata"]["continue"].as_str().unwrap()));
    let data = |objects: &[Value]| objects.iter().map(|object| object["data"].clone()).collect::<Vec<_>>();
    assert_eq!(data(&rest.unwrap()["items"].as_array().unwrap()[..100]), data(&created[400..]));
}
