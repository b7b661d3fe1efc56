//! PodTopologyLabels: gives a Pod the zone and the region of its node, when it is made there or bound to it.

use kmend_schema::Gate;

use super::Operation::Create;
use super::{Attributes, Plugin};
use crate::object::Read;
use crate::request::Status;

const LABELS: [&str; 2] = ["topology.kubernetes.io/region", "topology.kubernetes.io/zone"];

pub(super) struct PodTopologyLabels;

impl Plugin for PodTopologyLabels {
    fn name(&self) -> &str {
        "PodTopologyLabels"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        let is_of_pods = attributes.operation == Create && &*attributes.target.served.group_resource == "pods";
        if !is_of_pods || !attributes.release().has(Gate::PodTopologyLabelsAdmission) {
            return Ok(());
        }
        // A Binding hands its labels on to its Pod. One that names no kind gets none.
        let name = match attributes.subresource() {
            "" => attributes.new.at("spec.nodeName").text(),
            "binding" if attributes.new.at("target.kind") == "Node" => attributes.new.at("target.name").text(),
            _ => "",
        };
        if name.is_empty() {
            return Ok(());
        }
        let node = attributes.stored("nodes", "", name)?.unwrap_or_default();
        attributes.edit(|object, _| {
            for (key, value) in node.at("metadata.labels").entries().filter(|(key, _)| LABELS.contains(&key.as_str())) {
                object.object("metadata").object("labels").set(key, value.clone());
            }
            Ok(())
        })
    }
}
