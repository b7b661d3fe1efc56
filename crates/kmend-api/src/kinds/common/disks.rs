//! The sources of storage that both a Pod's volume and a PersistentVolume can have.

use super::ip;
use crate::object::Fields;
use crate::strategy::TypeDefaults;
use crate::validation::{At, Fault, names};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.HostPathVolumeSource", |source| source.default("type", "")),
    ("io.k8s.api.core.v1.ISCSIVolumeSource", default_iscsi),
    ("io.k8s.api.core.v1.ISCSIPersistentVolumeSource", default_iscsi),
    ("io.k8s.api.core.v1.RBDVolumeSource", default_rbd),
    ("io.k8s.api.core.v1.RBDPersistentVolumeSource", default_rbd),
    ("io.k8s.api.core.v1.ScaleIOVolumeSource", default_scale_io),
    ("io.k8s.api.core.v1.ScaleIOPersistentVolumeSource", default_scale_io),
    ("io.k8s.api.core.v1.AzureDiskVolumeSource", default_azure_disk),
];

fn default_iscsi(source: &mut Fields) {
    source.default("iscsiInterface", "default");
}

fn default_rbd(source: &mut Fields) {
    source.default("pool", "rbd");
    source.default("user", "admin");
    source.default("keyring", "/etc/ceph/keyring");
}

fn default_scale_io(source: &mut Fields) {
    source.default("storageMode", "ThinProvisioned");
    source.default("fsType", "xfs");
}

fn default_azure_disk(source: &mut Fields) {
    source.default("cachingMode", "ReadWrite");
    source.default("kind", "Shared");
    source.default("fsType", "ext4");
    source.default("readOnly", false);
}

/// Checks the source in the field `name`, as far as Pods and PersistentVolumes agree. Any other source passes.
pub(crate) fn source(name: &str, source: At) {
    let needs = |fields: &[&'static str]| fields.iter().for_each(|field| _ = source.field(field).required());
    match name {
        "awsElasticBlockStore" => partitioned(source, "volumeID"),
        "azureDisk" => azure_disk(source),
        "azureFile" => needs(&["secretName", "shareName"]),
        "cephfs" => needs(&["monitors"]),
        "cinder" => {
            needs(&["volumeID"]);
            source.field("secretRef").check(|secret| _ = secret.field("name").required());
        }
        "fc" => fibre_channel(source),
        "flexVolume" => flex(source),
        "flocker" => flocker(source),
        "gcePersistentDisk" => partitioned(source, "pdName"),
        "glusterfs" => needs(&["endpoints", "path"]),
        "hostPath" => host_path(source),
        "iscsi" => iscsi(source),
        "nfs" => {
            needs(&["server", "path"]);
            if !source.field("path").str().starts_with('/') {
                source.field("path").invalid("must be an absolute path");
            }
        }
        "photonPersistentDisk" => needs(&["pdID"]),
        "portworxVolume" => needs(&["volumeID"]),
        "quobyte" => quobyte(source),
        "rbd" => needs(&["monitors", "image"]),
        "scaleIO" => needs(&["gateway", "system", "volumeName"]),
        "storageos" => {
            source.field("volumeName").required().format(names::dns_label);
            source.field("volumeNamespace").format(names::dns_label);
            source.field("secretRef").check(|secret| _ = secret.field("name").required());
        }
        "vsphereVolume" => needs(&["volumePath"]),
        _ => {}
    }
}

pub(crate) fn has_backsteps(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}

pub(crate) fn no_backsteps(path: At) {
    if has_backsteps(path.str()) {
        path.invalid("must not contain '..'");
    }
}

/// The name of a CSI driver, in which case does not matter.
pub(crate) fn csi_driver(name: At) {
    name.required().max_bytes(63);
    name.format(|text| names::dns_subdomain(&text.to_lowercase()));
}

fn partitioned(source: At, id: &'static str) {
    source.field(id).required();
    let partition = source.field("partition");
    if !(0..=255).contains(&partition.int()) {
        partition.invalid("must be between 1 and 255, inclusive");
    }
}

fn host_path(source: At) {
    const TYPES: &[&str] =
        &["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];
    if source.field("path").required().check(no_backsteps).exists() {
        source.field("type").one_of(TYPES);
    }
}

fn iscsi(source: At) {
    source.field("targetPortal").required();
    let is_persistent = source.ty().short_name().contains("Persistent");
    let name = |name| iscsi_name(name, if is_persistent { "" } else { " starting with iqn, eui, or naa" });
    source.field("iqn").required().check(name);
    source.field("lun").between(0, 255);
    if source.field("chapAuthDiscovery").flag() || source.field("chapAuthSession").flag() {
        source.field("secretRef").required();
    }
    source.field_as("initiatorName", "initiatorname").check(name);
}

/// `hint` ends the message about an unknown prefix.
fn iscsi_name(name: At, hint: &str) {
    let text = name.str();
    let has_id = |length| {
        let mut id = text.chars().skip(4);
        id.clone().count() == length && id.all(|letter| letter.is_ascii_alphanumeric())
    };
    let is_valid = match text.get(..3) {
        Some("iqn") => text.match_indices("iqn.").any(|(start, _)| is_qualified_target(&text[start + 4..])),
        Some("eui") => has_id(16),
        Some("naa") => has_id(32),
        _ => return name.invalid(format_args!("must be valid format{hint}")),
    };
    if !is_valid {
        name.invalid("must be valid format");
    }
}

/// Whether `text` reads like `2001-04.com.example:disk`.
fn is_qualified_target(text: &str) -> bool {
    let parts = text.split_once('.').and_then(|(date, rest)| Some((date.as_bytes(), rest.split_once(':')?)));
    parts.is_some_and(|(date, (domain, target))| {
        let is_date =
            date.len() == 7 && date[4] == b'-' && date.iter().filter(|byte| byte.is_ascii_digit()).count() == 6;
        let is_domain = domain.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
        let is_target = !target.bytes().any(|byte| byte.is_ascii_whitespace() || b",;*&$|".contains(&byte));
        is_date && is_domain && is_target && !domain.is_empty() && !target.is_empty()
    })
}

fn fibre_channel(source: At) {
    let (targets, lun) = (source.field("targetWWNs"), source.field("lun"));
    match (targets.exists(), source.field("wwids").exists()) {
        (false, false) => targets.missing("must specify either targetWWNs or wwids, but not both"),
        (true, true) => targets.invalid("targetWWNs and wwids can not be specified simultaneously"),
        _ => {}
    }
    if targets.exists() && !lun.between(0, 255).exists() {
        lun.missing("lun is required if targetWWNs is specified");
    }
}

fn flex(source: At) {
    source.field("driver").required();
    for (key, option) in source.field("options").entries() {
        let domain = format!(".{}", key.split('/').next().unwrap_or(key).to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            option.fault_showing(Fault::Invalid, key, "kubernetes.io and k8s.io namespaces are reserved");
        }
    }
}

fn flocker(source: At) {
    let name = source.field("datasetName");
    match (name.exists(), source.field("datasetUUID").exists()) {
        (false, false) => source.missing("one of datasetName and datasetUUID is required"),
        (true, true) => {
            source.fault_showing(
                Fault::Invalid,
                "resource",
                "datasetName and datasetUUID can not be specified simultaneously",
            );
        }
        _ => {}
    }
    if name.str().contains('/') {
        name.invalid("must not contain '/'");
    }
}

fn quobyte(source: At) {
    const PAIRS: &str = "must be a host:port pair or multiple pairs separated by commas";
    let (registry, tenant) = (source.field("registry"), source.field("tenant"));
    if registry.is_empty() {
        registry.missing(PAIRS);
    } else if tenant.str().len() > 64 {
        tenant.missing("must be a UUID and may not exceed a length of 64 characters");
    } else {
        registry.str().split(',').filter(|pair| !ip::is_host_and_port(pair)).for_each(|_| registry.invalid(PAIRS));
    }
    source.field("volume").required();
}

fn azure_disk(source: At) {
    source.field("diskName").required();
    let uri = source.field("diskURI");
    uri.required();
    source.field("cachingMode").one_of(&["None", "ReadOnly", "ReadWrite"]);
    let kind = source.field("kind").one_of(&["Dedicated", "Managed", "Shared"]);
    let (start, form) = match kind.str() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => ("https://", "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"),
    };
    if !uri.str().starts_with(start) {
        uri.unsupported(&[form]);
    }
}
