//! What is done to an object by a POST to a subresource: binding and evicting a Pod.

use kmend_merge::server_side::Managers;
use kmend_merge::tree::{Value, json};
use kmend_schema::{Gate, Release};

use super::decode::Decoded;
use super::writer::{Answer, Live, Writer};
use super::{admit, commit, delete, metadata, ownership};
use crate::object::Read;
use crate::request::{Cause, Status};
use crate::resource::Target;
use crate::selector::selects;
use crate::store::{Draft, Key, Record};
use crate::validation::{Fault, names};

pub(super) fn act(writer: &mut Writer, mut sent: Decoded) -> Result<(u16, Answer), Status> {
    let target = writer.target;
    metadata::place(&mut sent.object, target)?;
    let mut proposal = ownership::record(writer, None, sent, Managers::default())?;
    admit::unstored(writer, &mut proposal)?;
    let (name, mut sent) = (proposal.object["metadata"]["name"].text().to_owned(), proposal.object);
    if !target.name.is_empty() && target.name != name {
        return Err(Status::bad_request(format!("name in URL does not match name in {} object", sent["kind"].text())));
    }
    let pods = writer.state.mapper.stored_as(&writer.state.store, "pods")?.ok_or_else(Status::no_such_path)?;
    let pod = Target::stored(pods, &Key::new("pods", &target.namespace, &name));
    let mut writer = Writer::new(writer.state, &pod, writer.user, writer.options.clone(), writer.warnings);
    if target.subresource == "eviction" {
        evict(&mut writer, sent["deleteOptions"].take())
    } else {
        bind(&mut writer, &sent)
    }?;
    Ok((
        201,
        Answer::Document(
            json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": 201}),
        ),
    ))
}

fn bind(writer: &mut Writer, binding: &Value) -> Result<(), Status> {
    let (target, node, release) = (writer.target, &binding["target"]["name"], writer.state.settings.release);
    let faults = target_faults(&binding["target"], release);
    if !faults.is_empty() {
        return Err(Status::unexplained(Cause::summary(&faults)));
    }
    let live = writer.existing()?;
    let (mut pod, name) = (live.object, &target.name);
    let obstacle = match pod["spec"]["nodeName"].as_str() {
        _ if !pod["metadata"]["deletionTimestamp"].is_null() => {
            Some("is being deleted, cannot be assigned to a host".to_owned())
        }
        Some(other) => Some(format!("is already assigned to node {other:?}")),
        None => pod["spec"].get("schedulingGates").map(|_| "has non-empty .spec.schedulingGates".to_owned()),
    };
    if let Some(obstacle) = obstacle {
        let resource = crate::request::Qualified { name: "pods/binding", group: "" };
        return Err(Status::conflict(resource, name, format_args!("pod {name} {obstacle}")));
    }
    pod["spec"]["nodeName"] = node.clone();
    for map in ["annotations"].into_iter().chain(release.has(Gate::PodTopologyLabelsAdmission).then_some("labels")) {
        for (key, value) in binding["metadata"][map].entries() {
            pod["metadata"][map][key] = value.clone();
        }
    }
    if release.has(Gate::ClearingNominatedNodeNameAfterBinding) {
        pod["status"].as_object_mut().and_then(|status| status.remove("nominatedNodeName"));
    }
    stage_with_condition(writer, &live.record, pod, json!({"type": "PodScheduled"}))?;
    commit::staged(writer)
}

fn target_faults(target: &Value, release: Release) -> Vec<Cause> {
    let (kind, name, mut faults) = (target["kind"].text(), &target["name"], Vec::new());
    if !matches!(kind, "" | "Node") {
        faults.push(Fault::unsupported("target.kind", kind, &["Node", "<empty>"]));
    }
    if name.is_blank() {
        faults.push(Fault::Required.at("target.name", None, ""));
    } else if faults.is_empty() && release.minor() >= 37 {
        let problems = names::dns_subdomain(name.text()).into_iter();
        faults.extend(problems.map(|problem| Fault::Invalid.at("target.name", Some(name), problem)));
    }
    faults
}

/// Stages a Pod with a condition that has just come true.
fn stage_with_condition(
    writer: &mut Writer,
    before: &Record,
    mut pod: Value,
    mut condition: Value,
) -> Result<(), Status> {
    condition["status"] = "True".into();
    condition["lastProbeTime"] = Value::Null;
    condition["lastTransitionTime"] = writer.state.sources.now_text().into();
    let others = pod["status"]["conditions"].items().iter().filter(|other| other["type"] != condition["type"]);
    pod["status"]["conditions"] = others.cloned().chain([condition.clone()]).collect();
    let draft = Draft::new(&pod, before.content.managers.clone());
    commit::stage(writer, writer.target.key(), draft).map(drop)
}

/// Deletes a Pod, unless it is running and a disruption budget that selects it has no disruption left.
fn evict(writer: &mut Writer, options: Value) -> Result<(), Status> {
    let options =
        super::delete_options::Options::of_eviction(options, &writer.target.name, writer.state.settings.release)?;
    let Live { record, object: pod } = writer.existing()?;
    writer.options.dry_run |= options.dry_run;
    if pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null() {
        for (key, record) in
            writer.transaction.list("poddisruptionbudgets.policy", &writer.target.namespace, |_| true)?
        {
            let mut budget = record.object()?;
            let (selector, allowed) = (&budget["spec"]["selector"], budget["status"]["disruptionsAllowed"].int());
            if !selects(selector, &pod["metadata"]["labels"]) {
                continue;
            }
            if allowed <= 0 {
                let message = format!("The disruption budget {} allows no disruption", key.name());
                let cause = Cause { reason: "DisruptionBudget".to_owned(), message, ..Cause::default() };
                let message = "Cannot evict pod as it would violate the pod's disruption budget.";
                return Err(Status::new(429, "TooManyRequests", message).with_causes(vec![cause]));
            }
            budget["status"]["disruptionsAllowed"] = (allowed - 1).into();
            budget["status"]["disruptedPods"][&writer.target.name] = writer.state.sources.now_text().into();
            writer.side_effects.push((key, Some(budget)));
        }
    }
    delete::check_preconditions(writer.target, &pod["metadata"], &options.preconditions)?;
    let condition =
        json!({"type": "DisruptionTarget", "reason": "EvictionByEvictionAPI", "message": "Eviction API: evicting"});
    stage_with_condition(writer, &record, pod, condition)?;
    let live = writer.existing()?;
    delete::delete(writer, live, &options).map(drop)
}
