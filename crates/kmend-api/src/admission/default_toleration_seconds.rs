//! DefaultTolerationSeconds: a Pod waits five minutes for a node that is lost, unless it says otherwise.

use kmend_merge::tree::{Value, json};

use super::Operation::{Create, Update};
use super::{Attributes, Plugin};
use crate::object::{Fields, Read};

use crate::request::Status;

pub(super) struct DefaultTolerationSeconds;

impl Plugin for DefaultTolerationSeconds {
    fn name(&self) -> &str {
        "DefaultTolerationSeconds"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if !attributes.is(&[Create, Update], "pods") {
            return Ok(());
        }
        attributes.edit(|pod, _| {
            tolerate_outages(&mut pod.object("spec"));
            Ok(())
        })
    }
}

fn tolerate_outages(spec: &mut Fields) {
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers = |toleration: &Value| {
            ["", key].contains(&toleration["key"].text()) && ["", "NoExecute"].contains(&toleration["effect"].text())
        };
        if !spec.get("tolerations").items().iter().any(covers) {
            let toleration = json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
            spec.push("tolerations", toleration);
        }
    }
}
