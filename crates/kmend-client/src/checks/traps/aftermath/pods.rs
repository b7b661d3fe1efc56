//! Whether the cluster, as the plan leaves it, would take each workload's Pods.

use std::collections::{BTreeMap, HashSet};

use kmend_api::{Request, Status};
use serde_json::Value;

use super::{Aftermath, Found, Setting, Step, all_of};
use crate::checks::finding::{Finding, listed};
use crate::checks::workloads::{Admission, Refused, Workload};
use crate::json::entries;
use crate::object::resource::Resource;

/// The kinds that will make Pods again, whether or not they are applied.
const STANDING: [(&str, &str); 4] =
    [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"), ("batch/v1", "CronJob")];

/// Whether the admission of a Pod may look up objects of this resource.
pub(super) fn is_gate(resource: &Resource) -> bool {
    let kinds = ["LimitRange", "Namespace", "PriorityClass", "ResourceQuota", "RuntimeClass", "ServiceAccount"];
    resource.compiled_type().is_some()
        && (kinds.contains(&resource.kind.as_str()) || resource.group == "admissionregistration.k8s.io")
}

pub(super) fn find<'a>(aftermath: &'a Aftermath, setting: &Setting) -> Vec<Found<'a>> {
    // To a copy, a class that the user may not read looks as if it were not there.
    let is_missing = |resource: &Resource, name: &str| match aftermath.step(resource, "", name) {
        Some(step) => step.after.is_null(),
        None if setting.is_partial => false,
        None => matches!(setting.reader.find(Request::get(resource.object_path("", name))), Ok(None)),
    };
    let gates: Vec<&Step> = aftermath.made().filter(|step| is_gate(&step.item.resource) && step.is_change).collect();
    let mut admission = Admission::on(setting.left, &is_missing);
    let judge = |step: &'a Step| {
        step.with_workload(|workload| {
            let refused = (!has_finished(workload.object)).then(|| admission.refusal(workload))?;
            Some(Verdict { step, refused })
        })
    };
    let mut verdicts: Vec<_> = aftermath.applied().filter(|step| step.is_workload).filter_map(judge).collect();
    // What a quota has no room for is then what the plan changes.
    verdicts.sort_by_cached_key(|verdict| verdict.step.is_change);
    if !setting.target.cluster().capabilities().answers_like_a_copy {
        ask_the_cluster(setting, &gates, &mut verdicts);
    }
    let mut found = of_bystanders(aftermath, setting, &gates, &mut admission);
    charge(aftermath, &mut admission, &mut verdicts);
    if setting.is_comparison {
        let refusing = gates.iter().filter(|gate| gate.item.resource.kind != "ServiceAccount");
        let scopes: HashSet<&str> = refusing.map(|gate| scope(gate)).collect();
        verdicts.retain(|one| one.step.is_change || scopes.contains("") || scopes.contains(one.namespace()));
    }
    found.extend(verdicts.into_iter().filter_map(|Verdict { step, refused }| {
        let refused = refused?;
        let finding =
            |workload: &Workload| is_well_founded(setting, workload, &refused).then(|| refused.finding(workload));
        Some((step, step.with_workload(finding)?))
    }));
    found
}

struct Verdict<'a> {
    step: &'a Step,
    refused: Option<Refused>,
}

impl<'a> Verdict<'a> {
    fn namespace(&self) -> &'a str {
        &self.step.item.namespace
    }
}

fn has_finished(job: &Value) -> bool {
    let is_final = |condition: &Value| condition["type"] == "Complete" || condition["type"] == "Failed";
    entries(&job["status"]["conditions"]).iter().any(|condition| is_final(condition) && condition["status"] == "True")
}

/// A quota's refusal says nothing if the LimitRanges, which fill in what it asks for, may not be read.
fn is_well_founded(setting: &Setting, workload: &Workload, refused: &Refused) -> bool {
    !refused.is_by("ResourceQuota")
        || all_of(setting.reader, Resource::guess("v1", "LimitRange"), workload.namespace).is_ok()
}

/// The namespace whose Pods a gate bears on; empty for all.
fn scope(gate: &Step) -> &str {
    if gate.item.resource.kind == "Namespace" { &gate.item.name } else { &gate.item.namespace }
}

/// Lets a real cluster's dry run of the Pod overrule the copy, where the plan changes nothing that bears on it.
fn ask_the_cluster(setting: &Setting, gates: &[&Step], verdicts: &mut [Verdict]) {
    let unsettled: HashSet<&str> = gates.iter().map(|gate| scope(gate)).collect();
    let is_in_doubt = |Verdict { step, refused }: &&mut Verdict| {
        let is_new = step.old_pods.as_ref().is_none_or(|old| !old.keeps_template);
        refused.as_ref().map_or(is_new, Refused::is_of_the_pod)
            && !unsettled.contains("")
            && !unsettled.contains(step.item.namespace.as_str())
    };
    let doubted: Vec<_> = verdicts.iter_mut().filter(is_in_doubt).collect();
    let reader = setting.reader;
    let answers = reader.each(doubted.iter().map(|verdict| verdict.step).collect(), |step| {
        let request = step.with_workload(|workload| workload.pod_request())?;
        Some(reader.call(request.with_param("dryRun", "All")).ok()?.into_result().map(drop))
    });
    for (verdict, answer) in doubted.into_iter().zip(answers) {
        match answer {
            Some(Err(status)) if status.code != 409 => {
                // The copy's refusal knows its field.
                let is_news = verdict.refused.is_none() && is_of_the_pod(&status, setting);
                if is_news {
                    verdict.refused = verdict.step.with_workload(|workload| workload.pod_refused(status));
                }
            }
            // The cluster enforces only a quota that its controller has counted.
            Some(_) => _ = verdict.refused.take_if(|ours| !ours.is_by("ResourceQuota") || ours.uncalled.is_some()),
            None => {}
        }
    }
}

/// Whether a real cluster would refuse the Pod to its controller too. Only the words tell.
fn is_of_the_pod(status: &Status, setting: &Setting) -> bool {
    let says = |words: &str| status.message.contains(words);
    // The copy has tried the policies that it may read as the controller, and with the plan's own parameters.
    let has_policies = || {
        let path = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";
        setting.left.call(Request::get(path)).into_result().is_ok_and(|page| !entries(&page["items"]).is_empty())
    };
    match status.code {
        _ if says("ValidatingAdmissionPolicy '") => !has_policies(),
        // A quota's usage has the Pods in it that this one would replace.
        403 => ![" cannot create resource ", "exceeded quota", "status unknown for quota"].into_iter().any(says),
        400 => says("denied the request"),
        code => code == 422,
    }
}

/// Finds the replicas for which a quota has no room.
fn charge(aftermath: &Aftermath, admission: &mut Admission, verdicts: &mut [Verdict]) {
    for verdict in verdicts.iter_mut() {
        if verdict.refused.is_none() && admission.has_quota(verdict.namespace()) {
            verdict.refused = verdict.step.with_workload(|workload| admission.charge(workload, workload.replicas()));
        }
    }
    // Where nothing is given back, what the plan adds must also fit beside all that runs already.
    let mut growing: HashSet<&str> = verdicts.iter().map(Verdict::namespace).collect();
    let shrinking = aftermath.made().filter(|step| step.old_pods.as_ref().is_some_and(|old| old.may_shrink));
    shrinking.for_each(|step| _ = growing.remove(step.item.namespace.as_str()));
    growing.retain(|namespace| admission.restore_usage(namespace));
    for Verdict { step, refused } in verdicts {
        if refused.is_none() && growing.contains(step.item.namespace.as_str()) {
            let running = step.old_pods.as_ref().map_or(0, |old| old.replicas);
            *refused =
                step.with_workload(|workload| admission.charge(workload, workload.replicas().saturating_sub(running)));
        }
    }
}

/// Tells at a changed Namespace, LimitRange or quota of the workloads outside the files whose Pods it refuses.
fn of_bystanders<'a>(
    aftermath: &Aftermath,
    setting: &Setting,
    gates: &[&'a Step],
    admission: &mut Admission,
) -> Vec<Found<'a>> {
    let mut by_namespace: BTreeMap<&str, BTreeMap<&str, &Step>> = BTreeMap::new();
    for gate in gates.iter().filter(|gate| !gate.after.is_null()) {
        let plugin = match gate.item.resource.kind.as_str() {
            "Namespace" if !gate.before.is_null() => "PodSecurity",
            "LimitRange" => "LimitRanger",
            "ResourceQuota" => "ResourceQuota",
            _ => continue,
        };
        by_namespace.entry(scope(gate)).or_default().entry(plugin).or_insert(gate);
    }
    let mut found = Vec::new();
    for (namespace, gates) in by_namespace {
        let items = aftermath.bystanders(setting, &STANDING, namespace);
        let workloads = items.iter().filter_map(|item| Workload::of(&item.object, namespace, None));
        let mut refused: Vec<_> =
            workloads.filter_map(|workload| Some((workload, admission.refusal(&workload)?))).collect();
        refused.retain(|(workload, refused)| refused.uncalled.is_none() && is_well_founded(setting, workload, refused));
        found.extend(gates.into_iter().filter_map(|(plugin, gate)| {
            let hit = || refused.iter().filter(|(_, refused)| refused.is_by(plugin));
            let (names, reason) = (listed(hit().map(|(workload, _)| workload.to_string()))?, hit().next()?.1.reason());
            let message = format!("the running Pods of {names} stay, but new ones would be refused: {reason}");
            let place = gate.place_of(if plugin == "PodSecurity" { "metadata.labels" } else { "spec" });
            Some((gate, Finding::warning(Refused::ID, message).with_fix("change their templates first").at(place)))
        }));
    }
    found
}
