//! The columns of what runs Pods.

use kmend_merge::tree::Value;

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE, UNSET};
use crate::object::Read;

const CONTAINERS: Column =
    Column::new("Containers", "The names of the template's containers.", |row| of_containers(row, "name"));
const IMAGES: Column = Column::new("Images", "The template's images.", |row| of_containers(row, "image"));
const SELECTOR: Column =
    Column::new("Selector", "Which Pods belong to it.", |row| words::selector(row.at("spec.selector"))).wide();
const READY_OF_DESIRED: Column = Column::new("Ready", "Ready Pods, of those asked for.", |row| {
    format!("{}/{}", row.int("status.readyReplicas"), row.int("spec.replicas")).into()
});
pub(super) const DESIRED: Column =
    Column::new("Desired", "How many Pods are asked for.", |row| row.int("spec.replicas").into()).typed("integer");
const CURRENT: Column =
    Column::new("Current", "How many Pods there are.", |row| row.int("status.replicas").into()).typed("integer");
const READY: Column =
    Column::new("Ready", "How many Pods are ready.", |row| row.int("status.readyReplicas").into()).typed("integer");
const UP_TO_DATE: Column = Column::new("Up-to-date", "How many Pods have the present template.", |row| {
    row.int("status.updatedReplicas").into()
});
const AVAILABLE: Column = Column::new("Available", "How many Pods have been ready long enough.", |row| {
    row.int("status.availableReplicas").into()
});

pub(super) const DEPLOYMENT: &[Column] =
    &[NAME, READY_OF_DESIRED, UP_TO_DATE, AVAILABLE, AGE, CONTAINERS.wide(), IMAGES.wide(), SELECTOR];

pub(super) const STATEFUL_SET: &[Column] = &[NAME, READY_OF_DESIRED, AGE, CONTAINERS.wide(), IMAGES.wide()];

pub(super) const REPLICA_SET: &[Column] =
    &[NAME, DESIRED, CURRENT, READY, AGE, CONTAINERS.wide(), IMAGES.wide(), SELECTOR];

pub(super) const REPLICATION_CONTROLLER: &[Column] = &[
    NAME,
    DESIRED,
    CURRENT,
    READY,
    AGE,
    CONTAINERS.wide(),
    IMAGES.wide(),
    SELECTOR.filled_by(|row| words::labels(row.at("spec.selector"))),
];

pub(super) const DAEMON_SET: &[Column] = &[
    NAME,
    DESIRED.filled_by(|row| row.int("status.desiredNumberScheduled").into()),
    CURRENT.filled_by(|row| row.int("status.currentNumberScheduled").into()),
    READY.filled_by(|row| row.int("status.numberReady").into()),
    UP_TO_DATE.typed("integer").filled_by(|row| row.int("status.updatedNumberScheduled").into()),
    AVAILABLE.typed("integer").filled_by(|row| row.int("status.numberAvailable").into()),
    Column::new("Node Selector", "The labels of the nodes that it runs on.", |row| {
        words::labels(row.at("spec.template.spec.nodeSelector"))
    }),
    AGE,
    CONTAINERS.wide(),
    IMAGES.wide(),
    SELECTOR,
];

pub(super) const JOB: &[Column] = &[
    NAME,
    Column::new("Status", "How the job stands.", |row| job_status(row).into()),
    Column::new("Completions", "Pods that have succeeded, of those needed.", completions),
    Column::new("Duration", "How long it ran, or has been running.", |row| {
        let end = words::time(row.at("status.completionTime")).unwrap_or(row.now);
        if row.has("status.startTime") { words::since(row.at("status.startTime"), end).into() } else { "".into() }
    }),
    AGE,
    CONTAINERS.wide(),
    IMAGES.wide(),
    SELECTOR,
];

pub(super) const CRON_JOB: &[Column] = &[
    NAME,
    Column::new("Schedule", "When it runs, in cron's format.", |row| row.text("spec.schedule").into()),
    Column::new("Timezone", "The schedule's time zone.", |row| row.text_or("spec.timeZone", NONE).into()),
    Column::new("Suspend", "Whether new runs are held back.", |row| {
        row.at("spec.suspend").as_bool().map_or(UNSET, |held| if held { "True" } else { "False" }).into()
    })
    .typed("boolean"),
    Column::new("Active", "How many jobs are running.", |row| row.items("status.active").len().into()).typed("integer"),
    Column::new("Last Schedule", "How long ago a job was last started.", |row| {
        if row.has("status.lastScheduleTime") { row.since("status.lastScheduleTime").into() } else { NONE.into() }
    }),
    AGE,
    CONTAINERS.wide(),
    IMAGES.wide(),
    SELECTOR.filled_by(|row| words::selector(row.at("spec.jobTemplate.spec.selector"))),
];

pub(super) const POD_TEMPLATE: &[Column] = &[
    NAME,
    CONTAINERS,
    IMAGES,
    Column::new("Pod Labels", "The template's labels.", |row| words::labels(row.at("template.metadata.labels"))),
];

pub(super) const CONTROLLER_REVISION: &[Column] = &[
    NAME,
    Column::new("Controller", "The object whose revision this is.", controller),
    Column::new("Revision", "The revision's number.", |row| row.int("revision").into()),
    AGE,
];

pub(super) const DISRUPTION_BUDGET: &[Column] = &[
    NAME,
    Column::new("Min Available", "How many Pods must stay.", |row| {
        words::or(words::scalar(row.at("spec.minAvailable")), "N/A")
    }),
    Column::new("Max Unavailable", "How many Pods may be away.", |row| {
        words::or(words::scalar(row.at("spec.maxUnavailable")), "N/A")
    }),
    Column::new("Allowed Disruptions", "How many Pods may be evicted now.", |row| {
        row.int("status.disruptionsAllowed").into()
    })
    .typed("integer"),
    AGE,
];

fn of_containers(row: Row, field: &str) -> Value {
    let templates = ["spec.template", "spec.jobTemplate.spec.template", "template"].map(|path| row.at(path));
    let template = templates.into_iter().find(|template| template.is_object()).unwrap_or(&Value::Null);
    words::each(template.at("spec.containers").items(), field).into()
}

fn job_status(row: Row) -> &'static str {
    let first_held = |conditions: &[&'static str]| conditions.iter().copied().find(|condition| row.holds(condition));
    first_held(&["Complete", "Failed"])
        .or(row.is_deleted().then_some("Terminating"))
        .or(first_held(&["Suspended", "FailureTarget", "SuccessCriteriaMet"]))
        .unwrap_or("Running")
}

fn completions(row: Row) -> Value {
    let succeeded = row.int("status.succeeded");
    match (row.at("spec.completions").as_i64(), row.int("spec.parallelism")) {
        (None, parallelism @ 2..) => format!("{succeeded}/1 of {parallelism}").into(),
        (needed, _) => format!("{succeeded}/{}", needed.unwrap_or(1)).into(),
    }
}

fn controller(row: Row) -> Value {
    let Some(owner) = row.items("metadata.ownerReferences").iter().find(|owner| owner["controller"].flag()) else {
        return NONE.into();
    };
    let group = owner["apiVersion"].text().split_once('/').map_or("", |(group, _)| group);
    format!("{}/{}", words::joined([owner["kind"].text(), group], ".").to_lowercase(), owner["name"].text()).into()
}
