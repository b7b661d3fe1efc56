//! The two plug-ins that hold a bound Pod's update to what its node can do.

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::Operation::Update;
use super::{Attributes, Plugin};
use crate::go::Quoted;
use crate::kinds::core::pod_spec::{is_sidecar, totals};
use crate::object::{Quantity, Read};
use crate::request::{Cause, Status};

/// Refuses a resize that needs a feature which the node has not declared.
pub(super) struct NodeDeclaredFeatureValidator;

impl Plugin for NodeDeclaredFeatureValidator {
    fn name(&self) -> &str {
        "NodeDeclaredFeatureValidator"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        // A real server looks at ordinary updates too, but none of those can change what needs a feature.
        let Some(old) = resized(attributes).filter(|_| attributes.release().has(Gate::NodeDeclaredFeatures)) else {
            return Ok(());
        };
        let mut lacking = needed_features(attributes.new, old, attributes.release().minor());
        if !lacking.is_empty() {
            let node = node_of(attributes)?;
            lacking.retain(|feature| !node.at("status.declaredFeatures").items().iter().any(|has| has == feature));
        }
        if lacking.is_empty() {
            return Ok(());
        }
        Err(attributes.forbidden(format_args!(
            "pod update requires features {} which are not available on node {}",
            lacking.join(", "),
            Quoted(node_name(attributes))
        )))
    }
}

fn needed_features(new: &Value, old: &Value, minor: u8) -> Vec<&'static str> {
    let pairs = |list: &str| new["spec"][list].items().iter().zip(old["spec"][list].items());
    let differ = |a: &Value, b: &Value| {
        let amounts = |holder: &Value, side: &str| totals::amounts(&holder["resources"][side]);
        ["requests", "limits"].iter().any(|side| amounts(a, side) != amounts(b, side))
    };
    let cpu = |container: &Value| Quantity::of(container.at("resources.requests.cpu"));
    let is_guaranteed = old.at("status.qosClass") == "Guaranteed";
    let features = [
        (
            "GuaranteedQoSPodCPUResize",
            minor == 35 && is_guaranteed && pairs("containers").any(|(a, b)| cpu(a) != cpu(b)),
        ),
        ("InPlacePodLevelResourcesVerticalScaling", differ(&new["spec"], &old["spec"])),
        (
            "InPlacePodVerticalScalingInitContainers",
            pairs("initContainers").any(|(a, b)| !is_sidecar(a) && differ(a, b)),
        ),
    ];
    features.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name)).collect()
}

/// Since 1.36, refuses a resize that the node could never carry out.
pub(super) struct PodResizeValidator;

impl Plugin for PodResizeValidator {
    fn name(&self) -> &str {
        "PodResizeValidator"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        if resized(attributes).is_none() || attributes.release().minor() < 36 {
            return Ok(());
        }
        let refuse = |reason: &str, cause: String| {
            Err(attributes.forbidden(cause).with_causes(vec![Cause { reason: reason.to_owned(), ..Cause::default() }]))
        };
        let node = node_of(attributes)?;
        if let Some(os) = node.at("metadata.labels")["kubernetes.io/os"].as_str().filter(|os| *os != "linux") {
            let (name, os) = (Quoted(node_name(attributes)), Quoted(os));
            return refuse(
                "UnsupportedPlatform",
                format!("pod resize is only supported on linux nodes, node {name} is {os}"),
            );
        }
        let spec = &attributes.new["spec"];
        let requests = totals::of_pod(totals::of_containers(spec, "requests"), spec, "requests");
        let shortfall = |(name, exponent): (&str, i32)| {
            let (wanted, room) = (*requests.get(name)?, Quantity::of(&node.at("status.allocatable")[name]));
            let units = |amount: Quantity| amount.to_units(exponent).unwrap_or(i64::MAX);
            (wanted > room).then(|| format!("{name}, requested: {}, allocatable: {}", units(wanted), units(room)))
        };
        let shortfalls: Vec<String> = [("cpu", -3), ("memory", 0)].into_iter().filter_map(shortfall).collect();
        if shortfalls.is_empty() {
            return Ok(());
        }
        refuse("NodeCapacity", format!("node didn't have enough allocatable resources: {}", shortfalls.join("; ")))
    }
}

/// The stored Pod, if this is a resize that changes a Pod on a node.
fn resized<'a>(attributes: &Attributes<'a>) -> Option<&'a Value> {
    let is_resize = attributes.operation == Update && attributes.subresource() == "resize";
    let is_changed = |old: &&Value| old.at("metadata.generation") != attributes.new.at("metadata.generation");
    attributes.old.filter(|_| is_resize && !node_name(attributes).is_empty()).filter(is_changed)
}

fn node_name<'a>(attributes: &'a Attributes) -> &'a str {
    attributes.new.at("spec.nodeName").text()
}

fn node_of(attributes: &Attributes) -> Result<Value, Status> {
    let name = node_name(attributes);
    attributes
        .stored("nodes", "", name)?
        .ok_or_else(|| attributes.forbidden(format_args!("node {} not found", Quoted(name))))
}
