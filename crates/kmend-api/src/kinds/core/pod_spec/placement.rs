//! What tells the scheduler where a Pod may go.

use foldhash::{HashMap, HashSet};
use kmend_merge::tree::Value;

use crate::kinds::common::{forms, node_selector};
use crate::object::Read;
use crate::validation::{At, Fault, meta, names};

pub(crate) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(crate) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) fn affinity(affinity: At) {
    let nodes = affinity.field("nodeAffinity");
    nodes.field(REQUIRED).check(node_selector::selector);
    for preferred in nodes.field(PREFERRED).items() {
        weight(preferred.field("weight"));
        node_selector::lenient_term(preferred.field("preference"));
    }
    for pods in [affinity.field("podAffinity"), affinity.field("podAntiAffinity")] {
        pods.field(REQUIRED).each(pod_term);
        for preferred in pods.field(PREFERRED).items() {
            weight(preferred.field("weight"));
            pod_term(preferred.field("podAffinityTerm"));
        }
    }
}

fn weight(weight: At) {
    if !(1..=100).contains(&weight.int()) {
        weight.invalid("must be in the range 1-100");
    }
}

fn pod_term(term: At) {
    term.field("labelSelector").check(meta::label_selector);
    term.field("namespaceSelector").check(meta::label_selector);
    term.field("namespaces").each(|name| forms::part(term.under("namespace"), name.str(), names::dns_label));
    let (matching, differing) = (term.field("matchLabelKeys"), term.field("mismatchLabelKeys"));
    label_keys(matching, term);
    label_keys(differing, term);
    keys_are_new(term);
    let excluded: HashSet<&str> = differing.items().map(At::str).collect();
    for key in matching.items().filter(|key| excluded.contains(key.str())) {
        key.invalid("exists in both matchLabelKeys and mismatchLabelKeys");
    }
    let key = term.field("topologyKey");
    if key.is_empty() {
        key.missing("can not be empty");
    }
    key.format(names::qualified);
}

fn label_keys(keys: At, term: At) {
    if keys.exists() && !term.field("labelSelector").exists() {
        return keys.forbidden("must not be specified when labelSelector is not set");
    }
    keys.each(|key| _ = key.format(names::qualified));
}

/// By now a Pod's selector has one requirement for each of its `matchLabelKeys`; a second is the user's own.
fn keys_are_new(term: At) {
    let (keys, selector) = (term.value()["matchLabelKeys"].items(), &term.value()["labelSelector"]);
    if keys.is_empty() {
        return;
    }
    let mut seen: HashSet<&str> = selector["matchLabels"].entries().map(|(key, _)| key.as_str()).collect();
    for key in selector["matchExpressions"].items().iter().map(|requirement| &requirement["key"]) {
        if let (false, Some(index)) = (seen.insert(key.text()), keys.iter().rposition(|listed| listed == key)) {
            let place = term.under_key(&index.to_string());
            place.fault_showing(Fault::Invalid, key.clone(), "exists in both matchLabelKeys and labelSelector");
        }
    }
}

pub(super) fn spread(constraints: At) {
    fn pair(constraint: &Value) -> (&str, &str) {
        (constraint["topologyKey"].text(), constraint["whenUnsatisfiable"].text())
    }
    let last: HashMap<_, _> = constraints.value().items().iter().map(pair).zip(0..).collect();
    for (index, constraint) in constraints.items().enumerate() {
        positive(constraint.field("maxSkew"));
        let (key, action) = (constraint.field("topologyKey"), constraint.field("whenUnsatisfiable"));
        if key.is_empty() {
            key.missing("can not be empty");
        }
        forms::word(action, &["DoNotSchedule", "ScheduleAnyway"]);
        if last.get(&pair(constraint.value())) != Some(&index) {
            let shown = format!("{{{}, {}}}", key.str(), action.str());
            constraint.under("{topologyKey, whenUnsatisfiable}").fault_showing(Fault::Duplicate, shown, "");
        }
        let domains = constraint.field("minDomains").check(positive);
        if domains.exists() && action.str() != "DoNotSchedule" {
            let action = action.str();
            domains.invalid(format_args!("can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"));
        }
        for name in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
            constraint.field(name).one_of(&["Honor", "Ignore"]);
        }
        label_keys(constraint.field("matchLabelKeys"), constraint);
        keys_are_new(constraint);
        constraint.field("labelSelector").check(meta::label_selector);
    }
}

fn positive(number: At) {
    if number.int() <= 0 {
        number.invalid("must be greater than zero");
    }
}

pub(super) fn gates(gates: At) {
    let mut seen = HashSet::default();
    for name in gates.items().map(|gate| gate.field_as("name", "")) {
        if !seen.insert(name.format(names::qualified).str()) {
            name.duplicate();
        }
    }
}

pub(crate) fn toleration(toleration: At) {
    let (operator, effect) = (toleration.field("operator"), toleration.field("effect"));
    if !toleration.field("key").format(names::qualified).exists() && operator.str() != "Exists" {
        operator.invalid("operator must be Exists when `key` is empty, which means \"match all values and all keys\"");
    }
    if toleration.field("tolerationSeconds").exists() && effect.str() != "NoExecute" {
        effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
    }
    let value = toleration.field("value").reported_at(operator);
    match operator.str() {
        "" | "Equal" => {
            let problems = names::label_value(value.str());
            if !problems.is_empty() {
                value.invalid(problems.join(";"));
            }
        }
        "Exists" => _ = value.check(|value| value.invalid("value must be empty when `operator` is 'Exists'")),
        // Their gate is off, so only a toleration that has one already may have it.
        "Lt" | "Gt" if toleration.release().minor() >= 35 => {
            if !operator.old().is_some_and(|old| matches!(old.text(), "Lt" | "Gt")) {
                operator.unsupported(&["Equal", "Exists", "Lt", "Gt"]);
            }
        }
        _ => operator.unsupported(&["Equal", "Exists"]),
    }
    effect.one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
}

/// All of a toleration but how long it lasts.
pub(crate) fn toleration_identity(toleration: &Value) -> [&str; 4] {
    ["key", "operator", "value", "effect"].map(|name| toleration[name].text())
}

pub(crate) fn preemption_policy(policy: At) {
    policy.required().one_of(&["PreemptLowerPriority", "Never"]);
}
