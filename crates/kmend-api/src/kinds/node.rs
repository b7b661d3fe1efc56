//! The group `node.k8s.io`: RuntimeClass.

use super::common::{go_form, node_labels, repeats};
use crate::kinds::core::pod_spec::{self, placement};
use crate::object::Read;
use crate::strategy::Strategy;
use crate::validation::{At, Fault, meta, names};

pub(super) const RUNTIME_CLASS: Strategy = Strategy {
    strict_finalizers: false,
    validate: validate_runtime,
    put_creates: true,
    put_needs_version: true,
    ..Strategy::PLAIN
};

fn validate_runtime(class: At) {
    let handler = class.field("handler").format(names::dns_label);
    pod_spec::overhead(class.field("overhead").field_as("podFixed", ""));
    let scheduling = class.field("scheduling");
    let selector = scheduling.field("nodeSelector").check(meta::labels);
    let tolerations = scheduling.field("tolerations");
    tolerations.under("tolerations").each(placement::toleration);
    repeats::repeats(tolerations, |toleration| placement::toleration_identity(toleration.value()))
        .for_each(|toleration| go_form::fault(toleration, Fault::Duplicate, ""));
    handler.immutable();
    selector.value().entries().filter_map(|(key, _)| node_labels::advice(key)).for_each(|advice| selector.warn(advice));
}
