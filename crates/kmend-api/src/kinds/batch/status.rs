//! What a controller may report of a Job.

use std::collections::HashSet;

use kmend_merge::tree::Value;

use super::indexes;
use super::policies::refuse;
use super::settings::is_indexed;
use crate::kinds::common::{forms, go_form, workload};
use crate::object::Read;
use crate::validation::At;

const MET: &str = "SuccessCriteriaMet";

pub(super) fn holds(conditions: &Value, kind: &str) -> bool {
    conditions.items().iter().any(|condition| condition["type"] == kind && condition["status"] == "True")
}

fn has_finished(conditions: &Value) -> bool {
    holds(conditions, "Complete") || holds(conditions, "Failed")
}

pub(super) fn validate(job: At) {
    let (spec, status) = (job.field("spec"), job.field("status"));
    if !status.changed() {
        return;
    }
    workload::counts(status, &["active", "succeeded", "failed", "ready", "terminating"]);
    let mut seen = HashSet::new();
    for uid in
        ["succeeded", "failed"].into_iter().flat_map(|list| status.field("uncountedTerminatedPods").field(list).items())
    {
        if uid.is_empty() {
            uid.invalid("must not be empty");
        } else if !seen.insert(uid.str()) {
            uid.duplicate();
        }
    }
    let conditions = status.field("conditions");
    let is_finished = has_finished(conditions.value());
    exclusive(conditions, "Complete");
    completion_time(status);
    forerunners(conditions);
    if is_finished {
        finished(status, spec);
    }
    index_lists(status, spec);
    if is_finished {
        none_left(status, "terminating");
    }
    let ready = status.field("ready");
    if ready.exists() && ready.int() > status.field("active").int() {
        ready.invalid("cannot set more ready pods than active");
    }
    exclusive(conditions, MET);
    if spec.field("successPolicy").exists() && holds(conditions.value(), "Complete") && !holds(conditions.value(), MET)
    {
        refuse(conditions, "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True");
    }
    no_way_back(status, spec);
}

/// A sign of success rules out any of failure.
fn exclusive(conditions: At, success: &str) {
    for failure in ["Failed", "FailureTarget"] {
        if holds(conditions.value(), success) && holds(conditions.value(), failure) {
            refuse(conditions, &format!("cannot set {success}=True and {failure}=true conditions"));
        }
    }
}

fn forerunners(conditions: At) {
    for (end, forerunner) in [("Failed", "FailureTarget"), ("Complete", MET)] {
        if holds(conditions.value(), end) && !holds(conditions.value(), forerunner) {
            refuse(conditions, &format!("cannot set {end}=True condition without the {forerunner}=true condition"));
        }
    }
}

/// Times in one form compare as text.
fn completion_time(status: At) {
    let (start, end) = (status.field("startTime"), status.field("completionTime"));
    match (end.exists(), holds(&status.value()["conditions"], "Complete")) {
        (true, false) => end.invalid("cannot set completionTime when there is no Complete=True condition"),
        (false, true) => end.missing("completionTime is required for Complete jobs"),
        _ => {}
    }
    if end.exists() && end.str() < start.str() {
        end.invalid("must be equal to or after `startTime`");
    }
}

fn none_left(status: At, name: &'static str) {
    if status.field(name).int() > 0 {
        status.field(name).invalid(format_args!("{name}>0 is invalid for finished job"));
    }
}

fn finished(status: At, spec: At) {
    none_left(status, "active");
    // A suspended Job that needs no completions finishes without having started.
    let was_unstarted = status.old().is_some_and(|old| has_finished(&old["conditions"]) && old["startTime"].is_null());
    if !(was_unstarted || spec.field("suspend").flag() && spec.value()["completions"] == 0) {
        forms::needed(status.field("startTime"), "startTime is required for finished job");
    }
    let uncounted = status.field("uncountedTerminatedPods");
    if !uncounted.value().is_blank() {
        go_form::invalid(uncounted, "must be empty for finished job");
    }
}

/// What has happened stays so.
fn no_way_back(status: At, spec: At) {
    let conditions = status.field("conditions");
    let is_undone =
        |kind: &str| conditions.old().is_some_and(|old| holds(old, kind)) && !holds(conditions.value(), kind);
    for kind in ["Failed", "Complete", "FailureTarget"].into_iter().filter(|kind| is_undone(kind)) {
        refuse(conditions, &format!("cannot disable the terminal {kind}=True condition"));
    }
    let can_shrink = is_indexed(spec) && spec.value()["completions"] == spec.value()["parallelism"];
    for name in ["failed", "succeeded"].into_iter().filter(|name| *name == "failed" || !can_shrink) {
        let count = status.field(name);
        if count.old().is_some_and(|old| count.int() < old.int()) {
            count.invalid(format_args!("cannot decrease the {name} counter"));
        }
    }
    let was_set = |time: &At| time.old().is_some_and(|old| !old.is_null());
    let (start, end) = (status.field("startTime"), status.field("completionTime"));
    if was_set(&end) && end.exists() {
        end.immutable();
    }
    let is_lifted = |condition: &Value| condition["type"] == "Suspended" && condition["status"] == "False";
    let resumes = is_undone("Suspended") && conditions.value().items().iter().any(is_lifted);
    if was_set(&start) && start.changed() && !spec.field("suspend").flag() && !resumes {
        start.missing("startTime cannot be removed for unsuspended job");
    }
    if is_undone(MET) {
        refuse(conditions, "cannot disable the SuccessCriteriaMet=True condition");
    }
}

fn index_lists(status: At, spec: At) {
    let (completed, failed) = (status.field("completedIndexes"), status.field("failedIndexes"));
    let (completions, per_index) = (spec.field("completions"), spec.field("backoffLimitPerIndex").exists());
    let read = |name: &'static str, is_checked: bool| {
        let list = status.field(name);
        let ranges = indexes::parse(list.str(), completions.int());
        let is_checked = is_checked && completions.exists() && list.changed();
        if let Some(problem) = ranges.as_ref().err().filter(|_| is_checked) {
            list.invalid(format_args!("error parsing {name}: {problem}"));
        }
        ranges.unwrap_or_default()
    };
    let (done, lost) = (read("completedIndexes", true), read("failedIndexes", per_index));
    if completed.exists() && !is_indexed(spec) {
        completed.invalid("cannot set non-empty completedIndexes when non-indexed completion mode");
    }
    if failed.exists() && !per_index {
        failed.invalid("cannot set non-null failedIndexes when backoffLimitPerIndex is null");
    }
    if let Some(index) = indexes::first_shared(&done, &lost) {
        failed.invalid(format_args!("failedIndexes and completedIndexes overlap at index: {index}"));
    }
}
