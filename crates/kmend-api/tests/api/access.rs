//! RBAC, impersonation and escalation.

use kmend_api::{Api, AuthorizationMode, Method, PatchType, Refusal, Request, User};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, delete, get, path, yaml};

fn ada() -> User {
    User::new("ada", [""; 0])
}

fn role(name: &str, rules: &str) -> Value {
    yaml(&format!(
        "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: {name}}}, rules: [{rules}]}}"
    ))
}

fn binding(kind: &str, role: &str, user: &str) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "RoleBinding",
        "metadata": {"name": role},
        "roleRef": {"kind": kind, "name": role},
        "subjects": [{"kind": "User", "name": user}],
    })
}

/// A server as the admin has it, and as ada has it, who holds these rules in `default`.
fn granting(rules: &str) -> (Api, Api) {
    let api = Api::in_memory();
    create(&api, role("own", rules)).unwrap();
    create(&api, binding("Role", "own", "ada")).unwrap();
    (api.clone(), api.impersonating(ada()))
}

#[test]
fn a_binding_holds_from_the_next_request_to_its_deletion() {
    let (admin, ada) = granting("{apiGroups: [''], resources: [configmaps], verbs: [list]}");
    assert!(get(&ada, CONFIG_MAPS).is_ok());
    let refusal = get(&ada, "/api/v1/configmaps").unwrap_err();
    let words =
        r#"configmaps is forbidden: User "ada" cannot list resource "configmaps" in API group "" at the cluster scope"#;
    assert_eq!(refusal.message, words);
    assert!(matches!(refusal.refusal(), Some(Refusal::Authorization { .. })));
    let watch = Request::from_url(Method::Get, &format!("{CONFIG_MAPS}?watch=true"));
    assert_eq!(ada.watch(&watch).unwrap_err().code, 403);
    assert_eq!(get(&ada.fork(), "/api/v1/secrets").unwrap_err().code, 403);

    delete(&admin, &path(&binding("Role", "own", "ada"))).unwrap();
    assert_eq!(get(&ada, CONFIG_MAPS).unwrap_err().code, 403);
}

#[test]
fn a_subject_is_found_whatever_json_makes_of_its_name() {
    for name in ["a\"b\\", "<ada>", "é\u{2028}", "a/b"] {
        let api = Api::in_memory();
        create(&api, binding("ClusterRole", "cluster-admin", name)).unwrap();
        assert!(get(&api.impersonating(User::new(name, ["staff"])), CONFIG_MAPS).is_ok(), "{name}");
        assert!(get(&api.impersonating(User::new("staff", [name])), CONFIG_MAPS).is_err(), "{name}");
    }
}

#[test]
fn an_apply_that_creates_needs_create() {
    let (admin, ada) = granting("{apiGroups: [''], resources: [configmaps], verbs: [patch]}");
    let apply =
        Request::patch(path(&config_map("a")), PatchType::Apply, config_map("a")).with_param("fieldManager", "m");
    assert!(ada.call(apply.clone()).into_result().unwrap_err().message.contains("cannot create"));
    create(&admin, config_map("a")).unwrap();
    assert_eq!(ada.call(apply).code, 200);
}

#[test]
fn who_is_impersonated_cannot_impersonate_the_admin() {
    let (_, ada) = granting("{apiGroups: ['*'], resources: ['*'], verbs: ['*']}");
    let refusal = ada.call(Request::get(CONFIG_MAPS).impersonating(User::admin().clone())).into_result().unwrap_err();
    assert!(refusal.message.contains(r#"cannot impersonate:user-info resource "users""#), "{refusal}");
    let account = User::new("system:serviceaccount:default:ci", [""; 0]);
    assert_eq!(ada.call(Request::get("/api").impersonating(account)).code, 200);
    let master = User::new("system:serviceaccount:default:ci", ["system:masters"]);
    assert_eq!(ada.call(Request::get("/api").impersonating(master)).code, 403);
}

#[test]
fn a_role_may_hold_only_what_its_writer_holds() {
    let (_, ada) = granting(
        "{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create]},
         {apiGroups: [''], resources: [pods, '*/status'], verbs: [get]},
         {apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [delete]}",
    );
    let fine = "{apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [get, delete]},
        {apiGroups: [''], resources: [nodes/status], verbs: [get]}";
    create(&ada, role("fine", fine)).unwrap();
    let refusal =
        create(&ada, role("more", "{apiGroups: [''], resources: [pods, '*'], verbs: [get, delete]}")).unwrap_err();
    let lines = [
        r#"{APIGroups:[""], Resources:["*"], Verbs:["get" "delete"]}"#,
        r#"{APIGroups:[""], Resources:["pods"], Verbs:["delete"]}"#,
    ];
    assert_eq!(refusal.message.lines().skip(1).collect::<Vec<_>>(), lines);
    assert_eq!(refusal.refusal(), Some(&Refusal::Escalation));
}

#[test]
fn a_rule_of_a_million_million_permissions_is_judged_without_listing_them() {
    let words = (0..1000).map(|number| format!("w{number}")).collect::<Vec<_>>().join(",");
    let huge = role(
        "huge",
        &format!("{{apiGroups: [{words}], resources: [{words}], resourceNames: [{words}], verbs: [{words}]}}"),
    );
    let (_, weak) = granting("{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create]}");
    assert_eq!(create(&weak, huge.clone()).unwrap_err().code, 403);
    let (_, strong) = granting(&format!(
        "{{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create]}},
         {{apiGroups: ['*'], resources: ['*'], verbs: [{words}]}}"
    ));
    assert!(create(&strong, huge).is_ok());
}

#[test]
fn a_refusal_names_the_aggregated_role_that_nothing_has_filled() {
    let api = Api::in_memory();
    create(&api, binding("ClusterRole", "edit", "ada")).unwrap();
    let refusal = get(&api.impersonating(ada()), CONFIG_MAPS).unwrap_err();
    assert!(
        matches!(refusal.refusal(), Some(Refusal::Authorization { unfilled_roles, .. }) if *unfilled_roles == ["edit"])
    );
}

#[test]
fn a_watch_url_lets_a_watcher_write_nothing() {
    let (admin, ada) = granting("{apiGroups: [''], resources: [configmaps], verbs: [watch]}");
    create(&admin, config_map("a")).unwrap();
    assert_eq!(delete(&ada, "/api/v1/watch/namespaces/default/configmaps/a").unwrap_err().code, 405);
    assert!(get(&admin, &path(&config_map("a"))).is_ok());
}

#[test]
fn the_garbage_collector_may_orphan_a_role_that_it_does_not_hold() {
    let api = Api::builder().collect_garbage(true).in_memory();
    let owner = create(&api, config_map("a")).unwrap();
    let mut strong = role("strong", "{apiGroups: [''], resources: [secrets], verbs: ['*']}");
    strong["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": owner["metadata"]["uid"]}]);
    create(&api, strong.clone()).unwrap();
    delete(&api, &format!("{}?propagationPolicy=Orphan", path(&owner))).unwrap();
    assert!(get(&api, &path(&owner)).is_err());
    assert_eq!(get(&api, &path(&strong)).unwrap()["metadata"].get("ownerReferences"), None);
}

#[test]
fn always_allow_asks_for_no_role() {
    let api = Api::builder().authorization(AuthorizationMode::AlwaysAllow).in_memory();
    assert!(create(&api.impersonating(ada()), binding("ClusterRole", "cluster-admin", "ada")).is_ok());
}
