//! The permissions that 1.35 to 1.37 ask for, and those that their bootstrap roles give.

use kmend_api::{Api, Request, User};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, create, faults, get, grant, patch, path, server_of, yaml};

fn user(name: &str) -> User {
    User::new(name, [""; 0])
}

/// An agent's account, with a token that is bound to a node.
fn agent_on(node: &str) -> User {
    let mut agent = User::of_service_account("default", "agent").authenticated();
    agent.extra.insert("authentication.kubernetes.io/node-name".to_owned(), vec![node.to_owned()]);
    agent
}

#[test]
fn an_exec_by_get_needs_create_from_1_35() {
    for (version, code) in [("1.34", 404), ("1.35", 403)] {
        let api = server_of(version);
        grant(&api, "ada", "[{apiGroups: [''], resources: [pods/exec, pods/proxy], verbs: [get]}]");
        let ask = |what| get(&api.impersonating(user("ada")), &format!("/api/v1/namespaces/default/pods/a/{what}"));
        assert_eq!([ask("exec"), ask("proxy")].map(|answer| answer.unwrap_err().code), [code, 404]);
    }
}

#[test]
fn an_impersonation_may_be_held_to_some_requests_from_1_36() {
    let rules = "[{apiGroups: [authentication.k8s.io], resources: [users, groups], verbs: ['impersonate:user-info']},
        {apiGroups: [''], resources: [configmaps], verbs: ['impersonate-on:user-info:list']}]";
    for (version, code) in [("1.35", 403), ("1.36", 200)] {
        let api = server_of(version);
        grant(&api, "ada", rules);
        grant(&api, "bob", "[{apiGroups: [''], resources: ['*'], verbs: ['*']}]");
        let ask = |url: &str, wanted| api.call(Request::get(url).with_user(user("ada")).impersonating(wanted)).code;
        assert_eq!(ask(CONFIG_MAPS, User::new("bob", ["staff"])), code);
        assert_eq!(ask("/api/v1/secrets", user("bob")), 403);
        assert_eq!(ask(CONFIG_MAPS, user("eve")), 403);
        assert_eq!(ask(CONFIG_MAPS, User::new("bob", ["system:masters"])), 403);
    }
}

#[test]
fn an_agent_may_impersonate_its_own_node_which_is_then_among_the_nodes() {
    let api = Api::in_memory();
    let rules = "[{apiGroups: [authentication.k8s.io], resources: [nodes], verbs: ['impersonate:associated-node']},
        {apiGroups: [authentication.k8s.io], resources: ['*'], verbs: ['impersonate-on:associated-node:create']}]";
    grant(&api, &agent_on("one").name, rules);
    let review = Request::post("/apis/authentication.k8s.io/v1/selfsubjectreviews", json!({}));
    let ask = |node| api.call(review.clone().with_user(agent_on("one")).impersonating(user(node))).into_result();
    let groups = &ask("system:node:one").unwrap()["status"]["userInfo"]["groups"];
    assert_eq!(*groups, json!(["system:nodes", "system:authenticated"]));
    assert_eq!(ask("system:node:two").unwrap_err().code, 403);
}

#[test]
fn the_parts_of_a_claims_status_need_their_own_permissions_from_1_36() {
    let claim = yaml(
        "{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: a},
          spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}",
    );
    let allocation = yaml(
        "status: {allocation: {devices: {results: [{request: gpu, driver: gpu.example.com, pool: p, device: d}]},
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [one]}]}]}}}",
    );
    let devices = yaml("status: {devices: [{driver: gpu.example.com, pool: p, device: d}]}");
    let rules = "[{apiGroups: [resource.k8s.io], resources: [resourceclaims/status], verbs: [patch]},
        {apiGroups: [resource.k8s.io], resources: [resourceclaims/driver], resourceNames: [gpu.example.com],
         verbs: ['associated-node:patch']}]";
    let [before, after] = ["1.35", "1.36"].map(server_of);
    let write = |api: &Api, who, part: &Value| {
        patch(&api.impersonating(who), &format!("{}/status", path(&claim)), part.clone())
    };
    for api in [&before, &after] {
        create(api, claim.clone()).unwrap();
        grant(api, &agent_on("one").name, rules);
    }
    write(&before, agent_on("two"), &allocation).unwrap();
    write(&before, agent_on("two"), &devices).unwrap();
    assert_eq!(faults(write(&after, agent_on("one"), &allocation)), ["status.allocation"]);
    write(&after, user("system:kube-scheduler"), &allocation).unwrap();
    assert_eq!(faults(write(&after, agent_on("two"), &devices)), ["status.devices"]);
    write(&after, agent_on("one"), &devices).unwrap();
}

const VIEW: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles/system:aggregate-to-view";
const BUNDLES: &str = "/apis/certificates.k8s.io/v1/clustertrustbundles";

fn event_groups(role: &Value) -> Vec<&Value> {
    let rules = role["rules"].as_array().unwrap().iter();
    let rules = rules.filter(|rule| rule["resources"].as_array().unwrap().contains(&json!("events")));
    rules.flat_map(|rule| rule["apiGroups"].as_array().unwrap()).collect()
}

#[test]
fn the_bootstrap_roles_grow_with_the_release() {
    assert_eq!(event_groups(&get(&server_of("1.34"), VIEW).unwrap()), [""]);
    assert_eq!(event_groups(&get(&server_of("1.35"), VIEW).unwrap()), ["", "events.k8s.io"]);
    for (version, code) in [("1.35", 403), ("1.36", 200)] {
        let request = Request::get("/statusz").with_user(User::new("ada", ["system:monitoring"]));
        assert_eq!(server_of(version).call(request).code, code);
    }
    assert!(get(&server_of("1.37").impersonating(agent_on("one")), BUNDLES).is_ok());
}

#[test]
fn an_upgraded_store_gains_those_rules() {
    let (folder, old) = (tempfile::tempdir().unwrap(), "1.34".parse().unwrap());
    let api = Api::builder().release(old).open(folder.path()).unwrap();
    get(&api.impersonating(agent_on("one")), "/api").unwrap();
    drop(api);
    Api::upgrade_store(folder.path(), "1.37".parse().unwrap()).unwrap();
    let api = Api::open(folder.path()).unwrap();
    assert_eq!(event_groups(&get(&api, VIEW).unwrap()), ["", "events.k8s.io"]);
    assert!(get(&api.impersonating(agent_on("one")), BUNDLES).is_ok());
}
