//! The kinds that hold no Pod: configuration, networking, storage, access and policy.

mod admission;
mod api_service;
mod certificate;
mod config;
mod default_class;
mod devices;
mod empties;
mod event;
mod expression;
mod flow_control;
mod initial;
mod lease;
mod namespace;
mod network;
mod node;
mod pem_blocks;
mod rbac;
mod service;
mod status;
mod storage;

pub(crate) use empties::sent_empty;
pub(crate) use initial::initial_objects;

use crate::kinds::common::{claims, disks};
use crate::rules::{Rules, TypeDefaults};

/// Each kind's rules, by `apiVersion` and kind.
pub(super) static RULES: &[(&str, &str, Rules)] = &[
    ("v1", "ConfigMap", config::CONFIG_MAP),
    ("v1", "Endpoints", network::endpoints::ENDPOINTS),
    ("v1", "Event", event::CORE),
    ("v1", "Namespace", namespace::NAMESPACE),
    ("v1", "Node", node::NODE),
    ("v1", "PersistentVolume", storage::volume::VOLUME),
    ("v1", "PersistentVolumeClaim", storage::claim::CLAIM),
    ("v1", "Secret", config::SECRET),
    ("v1", "Service", service::SERVICE),
    ("v1", "ServiceAccount", config::SERVICE_ACCOUNT),
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", admission::webhook::WEBHOOKS),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", admission::policy::POLICY),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", admission::policy::BINDING),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", admission::webhook::WEBHOOKS),
    ("apiregistration.k8s.io/v1", "APIService", api_service::API_SERVICE),
    ("certificates.k8s.io/v1", "CertificateSigningRequest", certificate::REQUEST),
    ("coordination.k8s.io/v1", "Lease", lease::LEASE),
    ("discovery.k8s.io/v1", "EndpointSlice", network::endpoints::SLICE),
    ("events.k8s.io/v1", "Event", event::GROUPED),
    ("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", flow_control::schema::SCHEMA),
    ("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", flow_control::level::LEVEL),
    ("networking.k8s.io/v1", "IPAddress", network::ranges::ADDRESS),
    ("networking.k8s.io/v1", "Ingress", network::ingress::INGRESS),
    ("networking.k8s.io/v1", "IngressClass", network::ingress::CLASS),
    ("networking.k8s.io/v1", "NetworkPolicy", network::policy::POLICY),
    ("networking.k8s.io/v1", "ServiceCIDR", network::ranges::RANGE),
    ("rbac.authorization.k8s.io/v1", "ClusterRole", rbac::CLUSTER_ROLE),
    ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", rbac::CLUSTER_BINDING),
    ("rbac.authorization.k8s.io/v1", "Role", rbac::ROLE),
    ("rbac.authorization.k8s.io/v1", "RoleBinding", rbac::BINDING),
    ("resource.k8s.io/v1", "DeviceClass", devices::class::CLASS),
    ("resource.k8s.io/v1", "ResourceClaim", devices::claim::CLAIM),
    ("resource.k8s.io/v1", "ResourceClaimTemplate", devices::claim::TEMPLATE),
    ("resource.k8s.io/v1", "ResourceSlice", devices::slice::SLICE),
    ("storage.k8s.io/v1", "CSIDriver", storage::driver::DRIVER),
    ("storage.k8s.io/v1", "CSINode", storage::driver::NODE),
    ("storage.k8s.io/v1", "CSIStorageCapacity", storage::driver::CAPACITY),
    ("storage.k8s.io/v1", "StorageClass", storage::class::STORAGE),
    ("storage.k8s.io/v1", "VolumeAttachment", storage::attachment::ATTACHMENT),
    ("storage.k8s.io/v1", "VolumeAttributesClass", storage::class::ATTRIBUTES),
];

pub(super) static DEFAULTS: &[&[TypeDefaults]] = &[
    admission::policy::DEFAULTS,
    admission::webhook::DEFAULTS,
    api_service::DEFAULTS,
    claims::DEFAULTS,
    config::DEFAULTS,
    devices::claim::DEFAULTS,
    disks::DEFAULTS,
    flow_control::level::DEFAULTS,
    flow_control::schema::DEFAULTS,
    namespace::DEFAULTS,
    network::endpoints::DEFAULTS,
    network::ingress::DEFAULTS,
    network::policy::DEFAULTS,
    node::DEFAULTS,
    rbac::DEFAULTS,
    service::DEFAULTS,
    storage::class::DEFAULTS,
    storage::driver::DEFAULTS,
    storage::volume::DEFAULTS,
];
