//! The alpha and beta kinds that a release has, and serves only if `--runtime-config` says so.

use std::ops::RangeInclusive;

use kmend_schema::Release;

const MUTATING: &str = "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding";
const DEVICES: &str = "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice";

/// Each `apiVersion`, its kinds, and the minor versions that have them.
const OPTIONAL: &[(&str, &str, RangeInclusive<u8>)] = &[
    ("admissionregistration.k8s.io/v1alpha1", MUTATING, 34..=37),
    ("admissionregistration.k8s.io/v1beta1", MUTATING, 34..=37),
    ("certificates.k8s.io/v1alpha1", "ClusterTrustBundle", 34..=36),
    ("certificates.k8s.io/v1alpha1", "PodCertificateRequest", 34..=34),
    ("certificates.k8s.io/v1beta1", "ClusterTrustBundle", 34..=37),
    ("certificates.k8s.io/v1beta1", "PodCertificateRequest", 35..=37),
    ("coordination.k8s.io/v1alpha2", "LeaseCandidate", 34..=37),
    ("coordination.k8s.io/v1beta1", "LeaseCandidate", 34..=37),
    ("networking.k8s.io/v1beta1", "IPAddress ServiceCIDR", 34..=36),
    ("resource.k8s.io/v1alpha3", "DeviceTaintRule", 34..=37),
    ("resource.k8s.io/v1alpha3", "ResourcePoolStatusRequest", 36..=37),
    ("resource.k8s.io/v1beta1", DEVICES, 34..=37),
    ("resource.k8s.io/v1beta2", DEVICES, 34..=37),
    ("resource.k8s.io/v1beta2", "DeviceTaintRule", 36..=37),
    ("scheduling.k8s.io/v1alpha1", "Workload", 35..=35),
    ("scheduling.k8s.io/v1alpha2", "PodGroup Workload", 36..=36),
    ("scheduling.k8s.io/v1alpha3", "CompositePodGroup PodGroup Workload", 37..=37),
    ("scheduling.k8s.io/v1beta1", "PodGroup Workload", 37..=37),
    ("storage.k8s.io/v1alpha1", "VolumeAttributesClass", 34..=34),
    ("storage.k8s.io/v1beta1", "VolumeAttributesClass", 34..=36),
    ("storagemigration.k8s.io/v1alpha1", "StorageVersionMigration", 34..=34),
    ("storagemigration.k8s.io/v1beta1", "StorageVersionMigration", 35..=37),
];

/// Whether a cluster of this release can be made to serve a kind that it does not serve by default.
pub(super) fn can_be_turned_on(release: Release, api_version: &str, kind: &str) -> bool {
    let mut rows =
        OPTIONAL.iter().filter(|(known, _, minors)| *known == api_version && minors.contains(&release.minor()));
    rows.any(|(_, kinds, _)| kinds.split(' ').any(|known| known == kind))
}
