//! The part of a Job's spec that a CronJob's template has too.

use super::policies;
use crate::kinds::common::{forms, workload};
use crate::kinds::core::pod_spec;
use crate::validation::At;

/// Beyond this many indexes, a status may not be able to list them.
const MANY_INDEXES: i64 = 100_000;
const MANY_AT_ONCE: i64 = 10_000;

pub(super) fn is_indexed(spec: At) -> bool {
    spec.field("completionMode").str() == "Indexed"
}

pub(super) fn validate(spec: At) {
    workload::counts(spec, &["parallelism", "completions", "activeDeadlineSeconds", "backoffLimit"]);
    workload::counts(spec, &["ttlSecondsAfterFinished", "backoffLimitPerIndex", "maxFailedIndexes"]);
    let per_index = spec.field("backoffLimitPerIndex");
    if spec.field("maxFailedIndexes").exists() && !per_index.exists() {
        per_index.missing("when maxFailedIndexes is specified");
    }
    spec.field("managedBy").check(|manager| match manager.str() {
        "" => manager.missing(""),
        _ => forms::domain_and_path(manager),
    });
    spec.field("managedBy").max_bytes(63);
    let mode = spec.field("completionMode").one_of(&["NonIndexed", "Indexed"]);
    if is_indexed(spec) {
        indexed(spec);
    } else if !mode.exists() || mode.str() == "NonIndexed" {
        for name in ["backoffLimitPerIndex", "maxFailedIndexes"] {
            spec.field(name).check(|field| field.invalid(policies::NEEDS_INDEXES));
        }
    }
    let has_failure_policy = spec.field("podFailurePolicy").check(|policy| policies::failure(policy, spec)).exists();
    spec.field("successPolicy").check(|policy| policies::success(policy, spec, is_indexed(spec)));
    spec.field("podReplacementPolicy").one_of(if has_failure_policy {
        &["Failed"]
    } else {
        &["Failed", "TerminatingOrFailed"]
    });

    pod_spec::template(spec.field("template"));
    let restart = spec.field("template").field("spec").field("restartPolicy");
    match restart.str() {
        "Always" => restart.missing(r#"valid values: "OnFailure", "Never""#),
        "OnFailure" if has_failure_policy => {
            restart.invalid(r#"only "Never" is supported when podFailurePolicy is specified"#)
        }
        _ => _ = restart.one_of(&["OnFailure", "Never"]),
    }
}

fn indexed(spec: At) {
    let [completions, parallelism, most_failed] =
        ["completions", "parallelism", "maxFailedIndexes"].map(|name| spec.field(name));
    if !completions.exists() {
        completions.missing("when completion mode is Indexed");
    }
    if parallelism.int() > MANY_INDEXES {
        parallelism
            .invalid(format_args!("must be less than or equal to {MANY_INDEXES} when completion mode is Indexed"));
    }
    if completions.exists() && most_failed.exists() && most_failed.int() > completions.int() {
        most_failed.invalid("must be less than or equal to completions");
    }
    if most_failed.int() > MANY_INDEXES {
        most_failed.invalid(format_args!("must be less than or equal to {MANY_INDEXES}"));
    }
    if completions.int() > MANY_INDEXES && spec.field("backoffLimitPerIndex").exists() {
        if !most_failed.exists() {
            most_failed.missing(format_args!("must be specified when completions is above {MANY_INDEXES}"));
        }
        for count in [parallelism, most_failed].into_iter().filter(|count| count.int() > MANY_AT_ONCE) {
            count.invalid(format_args!(
                "must be less than or equal to {MANY_AT_ONCE} when completions are above {MANY_INDEXES} and \
                 used with backoff limit per index"
            ));
        }
    }
}

pub(super) fn warn(spec: At) {
    if is_indexed(spec)
        && spec.field("completions").int() > MANY_INDEXES
        && spec.field("parallelism").int() > MANY_AT_ONCE
    {
        spec.warn(
            "In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, \
             Kubernetes might not be able to track completedIndexes when a big number of indexes fail",
        );
    }
    pod_spec::warn(spec.field("template"), true);
}
