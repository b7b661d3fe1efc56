//! Server-side apply, as stories: who writes what, and then who owns what.

use kmend_merge::fields::Path;
use kmend_merge::schema::{Type, openapi};
use kmend_merge::server_side::{Applied, Converter, Error, FieldManager, LAST_APPLIED, Managers};
use serde_json::{Value, json};

use crate::{pod_type, yaml};

struct Story<'a> {
    server: FieldManager<'a>,
    api_version: &'a str,
    object: Option<Value>,
    managers: Managers,
}

impl<'a> Story<'a> {
    fn of(ty: &'a Type) -> Story<'a> {
        Story { server: FieldManager::new(ty, "v1"), api_version: "v1", object: None, managers: Managers::default() }
    }

    fn written(&self, fields: &str) -> Value {
        yaml(&format!("{{apiVersion: {}, kind: Pod, {fields}}}", self.api_version))
    }

    fn attempt(&mut self, name: &str, fields: &str, force: bool) -> Result<Applied, Error> {
        let applied =
            self.server.apply(self.object.as_ref(), self.written(fields), self.managers.clone(), name, force)?;
        (self.object, self.managers) = (Some(applied.object.clone()), applied.managers.clone());
        Ok(applied)
    }

    #[track_caller]
    fn apply(&mut self, name: &str, fields: &str) -> Value {
        self.attempt(name, fields, false).unwrap().object["spec"].take()
    }

    fn update(&mut self, name: &str, patch: &str) {
        let mut new = self.object.clone().unwrap_or_default();
        kmend_merge::merge_patch::apply(&mut new, &self.written(patch));
        self.managers = self.server.update(self.object.as_ref(), &new, self.managers.clone(), name).unwrap();
        self.object = Some(new);
    }

    fn owners(&self, path: &str) -> Vec<&str> {
        self.managers.owners(&Path::dotted(path)).map(|entry| entry.manager.name.as_str()).collect()
    }
}

fn custom(spec: &str) -> Type {
    openapi::custom_resource(&yaml(&format!(
        "{{type: object, properties: {{spec: {{type: object, properties: {spec}}}}}}}"
    )))
}

#[test]
fn a_shared_field_goes_with_its_last_owner() {
    let mut story = Story::of(pod_type());
    story.apply("a", "spec: {hostname: x, subdomain: w}");
    story.apply("b", "spec: {hostname: x}");
    assert_eq!(story.owners("spec.hostname"), ["a", "b"]);
    assert_eq!(story.apply("a", "spec: {subdomain: w}")["hostname"], "x");
    let last = story.attempt("b", "", false).unwrap();
    assert!(last.object["spec"].get("hostname").is_none() && last.pruned.contains(&Path::dotted("spec.hostname")));
}

#[test]
fn an_update_takes_a_field_and_an_apply_needs_force_to_get_it_back() {
    let (mut story, ports) =
        (Story::of(pod_type()), "[{containerPort: 443, name: OLD}, {containerPort: 80, name: OLD}]");
    let config = format!("spec: {{containers: [{{name: app, ports: {ports}}}]}}");
    story.apply("a", &config);
    story.update("editor", &config.replace("OLD", "edited"));
    let port = |number| format!("- .spec.containers[name=\"app\"].ports[containerPort={number},protocol=\"TCP\"].name");
    let words =
        format!("Apply failed with 2 conflicts: conflicts with \"editor\" using v1:\n{}\n{}", port(80), port(443));
    assert_eq!(story.attempt("a", &config, false).unwrap_err().to_string(), words);
    assert_eq!(story.attempt("a", &config, true).unwrap().taken.len(), 2);
    assert_eq!(story.managers.iter().count(), 1);
}

#[test]
fn a_dropped_item_takes_what_others_put_in_it() {
    let mut story = Story::of(pod_type());
    story.apply("a", "spec: {containers: [{name: app}, {name: proxy}]}");
    story.update("editor", "spec: {containers: [{name: app}, {name: proxy, tty: true}, {name: debug}]}");
    assert_eq!(
        story.apply("a", "spec: {containers: [{name: app}]}")["containers"],
        yaml("[{name: app}, {name: debug}]")
    );
}

#[test]
fn items_may_share_a_key_in_the_object_but_not_in_what_is_applied() {
    let (mut story, twice) = (Story::of(pod_type()), "spec: {containers: [{name: a, image: x}, {name: a}]}");
    let words = story.attempt("a", twice, false).unwrap_err().to_string();
    assert!(words.ends_with(r#".spec.containers: duplicate entries for key [name="a"]"#), "{words}");
    story.update("editor", twice);
    assert_eq!(
        story.attempt("a", "spec: {containers: [{name: a}]}", true).unwrap().object["spec"]["containers"],
        yaml("[{name: a}]")
    );
}

#[test]
fn the_time_moves_only_when_the_object_does() {
    let mut story = Story::of(pod_type());
    for (time, name, host) in [("1", "a", "x"), ("2", "a", "x"), ("3", "b", "x")] {
        story.server = story.server.at(time);
        story.apply(name, &format!("spec: {{hostname: {host}}}"));
    }
    let times: Vec<_> =
        story.managers.iter().map(|entry| (entry.manager.name.as_str(), entry.time.as_deref())).collect();
    assert_eq!(times, [("b", None), ("a", Some("1"))]);
}

#[test]
fn the_eleventh_updater_folds_the_oldest_two() {
    let mut story = Story::of(pod_type());
    ('b'..='l').for_each(|name| story.update(&name.to_string(), &format!("metadata: {{labels: {{{name}: x}}}}")));
    assert_eq!(story.managers.iter().count(), 10);
    assert_eq!([story.owners("metadata.labels.c"), story.owners("metadata.labels.d")], [["ancient-changes"], ["d"]]);
}

#[test]
fn cleared_entries_stay_away_until_an_apply() {
    let mut story = Story::of(pod_type());
    story.update("maker", "spec: {hostname: x}");
    story.managers = story.server.starting_from(story.managers.clone(), Some(&json!([{}])));
    story.update("editor", "spec: {hostname: w}");
    assert!(story.managers.is_empty());
    story.apply("a", "spec: {subdomain: z}");
    assert_eq!(story.owners("spec.hostname"), ["before-first-apply"]);
}

#[test]
fn a_subresource_claims_only_its_part() {
    let mut story = Story::of(pod_type());
    story.server = story.server.never_owning(["status"]);
    story.apply("a", "spec: {hostname: x}, status: {phase: Running}");
    story.server = FieldManager::new(pod_type(), "v1").subresource("status").never_owning(["spec"]);
    story.apply("b", "spec: {subdomain: w}, status: {phase: Failed}");
    assert_eq!([story.owners("status.phase"), story.owners("spec.subdomain")], [vec!["b"], vec![]]);
}

#[test]
fn kubectl_takes_over_from_client_side_apply_and_keeps_its_annotation_true() {
    let mut story = Story::of(pod_type());
    let last = story.written("spec: {hostname: x, subdomain: w}").to_string();
    story.update(
        "client",
        &format!("metadata: {{annotations: {{{LAST_APPLIED}: '{last}'}}}}, spec: {{hostname: x, subdomain: w}}"),
    );
    assert!(story.attempt("other", "spec: {hostname: z}", false).is_err());
    let applied = story.attempt("kubectl", "spec: {hostname: z}", false).unwrap();
    assert_eq!(
        applied.object["metadata"]["annotations"][LAST_APPLIED],
        format!("{}\n", story.written("spec: {hostname: z}"))
    );
    assert!(story.managers.hand_over_client_side("kubectl"));
    assert!(story.apply("kubectl", "spec: {hostname: z}").get("subdomain").is_none());
}

#[test]
fn whoever_owned_a_part_of_what_becomes_atomic_owns_it_whole() {
    let map = |kind| {
        custom(&format!(
            "{{map: {{type: object, additionalProperties: {{type: string}}, x-kubernetes-map-type: {kind}}}}}"
        ))
    };
    let (granular, atomic) = (map("granular"), map("atomic"));
    let mut story = Story::of(&granular);
    story.apply("a", "spec: {map: {a: x}}");
    story.apply("b", "spec: {map: {b: x}}");
    story.server = FieldManager::new(&atomic, "v1");
    let words = story.attempt("b", "spec: {map: {b: w}}", false).unwrap_err().to_string();
    assert_eq!(words, r#"Apply failed with 1 conflict: conflict with "a": .spec.map"#);
}

/// Version 2 calls `size` what version 1 calls `count`.
struct Renamed([Type; 2]);

impl Converter for Renamed {
    fn schema(&self, api_version: &str) -> Option<&Type> {
        self.0.get(["v1", "v2"].iter().position(|known| *known == api_version)?)
    }

    fn convert(&self, object: &Value, api_version: &str) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        if object["spec"]["count"] == 13 {
            return Err("an unlucky count".into());
        }
        let (from, to) = if api_version == "v2" { ("count", "size") } else { ("size", "count") };
        let mut converted: Value = serde_json::from_str(&object.to_string().replace(from, to)).unwrap();
        converted["apiVersion"] = api_version.into();
        Ok(converted)
    }
}

#[test]
fn a_conversion_that_fails_fails_the_apply() {
    let versions = Renamed(["count", "size"].map(|name| custom(&format!("{{{name}: {{type: integer}}}}"))));
    let server = |at: usize| FieldManager::new(&versions.0[at], ["v1", "v2"][at]).converter(&versions);
    let first = server(1)
        .apply(None, json!({"apiVersion": "v2", "spec": {"size": 1}}), Managers::default(), "a", false)
        .unwrap();
    let [live, config] = [1, 13].map(|count| json!({"apiVersion": "v1", "spec": {"count": count}}));
    let error = server(0).apply(Some(&live), config, first.managers, "b", true).unwrap_err();
    assert_eq!((error.status(), error.to_string()), (500, "failed to convert new object: an unlucky count".into()));
}

#[test]
fn each_manager_is_heard_in_its_own_version() {
    let versions = Renamed(
        ["count", "size"].map(|name| custom(&format!("{{{name}: {{type: integer}}, lit: {{type: boolean}}}}"))),
    );
    let mut story = Story::of(&versions.0[0]);
    story.apply("a", "spec: {count: 1}");
    story.object = story.object.map(|object| versions.convert(&object, "v2").unwrap());
    (story.server, story.api_version) = (FieldManager::new(&versions.0[1], "v2").converter(&versions), "v2");
    assert!(story.attempt("b", "spec: {size: 2}", false).unwrap_err().to_string().ends_with(".spec.count"));
    assert_eq!(story.apply("a", "spec: {lit: true}"), yaml("lit: true"));
}

#[test]
fn a_write_to_the_scale_moves_the_count_alone() {
    let ty = custom("{size: {type: integer}, lit: {type: boolean}}");
    let mut story = Story::of(&ty);
    story.apply("a", "spec: {size: 1, lit: true}");
    let scale = kmend_merge::schema::builtin::kind("autoscaling/v1", "Scale").unwrap();
    let [old, new] = [1, 2].map(|count| json!({"spec": {"replicas": count}}));
    let server = FieldManager::new(scale, "autoscaling/v1").subresource("scale");
    let scaled = server.update(Some(&old), &new, story.managers.to_scale("spec.size"), "hpa").unwrap();
    story.managers = story.managers.with_scale(&scaled, "spec.size", "v1");
    assert_eq!([story.owners("spec.size"), story.owners("spec.lit")], [["hpa"], ["a"]]);
}

#[test]
fn keys_are_read_in_any_spelling_and_written_in_one() {
    let entry =
        |fields| json!([{"operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields}]);
    let read = Managers::from_value(&entry(json!({"k:{ \"b\": 1.0, \"a\": \"<\" }": {".": {}}, "x:later": {}})));
    assert_eq!(read.unwrap().to_value(), entry(json!({"k:{\"a\":\"\\u003c\",\"b\":1}": {}})));
    assert!(Managers::from_value(&entry(json!({"image": {}}))).is_err());
}

#[test]
fn an_items_keys_are_read_however_they_are_spelt() {
    let read = |keys: &str| {
        let fields = serde_json::json!({"f:ports": {format!("k:{keys}"): {}}});
        serde_json::from_value::<kmend_merge::fields::FieldSet>(fields).ok()
    };
    let canonical = read(r#"{"port":80,"protocol":"TCP"}"#);
    assert!(canonical.is_some());
    assert_eq!(read(r#"{"protocol":"TCP","port":80}"#), canonical);
    assert_eq!(read(r#"{"port": 80,"protocol":"\u0054CP"}"#), canonical);
    assert_eq!(read(r#"{"port":080}"#), None);
}

#[test]
fn compact_text_is_read_as_serde_reads_it_or_not_at_all() {
    let entry =
        r#"{"apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":FIELDS,"operation":"Update","subresource":"a"}"#;
    for (fields, is_read) in [
        ("{}", true),
        (r#"{"f:b":{},"f:a":{".":{},"v:\"x\"":{},"i:3":{}},"f:b":{"f:é":{}}}"#, true),
        (r#"{"k:{\"b\":1.0, \"a\":\"x\"}":{"f:":{}}}"#, true),
        (r#"{"f:a\u003cb":{}}"#, false),
        (r#"{"f:a":{".":{}}}"#, false),
        (r#"{"x:a":{}}"#, false),
        (r#"{"f:a": null}"#, false),
    ] {
        let text = format!("[{}]", entry.replace("FIELDS", fields));
        let managers: Managers = serde_json::from_str(&text).unwrap();
        assert_eq!(Managers::read_compact(&text).as_ref(), is_read.then_some(&managers), "{fields}");
        assert!((0..text.len()).filter_map(|end| text.get(..end)).all(|cut| Managers::read_compact(cut).is_none()));
        let mut written = Vec::new();
        managers.write_compact(&mut written);
        assert_eq!(serde_json::from_slice::<Value>(&written).unwrap(), managers.to_value());
    }
}
