//! The rules by which a Job counts a Pod's failure, and its own success.

use kmend_merge::tree::Value;

use super::indexes;
use crate::kinds::common::{forms, go_form, repeats};
use crate::object::Read;
use crate::validation::{At, Fault, names};

pub(super) const NEEDS_INDEXES: &str = "requires indexed completion mode";

/// A fault that shows no value.
pub(super) fn refuse(place: At, detail: &str) {
    place.add(Fault::Invalid.at(place.path(), None, detail));
}

fn required_word(field: At, supported: &[&str]) {
    if field.is_empty() {
        field.missing(format_args!("valid values: [\"{}\"]", supported.join("\" \"")));
    }
    field.optional().one_of(supported);
}

pub(super) fn failure(policy: At, spec: At) {
    for rule in policy.field("rules").max_items(20).items() {
        let action = rule.field("action");
        required_word(action, &["Count", "FailIndex", "FailJob", "Ignore"]);
        if action.str() == "FailIndex" && !spec.field("backoffLimitPerIndex").exists() {
            action.invalid("requires the backoffLimitPerIndex to be set");
        }
        let codes = rule.field("onExitCodes").check(|codes| exit_codes(codes, spec.value().at("template.spec")));
        let conditions = rule.field("onPodConditions").max_items(20).each(|pattern| {
            forms::even_if_empty(pattern.field("type"), names::qualified);
            required_word(pattern.field("status"), &["False", "True", "Unknown"]);
        });
        match (codes.exists(), !conditions.is_empty()) {
            (true, true) => refuse(rule, "specifying both OnExitCodes and OnPodConditions is not supported"),
            (false, false) => refuse(rule, "specifying one of OnExitCodes and OnPodConditions is required"),
            _ => {}
        }
    }
}

fn exit_codes(codes: At, pod: &Value) {
    let (operator, name, values) = (codes.field("operator"), codes.field("containerName"), codes.field("values"));
    required_word(operator, &["In", "NotIn"]);
    let mut containers = pod["containers"].items().iter().chain(pod["initContainers"].items());
    if name.exists() && !containers.any(|container| container["name"] == name.str()) {
        name.invalid("must be one of the container or initContainer names in the pod template");
    }
    if values.max_items(255).is_empty() {
        values.invalid("at least one value is required");
    }
    for zero in values.items().filter(|value| value.int() == 0 && operator.str() == "In") {
        zero.invalid("must not be 0 for the In operator");
    }
    repeats::repeats(values, At::int).for_each(At::duplicate);
    if !values.value().items().is_sorted_by_key(Read::int) {
        values.invalid("must be ordered");
    }
}

pub(super) fn success(policy: At, spec: At, is_indexed: bool) {
    if !is_indexed {
        return go_form::invalid(policy, NEEDS_INDEXES);
    }
    let rules = policy.field("rules");
    if rules.is_empty() {
        rules.missing("at least one rules must be specified when the successPolicy is specified");
    }
    rules.max_items(20).each(|rule| success_rule(rule, spec.field("completions").int()));
}

fn success_rule(rule: At, completions: i64) {
    let (listed, count) = (rule.field("succeededIndexes"), rule.field("succeededCount"));
    if !listed.exists() && !count.exists() {
        rule.missing("at least one of succeededCount or succeededIndexes must be specified");
    }
    let ranges = indexes::parse(listed.max_bytes(64 * 1024).str(), completions).unwrap_or_else(|problem| {
        listed.invalid(format_args!("error parsing succeededIndexes: {problem}"));
        Vec::new()
    });
    if count.at_least(0).exists() && count.int() > completions {
        count
            .invalid(format_args!("must be less than or equal to {completions} (the number of specified completions)"));
    }
    let total: i64 = ranges.iter().map(|range| range.end() - range.start() + 1).sum();
    if listed.exists() && count.int() > total {
        count.invalid(format_args!(
            "must be less than or equal to {total} (the number of indexes in the specified succeededIndexes field)"
        ));
    }
}
