//! A template is accepted, and a Pod made from it is not. This finds out by creating the Pod, on a copy of the cluster.

use std::collections::HashMap;

use kmend_api::{Api, Refusal, Request, Status, Webhook, WebhookKind};
use serde_json::{Value, json};

use super::Workload;
use super::controllers::Made;
use crate::checks::finding::{Finding, faults_told};
use crate::error::is_about_the_whole;
use crate::json::{entries, remove_metadata, take_entries, text};
use crate::object::resource::Resource;

/// No more of a workload's replicas than this are charged to a quota.
const MOST_CHARGED: u64 = 500;

/// A copy of a cluster, in which controllers' writes are tried.
pub(crate) struct Admission<'a> {
    api: Api,
    /// Whether a class, by its kind and name, is known not to exist. Any other that the copy lacks is taken to.
    is_missing: &'a dyn Fn(&Resource, &str) -> bool,
    /// By namespace, the quotas as they were found.
    quotas: HashMap<String, Vec<Value>>,
}

/// The refusal of something that a workload's controller creates.
pub(crate) struct Refused {
    pub(crate) status: Status,
    /// A mutating webhook that would have come first, and might have changed the outcome.
    pub(crate) uncalled: Option<Webhook>,
    made: Made,
    /// How many replicas were accepted before it, and of how many.
    share: Option<(u64, u64)>,
}

impl<'a> Admission<'a> {
    pub(crate) fn on(cluster: &Api, is_missing: &'a dyn Fn(&Resource, &str) -> bool) -> Admission<'a> {
        Admission { api: cluster.impersonating(None).fork(), is_missing, quotas: HashMap::new() }
    }

    /// Why not even one replica can be made, with all of each quota free. Ask this before any [`Admission::charge`].
    pub(crate) fn refusal(&mut self, workload: &Workload) -> Option<Refused> {
        self.has_quota(workload.namespace);
        let refused = workload.made().into_iter().find_map(|made| self.create(made, true).err())?;
        // A quota of nothing may be the very way to keep a namespace idle.
        Some(*refused).filter(|refused| !(workload.is_idle() && refused.is_by("ResourceQuota")))
    }

    /// Charges the namespace's quotas for so many replicas, and gives the refusal of the first that does not fit.
    pub(crate) fn charge(&mut self, workload: &Workload, count: u64) -> Option<Refused> {
        if !self.has_quota(workload.namespace) {
            return None;
        }
        // Nothing gives a charge back, so one name does for all the replicas.
        (0..count.min(MOST_CHARGED)).find_map(|done| {
            let refused = workload.made().into_iter().find_map(|made| self.create(made, false).err())?;
            let total = workload.replicas();
            Some(Refused { share: Some((total.saturating_sub(count) + done, total)), ..*refused })
        })
    }

    /// Gives each quota of a namespace the usage that the cluster has counted. Tells whether there is any.
    pub(crate) fn restore_usage(&mut self, namespace: &str) -> bool {
        let quotas = self.quotas.get(namespace).map_or(&[][..], Vec::as_slice);
        quotas.iter().for_each(|quota| _ = self.api.load(counted(quota, &quota["status"]["used"])));
        quotas.iter().any(|quota| quota["status"]["used"].is_object())
    }

    /// Whether a namespace has a quota. The first time, this also does what its controller would in an empty namespace.
    pub(crate) fn has_quota(&mut self, namespace: &str) -> bool {
        let read = || {
            let resource = Resource::guess("v1", "ResourceQuota");
            let page = self.api.call(Request::get(resource.collection_path(namespace))).into_result();
            let quotas = take_entries(&mut page.unwrap_or_default(), "items");
            quotas.iter().for_each(|quota| _ = self.api.load(counted(quota, &Value::Null)));
            quotas
        };
        !self.quotas.entry(namespace.to_owned()).or_insert_with(read).is_empty()
    }

    fn create(&self, made: Made, is_dry: bool) -> Result<(), Box<Refused>> {
        let (resource, metadata) = (Resource::of(&made.object), &made.object["metadata"]);
        // The copy is not to ask its cluster whether the name is taken.
        let address = json!({"name": metadata["name"], "namespace": metadata["namespace"]});
        _ = self.api.unload(json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": address}));
        let request = made.request().with_user(made.user());
        let request = if is_dry { request.with_param("dryRun", "All") } else { request };
        let (mut answer, mut assumed) = (self.api.call(request.clone()), Vec::new());
        while let Some(Err(status)) = (!answer.is_success()).then(|| answer.clone().into_result())
            && let Some(class) = stand_in(&status, &made.object["spec"]).filter(|class| !assumed.contains(class))
            && !(self.is_missing)(&Resource::of(&class), text(&class["metadata"]["name"]))
        {
            _ = self.api.load(class.clone());
            assumed.push(class);
            answer = self.api.call(request.clone());
        }
        assumed.into_iter().for_each(|class| _ = self.api.unload(class));
        let mut uncalled = std::mem::take(&mut answer.uncalled).into_iter().map(|uncalled| uncalled.webhook);
        let uncalled = uncalled.find(|webhook| webhook.kind == WebhookKind::Mutating);
        match (!answer.is_success()).then(|| answer.into_result()) {
            Some(Err(status)) if is_conclusive(&status) => Err(Refused { status, uncalled, made, share: None }.into()),
            _ => Ok(()),
        }
    }

    /// Whether the workload itself would be created. If not, its Pods are beside the point.
    pub(crate) fn accepts(&self, workload: &Workload) -> bool {
        let mut object = workload.object.clone();
        remove_metadata(&mut object, &["resourceVersion", "uid", "managedFields"]);
        let request = Request::post(Resource::of(&object).collection_path(workload.namespace), object);
        let request = request.with_param("dryRun", "All").with_param("fieldValidation", "Strict");
        matches!(self.api.call(request).code, 200..300 | 409)
    }
}

/// A quota with the status that its controller would write, if this much were used.
fn counted(quota: &Value, used: &Value) -> Value {
    let hard = &quota["spec"]["hard"];
    let resources = hard.as_object().into_iter().flatten();
    let used: Value = resources.map(|(name, _)| (name, used.get(name).cloned().unwrap_or("0".into()))).collect();
    let [metadata, spec] = ["metadata", "spec"].map(|key| &quota[key]);
    let status = json!({"hard": hard, "used": used});
    json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": spec, "status": status})
}

/// A class that suits a Pod's spec, if the Pod was refused for want of one.
fn stand_in(status: &Status, spec: &Value) -> Option<Value> {
    match status.refusal()? {
        Refusal::PriorityClassNotFound => Some(json!({
            "apiVersion": "scheduling.k8s.io/v1",
            "kind": "PriorityClass",
            "metadata": {"name": spec["priorityClassName"]},
            "value": spec["priority"].as_i64().unwrap_or(0),
            "preemptionPolicy": spec["preemptionPolicy"].as_str().unwrap_or("PreemptLowerPriority"),
        })),
        Refusal::RuntimeClassNotFound => {
            let metadata = json!({"name": spec["runtimeClassName"]});
            let mut class = json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": metadata});
            if spec["overhead"].is_object() {
                class["overhead"] = json!({"podFixed": spec["overhead"]});
            }
            Some(class)
        }
        _ => None,
    }
}

/// Whether a refusal is of the object, and does not come of what the copy lacks, such as a policy's parameters.
fn is_conclusive(status: &Status) -> bool {
    match status.refusal() {
        Some(Refusal::Invalid { .. } | Refusal::PriorityClassNotFound | Refusal::RuntimeClassNotFound) => true,
        Some(Refusal::Admission { plugin, .. }) => status.code == 403 && plugin != "NamespaceLifecycle",
        Some(Refusal::Policy { expression, .. }) => expression.is_some(),
        _ => false,
    }
}

impl Made {
    fn request(&self) -> Request {
        let namespace = text(&self.object["metadata"]["namespace"]);
        Request::post(Resource::of(&self.object).collection_path(namespace), self.object.clone())
    }
}

impl Workload<'_> {
    /// The request that creates one of its Pods.
    pub(crate) fn pod_request(&self) -> Option<Request> {
        self.made().last().map(Made::request)
    }

    /// A real cluster's refusal of that request.
    pub(crate) fn pod_refused(&self, status: Status) -> Option<Refused> {
        Some(Refused { status, uncalled: None, made: self.made().pop()?, share: None })
    }
}

impl Refused {
    pub(crate) const ID: &'static str = "pods-would-be-refused";

    pub(crate) fn is_by(&self, name: &str) -> bool {
        matches!(self.status.refusal(), Some(Refusal::Admission { plugin, .. }) if plugin == name)
    }

    pub(crate) fn is_of_the_pod(&self) -> bool {
        self.made.object["kind"] == "Pod"
    }

    /// The refusal in the server's words, without the name that kmend has made up.
    pub(crate) fn reason(&self) -> String {
        let status = &self.status;
        let faults = status.causes().iter().filter(|cause| !is_about_the_whole(cause));
        let faults = faults_told(faults.map(|cause| format!("{}: {}", cause.field, cause.message)));
        match status.refusal() {
            Some(Refusal::Policy { policy, message, .. }) => format!("the policy {policy} denies it: {message}"),
            _ if !faults.is_empty() => faults,
            _ => status.message.split_once(" is forbidden: ").map_or(&*status.message, |(_, why)| why).to_owned(),
        }
    }

    pub(crate) fn finding(&self, workload: &Workload) -> Finding {
        let what = match text(&self.made.object["kind"]) {
            "Pod" => "Pods",
            "Job" => "Jobs",
            _ => "claims",
        };
        let effect = match self.share {
            Some((fit, all)) => format!("there is room for only {fit} of its {all} {what}"),
            None => format!("its {what} would be refused"),
        };
        let doubt = self.uncalled.as_ref().map(|webhook| format!(", unless the {webhook} changes them"));
        let (kind, doubt) = (text(&workload.object["kind"]), doubt.unwrap_or_default());
        let message = format!("this {kind} is accepted, but {effect}{doubt}: {}", self.reason());
        let (field, fix) = self.remedy(workload);
        Finding::warning(Refused::ID, message).with_fix(fix).at(workload.place_of(&field))
    }

    /// The workload's field that is at fault, and what to do.
    fn remedy(&self, workload: &Workload) -> (String, String) {
        let within = |field: &str| format!("{}.{field}", self.made.template);
        let first = self.status.causes().iter().find(|cause| !is_about_the_whole(cause)).map(|cause| &*cause.field);
        let is_stateful = workload.kind == super::Kind::StatefulSet && self.is_of_the_pod();
        let (field, fix) = match (self.status.refusal(), first) {
            _ if self.share.is_some() => ("spec.replicas".into(), "raise the quota, or ask for less"),
            (Some(Refusal::Policy { field, expression: Some(expression), .. }), _) => {
                let wanted = Vec::from_iter(expression.split_whitespace()).join(" ");
                return (within(field.as_deref().unwrap_or("spec")), format!("make `{wanted}` hold"));
            }
            (Some(Refusal::PriorityClassNotFound), _) => (within("spec.priorityClassName"), "create that class first"),
            (Some(Refusal::RuntimeClassNotFound), _) => (within("spec.runtimeClassName"), "create that class first"),
            (_, Some("spec.subdomain")) if is_stateful => ("spec.serviceName".into(), "give a Service's name"),
            (_, Some("metadata.labels" | "metadata.name" | "spec.hostname")) if is_stateful => {
                ("metadata.name".into(), "give it a name of at most 52 characters, with no dot")
            }
            (_, Some(field)) => (within(field), "correct the template"),
            _ if self.is_by("PodSecurity") => (within("spec"), "meet the standard, or relax the namespace's label"),
            _ if self.is_by("ResourceQuota") => (self.resources(), "state requests and limits that the quota allows"),
            _ if self.is_by("LimitRanger") => (self.resources(), "keep requests and limits within the LimitRange"),
            _ => (within("spec"), "correct the template"),
        };
        (field, fix.to_owned())
    }

    /// Where the template says what it needs, as far as one place does.
    fn resources(&self) -> String {
        let field = match entries(&self.made.object["spec"]["containers"]).len() {
            0 => "resources",
            1 => "containers[0].resources",
            _ => "containers",
        };
        format!("{}.spec.{field}", self.made.template)
    }
}
