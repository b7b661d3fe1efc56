//! Which writes to rehearse for an object, and what their answers mean together.

use std::borrow::Cow;
use std::collections::HashSet;

use kmend_api::{Cause, Refusal, Status};
use kmend_manifest::Node;
use serde_json::{Value, json};

use super::answers::{cautions, of_faults, refusals};
use super::misfit::Misfit;
use super::server::{Answer, Server};
use super::walk::Subject;
use crate::checks::finding::{Finding, Severity};
use crate::object::resource::Resource;
use crate::suggestion::nearest;

/// With more fields than this taken out, what an object then lacks says nothing.
const MOST_LOST: usize = 20;

/// Judges an object. What only one kind of apply refuses is a warning, and misfits that neither refuses are dropped.
pub(super) fn judge(server: &mut Server, subject: &Subject, resource: &Resource, misfits: Vec<Misfit>) -> Vec<Finding> {
    let mut trial = Trial { server, subject, resource, object: Cow::Borrowed(subject.object), findings: Vec::new() };
    let created = trial.create();
    let applied = trial.server.apply(resource, &trial.object).unwrap_or_else(|| created.clone());
    let found = match (created, applied) {
        (Ok(accepted), Ok(_)) => cautions(subject, accepted),
        (Err(_), Err(_)) if !misfits.is_empty() => trial.look_past(misfits),
        (Err(status), Err(_)) => refusals(subject, &status),
        (Err(status), Ok(_)) => only("client-side apply and create refuse this", subject, &status, misfits),
        (Ok(accepted), Err(status)) => {
            [cautions(subject, accepted), only("server-side apply refuses this", subject, &status, misfits)].concat()
        }
    };
    trial.findings.into_iter().chain(found).collect()
}

/// Judges the labels and annotations of an object whose kind is unknown. Their rules are the same for every kind.
pub(super) fn judge_metadata(server: &mut Server, subject: &Subject, misfits: Vec<Misfit>) -> Vec<Finding> {
    let Value::Object(own) = &subject.object["metadata"] else {
        return misfits.into_iter().map(|misfit| misfit.finding).collect();
    };
    let metadata = json!({"name": "a", "labels": own.get("labels"), "annotations": own.get("annotations")});
    let stand_in = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    match server.try_unguarded(&Resource::guess("v1", "ConfigMap"), &stand_in) {
        Err(status) if misfits.is_empty() => refusals(subject, &status),
        _ => misfits.into_iter().map(|misfit| misfit.finding).collect(),
    }
}

/// Warnings of what only some commands refuse.
fn only(who: &str, subject: &Subject, status: &Status, misfits: Vec<Misfit>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = misfits.into_iter().map(|misfit| misfit.finding).collect();
    if findings.is_empty() {
        findings = refusals(subject, status);
    }
    for finding in &mut findings {
        (finding.severity, finding.message) = (Severity::Warning, format!("{who}: {}", finding.message));
    }
    findings
}

/// An object before the server, from which whatever keeps the server from reading on is taken out.
struct Trial<'a> {
    server: &'a mut Server,
    subject: &'a Subject<'a>,
    resource: &'a Resource,
    object: Cow<'a, Value>,
    findings: Vec<Finding>,
}

impl Trial<'_> {
    fn create(&mut self) -> Answer {
        loop {
            match self.server.create(self.resource, &self.object) {
                Err(status) if self.set_aside(&status) => {}
                answer => return answer,
            }
        }
    }

    /// Takes out the fields behind a refusal that another cluster might not make. Gives whether there were any.
    fn set_aside(&mut self, status: &Status) -> bool {
        let fields: &[&str] = match status.refusal() {
            Some(Refusal::PriorityClassNotFound) => &["priorityClassName", "priority", "preemptionPolicy"],
            Some(Refusal::RuntimeClassNotFound) => &["runtimeClassName", "overhead"],
            Some(Refusal::ServiceRange { .. }) => &["ipFamilies", "ipFamilyPolicy", "clusterIP", "clusterIPs"],
            _ => return false,
        };
        let Some(spec) = self.object.to_mut().get_mut("spec").and_then(Value::as_object_mut) else { return false };
        let removed = fields.iter().filter_map(|field| spec.remove(*field)).count();
        // A missing class is no finding, since every other object is missing to lint.
        if let Some(Refusal::ServiceRange { faults, .. }) = status.refusal().filter(|_| removed > 0) {
            let fix = "this depends on the cluster's settings; check it with plan against yours";
            let told = of_faults(self.subject, faults).into_iter();
            self.findings.extend(told.map(|told| Finding { severity: Severity::Warning, ..told.with_fix(fix) }));
        }
        removed > 0
    }

    /// The server stops at a misfit. To hear the rest, this asks again without any.
    fn look_past(&mut self, misfits: Vec<Misfit>) -> Vec<Finding> {
        for misfit in &misfits {
            misfit.repair(self.object.to_mut());
        }
        let lost: HashSet<&str> = misfits.iter().filter_map(Misfit::lost_key).collect();
        let rest = match self.create().as_ref().map_err(|status| (status, status.refusal())) {
            Err((status, _)) if lost.is_empty() => refusals(self.subject, status),
            Err((_, Some(Refusal::Invalid { faults, .. }))) => {
                let standing = faults.iter().filter(|cause| self.stands_without(cause, &lost));
                of_faults(self.subject, &Vec::from_iter(standing.cloned()))
            }
            _ => Vec::new(),
        };
        misfits.into_iter().map(|misfit| misfit.finding).chain(rest).collect()
    }

    /// Whether a complaint is of the file itself, and does not come of taking the `lost` fields out.
    fn stands_without(&self, cause: &Cause, lost: &HashSet<&str>) -> bool {
        match cause.reason.as_str() {
            "FieldValueRequired" => {
                let is_lost = |name| lost.contains(name) || nearest(name, lost.iter().copied()).is_some();
                lost.len() <= MOST_LOST && !cause.field.split(['.', '[']).any(is_lost)
            }
            "FieldValueInvalid" | "FieldValueNotSupported" | "FieldValueDuplicate" | "FieldValueTooLong" => {
                let node = self.subject.origin.map(|origin| origin.written.root().locate(&cause.field));
                node.and_then(Node::scalar).is_some_and(|text| !text.is_empty())
            }
            _ => false,
        }
    }
}
