//! StorageClass and VolumeAttributesClass.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::kinds::common::repeats::{distinct, distinct_in, twice_on_update};
use crate::kinds::common::{forms, node_labels};
use crate::object::Read;
use crate::strategy::{Strategy, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(crate) const STORAGE: Strategy =
    Strategy { validate: validate_storage, delete_returns_object: true, ..Strategy::PLAIN };

pub(crate) const ATTRIBUTES: Strategy = Strategy { validate: validate_attributes, ..STORAGE };

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.storage.v1.StorageClass", |class| {
    class.default("reclaimPolicy", "Delete");
    class.default("volumeBindingMode", "Immediate");
})];

fn validate_storage(class: At) {
    provisioner(class.field("provisioner"));
    parameters(class.field("parameters"));
    class.field("reclaimPolicy").optional().one_of(&["Delete", "Retain"]);
    let mode = class.field("volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"]);
    topologies(class.field("allowedTopologies"));
    fixed(class, &["parameters", "provisioner", "reclaimPolicy"]);
    mode.immutable();
}

fn validate_attributes(class: At) {
    twice_on_update(class, |class| {
        provisioner(class.field("driverName"));
        parameters(forms::needed(class.field("parameters"), "must contain at least one key/value pair"));
    });
    fixed(class, &["driverName", "parameters"]);
}

fn fixed(class: At, names: &[&'static str]) {
    for name in names.iter().filter(|name| class.field(name).differs() || class.field(name).was_sent_empty()) {
        class.field(name).forbidden(format_args!("updates to {name} are forbidden."));
    }
}

fn provisioner(name: At) {
    name.required().check(|name| forms::part(name, &name.str().to_lowercase(), names::qualified));
}

fn parameters(parameters: At) {
    if parameters.len() > 512 {
        return parameters.too_long(512);
    }
    if parameters.value().get("").is_some() {
        parameters.fault_showing(Fault::Invalid, "", "field can not be empty.");
    }
    small_map(parameters);
}

/// A map of strings may hold 256 KiB.
pub(super) fn small_map(map: At) {
    const MOST_BYTES: usize = 256 * 1024;
    if map.value().entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > MOST_BYTES {
        map.too_long(MOST_BYTES);
    }
}

fn topologies(terms: At) {
    for expressions in terms.items().map(|term| term.field("matchLabelExpressions")) {
        for expression in expressions.items() {
            distinct(expression.field("values").required());
            let key = expression.field("key").format(names::qualified);
            node_labels::advice(key.str()).into_iter().for_each(|advice| key.warn(advice));
        }
        distinct_in(expressions, "key");
    }
    // An empty term counts as a repeat too.
    let mut seen = HashSet::from([BTreeMap::new()]);
    for term in terms.items().filter(|term| !seen.insert(meaning(*term))) {
        term.field("matchLabelExpressions").fault_showing(Fault::Duplicate, "", "");
    }
}

/// The values that a term allows, by label.
fn meaning(term: At<'_>) -> BTreeMap<&str, BTreeSet<&str>> {
    let expressions = term.value()["matchLabelExpressions"].items().iter();
    expressions
        .map(|expression| (expression["key"].text(), expression["values"].items().iter().map(Read::text).collect()))
        .collect()
}
