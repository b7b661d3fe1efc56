//! DeviceTaintRule: a taint for all the devices that a selector matches.

use super::{naming, taint};
use crate::kinds::common::disks;
use crate::kinds::common::status::STATUS_ALONE;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::sources::Sources;
use crate::strategy::{Context, Generation, Strategy, Subresource};
use crate::validation::{At, meta, names};

pub(crate) const RULE: Strategy = Strategy {
    default_times,
    prepare,
    generation: Generation::ON_SPEC,
    rechecks_meta: false,
    validate,
    subresources: &[Subresource { validate: validate_status, ..STATUS_ALONE }],
    delete_returns_object: true,
    ..Strategy::PLAIN
};

fn default_times(rule: &mut Fields, sources: &Sources) {
    rule.object("spec").object("taint").default("timeAdded", sources.now_text());
}

/// A toleration's seconds count from `timeAdded`, so a new effect starts them again, unless the update gives a time.
fn prepare(rule: &mut Fields, context: &mut Context) -> Result<(), Status> {
    default_times(rule, context.sources);
    let mut spec = rule.object("spec");
    let mut taint = spec.object("taint");
    if let Some(old) = context.old.map(|old| old.at("spec.taint"))
        && old["effect"] != *taint.get("effect")
        && old["timeAdded"] == *taint.get("timeAdded")
    {
        taint.set("timeAdded", context.sources.now_text());
    }
    Ok(())
}

fn validate(rule: At) {
    let spec = rule.field("spec");
    let selector = spec.field("deviceSelector");
    selector.field("driver").check(disks::csi_driver);
    selector.field("pool").check(naming::pool);
    selector.field("device").format(names::dns_label);
    let effect = spec.field("taint").check(taint::label).field("effect");
    if !effect.is_update() || effect.changed() {
        taint::effect(effect);
    }
}

fn validate_status(rule: At) {
    rule.field("status").field("conditions").check(meta::conditions).max_items(8);
}
