//! StorageObjectInUseProtection: gives a new volume, claim or class the finalizer that keeps it while it is in use.

use super::Operation::Create;
use super::{Attributes, Plugin};
use crate::object::Read;

use crate::request::Status;

const FINALIZERS: [(&str, &str); 3] = [
    ("persistentvolumes", "kubernetes.io/pv-protection"),
    ("persistentvolumeclaims", "kubernetes.io/pvc-protection"),
    ("volumeattributesclasses.storage.k8s.io", "kubernetes.io/vac-protection"),
];

pub(super) struct StorageObjectInUseProtection;

impl Plugin for StorageObjectInUseProtection {
    fn name(&self) -> &str {
        "StorageObjectInUseProtection"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        let Some((_, finalizer)) = FINALIZERS.iter().find(|(resource, _)| attributes.is(&[Create], resource)) else {
            return Ok(());
        };
        attributes.edit(|object, _| {
            let mut metadata = object.object("metadata");
            if !metadata.get("finalizers").items().iter().any(|name| name == finalizer) {
                metadata.push("finalizers", *finalizer);
            }
            Ok(())
        })
    }
}
