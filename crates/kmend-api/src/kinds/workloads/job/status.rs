//! What a controller may report of a Job.

use std::collections::HashSet;

use serde_json::Value;

use super::indexes;
use super::policies::refuse;
use super::settings::is_indexed;
use crate::check::{At, Fault};
use crate::fields::Read;
use crate::kinds::common::go_form;
use crate::kinds::workloads::controller;

fn holds(conditions: &Value, kind: &str) -> bool {
    conditions.items().iter().any(|condition| condition["type"] == kind && condition["status"] == "True")
}

pub(super) fn validate(job: At) {
    let (spec, status) = (job.field("spec"), job.field("status"));
    if !status.changed() {
        return;
    }
    controller::counts(status, &["active", "succeeded", "failed", "ready", "terminating"]);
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
    conditions(status.field("conditions"), spec);
    times(status, spec);
    if ["Complete", "Failed"].iter().any(|end| holds(&status.value()["conditions"], end)) {
        finished(status);
    }
    index_lists(status, spec);
    let ready = status.field("ready");
    if ready.exists() && ready.int() > status.field("active").int() {
        ready.invalid("cannot set more ready pods than active");
    }
    let can_shrink = is_indexed(spec) && spec.value()["completions"] == spec.value()["parallelism"];
    for name in ["failed", "succeeded"].into_iter().filter(|name| *name == "failed" || !can_shrink) {
        let count = status.field(name);
        if count.old().is_some_and(|old| count.int() < old.int()) {
            count.invalid(format_args!("cannot decrease the {name} counter"));
        }
    }
}

fn conditions(conditions: At, spec: At) {
    let is = |kind: &str| holds(conditions.value(), kind);
    let was = |kind: &str| conditions.old().is_some_and(|old| holds(old, kind));
    const MET: &str = "SuccessCriteriaMet";
    for (one, other) in [("Complete", "Failed"), ("Complete", "FailureTarget"), (MET, "Failed"), (MET, "FailureTarget")]
    {
        if is(one) && is(other) {
            refuse(conditions, &format!("cannot set {one}=True and {other}=true conditions"));
        }
    }
    for (end, forerunner) in [("Failed", "FailureTarget"), ("Complete", MET)] {
        if is(end) && !is(forerunner) {
            refuse(conditions, &format!("cannot set {end}=True condition without the {forerunner}=true condition"));
        }
    }
    if spec.field("successPolicy").exists() && is("Complete") && !is(MET) {
        refuse(conditions, "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True");
    }
    for kind in ["Failed", "Complete", "FailureTarget", MET].into_iter().filter(|kind| was(kind) && !is(kind)) {
        let terminal = if kind == MET { "" } else { "terminal " };
        refuse(conditions, &format!("cannot disable the {terminal}{kind}=True condition"));
    }
}

/// Times in one form compare as text.
fn times(status: At, spec: At) {
    let (start, end) = (status.field("startTime"), status.field("completionTime"));
    let refuse = |detail: &str| end.add(Fault::Invalid.at(end.path(), Some(end.value()), detail));
    match (end.exists(), holds(&status.value()["conditions"], "Complete")) {
        (true, false) => refuse("cannot set completionTime when there is no Complete=True condition"),
        (false, true) => end.missing("completionTime is required for Complete jobs"),
        _ => {}
    }
    if end.exists() && end.str() < start.str() {
        refuse("must be equal to or after `startTime`");
    }
    let is_moved = |time: At| time.changed() && time.old().is_some_and(|old| !old.is_null());
    if is_moved(end) {
        refuse("field is immutable");
    }
    if is_moved(start) && !spec.field("suspend").flag() {
        start.missing("startTime cannot be removed for unsuspended job");
    }
}

fn finished(status: At) {
    for name in ["active", "terminating"].into_iter().filter(|name| status.field(name).int() > 0) {
        status.field(name).invalid(format_args!("{name}>0 is invalid for finished job"));
    }
    if !status.field("startTime").exists() {
        status.field("startTime").missing("startTime is required for finished job");
    }
    let uncounted = status.field("uncountedTerminatedPods");
    if uncounted.len() > 0 {
        go_form::invalid(uncounted, "must be empty for finished job");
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
