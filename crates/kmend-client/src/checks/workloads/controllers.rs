//! The objects that kube-controller-manager makes of a workload: its Pod, and the Job or the claims that come first.

use kmend_api::User;
use serde_json::{Map, Value, json};

use super::{Kind, Workload};
use crate::json::{entries, text};

/// Stands for the hash of a template. Most have this many characters, and none has more.
const HASH: &str = "5d8f7c9b64";
/// Stands for the minute for which a CronJob's Job is scheduled.
const MINUTE: &str = "29000000";
/// Stands for what the server adds to a `generateName`, of which it keeps `LONGEST_PREFIX` characters.
const SUFFIX: &str = "x7k2p";
const LONGEST_PREFIX: usize = 58;
const UID: &str = "00000000-0000-0000-0000-000000000000";
const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// The taints that the Pods of every DaemonSet tolerate, each after `node.kubernetes.io/`.
const NODE_TAINTS: [(&str, &str); 6] = [
    ("not-ready", "NoExecute"),
    ("unreachable", "NoExecute"),
    ("disk-pressure", "NoSchedule"),
    ("memory-pressure", "NoSchedule"),
    ("pid-pressure", "NoSchedule"),
    ("unschedulable", "NoSchedule"),
];

/// An object that a controller creates.
pub(super) struct Made {
    pub(super) object: Value,
    /// The field of the workload from which it is made.
    pub(super) template: String,
    controller: &'static str,
}

impl Made {
    /// Who creates it. The group spares a look at roles that the copy of a cluster may not have been shown.
    pub(super) fn user(&self) -> User {
        let mut user = User::of_service_account("kube-system", self.controller);
        user.groups.push("system:masters".to_owned());
        user
    }
}

impl Workload<'_> {
    /// What is created for one replica, in order. The Pod is last.
    pub(super) fn made(&self) -> Vec<Made> {
        let (name, spec) = (self.name(), &self.object["spec"]);
        let mut pod = self.made_from(self.template(), "v1", "Pod");
        let (mut made, controller) = match self.kind {
            Kind::Deployment => {
                generate_name(&mut pod, &format!("{name}-{HASH}"));
                label(&mut pod, "pod-template-hash", HASH);
                own(&mut pod, "apps/v1", "ReplicaSet", &format!("{name}-{HASH}"));
                (Vec::new(), "replicaset-controller")
            }
            Kind::ReplicaSet => (Vec::new(), "replicaset-controller"),
            Kind::ReplicationController => (Vec::new(), "replication-controller"),
            Kind::DaemonSet => {
                on_a_node(&mut pod);
                (Vec::new(), "daemon-set-controller")
            }
            Kind::StatefulSet => (self.with_identity(&mut pod), "statefulset-controller"),
            Kind::Job => {
                of_a_job(&mut pod, name, spec);
                (Vec::new(), "job-controller")
            }
            Kind::CronJob => {
                let (mut job, name) =
                    (self.made_from(&spec["jobTemplate"], "batch/v1", "Job"), [name, MINUTE].join("-"));
                set(&mut job, &["metadata", "name"], name.as_str());
                set(&mut job, &["metadata", "generateName"], Value::Null);
                of_a_job(&mut pod, &name, &job["spec"]);
                let template = "spec.jobTemplate".to_owned();
                (vec![Made { object: job, template, controller: "cronjob-controller" }], "job-controller")
            }
        };
        made.push(Made { object: pod, template: self.kind.way_to_template().join("."), controller });
        made
    }

    /// An object with a template's spec, labels, annotations and finalizers, named after the workload and owned by it.
    fn made_from(&self, template: &Value, api_version: &str, kind: &str) -> Value {
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": self.namespace}});
        object["spec"] = template["spec"].clone();
        for key in ["labels", "annotations", "finalizers"] {
            object["metadata"][key] = template["metadata"][key].clone();
        }
        generate_name(&mut object, self.name());
        own(&mut object, text(&self.object["apiVersion"]), text(&self.object["kind"]), self.name());
        object
    }

    /// Makes this the StatefulSet's last Pod, whose name is the longest, and gives its claims.
    fn with_identity(&self, pod: &mut Value) -> Vec<Made> {
        let spec = &self.object["spec"];
        let ordinal = spec["ordinals"]["start"].as_u64().unwrap_or(0).saturating_add(self.replicas().saturating_sub(1));
        let name = format!("{}-{ordinal}", self.name());
        set(pod, &["metadata", "name"], name.as_str());
        set(pod, &["spec", "hostname"], name.as_str());
        set(pod, &["spec", "subdomain"], text(&spec["serviceName"]));
        label(pod, "controller-revision-hash", &format!("{}-{HASH}", self.name()));
        label(pod, "statefulset.kubernetes.io/pod-name", &name);
        label(pod, "apps.kubernetes.io/pod-index", &ordinal.to_string());
        let claim = |(index, template): (usize, &Value)| {
            let volume = &template["metadata"]["name"];
            let name = format!("{}-{name}", text(volume));
            let mut claim = self.made_from(template, "v1", "PersistentVolumeClaim");
            for (key, value) in [("name", json!(name)), ("generateName", Value::Null), ("ownerReferences", Value::Null)]
            {
                set(&mut claim, &["metadata", key], value);
            }
            for (key, value) in spec["selector"]["matchLabels"].as_object().into_iter().flatten() {
                label(&mut claim, key, text(value));
            }
            // The template's own volumes keep their indexes, so that a refusal names the right line.
            let (volumes, mounted) = (list(pod, &["spec", "volumes"]), json!({"claimName": name}));
            let mounted = json!({"name": volume, "persistentVolumeClaim": mounted});
            match volumes.iter_mut().find(|own| own["name"] == *volume) {
                Some(own) => *own = mounted,
                None => volumes.push(mounted),
            }
            let template = format!("spec.volumeClaimTemplates[{index}]");
            Made { object: claim, template, controller: "statefulset-controller" }
        };
        entries(&spec["volumeClaimTemplates"]).iter().enumerate().map(claim).collect()
    }
}

fn of_a_job(pod: &mut Value, job: &str, spec: &Value) {
    generate_name(pod, job);
    own(pod, "batch/v1", "Job", job);
    list(pod, &["metadata", "finalizers"]).push("batch.kubernetes.io/job-tracking".into());
    for prefix in ["", "batch.kubernetes.io/"].into_iter().filter(|_| spec["manualSelector"] != true) {
        // A `generateName` ends with a dash, as no label may.
        label(pod, &format!("{prefix}job-name"), job.trim_end_matches('-'));
        label(pod, &format!("{prefix}controller-uid"), UID);
    }
    if spec["completionMode"] == "Indexed" {
        let index = spec["completions"].as_u64().unwrap_or(1).saturating_sub(1).to_string();
        generate_name(pod, &format!("{job}-{index}"));
        label(pod, COMPLETION_INDEX, &index);
        set(pod, &["metadata", "annotations", COMPLETION_INDEX], index.as_str());
        set(pod, &["spec", "hostname"], format!("{job}-{index}"));
    }
}

fn on_a_node(pod: &mut Value) {
    label(pod, "controller-revision-hash", HASH);
    label(pod, "pod-template-generation", "1");
    let of_the_network = (pod["spec"]["hostNetwork"] == true).then_some(("network-unavailable", "NoSchedule"));
    let toleration =
        |(taint, effect)| json!({"key": format!("node.kubernetes.io/{taint}"), "operator": "Exists", "effect": effect});
    list(pod, &["spec", "tolerations"]).extend(NODE_TAINTS.into_iter().chain(of_the_network).map(toleration));
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node"]}]});
    *list(pod, &["spec", "affinity", "nodeAffinity", required, "nodeSelectorTerms"]) = vec![term];
}

fn generate_name(object: &mut Value, base: &str) {
    let prefix: String = base.chars().chain(['-']).take(LONGEST_PREFIX).collect();
    set(object, &["metadata", "name"], [&prefix, SUFFIX].concat());
    set(object, &["metadata", "generateName"], prefix.trim_end_matches('.'));
}

fn own(object: &mut Value, api_version: &str, kind: &str, name: &str) {
    let owner = json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": UID, "controller": true});
    set(object, &["metadata", "ownerReferences"], [owner]);
}

fn label(object: &mut Value, key: &str, value: &str) {
    set(object, &["metadata", "labels", key], value);
}

fn set(object: &mut Value, keys: &[&str], value: impl Into<Value>) {
    *field(object, keys) = value.into();
}

fn list<'v>(object: &'v mut Value, keys: &[&str]) -> &'v mut Vec<Value> {
    match field(object, keys) {
        Value::Array(items) => items,
        other => {
            *other = Value::Array(Vec::new());
            list(other, &[])
        }
    }
}

/// The field behind these keys. Whatever is in the way and is no map becomes one.
fn field<'v>(object: &'v mut Value, keys: &[&str]) -> &'v mut Value {
    keys.iter().fold(object, |value, key| {
        if !value.is_object() {
            *value = Map::new().into();
        }
        &mut value[*key]
    })
}
