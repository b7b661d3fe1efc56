//! Pod.

mod create;
mod defaults;
mod devices;
mod ephemeral;
mod resize;
mod status;
mod update;
mod validate;

pub(crate) use defaults::DEFAULTS;
use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::pod_spec;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Selectable, StatusWriters, Strategy};

pub(crate) const POD: Strategy = Strategy {
    status: StatusWriters::AlsoCreate,
    prepare,
    generation: Generation::ON_SPEC,
    validate: validate::pod,
    subresources: &[status::STATUS, ephemeral::EPHEMERAL_CONTAINERS, resize::RESIZE],
    grace_period: Some(grace_period),
    delete_returns_object: true,
    selectable: SELECTABLE,
    ..Strategy::PLAIN
};

const SELECTABLE: &[Selectable] = &[
    ("spec.nodeName", |pod| pod.at("spec.nodeName").text().to_owned()),
    ("spec.host", |pod| pod.at("spec.nodeName").text().to_owned()),
    ("spec.restartPolicy", |pod| pod.at("spec.restartPolicy").text().to_owned()),
    ("spec.schedulerName", |pod| pod.at("spec.schedulerName").text().to_owned()),
    ("spec.serviceAccountName", |pod| pod.at("spec.serviceAccountName").text().to_owned()),
    ("spec.hostNetwork", |pod| pod.at("spec.hostNetwork").flag().to_string()),
    ("status.phase", |pod| pod.at("status.phase").text().to_owned()),
    ("status.podIP", |pod| pod.at("status.podIP").text().to_owned()),
    // The server takes this name, and has no value for it.
    ("status.podIPs", |_| String::new()),
    ("status.nominatedNodeName", |pod| pod.at("status.nominatedNodeName").text().to_owned()),
];

fn prepare(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    pod_spec::prepare(pod, context.old);
    if context.old.is_none() {
        create::complete(pod, context);
    } else if context.release.has(Gate::PodLevelResourcesFixDefaulting) {
        defaults::keep_own_resources(pod, context.old);
    }
    Ok(())
}

/// A Pod that runs nowhere, or has ended, goes at once.
fn grace_period(pod: &Value, asked: Option<i64>) -> i64 {
    if pod.at("spec.nodeName").is_blank() || matches!(pod.at("status.phase").text(), "Failed" | "Succeeded") {
        return 0;
    }
    let seconds = asked.unwrap_or(pod.at("spec.terminationGracePeriodSeconds").int());
    if seconds < 0 { 1 } else { seconds }
}
