//! TaintNodesByCondition: a new Node takes no Pods until it is ready.

use kmend_merge::tree::json;

use super::Operation::Create;
use super::{Attributes, Plugin};
use crate::object::Read;

use crate::request::Status;

const NOT_READY: &str = "node.kubernetes.io/not-ready";

pub(super) struct TaintNodesByCondition;

impl Plugin for TaintNodesByCondition {
    fn name(&self) -> &str {
        "TaintNodesByCondition"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if !attributes.is(&[Create], "nodes") {
            return Ok(());
        }
        attributes.edit(|node, _| {
            let mut spec = node.object("spec");
            let mut taints = spec.get("taints").items().iter();
            if !taints.any(|taint| taint["key"] == NOT_READY && taint["effect"] == "NoSchedule") {
                spec.push("taints", json!({"key": NOT_READY, "effect": "NoSchedule"}));
            }
            Ok(())
        })
    }
}
