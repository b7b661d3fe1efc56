//! A container's own restart policy, and its rules by exit code.

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::lists::{CONTAINER_LISTS, containers_of, is_sidecar};
use crate::kinds::common::forms;
use crate::object::{Fields, Read};
use crate::validation::At;

const RULES: &str = "restartPolicyRules";
const ACTIONS: [&str; 2] = ["Restart", "RestartAllContainers"];
const NEEDS_POLICY: &str = "must specify restartPolicy when restart rules are used";

/// Whether a container says when it restarts, in any way but by being a sidecar.
pub(crate) fn has_own(spec: &Value) -> bool {
    let has_policy = |container: &Value| container.get("restartPolicy").is_some();
    let is_particular = |init: &Value| has_policy(init) && !is_sidecar(init) || init.get(RULES).is_some();
    spec["containers"].items().iter().any(has_policy) || spec["initContainers"].items().iter().any(is_particular)
}

pub(super) fn drop_own(spec: &mut Fields) {
    for list in CONTAINER_LISTS {
        for mut container in spec.each(list) {
            container.remove(RULES);
            if list != "initContainers" || container.str("restartPolicy") != "Always" {
                container.remove("restartPolicy");
            }
        }
    }
}

/// Whether the end of some container may restart them all.
pub(crate) fn may_restart_all(spec: &Value) -> bool {
    containers_of(spec).flat_map(|container| container[RULES].items()).any(|rule| rule["action"] == ACTIONS[1])
}

/// Whether a container that has ended with this code runs again, in a Pod with this restart policy.
pub(crate) fn runs_again(container: &Value, pod_policy: &str, code: i64) -> bool {
    let applies = |rule: &Value| {
        let codes = &rule["exitCodes"];
        codes["values"].items().iter().any(|listed| *listed == code) == (codes["operator"] == "In")
    };
    match container["restartPolicy"].as_str() {
        Some(own) => container[RULES].items().iter().any(applies) || policy_restarts(own, code),
        None => policy_restarts(pod_policy, code),
    }
}

pub(crate) fn policy_restarts(policy: &str, code: i64) -> bool {
    policy == "Always" || policy == "OnFailure" && code != 0
}

/// The checks of one spec's containers.
pub(super) struct Restarts {
    /// Whether a rule may restart all containers. With that, a sidecar may have rules too.
    allows_all: bool,
}

impl Restarts {
    pub(super) fn of(spec: At) -> Restarts {
        let sidecar_has_rules = |init: &Value| is_sidecar(init) && init.get(RULES).is_some();
        let did = |old: &Value| may_restart_all(old) || old["initContainers"].items().iter().any(sidecar_has_rules);
        let is_on = spec.release().has(Gate::RestartAllContainersOnContainerExits);
        Restarts { allows_all: is_on || spec.old().is_some_and(did) }
    }

    pub(super) fn of_init_container(&self, container: At) {
        let (policy, rules) = (container.field("restartPolicy"), container.field(RULES));
        if !policy.exists() {
            if rules.exists() && container.release().minor() >= 35 {
                policy.missing(NEEDS_POLICY);
            }
        } else if policy.str() != "Always" || self.allows_all {
            self.of_container(container);
        } else if rules.exists() {
            rules.forbidden("restartPolicyRules are not allowed for init containers with restart policy Always");
        }
    }

    pub(super) fn of_container(&self, container: At) {
        let policy = container.field("restartPolicy").one_of(&["Always", "Never", "OnFailure"]);
        let rules = container.field(RULES);
        if rules.exists() && !policy.exists() {
            policy.missing(NEEDS_POLICY);
        }
        at_most(rules, 20);
        rules.each(|rule| self.of_rule(rule));
    }

    fn of_rule(&self, rule: At) {
        let (action, allowed) = (rule.field("action"), &ACTIONS[..=usize::from(self.allows_all)]);
        if !allowed.contains(&action.str()) {
            action.unsupported(if rule.release().minor() >= 36 { allowed } else { &ACTIONS[..1] });
        }
        forms::needed(rule.field("exitCodes"), "must be specified").check(|codes| {
            forms::word(codes.field("operator"), &["In", "NotIn"]);
            at_most(codes.field("values"), 255);
        });
    }
}

/// Before 1.36, the server speaks of these items as bytes.
fn at_most(list: At, limit: usize) {
    if list.release().minor() >= 36 {
        list.max_items(limit);
    } else if list.len() > limit {
        list.too_long(limit);
    }
}
