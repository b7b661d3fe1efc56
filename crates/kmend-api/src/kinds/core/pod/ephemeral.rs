//! The subresource `ephemeralcontainers`, which adds containers to a running Pod.

use std::collections::HashMap;

use kmend_merge::tree::Value;

use super::validate;
use crate::go::Quoted;
use crate::kinds::common::go_form;
use crate::kinds::core::pod_spec;
use crate::kinds::core::pod_spec::annotations::{is_static, refuse_pod};
use crate::object::equality::same;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Subresource};
use crate::validation::At;

const RESTORED: &[&str] =
    &["status", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"];

pub(super) const EPHEMERAL_CONTAINERS: Subresource = Subresource {
    name: "ephemeralcontainers",
    restored: RESTORED,
    unowned: &[],
    prepare: keep_ephemeral_containers,
    validate: validate_ephemeral_containers,
};

/// Puts the stored spec back, and gives the one that was sent.
pub(super) fn take_spec(pod: &mut Fields, context: &Context) -> Value {
    let sent = pod.remove("spec");
    pod.set("spec", context.old.map(|old| old["spec"].clone()));
    sent
}

fn keep_ephemeral_containers(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let mut sent = take_spec(pod, context);
    pod.object("spec").set("ephemeralContainers", sent["ephemeralContainers"].take());
    pod_spec::prepare(pod, context.old);
    Ok(())
}

fn validate_ephemeral_containers(pod: At) {
    if is_static(pod.field("metadata")) {
        return refuse_pod(pod, "static pods do not support ephemeral containers");
    }
    validate::whole(pod);
    let list = pod.field("spec").field("ephemeralContainers");
    let now: HashMap<&str, &Value> = list.value().items().iter().map(|new| (new["name"].text(), new)).collect();
    let item = list.index(0);
    for old in list.old().map_or(&[][..], Read::items) {
        let name = Quoted(old["name"].text());
        match now.get(name.0) {
            None => list.forbidden(format_args!("existing ephemeral containers {name} may not be removed\n")),
            Some(new) if !same(old, new, item.ty()) => {
                let diff = go_form::diff(item.holding(new, Some(old)));
                list.forbidden(format_args!("existing ephemeral containers {name} may not be changed\n{diff}"));
            }
            Some(_) => {}
        }
    }
}
