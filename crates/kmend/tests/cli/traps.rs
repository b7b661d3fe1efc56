//! Each trap is named in its case in `conformance/cases/reports`. The near misses are among `kmend-client`'s tests.

use std::fs;
use std::path::Path;

use crate::sandbox::Sandbox;

/// Plays a case's steps, and before each apply has its file linted and planned.
const PLAYER: &str = r#"
show() { :; }; settle() { :; }; sleep() { :; }; GET() { :; }
kubectl() {
    case " $* " in *" -f - "*) cat ;; esac > stdin
    case "$1 $2" in "apply -"*)
        for word; do [ "$flag" = -f ] && kmend lint -o json -f "$word" < stdin >> lint; flag=$word; done
        (shift; kmend plan -o json "$@" < stdin >> plan)
    esac
    kmend "$@" < stdin 2>> write
}
export NS=case KMEND_NAMESPACE=case
kmend create namespace case
"#;

/// A case, and the ids that it must bring out of `lint`, of `plan`, and of the `write` itself.
const CASES: &[(&str, &str)] = &[
    ("added-egress-rules-are-ignored", "plan:stale-default"),
    ("apply-after-create-never-removes", "plan:no-last-applied"),
    ("boolean-like-keys-become-true-and-false", "lint:boolean-like-scalar"),
    ("changed-configmap-restarts-nothing", "plan:config-change-restarts-nothing"),
    ("co-owned-field-stays-after-moving-to-server-side", "plan:co-owned-field-stays"),
    ("custom-resource-list-is-replaced-whole", "plan:custom-list-replaced"),
    ("dropping-the-labels-block-deletes-everyones-labels", "plan:dropped-map-takes-others-keys"),
    ("duplicate-env-breaks-set-element-order", "lint:duplicate-merge-key"),
    ("emptied-map-becomes-null", "plan:emptied-map-becomes-null write:emptied-map-becomes-null"),
    ("empty-rules-wipe-an-aggregated-role", "lint:aggregated-role-has-rules"),
    ("empty-value-is-configured-for-ever", "lint:always-configured"),
    ("env-value-survives-the-switch-to-valuefrom", "plan:old-alternative-stays"),
    ("exported-resource-version-poisons-last-applied", "lint:exported-metadata plan:exported-metadata"),
    ("field-leaves-the-definition-and-its-objects", "plan:definition-drops-stored-field"),
    ("file-mode-without-leading-zero-is-decimal", "lint:decimal-file-mode"),
    ("force-replaces-a-bound-claim", "plan:force-deletes-data plan:immutable-field write:immutable-field"),
    ("force-with-an-invalid-file-deletes-the-object", "plan:force-deletes-first"),
    ("headless-service-stays-headless", "plan:stays-headless"),
    ("last-applied-keeps-a-secrets-old-value", "plan:secret-in-last-applied"),
    ("last-applied-outgrows-256-kib", "lint:last-applied-too-long"),
    ("merge-key-overwrites-the-key-above-it", "lint:merge-key-overwrites write:merge-key-overwrites"),
    ("new-label-in-the-selector-is-refused", "plan:immutable-selector"),
    ("null-label-depends-on-the-command", "lint:null-label"),
    ("old-volume-type-stays-beside-the-new-one", "plan:old-volume-source-stays"),
    ("partial-server-side-apply-deletes-the-rest", "plan:ssa-takeover-deletes"),
    ("patched-variable-comes-before-its-source", "lint:variable-used-before-set plan:variable-used-before-set"),
    ("prune-skips-a-namespace-that-left-the-files", "plan:prune-leaves-behind"),
    ("prune-with-a-namespace-flag-takes-a-namespace", "plan:prune-takes-contents"),
    ("pull-policy-outlives-its-tag", "plan:stale-default"),
    ("quota-refuses-the-pods-not-the-deployment", "plan:pods-would-be-refused"),
    ("recreate-meets-the-defaulted-rollingupdate", "plan:defaulted-rolling-update"),
    ("removed-service-account-name-comes-back", "plan:service-account-alias"),
    ("removing-a-duplicate-env-deletes-both", "plan:duplicate-removal-deletes-all"),
    ("removing-replicas-scales-to-one", "plan:replicas-reset"),
    ("repeated-yaml-key-keeps-only-the-last", "lint:repeated-yaml-key"),
    ("replicas-in-the-file-undo-the-autoscaler", "lint:replicas-beside-autoscaler"),
    ("respelled-quantities-are-configured-for-ever", "lint:respelled-quantity lint:fractional-bytes"),
    ("same-port-on-tcp-and-udp-is-lost", "lint:port-shared-by-protocols"),
    ("space-in-an-image-stops-only-the-pods", "lint:pods-would-be-refused plan:pods-would-be-refused"),
    ("stringdata-key-is-never-removed", "lint:stringdata-not-pruned plan:stringdata-not-pruned"),
];

fn played(name: &str) -> Sandbox {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../conformance/cases/reports/{name}.txt"));
    let (sandbox, case) = (Sandbox::new(), fs::read_to_string(path).unwrap());
    let mut parts = case.split("\n-- ");
    let steps = parts.next().unwrap();
    for (name, text) in parts.map(|part| part.split_once(" --\n").unwrap()) {
        sandbox.file(name, text.replace("${NS}", "case") + "\n");
    }
    sandbox.run(&format!("{PLAYER}{steps}"));
    sandbox
}

#[test]
fn each_trap_is_named_in_its_case() {
    let mut missed = Vec::new();
    for (name, expected) in CASES {
        let sandbox = played(name);
        for (command, id) in expected.split(' ').map(|pair| pair.split_once(':').unwrap()) {
            let said = fs::read_to_string(sandbox.path(command)).unwrap();
            let is_named = said.contains(&format!("\"id\": \"{id}\"")) || said.contains(&format!("[{id}]"));
            missed.extend((!is_named).then(|| format!("{command} does not name {id} in {name}")));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
