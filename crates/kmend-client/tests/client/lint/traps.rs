use super::{config_map, finds, is_quiet, object, pod, tells, with_metadata};

#[test]
fn port_shared_by_protocols() {
    let service = |second| {
        object("v1", "Service", &format!("spec:\n  ports:\n  - {{name: a, port: 53}}\n  - {{name: b, {second}}}"))
    };
    tells(&service("port: 53, protocol: UDP"), "7 warning port-shared-by-protocols", "53 on both TCP and UDP");
    is_quiet(&service("port: 54, protocol: UDP"));
    // This list is replaced whole.
    let policy = "spec: {podSelector: {}, egress: [{ports: [{port: 53}, {port: 53, protocol: UDP}]}]}";
    is_quiet(&object("networking.k8s.io/v1", "NetworkPolicy", policy));
}

#[test]
fn aggregated_role_has_rules() {
    let role = |rest: &str| object("rbac.authorization.k8s.io/v1", "ClusterRole", rest);
    let gathers = "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}";
    tells(&role(&format!("{gathers}\nrules: []")), "5 warning aggregated-role-has-rules", "drop `rules`");
    is_quiet(&role(gathers));
    is_quiet(&role("rules: [{nonResourceURLs: [/a], verbs: [get]}]"));
}

#[test]
fn repeated_yaml_key() {
    tells(&config_map("data:\n  a: b\n  a: c"), "6 warning repeated-yaml-key", "already a key on line 5");
    tells(&(config_map("") + &config_map("")), "5 warning repeated-yaml-key", "`---`");
    is_quiet(&config_map("data:\n  <<: {a: b}\n  a: c"));
}

#[test]
fn boolean_like_scalar() {
    tells(&config_map("data: {NO: Norway}"), "4 warning boolean-like-scalar", "stored as \"false\"");
    tells(&config_map("data: {Norway: NO}"), "4 error boolean-like-scalar", "quote it: `\"NO\"`");
    is_quiet(&config_map("data: {\"NO\": 'no', nO: none, a: !!str off}\nimmutable: yes"));
}

#[test]
fn decimal_file_mode() {
    let mode = |mode| pod(&format!("  volumes:\n  - {{name: v, secret: {{secretName: s, defaultMode: {mode}}}}}"));
    tells(&mode("440"), "9 warning decimal-file-mode", "is mode 0670");
    tells(&mode("644"), "9 error decimal-file-mode", "write `0644`");
    ["0440", "288", "256", "420"].map(mode).iter().for_each(|text| is_quiet(text));
}

fn limited(limit: &str) -> String {
    pod(&format!("    resources: {{limits: {{{limit}}}}}"))
}

#[test]
fn fractional_bytes() {
    tells(&limited("memory: 300m"), "8 warning fractional-bytes", "`300Mi`");
    tells(&limited("memory: 1.3Gi"), "8 warning fractional-bytes", "`1395864371200m`");
    is_quiet(&limited("memory: 300Mi, cpu: 300m"));
}

#[test]
fn respelled_quantity() {
    tells(&limited("cpu: 0.25"), "8 warning respelled-quantity", "write `250m`");
    tells(&limited("cpu: 3000m"), "8 warning respelled-quantity", "write `\"3\"`");
    tells(&limited("cpu: 3"), "8 warning respelled-quantity", "write `\"3\"`");
    tells(&limited("memory: 2048Mi"), "8 warning respelled-quantity", "write `2Gi`");
    is_quiet(&limited("memory: 2047Mi, cpu: '3'"));
}

#[test]
fn null_label() {
    tells(&with_metadata("name: a, labels: {canary: }"), "3 warning null-label", "`canary` has no value");
    is_quiet(&with_metadata("name: a, labels: {canary: ''}, annotations: {ticket: }"));
}

#[test]
fn stringdata_not_pruned() {
    tells(&object("v1", "Secret", "stringData: {a: b}"), "4 warning stringdata-not-pruned", "under `data`");
    is_quiet(&object("v1", "Secret", "data: {a: Yg==}\nstringData: {}"));
}

#[test]
fn duplicate_merge_key() {
    let env = |second| pod(&format!("    env:\n    - {{name: A}}\n    - {{name: {second}}}"));
    tells(&env("A"), "10 warning duplicate-merge-key", "two entries with name `A`");
    is_quiet(&env("a"));
    is_quiet(&pod("  tolerations: [{key: a}, {key: a}]"));
}

#[test]
fn last_applied_too_long() {
    let sized = |length| config_map(&format!("data: {{a: {}}}", "k".repeat(length)));
    // The annotation's key takes 48 bytes, and the JSON around the value 96.
    tells(&sized(262_001), "3 warning last-applied-too-long", "262145 bytes");
    is_quiet(&sized(262_000));
}

#[test]
fn exported_metadata() {
    let told = finds(&with_metadata("name: a, uid: u, resourceVersion: '7'"), &["3 warning exported-metadata"]);
    assert!(told.contains("drop resourceVersion, uid from metadata"), "{told}");
    is_quiet(&with_metadata("name: a, resourceVersion: ''"));
}

#[test]
fn merge_key_overwrites() {
    let data = |entries: &str| config_map(&format!("data:\n  {}", entries.replace("; ", "\n  ")));
    tells(&data("tier: db; <<: {tier: web}"), "5 warning merge-key-overwrites", "put `<<` first");
    tells(&data("tier: db; <<: [{a: b}, {<<: {tier: web}}]"), "5 warning merge-key-overwrites", "from line 6");
    ["<<: {tier: web}; tier: db", "tier: db; <<: {tier: db, team: a}", "<<: {tier: a}; <<: {tier: b}"]
        .iter()
        .for_each(|entries| is_quiet(&data(entries)));
}

#[test]
fn variable_used_before_set() {
    let env = |value: &str, more: &str| {
        pod(&format!(
            "    env:\n    - {{name: FIRST, value: a}}\n    - {{name: URL, value: '{value}'}}\n    \
             - {{name: HOST, value: h}}\n{more}"
        ))
    };
    for value in ["$(HOST):80", "$(FIRST)$$$(HOST)"] {
        tells(&env(value, ""), "10 warning variable-used-before-set", "move HOST above URL");
    }
    ["$(FIRST)", "$$(HOST)", "$(URL)", "$(OTHER)", "$HOST", "$(HOST"]
        .iter()
        .for_each(|value| is_quiet(&env(value, "")));
    is_quiet(&env("$(HOST)", "    envFrom: [{configMapRef: {name: c}}]"));
    finds(
        &env("$(HOST)", "    envFrom: [{prefix: DB_, configMapRef: {name: c}}]"),
        &["10 warning variable-used-before-set"],
    );
}

#[test]
fn always_configured() {
    let blanks = pod("    env: [{name: A, value: ''}]\n    args: []\n    tty: false\n  hostNetwork: false");
    let words = "`args: []`, `hostNetwork: false`, `tty: false` and `value: \"\"`";
    tells(&blanks, "8 warning always-configured", words);
    let policy =
        |rules| object("networking.k8s.io/v1", "NetworkPolicy", &format!("spec: {{podSelector: {{}}{rules}}}"));
    tells(&policy(", ingress: []"), "4 warning always-configured", "`ingress: []`");
    tells(&with_metadata("name: a, creationTimestamp: null"), "3 warning always-configured", "drop the empty value");
    is_quiet(&policy(""));
    // These are stored as they are written.
    is_quiet(&pod("    resources: {}\n    securityContext: {privileged: false, runAsUser: 0}"));
    is_quiet(&config_map("data: {a: ''}"));
}
