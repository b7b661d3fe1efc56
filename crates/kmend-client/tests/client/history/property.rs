//! A random write and then `undo` give back the object's content and its owners.

use fastrand::Rng;
use kmend_api::{Api, PatchType, Request};
use kmend_client::{Error, Selection, Session, Source, advice, apply, delete, patch, replace, scale};
use serde_json::{Map, Value, json};

use super::{Desk, config_map, definition, deployment, files, get, widget};

/// Each kind's name, its object's URL, and the maker of random objects.
type Kind = (&'static str, &'static str, fn(&mut Rng) -> Value);

const KINDS: [Kind; 4] = [
    ("deployment", super::WEB, random_deployment),
    ("configmap", "/api/v1/namespaces/default/configmaps/web", |dice| config_map("web", map(dice))),
    ("service", "/api/v1/namespaces/default/services/web", random_service),
    ("widget", "/apis/a.io/v1/namespaces/default/widgets/web", random_widget),
];

/// Up to three names, in any order.
fn names(dice: &mut Rng, least: usize) -> Vec<&'static str> {
    let mut names = vec!["a", "b", "c"];
    dice.shuffle(&mut names);
    names.truncate(dice.usize(least..=3));
    names
}

fn map(dice: &mut Rng) -> Value {
    names(dice, 0)
        .into_iter()
        .map(|key| (key.to_owned(), json!(format!("v{}", dice.u8(..3)))))
        .collect::<Map<_, _>>()
        .into()
}

fn random_deployment(dice: &mut Rng) -> Value {
    let containers = names(dice, 1).into_iter().map(|name| {
        let env = Value::from_iter(
            names(dice, 0).iter().map(|name| json!({"name": name, "value": dice.u8(..3).to_string()})),
        );
        json!({"name": name, "image": format!("web:{}", dice.u8(..3)), "env": env, "args": names(dice, 0)})
    });
    let mut object = deployment(containers.collect());
    if dice.bool() {
        object["spec"]["replicas"] = dice.u8(..4).into();
    }
    object
}

fn random_service(dice: &mut Rng) -> Value {
    let ports = Value::from_iter(names(dice, 1).iter().map(|name| json!({"name": name, "port": name.as_bytes()[0]})));
    let spec =
        json!({"ports": ports, "selector": map(dice), "type": if dice.bool() { "ClusterIP" } else { "NodePort" }});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": spec})
}

fn random_widget(dice: &mut Rng) -> Value {
    let parts = names(dice, 0).into_iter().map(|name| match dice.u8(..3) {
        0 => json!({"name": name}),
        1 => json!({"name": name, "note": null}),
        _ => json!({"name": name, "size": dice.u8(..3), "note": "n"}),
    });
    let parts = Value::from_iter(parts);
    widget(json!({"parts": parts, "tags": names(dice, 0), "count": dice.u8(..3), "extra": {"deep": map(dice)}}))
}

/// Makes one command of any sort, which may well be refused.
fn write(session: &Session, (kind, _, make): Kind, dice: &mut Rng) -> Result<(), Error> {
    let (mut object, named) = (make(dice), Selection::named([kind, "web"]));
    (object["metadata"]["labels"], object["metadata"]["annotations"]) = (map(dice), map(dice));
    let (file, manager) = (files(std::slice::from_ref(&object)), [None, Some("ci"), Some("helm")][dice.usize(..3)]);
    let send = |patch: Value, patch_type, subresource: Option<&str>| {
        let mut options = patch::Options::default();
        (options.write.field_manager, options.subresource) = (manager.map(Into::into), subresource.map(Into::into));
        patch::patch(session, &named, &patch::Patch::parse(Source::new("p", patch.to_string()), patch_type)?, &options)
    };
    match dice.u8(..14) {
        0..3 => apply::apply(session, &file, &Default::default()).map(drop),
        3..6 => {
            let (mut options, mut mode) = (apply::Options::default(), apply::ServerSide::default());
            mode.force_conflicts = dice.u8(..4) > 0;
            (options.mode, options.write.field_manager) = (apply::Mode::ServerSide(mode), manager.map(Into::into));
            apply::apply(session, &file, &options).map(drop)
        }
        6 => send(object, PatchType::Merge, None).map(drop),
        7 => send(object, PatchType::Strategic, None).map(drop),
        8 => send(json!([{"op": "remove", "path": "/metadata/labels"}]), PatchType::Json, None).map(drop),
        9 => send(json!({"status": {"replicas": dice.u8(..3)}}), PatchType::Merge, Some("status")).map(drop),
        10 => {
            let mut options = replace::Options::default();
            options.force = (dice.u8(..3) == 0).then(Default::default);
            replace::replace(session, &file, &options).map(drop)
        }
        11 => {
            let mut options = scale::Options::default();
            options.replicas = dice.u32(..5);
            scale::scale(session, &named, &options).map(drop)
        }
        12 => {
            let mut what = advice::Disowning::default();
            (what.paths, what.managers) = (vec!["metadata.labels.a".into()], Vec::from_iter(manager.map(Into::into)));
            advice::disown(session, &named, &what).map(drop)
        }
        _ => delete::delete(session, delete::targets(session, &named)?, &Default::default()).map(drop),
    }
}

/// The object without what no write can give back. One with a new UID has no status either.
fn comparable(object: &Value, is_anew: bool) -> Value {
    let mut object = object.clone();
    let Some(fields) = object.as_object_mut() else { return object };
    fields.retain(|key, _| key != "status" || !is_anew);
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| !["uid", "resourceVersion", "generation", "creationTimestamp"].contains(&key.as_str()));
    let mut entries = metadata.remove("managedFields").and_then(|all| all.as_array().cloned()).unwrap_or_default();
    entries.retain(|entry| entry["subresource"] != "status" || !is_anew);
    // A write of the scale can leave two entries for one manager, and a server heeds the later.
    let mut managers = std::collections::HashSet::new();
    entries.reverse();
    entries.retain(|entry| managers.insert(["manager", "operation", "subresource"].map(|key| entry[key].to_string())));
    entries.iter_mut().for_each(|entry| entry["time"] = Value::Null);
    entries.sort_by_cached_key(Value::to_string);
    metadata.insert("managedFields".into(), entries.into());
    object
}

#[track_caller]
fn assert_is_back(now: &Value, then: &Value, context: &str) {
    let is_anew = now["metadata"]["uid"] != then["metadata"]["uid"];
    let [now, then] = [now, then].map(|object| comparable(object, is_anew));
    assert!(now == then, "{context}\nit would take {}", kmend_merge::json_patch::two_way(&now, &then));
}

#[test]
fn a_write_and_its_undo_give_back_the_content_and_the_owners() {
    let mut undone = 0;
    for seed in 0..12 {
        let (api, mut dice, kind) = (Api::in_memory(), Rng::with_seed(seed), KINDS[seed as usize % KINDS.len()]);
        let (desk, path) = (Desk::new(&api), kind.1);
        desk.apply(&[definition()]);
        for round in 0..12 {
            let (before, context) = (get(&api, path), format!("seed {seed}, round {round}"));
            let recorded = || std::fs::read_dir(desk.folder.path()).unwrap().count();
            let count = recorded();
            let _ = desk.run(|session| write(session, kind, &mut dice));
            let after = get(&api, path);
            assert_eq!(recorded() - count, usize::from(before != after), "{context}");
            if before != after {
                let said = desk.undo(None);
                assert_is_back(&get(&api, path), &before, &format!("{context}: {said}"));
                if !said.ends_with("unchanged") {
                    let said = desk.undo(None);
                    assert_is_back(&get(&api, path), &after, &format!("{context}, the second undo: {said}"));
                    undone += 1;
                }
            }
        }
    }
    assert!(undone > 70, "only {undone} writes were undone");
}

#[test]
fn what_another_has_written_elsewhere_stays_and_is_theirs() {
    let mut undone = 0;
    for seed in 100..108 {
        let (api, mut dice, kind) = (Api::in_memory(), Rng::with_seed(seed), KINDS[seed as usize % KINDS.len()]);
        let (desk, path) = (Desk::new(&api), kind.1);
        desk.apply(&[definition(), kind.2(&mut dice)]);
        for round in 0..12 {
            let before = get(&api, path);
            let twin = api.fork();
            twin.load(before.clone()).ok();
            let _ = desk.run(|session| write(session, kind, &mut dice));
            let after = get(&api, path);
            if before != after && before["metadata"]["uid"] == after["metadata"]["uid"] {
                // The object must end as if the other had written, and the command had never run.
                let theirs = json!({"metadata": {"generateName": format!("round-{round}")}});
                let request = Request::patch(path, PatchType::Merge, theirs).with_param("fieldManager", "other");
                let expected = twin.call(request.clone()).into_result().unwrap();
                api.call(request).into_result().unwrap();
                let (said, now) = (desk.undo(None), get(&api, path));
                // A `replace` has dropped that very field.
                if before["metadata"]["generateName"] == after["metadata"]["generateName"] {
                    assert_is_back(&now, &expected, &format!("seed {seed}, round {round}: {said}"));
                    undone += 1;
                } else {
                    assert!(said.contains("a later write has changed metadata.generateName"), "{said}");
                }
                desk.undo(None);
            }
        }
    }
    assert!(undone > 30, "only {undone} writes were undone");
}
