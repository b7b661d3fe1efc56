//! Roles and bindings gain and lose rights, however they are written.

use super::between;

fn object(kind: &str, fields: &str) -> String {
    let metadata = if fields.contains("metadata") { "" } else { "metadata: {name: app}\n" };
    format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: {kind}\n{metadata}{fields}\n")
}

/// What the details say of a change, each line without its margin.
#[track_caller]
fn told(kind: &str, old: &str, new: &str) -> Vec<String> {
    let said = between(&object(kind, old), &object(kind, new)).run("kmend plan --server-side -f new.yaml; true");
    let (opening, details) = said.split_once(": update\n").unwrap();
    let lines: Vec<_> = details.lines().map(|line| line.trim().to_owned()).collect();
    let gains: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix("+ ")).collect();
    assert_eq!(opening.starts_with("Rights gained (1)"), !gains.is_empty(), "{said}");
    assert!(gains.iter().all(|gain| opening.contains(gain)), "{said}");
    lines
}

fn rules(rules: &[&str]) -> String {
    let rule = |rule: &&str| match rule.split(';').collect::<Vec<_>>()[..] {
        [verbs, urls] => format!("{{verbs: [{verbs}], nonResourceURLs: [{urls}]}}"),
        [verbs, groups, resources, names] => {
            format!("{{verbs: [{verbs}], apiGroups: [{groups}], resources: [{resources}], resourceNames: [{names}]}}")
        }
        _ => panic!("{rule}"),
    };
    format!("rules: [{}]", rules.iter().map(rule).collect::<Vec<_>>().join(", ").replace(", resourceNames: []", ""))
}

#[test]
fn a_role_gains_and_loses_what_its_rules_allow() {
    let same = ["note: no right is gained or lost; the rules are only written differently"];
    let cases: [(&[&str], &[&str], &[&str]); 8] = [
        (
            &["get,list;'';pods;", "get,update;apps;deployments;"],
            &["get,update;apps;deployments;", "get,list;'';pods;"],
            &same,
        ),
        (&["get,list;'';pods,secrets;"], &["list;'';secrets,pods;", "get;'';pods;", "get;'';secrets;"], &same),
        (&["'*';'*';'*';"], &["'*';'*';'*';", "get;apps;deployments/scale;web"], &same),
        (
            &["get;apps;'*/scale';", "get;/logs/*"],
            &["get;apps;'*/scale',deployments/scale;", "get;/logs/*,/logs/a"],
            &same,
        ),
        (&["get,list;'';pods;"], &["get,delete;'';pods;"], &["+ gains delete on pods", "- loses list on pods"]),
        (&["get;'';secrets;a"], &["get;'';secrets;"], &["+ gains get on secrets"]),
        (
            &["get;'';secrets;a"],
            &["get;'';secrets;a,b,c", "get;/metrics"],
            &["+ gains get on secrets named b, c", "+ gains get on /metrics"],
        ),
        (
            &["get;apps;deployments;"],
            &["get;apps;deployments/scale;"],
            &["+ gains get on deployments.apps/scale", "- loses get on deployments.apps"],
        ),
    ];
    for (old, new, expected) in cases {
        assert_eq!(told("ClusterRole", &rules(old), &rules(new)), expected, "{new:?}");
    }
}

#[test]
fn a_new_subject_gains_the_role() {
    let binding = |subjects| {
        format!(
            "roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}}\nsubjects: [{subjects}]"
        )
    };
    let (ada, ci) = ("{kind: User, name: ada}", "{kind: ServiceAccount, name: ci}");
    assert_eq!(
        told("RoleBinding", &binding(ada), &binding(ci)),
        [
            "+ ServiceAccount default/ci gains ClusterRole edit, in default",
            "- User ada loses ClusterRole edit, in default"
        ]
    );
    between(&object("ClusterRole", ""), &object("ClusterRoleBinding", &binding(ada))).play(
        "
$ kmend plan -f new.yaml
Rights gained (1)
  clusterrolebinding.rbac.authorization.k8s.io/app
    User ada gains ClusterRole edit, cluster-wide

clusterrolebinding.rbac.authorization.k8s.io/app: create
[exit 1]",
    );
}

#[test]
fn a_label_that_aggregates_gives_rights() {
    let secrets = rules(&["get;'';secrets;"]);
    let label = "metadata: {name: app, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}";
    between(&object("ClusterRole", &secrets), &object("ClusterRole", &format!("{label}\n{secrets}"))).play(
        "
$ kmend plan --server-side -f new.yaml | head -3
Rights gained (1)
  clusterrole.rbac.authorization.k8s.io/app
    ClusterRole view gains this role's rules, by aggregation",
    );
}
