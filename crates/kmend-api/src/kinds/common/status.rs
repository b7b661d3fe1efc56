//! The stricter sort of `status` subresource.

use crate::strategy::Subresource;

/// A `status` that leaves labels, annotations, finalizers and owners as they are.
pub(crate) const STATUS_ALONE: Subresource = Subresource {
    restored: &["spec", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"],
    unowned: &["spec", "metadata"],
    ..Subresource::STATUS
};
