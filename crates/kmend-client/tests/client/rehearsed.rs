//! The traps of one object that take a rehearsal to find. Each is met, and missed narrowly.

use kmend_client::advice::Reviewer;
use kmend_client::{Session, apply};

use crate::advice::{BED, after, deployment, files, object, options, plan, warnings};

/// The ids that a plan gives after one apply, and all that the findings say.
fn found(how: &str, old: &str, new: &str) -> (Vec<&'static str>, String) {
    let findings = plan(&after(&[(how, old)]), how, new).findings;
    let told = findings.iter().map(|one| format!("{}\n{}\n", one.message, one.fix.as_deref().unwrap_or_default()));
    (findings.iter().map(|one| one.id).collect(), told.collect())
}

#[track_caller]
fn tells(how: &str, old: &str, new: &str, ids: &[&str], words: &str) -> String {
    let (found, told) = found(how, old, new);
    assert!(found == ids && told.contains(words), "{found:?}: {told}");
    told
}

fn network_policy(rules: &str) -> String {
    object("NetworkPolicy", &format!("spec: {{podSelector: {{}}, {rules}}}")).replace("v1", "networking.k8s.io/v1")
}

#[test]
fn stale_default() {
    let [inward, both, said] = ["", "egress: [{}]", "egress: [{}], policyTypes: [Ingress, Egress]"].map(network_policy);
    let tagged = |tag, more| deployment("", "", more).replace("i:1", tag);
    for how in ["apply", "server-side"] {
        tells(how, &inward, &both, &["stale-default"], "the egress rules do nothing");
        tells(how, &both, &inward, &["stale-default"], "all egress is denied");
        tells(how, &inward, &said, &[], "");
        tells(how, &tagged("i:1", ""), &tagged("i:latest", ""), &["stale-default"], "`imagePullPolicy: \"Always\"`");
        tells(how, &tagged("i:1", ""), &tagged("i:2", ""), &[], "");
        tells(how, &tagged("i:1", ""), &tagged("i:latest", "imagePullPolicy: IfNotPresent,"), &[], "");
    }
    let chosen = "spec: {replicas: 3, template: {spec: {containers: [{name: app, imagePullPolicy: Never}]}}}";
    let api = after(&[("apply", &tagged("i:1", "")), ("strategic deployment", chosen)]);
    assert!(plan(&api, "apply", &tagged("i:latest", "")).findings.is_empty(), "somebody has chosen these");
}

fn job(image: &str, spec: &str) -> String {
    let pod = format!("{{restartPolicy: Never, containers: [{{name: m, image: '{image}'}}]}}");
    object("Job", &format!("spec: {{{spec} template: {{spec: {pod}}}}}")).replace("v1", "batch/v1")
}

#[test]
fn immutable_field() {
    let ids = ["refused", "immutable-field"];
    for how in ["apply", "server-side"] {
        let words = "containers[m].image cannot change from \"a:1\" to \"a:2\"\n";
        let told = tells(how, &job("a:1", ""), &job("a:2", "parallelism: 2,"), &ids, words);
        assert!(!told.contains("parallelism") && !told.contains("restartPolicy"), "{told}");
        tells(how, &job("a:1", ""), &job("a:1", "parallelism: 2,"), &[], "");
        tells(how, &job("a:1", ""), &job("a:1", "parallelism: -1,"), &["refused"], "");
    }
    let set = |size: &str, image| {
        let claim = format!(
            "{{metadata: {{name: d}}, spec: {{accessModes: [ReadWriteOnce], \
             resources: {{requests: {{storage: {size}}}}}}}}}"
        );
        deployment(&format!("volumeClaimTemplates: [{claim}],"), "", "")
            .replace("Deployment", "StatefulSet")
            .replace("i:1", image)
    };
    let words = "spec.volumeClaimTemplates[0].spec.resources.requests.storage cannot change from \"1Gi\" to \"2Gi\"\n";
    tells("apply", &set("1Gi", "i:1"), &set("2Gi", "i:2"), &ids, words);

    let secret = |word| object("Secret", &format!("immutable: true, stringData: {{word: {word}}}"));
    let told = tells("server-side", &secret("old"), &secret("new"), &ids, "data.word cannot change");
    assert!(!told.contains("b2xk") && !told.contains("bmV3"), "{told}");

    let selecting = |labels| deployment(&format!("selector: {{matchLabels: {{{labels}}}}},"), "", "");
    tells("apply", &selecting("a: b"), &selecting("c: d"), &["refused", "immutable-selector"], "");
}

#[test]
fn a_refused_apply_names_the_immutable_field_too() {
    for how in ["apply", "server-side"] {
        let (api, reviewer) = (after(&[(how, &job("a:1", ""))]), Reviewer::new(|_| ()));
        let results =
            apply::apply(&Session::new(&api).with_reviewer(&reviewer), &files(&job("a:2", "")), &options(how));
        let said = results.unwrap().remove(0).unwrap_err().to_string();
        assert!(said.contains("to \"a:2\" [immutable-field]") && said.contains("field is immutable"), "{said}");
    }
}

fn bed_with(properties: &str) -> String {
    BED.replace("x-kubernetes-preserve-unknown-fields: true", &format!("properties: {{{properties}}}"))
}

#[test]
fn a_definitions_own_rule_makes_a_field_immutable() {
    let definition =
        bed_with("a: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}, b: {type: string}");
    let api = after(&[("apply", &definition), ("apply", &object("Bed", "a: x, b: x"))]);
    assert_eq!(
        plan(&api, "apply", &object("Bed", "a: z, b: z")).findings[1].message,
        "a cannot change from \"x\" to \"z\""
    );
}

#[test]
fn emptied_map_becomes_null() {
    let definition = bed_with("timer: {type: object, properties: {a: {type: string}}}");
    let ids = |old: &str, how, new: &str| {
        let api = after(&[("apply", &definition), (how, &object("Bed", old))]);
        Vec::from_iter(plan(&api, how, &object("Bed", new)).findings.iter().map(|one| one.id))
    };
    assert_eq!(ids("timer: {a: x}", "server-side", "timer: {}"), ["refused", "emptied-map-becomes-null"]);
    assert!(ids("timer: {a: x}", "server-side", "").is_empty() && ids("", "server-side", "timer: {}").is_empty());
    assert!(ids("timer: {a: x}", "apply", "timer: {}").is_empty());
}

#[test]
fn variable_used_before_set() {
    let (node, agent) = ("{name: NODE, value: a}", "{name: AGENT, value: '$(NODE):1'}");
    let with = |env: &str| deployment("", "", &format!("env: [{env}],"));
    let patch = |env: &str| format!("spec: {{template: {{spec: {{containers: [{{name: app, env: [{env}]}}]}}}}}}");
    let api = after(&[("apply", &with(node))]);
    assert!(warnings(&api, "strategic deployment", &patch(agent)).contains("[variable-used-before-set]"));
    assert_eq!(warnings(&api, "strategic deployment", &patch(&format!("{{name: NODE}}, {agent}"))), "");
    tells("apply", &with(node), &with(&format!("{agent}, {node}")), &["variable-used-before-set"], "move NODE");

    let api = after(&[("apply", &deployment("", "", "")), ("strategic deployment", &patch(node))]);
    assert_eq!(plan(&api, "apply", &with(agent)).findings[0].id, "variable-used-before-set");
    assert!(plan(&api, "apply", &with(&format!("{node}, {agent}"))).findings.is_empty());
}
