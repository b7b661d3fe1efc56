//! Job and CronJob.

mod cron_job;
mod indexes;
mod policies;
mod schedule;
mod settings;
mod status;
mod update;

pub(super) use cron_job::CRON_JOB;
use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use super::common::feature_gates::drop_gated;
use super::common::{go_form, workload};
use super::core::pod_spec;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::selector::selects;
use crate::strategy::{Context, Dependents, Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(super) const JOB: Strategy = Strategy {
    prepare,
    generation: Generation::ON_SPEC,
    validate,
    subresources: &[Subresource { validate: status::validate, ..Subresource::STATUS }],
    dependents: Dependents::Orphaned,
    selectable: &[("status.successful", |job| job.at("status.succeeded").int().to_string())],
    ..Strategy::PLAIN
};

pub(super) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.batch.v1.Job", default_job),
    ("io.k8s.api.batch.v1.PodFailurePolicyOnPodConditionsPattern", |pattern| pattern.default("status", "True")),
    ("io.k8s.api.batch.v1.CronJobSpec", cron_job::default_spec),
];

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";

/// A CronJob's template gets none of these.
fn default_job(job: &mut Fields) {
    take_template_labels(job);
    let mut spec = job.object("spec");
    if !spec.has("parallelism") {
        spec.set("parallelism", 1);
        spec.default("completions", 1);
    }
    spec.default("backoffLimit", if spec.has("backoffLimitPerIndex") { i32::MAX } else { 6 });
    spec.default("completionMode", "NonIndexed");
    spec.default("suspend", false);
    spec.default("podReplacementPolicy", if spec.has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" });
    spec.default("manualSelector", false);
}

fn take_template_labels(job: &mut Fields) {
    if job.get("metadata")["labels"].is_blank() {
        let labels = job.get("spec").at("template.metadata.labels").clone();
        job.object("metadata").set("labels", labels);
    }
}

/// The labels by which a Job knows its Pods.
fn own_labels(metadata: &Value) -> [(&'static str, &str); 4] {
    let (uid, name) = (metadata["uid"].text(), metadata["name"].text());
    [("controller-uid", uid), ("job-name", name), (UID_LABEL, uid), ("batch.kubernetes.io/job-name", name)]
}

fn prepare(job: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if context.old.is_none() && !job.get("spec")["manualSelector"].flag() {
        let metadata = json!({"uid": job.get("metadata")["uid"], "name": job.get("metadata")["name"]});
        let mut spec = job.object("spec");
        spec.object("selector").object("matchLabels").default(UID_LABEL, metadata["uid"].clone());
        for (key, value) in own_labels(&metadata) {
            spec.object("template").object("metadata").object("labels").default(key, value);
        }
        // Labels that came from the template are the very same map, so they get the new ones too.
        if !context.erased.had_labels && !job.object("metadata").remove("labels").is_null() {
            take_template_labels(job);
        }
    }
    drop_gated(job, context.old, Gate::WorkloadWithJob, &["spec.scheduling"]);
    pod_spec::prepare_workload(job, context)
}

fn validate(job: At) {
    let (name, spec) = (job.field("metadata").field("name"), job.field("spec"));
    if !spec.field("manualSelector").flag() {
        spec.field("selector").check(|_| generated_selector(job));
    }
    validate_spec(spec);
    let last_host = format!("{}-{}", name.str(), spec.field("completions").int() - 1);
    if settings::is_indexed(spec) && spec.field("completions").int() > 0 && !names::dns_label(&last_host).is_empty() {
        name.invalid(format_args!("will not able to create pod with invalid DNS label: {last_host}"));
    }
    if job.is_update() {
        validate_spec(spec);
        update::validate(job);
    }
    workload::warn_of_name(job, workload::POD_NAMES);
    if workload::is_news(job) {
        settings::warn(spec);
    }
}

fn validate_spec(spec: At) {
    settings::validate(spec);
    if workload::selector(spec.field("selector")) {
        workload::selects_template(spec.field("selector").value(), spec.field("template"));
    }
}

fn generated_selector(job: At) {
    let spec = job.field("spec");
    let (selector, labels) = (spec.field("selector"), spec.field("template").field("metadata").field("labels"));
    let own = own_labels(&job.value()["metadata"]);
    // A Job that is older than the labels with a domain does without them.
    let is_older = labels.old().is_some_and(|old| own[2..].iter().any(|(key, _)| old[key].is_null()));
    for &(key, value) in if is_older { &own[..2] } else { &own } {
        match labels.key(key) {
            label if !label.exists() => label.missing(format_args!("must be '{value}'")),
            label if label.str() != value => {
                label.fault_showing(Fault::Invalid, labels.value().clone(), format_args!("must be '{value}'"))
            }
            _ => {}
        }
    }
    if workload::is_usable(selector) && !selects(selector.value(), &Value::from_iter(own)) {
        go_form::invalid(selector, "`selector` not auto-generated");
    }
}
