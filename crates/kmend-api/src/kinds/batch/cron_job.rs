//! CronJob.

use kmend_schema::Gate;

use super::{schedule, settings};
use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::{go_form, workload};
use crate::kinds::core::pod_spec;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy};
use crate::validation::{At, meta};

pub(crate) const CRON_JOB: Strategy = Strategy {
    prepare,
    generation: Generation::ON_SPEC,
    strict_finalizers: false,
    rechecks_meta: false,
    validate,
    ..Strategy::PLAIN
};

/// A Job's name has 63 characters at most, and eleven of them tell the time.
const LONGEST_NAME: usize = 52;

pub(super) fn default_spec(spec: &mut Fields) {
    spec.default("concurrencyPolicy", "Allow");
    spec.default("suspend", false);
    spec.default("successfulJobsHistoryLimit", 3);
    spec.default("failedJobsHistoryLimit", 1);
}

fn prepare(cron: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(cron, context.old, Gate::WorkloadWithJob, &["spec.jobTemplate.spec.scheduling"]);
    let old = context.old.map(|old| old.at("spec.jobTemplate.spec.template"));
    pod_spec::prepare(&mut cron.object("spec").object("jobTemplate").object("spec").object("template"), old);
    Ok(())
}

fn validate(cron: At) {
    // A write to the status is spared this (`metadata-checks-differ-by-write`).
    cron.field("metadata").field("finalizers").each(meta::finalizer_has_domain);
    let (name, spec) = (cron.field("metadata").field("name"), cron.field("spec"));
    spec.field("schedule").required().check(|schedule| validate_schedule(schedule, spec.field("timeZone").exists()));
    spec.field("startingDeadlineSeconds").at_least(0);
    let zone = spec.field("timeZone");
    if !cron.is_update() || zone.changed() {
        zone.format(zone_name);
    }
    spec.field("concurrencyPolicy").one_of(&["Allow", "Forbid", "Replace"]);
    let job = spec.field("jobTemplate").field("spec").check(settings::validate);
    job.field("selector").check(|selector| go_form::invalid(selector, "`selector` will be auto-generated"));
    if job.field("manualSelector").flag() {
        job.field("manualSelector").unsupported(&["nil", "false"]);
    }
    workload::counts(spec, &["successfulJobsHistoryLimit", "failedJobsHistoryLimit"]);
    if !cron.is_update() && name.str().len() > LONGEST_NAME {
        name.invalid(format_args!("must be no more than {LONGEST_NAME} characters"));
    }
    workload::warn_of_name(cron, workload::POD_NAMES);
    if workload::is_news(cron) {
        settings::warn(job);
    }
}

/// A schedule that names a zone is kept only where it already does.
fn validate_schedule(text: At, has_zone: bool) {
    if let Err(problem) = schedule::check(text.str()) {
        text.invalid(problem);
    }
    if !text.str().contains("TZ") {
        return;
    }
    if !text.old().is_some_and(|old| old.text().contains("TZ")) {
        text.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
    } else if has_zone {
        text.invalid("cannot use both timeZone field and TZ or CRON_TZ in schedule");
    }
    text.warn_plainly(
        "cannot use TZ or CRON_TZ in spec.schedule, use timeZone instead, see \
         https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/ for more details",
    );
}

fn zone_name(name: &str) -> Vec<String> {
    if name.is_empty() {
        return vec!["timeZone must be nil or non-empty string".to_owned()];
    }
    let explicit = "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones";
    let local = name.eq_ignore_ascii_case("Local").then(|| explicit.to_owned());
    local.into_iter().chain(schedule::zone(name).err()).collect()
}
