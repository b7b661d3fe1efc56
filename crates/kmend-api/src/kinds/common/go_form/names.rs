//! Where the server's internal structs depart from the API's: in the names of fields, and in their order.

use kmend_schema::{Field, Type};

/// The words that Go spells in a way of its own, at the start of a name.
const SPELLINGS: &str = "API AWS CEL CIDR CIDRs CSI CephFS DNS FC FS GCE GMSA GRPC HTTP ID IP IQN ISCSI NFS OS RBD \
    SE SSL StorageOS TCP TTY UID WWIDs";

/// The fields whose Go names do not follow from their JSON names. A type stands for its `Persistent` twin too.
const RENAMED: &[(&str, &str, &str)] = &[
    ("AzureDiskVolumeSource", "diskURI", "DataDiskURI"),
    ("DeviceAttribute", "bool", "BoolValue"),
    ("DeviceAttribute", "int", "IntValue"),
    ("DeviceAttribute", "string", "StringValue"),
    ("DeviceAttribute", "version", "VersionValue"),
    ("GCEDiskVolumeSource", "pdName", "PDName"),
    ("GlusterfsVolumeSource", "endpoints", "EndpointsName"),
    ("ISCSIVolumeSource", "chapAuthDiscovery", "DiscoveryCHAPAuth"),
    ("ISCSIVolumeSource", "chapAuthSession", "SessionCHAPAuth"),
    ("RBDVolumeSource", "image", "RBDImage"),
    ("RBDVolumeSource", "monitors", "CephMonitors"),
    ("RBDVolumeSource", "pool", "RBDPool"),
    ("RBDVolumeSource", "user", "RadosUser"),
];

/// A type, a field of it, and the field that it follows there.
const MOVED: &[(&str, &str, &str)] = &[
    ("PodSecurityContext", "fsGroupChangePolicy", "fsGroup"),
    ("PodSpec", "overhead", "runtimeClassName"),
    ("PodSpec", "preemptionPolicy", "priority"),
    ("PodSpec", "setHostnameAsFQDN", "subdomain"),
    ("Volume", "quobyte", "rbd"),
];

/// What a Pod's spec keeps at the start of its security context.
pub(super) const HOST_FIELDS: [&str; 5] = ["hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace", "hostUsers"];

pub(super) fn in_order(ty: &Type) -> Vec<&Field> {
    let mut fields: Vec<&Field> = ty.fields().iter().collect();
    fields.sort_by_key(|field| {
        let moved = MOVED.iter().find(|entry| (entry.0, entry.1) == (ty.short_name(), field.name()));
        moved.and_then(|entry| ty.field(entry.2)).map_or((field.position(), 0), |before| (before.position(), 1))
    });
    if ty.short_name() == "PodSpec" {
        fields.retain(|field| field.name() != "serviceAccount" && !HOST_FIELDS.contains(&field.name()));
    }
    fields
}

pub(super) fn go_name(ty: &Type, name: &str) -> String {
    let is_of = |holder: &str| ty.short_name().replace("Persistent", "") == holder;
    if let Some((_, _, renamed)) = RENAMED.iter().find(|entry| entry.1 == name && is_of(entry.0)) {
        return (*renamed).to_owned();
    }
    let (first, rest) = name.split_at(name.find(char::is_uppercase).unwrap_or(name.len()));
    match SPELLINGS.split(' ').find(|word| word.eq_ignore_ascii_case(first)) {
        Some(word) => format!("{word}{rest}"),
        None => name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect(),
    }
}
