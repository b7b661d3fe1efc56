//! The write path's tree does all that `serde_json`'s does.

use kmend_merge::fields::Comparison;
use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::server_side::{FieldManager, Managers};
use kmend_merge::tree::{self, Map};
use kmend_merge::{merge_patch, strategic};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::pod_type;
use crate::properties::{any_json, document, operations, pod};

/// Names that the table has, and others that sort between them, differ only in the middle, or need an escape.
const KEYS: &[&str] =
    &["", "name", "namd", "names", "Name", "spec", "terminationMessagePath", "terminationMassagePath", "é", "a\"<b"];

fn plain(tree: &tree::Value) -> Value {
    tree.into()
}

#[test]
fn a_map_of_any_size_keeps_its_entries_in_order() {
    for size in [1, 24, 25, 64, 65, 200] {
        let keys = (0..size).map(|at| (at * 37 % 211).to_string()).chain(KEYS.iter().map(|key| key.to_string()));
        let (mut ours, mut theirs) = (Map::new(), serde_json::Map::new());
        for (at, key) in keys.clone().chain(keys.clone().step_by(3)).enumerate() {
            assert_eq!(ours.insert(key.as_str(), at.into()).as_ref().map(plain), theirs.insert(key, at.into()));
        }
        for key in keys.clone().step_by(2) {
            assert_eq!(ours.remove(&key).as_ref().map(plain), theirs.remove(&key));
        }
        assert!(keys.into_iter().all(|key| ours.get(&key).map(plain).as_ref() == theirs.get(&key)));
        let (ours, theirs) = (tree::Value::from(ours), Value::from(theirs));
        assert_eq!(tree::to_json(&ours), kmend_manifest::to_json(&theirs));
        // One that has shrunk is the same as one that was always small.
        assert_eq!(ours, tree::Value::from(theirs));
    }
}

#[test]
fn every_type_has_the_same_zero() {
    for ty in kmend_merge::schema::builtin::types() {
        assert_eq!(plain(&tree::Value::zero(ty)), ty.zero(), "{ty:?}");
    }
}

#[test]
fn a_repeated_key_is_noted_and_the_last_wins() {
    let text = br#"{"spec":{"b":1,"a":2,"b":3},"name":4,"spec":{"c":[{"name":5,"name":6}]}}"#;
    let (ours, theirs) = (tree::parse_json(text).unwrap(), kmend_manifest::parse_json(text).unwrap());
    assert_eq!(plain(&ours.value), json!({"name": 4, "spec": {"c": [{"name": 6}]}}));
    assert_eq!(ours.duplicates, theirs.duplicates);
}

#[test]
fn an_item_s_name_is_read_back_whatever_it_holds() {
    for name in ["", "app", "a b", "a\"b", "a\\b", "<a&b>", "é€", "\u{2028}", "\"}"] {
        let pod = json!({"spec": {"containers": [{"name": name}]}});
        let managers = FieldManager::new(pod_type(), "v1").update(None, &pod, Managers::default(), "me").unwrap();
        assert_eq!(plain(&(&managers).into()), managers.to_value());
        for text in [tree::to_json(&(&managers).into()), serde_json::to_string(&managers).unwrap()] {
            assert!(Managers::read_compact(&text).is_none_or(|read| read == managers), "{text}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(927), failure_persistence: None, cases: 128, ..ProptestConfig::default()
    })]

    #[test]
    fn it_is_read_and_written_alike(value in any_json(KEYS)) {
        let text = kmend_manifest::to_json(&value);
        let read = tree::parse_json(text.as_bytes()).unwrap().value;
        prop_assert_eq!(&tree::to_json(&read), &text);
        prop_assert_eq!(&plain(&read), &value);
        prop_assert_eq!(&tree::parse_yaml(kmend_manifest::to_yaml(&value).as_bytes()).unwrap().value, &read);
        prop_assert_eq!(tree::Value::from(value), read);
    }

    #[test]
    fn a_json_patch_gives_the_same(mut theirs in document(), patch in operations()) {
        let mut ours = tree::Value::from(&theirs);
        let our_fault = ours.apply_json_patch(&(&patch).into()).map_err(|fault| fault.to_string());
        let their_fault = json_patch::apply(&mut theirs, &patch, Dialect::Kubernetes);
        prop_assert_eq!((plain(&ours), our_fault), (theirs, their_fault.map_err(|fault| fault.to_string())));
    }

    #[test]
    fn a_merge_patch_gives_the_same(mut theirs in any_json(KEYS), patch in any_json(KEYS)) {
        let mut ours = tree::Value::from(&theirs);
        ours.apply_merge_patch(&(&patch).into());
        merge_patch::apply(&mut theirs, &patch);
        prop_assert_eq!(plain(&ours), theirs);
    }

    #[test]
    fn a_strategic_patch_gives_the_same(mut theirs in pod(), last in pod(), new in pod()) {
        let patch = strategic::three_way(&last, &new, &theirs, pod_type(), true).unwrap();
        let mut ours = tree::Value::from(&theirs);
        prop_assert_eq!(ours.compare(&(&new).into(), pod_type()), Comparison::of(&theirs, &new, pod_type()));
        ours.apply_strategic_patch(&(&patch).into(), pod_type()).unwrap();
        strategic::apply(&mut theirs, &patch, pod_type()).unwrap();
        prop_assert_eq!(plain(&ours), theirs);
    }

    #[test]
    fn applies_give_the_same(writes in vec((select(&["a", "b"][..]), pod()), 1..5)) {
        let (mut live, mut managers) = (None::<Value>, Managers::default());
        let (on_trees, on_values) = (FieldManager::over(pod_type(), "v1"), FieldManager::new(pod_type(), "v1"));
        for (name, config) in writes {
            let tree = live.as_ref().map(tree::Value::from);
            let ours = on_trees.apply(tree.as_ref(), (&config).into(), managers.clone(), name, true).unwrap();
            let theirs = on_values.apply(live.as_ref(), config, managers, name, true).unwrap();
            prop_assert_eq!(&plain(&ours.object), &theirs.object);
            prop_assert_eq!((&ours.managers, &ours.taken), (&theirs.managers, &theirs.taken));
            (live, managers) = (Some(theirs.object), theirs.managers);
        }
    }
}
