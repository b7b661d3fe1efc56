//! What holds for any input.

use kmend_merge::fields::{Comparison, FieldSet};
use kmend_merge::json_patch::Dialect;
use kmend_merge::server_side::{FieldManager, Managers};
use kmend_merge::{merge_patch, strategic};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::pod_type;

/// Any JSON over few keys, so that two values have some in common.
pub(crate) fn any_json(keys: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let leaves = select(vec![json!(null), json!(1), json!("a"), json!("delete"), json!("replace")]);
    leaves.prop_recursive(4, 32, 4, move |inner| {
        let map = btree_map(select(keys), inner.clone(), 0..4).prop_map(Value::from_iter);
        prop_oneof![1 => vec(inner, 0..5).prop_map(Value::from), 2 => map]
    })
}

pub(crate) fn document() -> impl Strategy<Value = Value> {
    any_json(&["name", "a", "0", "~/"])
}

pub(crate) fn operations() -> impl Strategy<Value = Value> {
    let pointer =
        || vec(select(&["/name", "/a", "/0", "/1", "/-", "/-1", "/~0~1"][..]), 0..3).prop_map(|tokens| tokens.concat());
    let operation =
        (select(&["add", "remove", "replace", "move", "copy", "test"][..]), pointer(), pointer(), document());
    vec(
        operation.prop_map(|(op, path, from, value)| json!({"op": op, "path": path, "from": from, "value": value})),
        0..5,
    )
    .prop_map(Value::from)
}

fn names() -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(&["a", "b", "c", "d"][..], 1..4).prop_shuffle()
}

pub(crate) fn pod() -> impl Strategy<Value = Value> {
    let container = (names(), names(), 0..2_u8).prop_map(|(env, args, value)| {
        json!({"env": env.iter().map(|name| json!({"name": name, "value": value.to_string()})).collect::<Value>(), "args": args})
    });
    (names(), vec(container, 4), names()).prop_map(|(names, mut containers, labels)| {
        containers.truncate(names.len());
        containers.iter_mut().zip(names).for_each(|(container, name)| container["name"] = name.into());
        let labels: Value = labels.into_iter().map(|key| (key, "x")).collect();
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": labels}, "spec": {"containers": containers}})
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6902), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn json_patch_agrees_with_another_implementation(old in document(), patch in operations()) {
        let (mut ours, mut theirs) = (old.clone(), old);
        let parsed: json_patch::Patch = serde_json::from_value(patch.clone()).unwrap();
        let is_taken = kmend_merge::json_patch::apply(&mut ours, &patch, Dialect::Rfc6902).is_ok();
        // That crate refuses to move the whole document onto itself.
        prop_assume!(!patch.as_array().unwrap().iter().any(|one| one["op"] == "move" && one["from"] == ""));
        prop_assert_eq!(is_taken, json_patch::patch(&mut theirs, &parsed).is_ok());
        prop_assert!(!is_taken || ours == theirs);
    }

    #[test]
    fn a_failed_json_patch_changes_nothing(old in document(), new in document(), more in operations(), is_exact: bool) {
        let mut patch = kmend_merge::json_patch::two_way(&old, &new).as_array().unwrap().clone();
        patch.extend(more.as_array().unwrap().iter().cloned().chain([json!({"op": "fail"})]));
        let (mut patched, dialect) = (old.clone(), if is_exact { Dialect::Rfc6902 } else { Dialect::Kubernetes });
        prop_assert!(kmend_merge::json_patch::apply(&mut patched, &patch.into(), dialect).is_err());
        prop_assert_eq!(patched, old);
    }

    #[test]
    fn a_made_json_patch_turns_old_into_new(mut old in vec(document(), 0..6), new in vec(document(), 0..6), pods in vec(pod(), 2)) {
        old.push(pods[0].clone());
        let (mut old, new) = (Value::from(old), new.into_iter().chain([pods[1].clone()]).collect());
        let patch = kmend_merge::json_patch::two_way(&old, &new);
        kmend_merge::json_patch::apply(&mut old, &patch, Dialect::Rfc6902).unwrap();
        prop_assert_eq!(old, new);
    }

    #[test]
    fn merge_patch_agrees_with_another_implementation(old in document(), patch in document()) {
        let (mut ours, mut theirs) = (old.clone(), old);
        merge_patch::apply_rfc7386(&mut ours, &patch);
        json_patch::merge(&mut theirs, &patch);
        prop_assert_eq!(ours, theirs);
    }

    #[test]
    fn a_list_in_a_merge_patch_leaves_no_trace_of_the_old_one(old in vec(document(), 0..5), new in vec(document(), 0..5), pods in vec(pod(), 2)) {
        let patch = json!({"list": [pods[1], new]});
        for apply in [merge_patch::apply, merge_patch::apply_rfc7386] {
            let (mut replaced, mut added) = (json!({"list": [pods[0], old]}), json!({}));
            apply(&mut replaced, &patch);
            apply(&mut added, &patch);
            prop_assert_eq!(replaced, added);
        }
    }

    #[test]
    fn a_made_patch_turns_old_into_new(old in pod(), new in pod()) {
        let (mut merged, mut replaced) = (old.clone(), old.clone());
        strategic::apply(&mut merged, &strategic::two_way(&old, &new, pod_type()).unwrap(), pod_type()).unwrap();
        merge_patch::apply(&mut replaced, &merge_patch::two_way(&old, &new));
        prop_assert_eq!([&merged, &replaced], [&new; 2]);
    }

    #[test]
    fn a_second_client_side_apply_changes_nothing(last in pod(), new in pod(), mut live in pod()) {
        let apply = |live: &mut Value, last| strategic::apply(live, &strategic::three_way(last, &new, live, pod_type(), true)?, pod_type());
        apply(&mut live, &last).unwrap();
        let once = live.clone();
        apply(&mut live, &new).unwrap();
        prop_assert_eq!(Comparison::of(&once, &live, pod_type()), Comparison::default());
        prop_assert!(FieldSet::of(&new, pod_type()).difference(&FieldSet::of(&live, pod_type())).is_empty());
    }

    #[test]
    fn no_strategic_patch_causes_a_panic(
        sides in vec(any_json(&["name", "env", "args", "$patch", "$retainKeys", "$setElementOrder/env", "$deleteFromPrimitiveList/env"]), 3),
    ) {
        let container = kmend_merge::schema::builtin::named("io.k8s.api.core.v1.Container").unwrap();
        let mut object = sides[0].clone();
        let _ = strategic::three_way(&sides[0], &sides[1], &sides[2], container, false);
        prop_assert!(strategic::apply(&mut object, &sides[1], container).is_err() || object.is_object());
    }

    #[test]
    fn forced_applies_leave_each_field_with_an_owner_that_has_it(writes in vec((select(&["a", "b"][..]), pod()), 1..5)) {
        let (server, mut live, mut managers) = (FieldManager::new(pod_type(), "v1"), None, Managers::default());
        for (name, config) in writes {
            let applied = server.apply(live.as_ref(), config.clone(), managers, name, true).unwrap();
            let again = server.apply(Some(&applied.object), config, applied.managers.clone(), name, false).unwrap();
            prop_assert!(!again.changed && again.managers == applied.managers);
            let present = FieldSet::of(&applied.object, pod_type());
            prop_assert!(applied.managers.iter().all(|entry| entry.fields.difference(&present).is_empty()));
            prop_assert_eq!(&Managers::from_value(&applied.managers.to_value()).unwrap(), &applied.managers);
            let mut compact = Vec::new();
            applied.managers.write_compact(&mut compact);
            prop_assert_eq!(&compact, &serde_json::to_vec(&applied.managers).unwrap());
            prop_assert_eq!(&Managers::read_compact(str::from_utf8(&compact).unwrap()).unwrap(), &applied.managers);
            (live, managers) = (Some(applied.object), applied.managers);
        }
    }

    #[test]
    fn sets_of_fields_obey_the_laws_of_sets(a in pod(), b in pod()) {
        let [a, b] = [a, b].map(|pod| FieldSet::of(&pod, pod_type()));
        prop_assert_eq!(&a.difference(&b).union(&a.intersection(&b)), &a);
        prop_assert_eq!(a.union(&b), a.paths().into_iter().chain(b.paths()).collect());
    }
}
