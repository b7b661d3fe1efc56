//! Which requests a quota counts, and by how much: `pkg/quota/v1/evaluator` in Kubernetes.

use jiff::Timestamp;
use kmend_merge::tree::{Value, json};
use kmend_schema::Release;

use super::extended::Extended;
use super::{claims, pods};
use crate::admission::Attributes;
use crate::admission::Operation::{Create, Update};
use crate::kinds::core::pod_spec::totals::Amounts;
use crate::object::Read;
use crate::request::Status;

/// The resources that a quota can also count by their bare names, beside `count/NAME`.
const BARE_NAMES: [&str; 6] =
    ["configmaps", "persistentvolumeclaims", "replicationcontrollers", "resourcequotas", "secrets", "services"];
const NEVER_COUNTED: [&str; 3] = ["bindings", "events", "localsubjectaccessreviews.authorization.k8s.io"];

pub(super) struct Evaluator<'a> {
    kind: Kind,
    /// With its group: `deployments.apps`.
    resource: &'a str,
    release: Release,
    extended: Option<Extended>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Pod,
    Service,
    VolumeClaim,
    DeviceClaim,
    /// Only the number of its objects is limited.
    Other,
}

impl<'a> Evaluator<'a> {
    /// The evaluator of a request that can add to a quota's usage.
    pub(super) fn of(attributes: &'a Attributes) -> Option<Evaluator<'a>> {
        let resource = &*attributes.target.served.group_resource;
        let kind = match resource {
            _ if attributes.namespace().is_empty() || NEVER_COUNTED.contains(&resource) => return None,
            "pods" => Kind::Pod,
            "services" => Kind::Service,
            "persistentvolumeclaims" => Kind::VolumeClaim,
            "resourceclaims.resource.k8s.io" => Kind::DeviceClaim,
            _ => Kind::Other,
        };
        let counts = match (kind, attributes.operation, attributes.subresource()) {
            (_, Create, "")
            | (Kind::Service | Kind::DeviceClaim, Update, "")
            | (Kind::VolumeClaim, Update, "" | "status") => true,
            (Kind::Pod, Update, "resize") => true,
            (Kind::Pod, Update, "") => {
                attributes.old.map(pods::is_terminating) != Some(pods::is_terminating(attributes.new))
            }
            _ => false,
        };
        counts.then_some(Evaluator { kind, resource, release: attributes.release(), extended: None })
    }

    /// Reads the other objects that a charge to these quotas depends on.
    pub(super) fn prepare(&mut self, attributes: &Attributes, quotas: &[Value]) -> Result<(), Status> {
        if self.kind == Kind::DeviceClaim {
            self.extended = Extended::of(attributes, quotas)?;
        }
        Ok(())
    }

    /// Those of a quota's limits that objects of this kind count towards, in order.
    pub(super) fn limited_by<'q>(&self, quota: &'q Value) -> Vec<&'q str> {
        let is_counted = |name: &&str| match self.kind {
            _ if name.strip_prefix("count/") == Some(self.resource) => true,
            _ if *name == self.resource && BARE_NAMES.contains(name) => true,
            Kind::Pod => pods::counts_towards(name, self.release),
            Kind::Service => matches!(*name, "services.loadbalancers" | "services.nodeports"),
            Kind::VolumeClaim => claims::volumes_count_towards(name),
            Kind::DeviceClaim => {
                name.ends_with(claims::DEVICES)
                    || self.extended.as_ref().is_some_and(|extended| extended.counts_towards(name))
            }
            Kind::Other => false,
        };
        let mut limited: Vec<&str> =
            quota["status"]["hard"].entries().map(|(name, _)| name.as_str()).filter(is_counted).collect();
        limited.sort_unstable();
        limited
    }

    /// Whether a quota limits this kind, and has the object in each of its scopes.
    pub(super) fn matches(&self, quota: &Value, object: &Value) -> bool {
        let is_in = |scope: &Value| match (self.kind, scope["scopeName"].text()) {
            (Kind::Pod, "PriorityClass") => selects(scope, &[object.at("spec.priorityClassName")]),
            (Kind::Pod, scope) => pods::is_in(scope, object, self.release),
            (Kind::VolumeClaim, "VolumeAttributesClass") => selects(scope, &claims::attributes_classes(object)),
            _ => false,
        };
        let mut plain =
            quota.at("spec.scopes").items().iter().map(|name| json!({"scopeName": name, "operator": "Exists"}));
        !self.limited_by(quota).is_empty()
            && plain.all(|scope| is_in(&scope))
            && quota.at("spec.scopeSelector.matchExpressions").items().iter().all(is_in)
    }

    /// What the object must state, and does not, if these resources are limited.
    pub(super) fn unstated(&self, limited: &[&str], object: &Value) -> Option<String> {
        if self.kind == Kind::Pod { pods::unstated(limited, &object["spec"]) } else { None }
    }

    pub(super) fn usage(&self, object: &Value, now: Timestamp) -> Amounts {
        let mut usage = match self.kind {
            Kind::Pod => pods::usage(object, now, self.release),
            Kind::Service => service_usage(&object["spec"]),
            Kind::VolumeClaim => claims::volume_usage(object),
            Kind::DeviceClaim => claims::device_usage(object),
            Kind::Other => Amounts::new(),
        };
        if let Some(extended) = &self.extended {
            usage.extend(extended.usage(&usage));
        }
        usage.insert(format!("count/{}", self.resource), 1.into());
        usage.extend(BARE_NAMES.contains(&self.resource).then(|| (self.resource.to_owned(), 1.into())));
        usage
    }
}

/// Whether a scope's requirement holds for an object that names these classes, any of which may be null.
fn selects(scope: &Value, classes: &[&Value]) -> bool {
    let classes: Vec<&Value> = classes.iter().copied().filter(|class| !class.text().is_empty()).collect();
    let is_listed = |class: &&Value| scope["values"].items().contains(class);
    match scope["operator"].text() {
        "Exists" => !classes.is_empty(),
        "DoesNotExist" => classes.is_empty(),
        "In" => classes.iter().any(is_listed),
        _ => classes.is_empty() || !classes.iter().all(is_listed),
    }
}

fn service_usage(spec: &Value) -> Amounts {
    let (ports, is_balanced) = (spec["ports"].items(), spec["type"] == "LoadBalancer");
    let node_ports = match spec["type"].text() {
        "LoadBalancer" if spec["allocateLoadBalancerNodePorts"] == false => {
            ports.iter().filter(|port| port["nodePort"].int() != 0).count()
        }
        "LoadBalancer" | "NodePort" => ports.len(),
        _ => 0,
    };
    let counts = [("services.loadbalancers", i64::from(is_balanced)), ("services.nodeports", node_ports as i64)];
    counts.into_iter().map(|(name, count)| (name.to_owned(), count.into())).collect()
}
