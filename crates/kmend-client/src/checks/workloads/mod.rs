//! What follows from a workload once its controller sets to work. lint and plan ask the same of it.

mod admission;
pub(crate) mod autoscalers;
mod controllers;
pub(crate) mod variables;

use std::fmt;

use serde_json::Value;

pub(crate) use self::admission::{Admission, Refused};
use crate::json::text;
use crate::object::resource::split_api_version;
use crate::source::{Origin, Place};

/// The kinds whose controllers make Pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    CronJob,
    DaemonSet,
    Deployment,
    Job,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
}

impl Kind {
    pub(crate) fn of(object: &Value) -> Option<Kind> {
        Some(match (split_api_version(text(&object["apiVersion"])).0, text(&object["kind"])) {
            ("batch", "CronJob") => Kind::CronJob,
            ("apps", "DaemonSet") => Kind::DaemonSet,
            ("apps", "Deployment") => Kind::Deployment,
            ("batch", "Job") => Kind::Job,
            ("apps", "ReplicaSet") => Kind::ReplicaSet,
            ("", "ReplicationController") => Kind::ReplicationController,
            ("apps", "StatefulSet") => Kind::StatefulSet,
            _ => return None,
        })
    }

    /// The keys that lead to its Pod template.
    fn way_to_template(self) -> &'static [&'static str] {
        if self == Kind::CronJob { &["spec", "jobTemplate", "spec", "template"] } else { &["spec", "template"] }
    }
}

/// An object with a Pod template. Its fields may have any type, since a file's have not been checked.
#[derive(Clone, Copy)]
pub(crate) struct Workload<'a> {
    pub(crate) kind: Kind,
    pub(crate) object: &'a Value,
    pub(crate) namespace: &'a str,
    pub(crate) origin: Option<&'a Origin>,
}

impl<'a> Workload<'a> {
    pub(crate) fn of(object: &'a Value, namespace: &'a str, origin: Option<&'a Origin>) -> Option<Workload<'a>> {
        let workload = Workload { kind: Kind::of(object)?, object, namespace, origin };
        workload.template().is_object().then_some(workload)
    }

    pub(crate) fn name(&self) -> &'a str {
        let metadata = &self.object["metadata"];
        metadata["name"].as_str().unwrap_or_else(|| text(&metadata["generateName"]))
    }

    pub(crate) fn template(&self) -> &'a Value {
        self.kind.way_to_template().iter().fold(self.object, |value, key| &value[key])
    }

    /// How many Pods it keeps running, at the least. A Job's come and go.
    pub(crate) fn replicas(&self) -> u64 {
        match self.kind {
            Kind::CronJob | Kind::Job => 0,
            Kind::DaemonSet => 1,
            _ => self.object["spec"]["replicas"].as_u64().unwrap_or(1),
        }
    }

    /// Whether it has been scaled to zero, or suspended.
    pub(crate) fn is_idle(&self) -> bool {
        self.object["spec"]["replicas"] == 0 || self.object["spec"]["suspend"] == true
    }

    fn place_of(&self, field: &str) -> Option<Place> {
        self.origin.map(|origin| origin.place_of(field))
    }
}

/// As kubectl's arguments name it: `deployment/web`.
impl fmt::Display for Workload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", text(&self.object["kind"]).to_lowercase(), self.name())
    }
}

/// The containers of a Pod's spec, init containers included.
pub(crate) fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    ["initContainers", "containers"].into_iter().flat_map(|list| crate::json::entries(&spec[list]))
}
