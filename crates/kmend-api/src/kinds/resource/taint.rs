//! The taints of devices, and the tolerations of requests.

use crate::kinds::common::forms;
use crate::validation::{At, names};

/// The effects that the release has. `None` only informs.
fn effects(place: At) -> &'static [&'static str] {
    if place.release().minor() >= 35 { &["NoExecute", "NoSchedule", "None"] } else { &["NoExecute", "NoSchedule"] }
}

/// A taint's key and value.
pub(super) fn label(taint: At) {
    forms::even_if_empty(taint.field("key"), names::qualified);
    taint.field("value").format(names::label_value);
}

pub(super) fn effect(effect: At) {
    effect.required().one_of(effects(effect));
}

pub(super) fn toleration(toleration: At) {
    toleration.field("key").format(names::qualified);
    let value = toleration.field("value");
    match toleration.field("operator").one_of(&["Equal", "Exists"]).str() {
        "Exists" if value.exists() => value.invalid("must be empty for operator `Exists`"),
        "Equal" => _ = value.format(names::label_value),
        _ => {}
    }
    toleration.field("effect").one_of(effects(toleration));
}
