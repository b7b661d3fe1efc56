//! The checks that a Pod has and a template lacks.

use super::update;
use crate::kinds::common::workload;
use crate::kinds::core::pod_spec::{self, annotations};
use crate::validation::At;

pub(super) fn pod(pod: At) {
    whole(pod);
    let (meta, spec) = (pod.field("metadata"), pod.field("spec"));
    if pod.is_update() {
        annotations::validate_update(meta.field("annotations"));
        return update::validate(spec);
    }
    spec.field("ephemeralContainers").check(|list| list.forbidden("cannot be set on create"));
    if spec.field("schedulingGates").exists() {
        let detail = "cannot be set until all schedulingGates have been cleared";
        spec.field("nodeName").check(|name| name.forbidden(detail));
    }
    annotations::agree_with_fields(meta.field("annotations"), spec);
    workload::warn_of_name(pod, "the Pod's hostname");
    pod_spec::warn(pod, false);
}

/// What holds of a Pod after any write to its spec.
pub(super) fn whole(pod: At) {
    let (meta, spec) = (pod.field("metadata"), pod.field("spec"));
    annotations::validate(meta.field("annotations"), spec);
    pod_spec::validate(spec, Some(meta));
    if spec.field("serviceAccountName").is_empty() {
        let sources =
            spec.field("volumes").items().flat_map(|volume| volume.field("projected").field("sources").items());
        for source in sources {
            let detail = "must not be specified when serviceAccountName is not set";
            source.field("serviceAccountToken").check(|token| token.forbidden(detail));
        }
    }
    for list in ["containers", "initContainers"] {
        spec.field(list).each(pod_spec::image_is_trimmed);
    }
}
