//! A journal that an earlier release wrote. The fixture is never made again: a new format gets a new one beside it.

use std::fs;
use std::path::Path;

use kmend_api::Api;
use serde_json::json;

use super::{Desk, MAPS, WEB, get};

#[test]
fn a_journal_of_format_1_is_listed_and_undone() {
    let (api, fixture) = (Api::in_memory(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/history-1"));
    let desk = Desk::new(&api);
    for object in fs::read_to_string(fixture.join("objects.jsonl")).unwrap().lines() {
        api.load(serde_json::from_str(object).unwrap()).unwrap();
    }
    for name in (1..=9).map(|id| format!("{id}.jsonl")) {
        fs::copy(fixture.join(&name), desk.folder.path().join(name)).unwrap();
    }
    let lines = desk.list().into_iter().map(|command| {
        let objects = command.objects.iter().map(|object| {
            let fields: Vec<_> = object.changes.iter().map(|change| &change.path).collect();
            format!("{} {fields:?}", object.deed.as_str())
        });
        format!("{}, {}: {}", command.command, command.state.as_str(), objects.collect::<String>())
    });
    assert_eq!(
        Vec::from_iter(lines),
        [
            r#"apply -f a.yaml, finished: changed ["data.k"]"#,
            "create -f b.yaml, finished: created []",
            r#"scale deployment web --replicas=3, finished: changed ["spec.replicas"]"#,
            "delete configmap gone, finished: deleted []",
            r#"patch secret db -p ***, finished: changed ["data.password"]"#,
            r#"label configmap a x=y, finished: changed ["metadata.labels.x"]"#,
            r#"undo, finished: changed ["metadata.labels.x"]"#,
            "create -f b.yaml, interrupted: unknown []",
            "create -f b.yaml, abandoned: ",
        ]
    );
    assert_eq!(desk.list()[6].undoes, Some(6));
    assert_eq!(desk.undo(8), "configmap/lost unchanged");
    assert!(desk.undo(5).contains("holds no Secret's values"));
    [7, 4, 3, 2, 1].into_iter().for_each(|id| _ = desk.undo(id));
    let maps = get(&api, MAPS);
    let maps = maps["items"].as_array().unwrap().iter().map(|map| json!([map["metadata"]["labels"], map["data"]]));
    assert_eq!(Vec::from_iter(maps), [json!([{"x": "y"}, {"k": "one"}]), json!([null, {"k": "v"}])]);
    assert_eq!(get(&api, WEB)["spec"]["replicas"], 1);
}
