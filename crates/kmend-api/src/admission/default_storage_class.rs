//! DefaultStorageClass: a new PersistentVolumeClaim that names no class gets the default one.

use super::Operation::Create;
use super::default_class::default_class;
use super::{Attributes, Plugin};
use crate::kinds::core::persistent_volume::claim::class_of;
use crate::request::Status;

const MARKS: &[&str] =
    &["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];

pub(super) struct DefaultStorageClass;

impl Plugin for DefaultStorageClass {
    fn name(&self) -> &str {
        "DefaultStorageClass"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if !attributes.is(&[Create], "persistentvolumeclaims") || class_of(attributes.new).is_some() {
            return Ok(());
        }
        attributes.edit(|claim, attributes| {
            claim
                .object("spec")
                .set("storageClassName", default_class(attributes, "storageclasses.storage.k8s.io", MARKS)?);
            Ok(())
        })
    }
}
