//! The descriptions of built-in types and their fields, which come with `k8s-openapi`.

use std::sync::OnceLock;

use k8s_openapi::api::{
    admissionregistration, apps, authentication, authorization, autoscaling, batch, certificates, coordination, core,
    discovery, events, flowcontrol, networking, node, policy, rbac, resource, scheduling, storage,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta;
use k8s_openapi::apimachinery::pkg::runtime::RawExtension;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use schemars::SchemaGenerator;
use serde_json::{Map, Value};

/// The types whose names begin alike. Their schemas are made when the first of them is asked for.
struct Family {
    prefix: &'static str,
    add_schemas: fn(&mut SchemaGenerator),
    schemas: OnceLock<Map<String, Value>>,
}

/// A family, from the types that lead to all its others.
macro_rules! family {
    ($prefix:literal, $($module:ident)::+ => $($root:ident)+) => {
        Family {
            prefix: $prefix,
            add_schemas: |generator| {
                use $($module)::+ as module;
                $(generator.subschema_for::<module::$root>();)+
            },
            schemas: OnceLock::new(),
        }
    };
}

mod special {
    pub(super) use super::{IntOrString, Quantity, RawExtension};
}

static FAMILIES: [Family; 25] = [
    // Every table's headings need this one, so it is kept small.
    family!("apimachinery.pkg.apis.meta.v1.ObjectMeta", meta::v1 => ObjectMeta),
    family!("apimachinery.pkg.apis.meta.v1.", meta::v1 =>
        Condition DeleteOptions FieldSelectorRequirement LabelSelector MicroTime ObjectMeta Status),
    family!("apimachinery.", special => IntOrString Quantity RawExtension),
    family!("api.core.v1.", core::v1 =>
        Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume
        PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount
        TopologySelectorTerm),
    family!("api.admissionregistration.v1.", admissionregistration::v1 =>
        MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
        ValidatingWebhookConfiguration),
    family!("api.apps.v1.", apps::v1 => ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet),
    family!("api.authentication.v1.", authentication::v1 => SelfSubjectReview TokenRequest TokenReview),
    family!("api.authorization.v1.", authorization::v1 =>
        LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview),
    family!("api.autoscaling.v1.", autoscaling::v1 => HorizontalPodAutoscaler Scale),
    family!("api.autoscaling.v2.", autoscaling::v2 => HorizontalPodAutoscaler),
    family!("api.batch.v1.", batch::v1 => CronJob Job),
    family!("api.certificates.v1.", certificates::v1 => CertificateSigningRequest),
    family!("api.coordination.v1.", coordination::v1 => Lease),
    family!("api.discovery.v1.", discovery::v1 => EndpointSlice),
    family!("api.events.v1.", events::v1 => Event),
    family!("api.flowcontrol.v1.", flowcontrol::v1 => FlowSchema PriorityLevelConfiguration),
    family!("api.networking.v1.", networking::v1 => IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR),
    family!("api.node.v1.", node::v1 => RuntimeClass),
    family!("api.policy.v1.", policy::v1 => Eviction PodDisruptionBudget),
    family!("api.rbac.v1.", rbac::v1 => ClusterRole ClusterRoleBinding Role RoleBinding),
    family!("api.resource.v1.", resource::v1 => DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice),
    family!("api.scheduling.v1.", scheduling::v1 => PriorityClass),
    family!("api.storage.v1.", storage::v1 =>
        CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass),
    family!("apiextensions-apiserver.", apiextensions::v1 => CustomResourceDefinition),
    family!("kube-aggregator.", apiregistration::v1 => APIService),
];

/// The description of a type, by its OpenAPI name, or of one of its fields. See [`kmend_api::Describe`].
pub(crate) fn describe(type_name: &str, field: Option<&str>) -> Option<&'static str> {
    let name = type_name.strip_prefix("io.k8s.")?;
    let family = FAMILIES.iter().find(|family| name.starts_with(family.prefix))?;
    let schemas = family.schemas.get_or_init(|| {
        let mut generator = SchemaGenerator::default();
        (family.add_schemas)(&mut generator);
        generator.take_definitions(false)
    });
    let schema = schemas.get(type_name)?;
    field.map_or(schema, |field| &schema["properties"][field])["description"].as_str()
}
