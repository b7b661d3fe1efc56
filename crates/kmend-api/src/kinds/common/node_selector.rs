//! Selectors of Nodes.

use super::node_labels;
use crate::validation::{At, names};

/// A `NodeSelector`.
pub(crate) fn selector(selector: At) {
    let terms = selector.field("nodeSelectorTerms").each(term);
    if terms.is_empty() {
        terms.missing("must have at least one node selector term");
    }
}

/// A `NodeSelectorTerm`.
pub(crate) fn term(term: At) {
    term.field("matchExpressions")
        .each(|requirement| _ = on_label(requirement).each(|value| _ = value.format(names::label_value)));
    term.field("matchFields").each(on_field);
}

/// A term that is only preferred, and so may name values that no label can have.
pub(crate) fn lenient_term(term: At) {
    term.field("matchExpressions").each(|requirement| _ = on_label(requirement));
    term.field("matchFields").each(on_field);
}

/// Gives the requirement's values.
fn on_label(requirement: At) -> At {
    let (operator, values) = (requirement.field("operator"), requirement.field("values"));
    match operator.str() {
        "In" | "NotIn" if values.is_empty() => values.missing("must be specified when `operator` is 'In' or 'NotIn'"),
        "Exists" | "DoesNotExist" if !values.is_empty() => {
            values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
        }
        "Gt" | "Lt" if values.len() != 1 => {
            values.missing("must be specified single value when `operator` is 'Lt' or 'Gt'");
        }
        "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt" => {}
        _ => operator.invalid("not a valid selector operator"),
    }
    requirement.field("key").format(names::qualified);
    values
}

fn on_field(requirement: At) {
    let (key, operator, values) =
        (requirement.field("key"), requirement.field("operator"), requirement.field("values"));
    if !matches!(operator.str(), "In" | "NotIn") {
        operator.invalid("not a valid selector operator");
    } else if values.len() != 1 {
        values.missing("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
    }
    if key.str() == "metadata.name" {
        values.each(|name| _ = name.format(names::dns_subdomain));
    } else {
        key.invalid("not a valid field selector key");
    }
}

/// Warns of a field that names an outdated label.
pub(crate) fn warn_of_key(key: At) {
    node_labels::advice(key.str()).into_iter().for_each(|advice| key.warn(format_args!("{} is {advice}", key.str())));
}

/// The same for each key of a `NodeSelectorTerm`.
pub(crate) fn warn_of_keys(term: At) {
    term.field("matchExpressions").each(|requirement| warn_of_key(requirement.field("key")));
}
