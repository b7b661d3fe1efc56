//! The `Table` that `kubectl get` prints: each kind's columns, and an object's cells.

mod access;
mod autoscaler;
mod cluster;
mod column;
mod custom;
mod devices;
mod network;
mod pod;
mod storage;
mod words;
mod workloads;

use jiff::Timestamp;
use kmend_merge::tree::{Value, json};
use kmend_schema::Release;

use self::column::{CREATED_AT, Column, NAME, Row};
use self::custom::CustomColumn;
use crate::Describe;

/// Lays out the objects of one kind.
pub(crate) struct Printer {
    built_in: &'static [Column],
    custom: Vec<CustomColumn>,
    is_pod: bool,
}

impl Printer {
    /// The printer of a built-in kind, of `Scale`, or of a custom resource with these `additionalPrinterColumns`.
    pub(crate) fn new(api_version: &str, kind: &str, custom: Option<&[Value]>, release: Release) -> Printer {
        match custom {
            Some(columns) if (api_version, kind) != ("autoscaling/v1", "Scale") => {
                Printer { built_in: &[NAME], custom: CustomColumn::all(columns), is_pod: false }
            }
            _ => Printer { built_in: columns_of(kind, release), custom: Vec::new(), is_pod: kind == "Pod" },
        }
    }

    /// The table's `columnDefinitions`.
    pub(crate) fn columns(&self, describe: Describe) -> Value {
        let built_in = self.built_in.iter().filter_map(|column| column.definition(describe));
        built_in.chain(self.custom.iter().map(|column| column.definition(describe))).collect()
    }

    /// The `cells` and `conditions` of an object's row. An autoscaler comes as `autoscaling/v2`, an Event as `v1`.
    pub(crate) fn row(&self, object: &Value, now: Timestamp) -> Value {
        let row = Row { object, now };
        let built_in = self.built_in.iter().map(|column| column.cell(row));
        let searched = if self.custom.is_empty() { serde_json::Value::Null } else { object.into() };
        let cells: Value = built_in.chain(self.custom.iter().map(|column| column.cell(row, &searched))).collect();
        let mut printed = json!({});
        printed["cells"] = cells;
        if let Some(conditions) = self.is_pod.then(|| pod::row_conditions(row)).flatten() {
            printed["conditions"] = conditions;
        }
        printed
    }
}

fn columns_of(kind: &str, release: Release) -> &'static [Column] {
    match kind {
        "APIService" => cluster::API_SERVICE,
        "CSIDriver" => storage::CSI_DRIVER,
        "CSINode" => storage::CSI_NODE,
        "CertificateSigningRequest" => access::SIGNING_REQUEST,
        "ClusterRoleBinding" | "RoleBinding" => access::BINDING,
        "ClusterTrustBundle" => access::TRUST_BUNDLE,
        "ComponentStatus" => cluster::COMPONENT_STATUS,
        "ConfigMap" => storage::CONFIG_MAP,
        "ControllerRevision" => workloads::CONTROLLER_REVISION,
        "CronJob" => workloads::CRON_JOB,
        "CustomResourceDefinition" if release.minor() >= 37 => custom::DEFINITION,
        "DaemonSet" => workloads::DAEMON_SET,
        "Deployment" => workloads::DEPLOYMENT,
        "DeviceClass" | "ResourceClaimTemplate" => &[NAME, column::AGE],
        "DeviceTaintRule" => devices::TAINT_RULE,
        "EndpointSlice" => network::ENDPOINT_SLICE,
        "Endpoints" => network::ENDPOINTS,
        "Event" => cluster::EVENT,
        "FlowSchema" => access::FLOW_SCHEMA,
        "HorizontalPodAutoscaler" => autoscaler::AUTOSCALER,
        "IPAddress" => network::IP_ADDRESS,
        "Ingress" => network::INGRESS,
        "IngressClass" => network::INGRESS_CLASS,
        "Job" => workloads::JOB,
        "Lease" => cluster::LEASE,
        "MutatingAdmissionPolicy" => access::MUTATING_POLICY,
        "MutatingAdmissionPolicyBinding" => access::ADMISSION_POLICY_BINDING,
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => access::WEBHOOKS,
        "Namespace" => cluster::NAMESPACE,
        "NetworkPolicy" => network::NETWORK_POLICY,
        "Node" => cluster::NODE,
        "PersistentVolume" => storage::VOLUME,
        "PersistentVolumeClaim" => storage::CLAIM,
        "Pod" => pod::POD,
        "PodCertificateRequest" => access::POD_REQUEST,
        "PodDisruptionBudget" => workloads::DISRUPTION_BUDGET,
        "PodTemplate" => workloads::POD_TEMPLATE,
        "PriorityClass" => cluster::PRIORITY_CLASS,
        "PriorityLevelConfiguration" => access::PRIORITY_LEVEL,
        "ReplicaSet" => workloads::REPLICA_SET,
        "ReplicationController" => workloads::REPLICATION_CONTROLLER,
        "ResourceClaim" => devices::RESOURCE_CLAIM,
        "ResourceQuota" => cluster::RESOURCE_QUOTA,
        "ResourceSlice" => devices::RESOURCE_SLICE,
        "RuntimeClass" => cluster::RUNTIME_CLASS,
        "Scale" => autoscaler::SCALE,
        "Secret" => storage::SECRET,
        "Service" => network::SERVICE,
        "ServiceAccount" => access::SERVICE_ACCOUNT,
        "ServiceCIDR" => network::SERVICE_CIDR,
        "StatefulSet" => workloads::STATEFUL_SET,
        "StorageClass" => storage::STORAGE_CLASS,
        "StorageVersionMigration" => cluster::MIGRATION,
        "ValidatingAdmissionPolicy" => access::ADMISSION_POLICY,
        "ValidatingAdmissionPolicyBinding" => access::ADMISSION_POLICY_BINDING,
        "VolumeAttachment" => storage::ATTACHMENT,
        "VolumeAttributesClass" => storage::ATTRIBUTES_CLASS,
        _ => &[NAME, CREATED_AT],
    }
}
