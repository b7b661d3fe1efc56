//! Pods, and the kinds that run, scale and protect them.

mod autoscaler;
mod budget;
mod classes;
mod controller;
mod daemon_set;
mod deployment;
mod gates;
mod job;
mod limit_range;
mod pod;
mod portion;
mod quota;
mod records;
mod replica_set;
mod spec;
mod standards;
mod stateful_set;

use crate::rules::{Rules, TypeDefaults};
pub(super) use standards::judge_namespace;

/// Each kind's rules, by `apiVersion` and kind.
pub(super) static RULES: &[(&str, &str, Rules)] = &[
    ("v1", "LimitRange", limit_range::LIMIT_RANGE),
    ("v1", "Pod", pod::POD),
    ("v1", "PodTemplate", records::POD_TEMPLATE),
    ("v1", "ReplicationController", replica_set::REPLICATION_CONTROLLER),
    ("v1", "ResourceQuota", quota::QUOTA),
    ("apps/v1", "ControllerRevision", records::CONTROLLER_REVISION),
    ("apps/v1", "DaemonSet", daemon_set::DAEMON_SET),
    ("apps/v1", "Deployment", deployment::DEPLOYMENT),
    ("apps/v1", "ReplicaSet", replica_set::REPLICA_SET),
    ("apps/v1", "StatefulSet", stateful_set::STATEFUL_SET),
    ("autoscaling/v1", "HorizontalPodAutoscaler", autoscaler::FIRST_VERSION),
    ("autoscaling/v2", "HorizontalPodAutoscaler", autoscaler::AUTOSCALER),
    ("batch/v1", "CronJob", job::CRON_JOB),
    ("batch/v1", "Job", job::JOB),
    ("node.k8s.io/v1", "RuntimeClass", classes::RUNTIME_CLASS),
    ("policy/v1", "PodDisruptionBudget", budget::BUDGET),
    ("scheduling.k8s.io/v1", "PriorityClass", classes::PRIORITY_CLASS),
];

pub(super) static DEFAULTS: &[&[TypeDefaults]] = &[
    autoscaler::DEFAULTS,
    classes::DEFAULTS,
    daemon_set::DEFAULTS,
    deployment::DEFAULTS,
    job::DEFAULTS,
    limit_range::DEFAULTS,
    pod::DEFAULTS,
    quota::DEFAULTS,
    replica_set::DEFAULTS,
    spec::DEFAULTS,
    stateful_set::DEFAULTS,
];
