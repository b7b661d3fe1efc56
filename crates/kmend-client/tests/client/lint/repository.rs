//! Values that are not known yet, comments that silence a finding, and the rule behind each id.

use std::path::Path;
use std::sync::Arc;

use kmend_client::Source;
use kmend_client::lint::{self, Options, Rule};

use super::{WIDGETS, config_map, finds, is_quiet, object, pod, tells, with_metadata};

#[test]
fn a_variable_may_stand_for_any_value() {
    is_quiet("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${APP}\n  namespace: ${NS:=shop}\n");
    is_quiet(&config_map("data:\n  ${APP}.yaml: a\nimmutable: ${FROZEN}"));
    is_quiet(&object("v1", "Secret", "data:\n  key: ${KEY}"));
    is_quiet(&object("v1", "Service", "spec:\n  type: ${TYPE}\n  clusterIP: ${IP}\n  ports:\n  - port: ${PORT}"));
    is_quiet(&pod("    resources:\n      requests: {memory: 2Gi}\n      limits:\n        memory: ${MEMORY}"));
    is_quiet(&pod("    imagePullPolicy: ${PULL}\n  tolerations: ${TOLERATIONS}"));
    is_quiet(&format!("{}---\n{WIDGETS}", object("example.com/v1", "Widget", "spec:\n  size: ${SIZE}")));
}

#[test]
fn a_variable_hides_no_other_fault() {
    let variable = "    env:\n    - name: A\n      value: ${A}\n";
    finds(&pod(&format!("{variable}    imagePullPolicy: Seldom")), &["11 error refused"]);
    finds(&pod(variable).replace("    image: app:1\n", ""), &["6 error refused"]);
    finds(&with_metadata("name: '$${APP}'"), &["3 error refused"]);
}

#[test]
fn what_sops_has_encrypted_is_neither_judged_nor_mended() {
    let sops = "sops: {version: 3.9.0, mac: 'ENC[made-up]'}";
    is_quiet(&object("v1", "Secret", &format!("stringData: {{k: 'ENC[made-up]'}}\n{sops}")));
    is_quiet(&object("v1", "Secret", &format!("data: {{k: 'ENC[made-up]'}}\n{sops}")));
    is_quiet(&format!("apiVersion: ENC[a]\nkind: ENC[b]\n{sops}"));
    let file = Source::new("a.yaml", format!("{}{sops}", with_metadata("name: a, labels: {version: 1}")));
    let (files, report) = lint::fix(std::slice::from_ref(&file), &Options::default());
    assert!(Arc::ptr_eq(&files[0], &file) && report.findings[0].id == "unquoted-string");
}

#[test]
fn a_comment_silences_one_place() {
    let maps = |first: &str| config_map(&format!("data:\n{first}\n  b: 2"));
    finds(&maps("  a: 1 # kmend: ignore unquoted-string"), &["6 error unquoted-string"]);
    finds(
        &maps("  # kmend: ignore null-label, unquoted-string since it is old, and small\n\n  a: 1"),
        &["8 error unquoted-string"],
    );
    finds(&maps("  a: 1 # kmend: ignore null-label"), &["5 error unquoted-string", "6 error unquoted-string"]);
    tells(&config_map("# kmend: ignore nul-label"), "4 warning unknown-id", "did you mean `null-label`?");
    tells(&config_map("# kmend: ignore"), "4 warning unknown-id", "an id is missing");

    let file = Source::new("a.yaml", maps("  a: 1 # kmend: ignore unquoted-string"));
    let (files, report) = lint::fix(&[file], &Options::default());
    assert!(files[0].text().unwrap().ends_with("a: 1 # kmend: ignore unquoted-string\n  b: \"2\"\n"));
    assert_eq!((report.findings.len(), report.ignored), (0, 1));
}

#[test]
fn a_misspelt_kind_in_a_known_group() {
    let beside = |kind, definitions: &str| format!("{}---\n{definitions}", object("example.com/v1", kind, ""));
    tells(&beside("Widgit", WIDGETS), "2 error unknown-kind", "did you mean `Widget`?");
    tells(&beside("widget", WIDGETS), "2 error unknown-kind", "did you mean `Widget`?");
    is_quiet(&beside("Gadget", WIDGETS));
    is_quiet(&beside("VLAgent", &WIDGETS.replace("Widget", "VMAgent")));
}

#[test]
fn a_version_that_a_cluster_can_turn_on_is_a_warning() {
    tells(&object("resource.k8s.io/v1beta2", "DeviceClass", ""), "1 warning unknown-kind", "resource.k8s.io/v1`");
    finds(&object("policy/v1beta1", "PodDisruptionBudget", ""), &["1 error unknown-kind"]);
}

#[test]
fn a_hook_of_argo_cd_needs_no_name() {
    is_quiet(&with_metadata("generateName: a-, annotations: {argocd.argoproj.io/hook: PreSync}"));
}

#[test]
fn a_definitions_fault_is_at_its_own_line() {
    tells(&WIDGETS.replace("type: string", "type: text"), "18 error refused", "Unsupported value: \"text\"");
    let columns = "    additionalPrinterColumns:\n    - name: Size\n      type: integer\n      jsonPath: size\n";
    tells(&format!("{WIDGETS}{columns}"), "22 error refused", "must be a simple json path");
}

/// The ids in the code below a path: each text that is handed to a finding, or is the value of a constant that is.
fn ids_in(path: &Path) -> Vec<String> {
    if let Ok(entries) = std::fs::read_dir(path) {
        return entries.flat_map(|entry| ids_in(&entry.unwrap().path())).collect();
    }
    let code = std::fs::read_to_string(path).unwrap();
    let calls = ["Finding::error(", "Finding::warning("].into_iter().flat_map(|call| code.split(call).skip(1));
    let id = |call: &str| {
        let first = call.split(',').next()?.trim();
        let constant = code.split(&format!("const {first}: &str = ")).nth(1);
        Some(constant.unwrap_or(first).strip_prefix('"')?.split('"').next()?.to_owned())
    };
    calls.filter_map(id).collect()
}

#[test]
fn every_id_has_its_rule_and_its_row_in_the_manual() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let given = ids_in(&root.join("src/checks/lint"));
    assert!(given.len() > 30, "the ids were not found");
    let manual = std::fs::read_to_string(root.join("../../docs/lint-findings.md")).unwrap();
    let listed = Vec::from_iter(manual.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()));
    assert_eq!(given.iter().find(|id| !listed.contains(&id.as_str())), None, "an id has no row");
    assert_eq!(listed.iter().find(|id| Rule::named(id).is_err()), None, "an id has no rule");
}
