//! PersistentVolumeClaimResize: a claim may grow only if its StorageClass allows that.

use kmend_merge::tree::Value;

use super::Operation::Update;
use super::{Attributes, Plugin};
use crate::kinds::core::persistent_volume::claim::class_of;
use crate::object::Quantity;
use crate::object::Read;
use crate::request::Status;

pub(super) struct PersistentVolumeClaimResize;

impl Plugin for PersistentVolumeClaimResize {
    fn name(&self) -> &str {
        "PersistentVolumeClaimResize"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let Some(old) = attributes.old.filter(|_| attributes.is(&[Update], "persistentvolumeclaims")) else {
            return Ok(());
        };
        let size = |claim: &Value| Quantity::of(claim.at("spec.resources.requests.storage"));
        if size(attributes.new) <= size(old) {
            return Ok(());
        }
        let class = class_of(attributes.new).filter(|name| class_of(old) == Some(name));
        match attributes.stored("storageclasses.storage.k8s.io", "", class.unwrap_or_default())? {
            Some(class) if class["allowVolumeExpansion"].flag() => Ok(()),
            _ => Err(attributes.forbidden(
                "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must \
                support resize",
            )),
        }
    }
}
