//! What volumes, claims and their classes have in common from their creation on.

use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;
use crate::validation::At;

/// The annotation that `storageClassName` has replaced.
pub(super) const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

/// Gives a new object the finalizer that keeps it while it is in use.
pub(crate) fn protect(object: &mut Fields, context: &Context, finalizer: &str) -> Result<(), Status> {
    let mut meta = object.object("metadata");
    if context.old.is_none() && !meta.get("finalizers").items().iter().any(|name| name == finalizer) {
        meta.push("finalizers", finalizer);
    }
    Ok(())
}

pub(super) fn warn_of_class_annotation(object: At) {
    let annotation = object.field("metadata").field("annotations").key(CLASS_ANNOTATION);
    annotation.check(|annotation| annotation.warn("deprecated since v1.8; use \"storageClassName\" attribute instead"));
}

pub(super) fn volume_mode_stays(spec: At) {
    spec.field("volumeMode").reported_as("volumeMode").immutable();
}
