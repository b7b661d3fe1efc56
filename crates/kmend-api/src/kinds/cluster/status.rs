//! The stricter sort of `status` subresource.

use crate::rules::Part;

/// A `status` that leaves labels, annotations, finalizers and owners as they are.
pub(super) const STATUS_ALONE: Part = Part {
    restored: &["spec", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"],
    unowned: &["spec", "metadata"],
    ..Part::STATUS
};
