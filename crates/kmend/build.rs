//! Gathers the descriptions of built-in types and their fields from `k8s-openapi`, for `src/descriptions.rs`.
//!
//! That crate holds one release at a time, so two versions of it are used. Only the text goes into the binary.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use schemars::SchemaGenerator;

/// Adds the schemas of these types, and of all that they lead to.
macro_rules! add {
    ($generator:ident, $($($module:ident)::+ => $($root:ident)+;)+) => {$({
        use $($module)::+ as module;
        $($generator.subschema_for::<module::$root>();)+
    })+};
}

/// The schemas of the kinds that every release serves.
macro_rules! lasting_schemas {
    ($source:ident) => {{
        use $source::api::{core, *};
        use $source::apiextensions_apiserver::pkg::apis::apiextensions;
        use $source::apimachinery::pkg::apis::meta;
        use $source::kube_aggregator::pkg::apis::apiregistration;
        let mut generator = SchemaGenerator::default();
        add! { generator,
            admissionregistration::v1 => MutatingWebhookConfiguration ValidatingAdmissionPolicy
                ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration;
            apiextensions::v1 => CustomResourceDefinition;
            apiregistration::v1 => APIService;
            apps::v1 => ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet;
            authentication::v1 => SelfSubjectReview TokenRequest TokenReview;
            authorization::v1 => LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview
                SubjectAccessReview;
            autoscaling::v1 => HorizontalPodAutoscaler Scale;
            autoscaling::v2 => HorizontalPodAutoscaler;
            batch::v1 => CronJob Job;
            certificates::v1 => CertificateSigningRequest;
            coordination::v1 => Lease;
            core::v1 => Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume
                PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount;
            discovery::v1 => EndpointSlice;
            events::v1 => Event;
            flowcontrol::v1 => FlowSchema PriorityLevelConfiguration;
            meta::v1 => DeleteOptions Status;
            networking::v1 => IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR;
            node::v1 => RuntimeClass;
            policy::v1 => Eviction PodDisruptionBudget;
            rbac::v1 => ClusterRole ClusterRoleBinding Role RoleBinding;
            resource::v1 => DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice;
            scheduling::v1 => PriorityClass;
            storage::v1 => CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass;
        }
        generator
    }};
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let (mut oldest, mut newest) = (lasting_schemas!(k8s_openapi_oldest), lasting_schemas!(k8s_openapi));
    add! { oldest,
        k8s_openapi_oldest::api::admissionregistration::v1beta1 => MutatingAdmissionPolicy MutatingAdmissionPolicyBinding;
    }
    add! { newest,
        k8s_openapi::api::admissionregistration::v1 => MutatingAdmissionPolicy MutatingAdmissionPolicyBinding;
        k8s_openapi::api::certificates::v1 => ClusterTrustBundle PodCertificateRequest;
        k8s_openapi::api::resource::v1 => DeviceTaintRule;
        k8s_openapi::api::storagemigration::v1 => StorageVersionMigration;
    }
    let (mut oldest, newest) = (descriptions(oldest), descriptions(newest));
    oldest.retain(|name, text| newest.get(name) != Some(text));
    write("oldest", &oldest).and_then(|()| write("newest", &newest))
}

/// By `TYPE` and by `TYPE FIELD`.
fn descriptions(mut generator: SchemaGenerator) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for (name, schema) in generator.take_definitions(false) {
        let fields = schema["properties"].as_object().into_iter().flatten();
        for (key, part) in
            fields.map(|(field, part)| (format!("{name} {field}"), part)).chain([(name.clone(), &schema)])
        {
            all.extend(part["description"].as_str().map(|text| (key, text.to_owned())));
        }
    }
    all
}

fn write(file: &str, descriptions: &BTreeMap<String, String>) -> io::Result<()> {
    let records: String = descriptions.iter().map(|(name, text)| format!("{name}\t{text}\0")).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join(file), records)
}
