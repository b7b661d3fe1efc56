//! The three lists of containers.

use kmend_merge::tree::Value;

use crate::object::Read;
use crate::validation::At;

pub(crate) const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

/// Every container of a spec, in the order in which they start.
pub(crate) fn all_containers(spec: At<'_>) -> impl Iterator<Item = At<'_>> {
    CONTAINER_LISTS.into_iter().flat_map(move |list| spec.field(list).items())
}

/// The same, outside validation.
pub(crate) fn containers_of(spec: &Value) -> impl Iterator<Item = &Value> + Clone {
    CONTAINER_LISTS.into_iter().flat_map(|list| spec[list].items())
}

pub(crate) fn is_sidecar(init_container: &Value) -> bool {
    init_container["restartPolicy"] == "Always"
}
