//! DefaultIngressClass: a new Ingress that names no class gets the default one.

use super::Operation::Create;
use super::default_class::default_class;
use super::{Attributes, Plugin};
use crate::kinds::networking::ingress::CLASS_ANNOTATION;
use crate::request::Status;

const MARK: &str = "ingressclass.kubernetes.io/is-default-class";

pub(super) struct DefaultIngressClass;

impl Plugin for DefaultIngressClass {
    fn name(&self) -> &str {
        "DefaultIngressClass"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        let ingress = &*attributes.new;
        let names_none = || {
            ingress["spec"]["ingressClassName"].is_null()
                && ingress["metadata"]["annotations"][CLASS_ANNOTATION].is_null()
        };
        if !attributes.is(&[Create], "ingresses.networking.k8s.io") || !names_none() {
            return Ok(());
        }
        attributes.edit(|ingress, attributes| {
            let class = default_class(attributes, "ingressclasses.networking.k8s.io", &[MARK])?;
            ingress.object("spec").set("ingressClassName", class);
            Ok(())
        })
    }
}
