//! What volumes and claims have in common.

use crate::validation::At;

/// The annotation that `storageClassName` has replaced.
pub(super) const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

pub(super) fn warn_of_class_annotation(object: At) {
    let annotation = object.field("metadata").field("annotations").key(CLASS_ANNOTATION);
    annotation.check(|annotation| annotation.warn("deprecated since v1.8; use \"storageClassName\" attribute instead"));
}

pub(super) fn volume_mode_stays(spec: At) {
    spec.field("volumeMode").reported_as("volumeMode").immutable();
}
