//! Where a PersistentVolume's storage comes from.

use crate::kinds::common::{disks, forms, go_form};
use crate::validation::{At, names};

/// Every source, in the order in which the server counts them.
const COUNTED: [&str; 22] = [
    "hostPath",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "glusterfs",
    "flocker",
    "nfs",
    "rbd",
    "quobyte",
    "cephfs",
    "iscsi",
    "cinder",
    "fc",
    "flexVolume",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "scaleIO",
    "local",
    "storageos",
    "csi",
];

/// Every source, in the order in which the server shows them.
const SHOWN: [&str; 22] = [
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "hostPath",
    "glusterfs",
    "nfs",
    "rbd",
    "quobyte",
    "iscsi",
    "flexVolume",
    "cinder",
    "cephfs",
    "fc",
    "flocker",
    "azureFile",
    "vsphereVolume",
    "azureDisk",
    "photonPersistentDisk",
    "portworxVolume",
    "scaleIO",
    "local",
    "storageos",
    "csi",
];

/// `volume` is the name of the PersistentVolume.
pub(crate) fn exactly_one(spec: At, volume: &str) {
    let mut present = COUNTED.into_iter().filter(|name| !spec.value()[name].is_null());
    let Some(first) = present.next() else { return spec.missing("must specify a volume type") };
    check(spec, first, volume);
    for name in present {
        match name {
            "flexVolume" => check(spec, name, volume),
            _ => spec
                .under(if name == "cephfs" { "cephFS" } else { name })
                .forbidden("may not specify more than 1 volume type"),
        }
    }
}

fn check(spec: At, name: &'static str, volume: &str) {
    let source = spec.field_as(name, if name == "gcePersistentDisk" { "persistentDisk" } else { name });
    if name == "iscsi" && source.field("initiatorName").exists() {
        short_portal(source.field_as("targetPortal", "targetportal"), volume);
    }
    disks::source(name, source);
    match name {
        "azureFile" => _ = source.field("secretNamespace").check(|namespace| _ = namespace.required()),
        "cinder" | "storageos" => {
            _ = source.field("secretRef").check(|secret| _ = secret.field("namespace").required())
        }
        "csi" => csi(source),
        "glusterfs" => {
            source.field("endpointsNamespace").check(|namespace| match namespace.str() {
                "" => namespace.invalid("if the endpointnamespace is set, it must be a valid namespace name"),
                _ => _ = namespace.format(names::dns_label),
            });
        }
        "iscsi" => {
            source.field("secretRef").check(|secret| _ = secret.field("name").required());
        }
        "local" => {
            source.field("path").required().check(disks::no_backsteps);
            forms::needed(spec.field("nodeAffinity"), "Local volume requires node affinity");
        }
        _ => {}
    }
}

fn short_portal(portal: At, volume: &str) {
    if volume.len() + 1 + portal.str().len() > 64 {
        portal.invalid(
            "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is \
            specified.",
        );
    }
}

fn csi(source: At) {
    disks::csi_driver(source.field("driver"));
    source.field("volumeHandle").required();
    for name in
        ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"]
    {
        source.field(name).check(|secret| {
            secret.field("name").required().format(names::dns_subdomain);
            secret.field("namespace").required().format(names::dns_label);
        });
    }
}

/// The source is fixed, but a CSI volume may gain the secret that lets it grow.
pub(super) fn stays(spec: At) {
    const SECRET: &str = "controllerExpandSecretRef";
    let Some(old) = spec.old().filter(|_| spec.changed()) else { return };
    let mut new = spec.value().clone();
    if let Some(csi) = new.get_mut("csi").and_then(|csi| csi.as_object_mut()).filter(|_| old["csi"][SECRET].is_null()) {
        csi.remove(SECRET);
    }
    let spec = spec.holding(&new, Some(old));
    if SHOWN.into_iter().any(|name| spec.field(name).changed()) {
        let diff = go_form::diff_of(spec, &SHOWN);
        spec.under("persistentvolumesource")
            .forbidden(format_args!("spec.persistentvolumesource is immutable after creation\n{diff}"));
    }
}

/// Only the older sources read their mount options from an annotation.
pub(super) fn mount_options(volume: At) {
    const KEY: &str = "volume.beta.kubernetes.io/mount-options";
    const IGNORING: [&str; 9] =
        ["csi", "fc", "flexVolume", "flocker", "hostPath", "local", "portworxVolume", "scaleIO", "storageos"];
    let (annotations, spec) = (volume.field("metadata").field("annotations"), &volume.value()["spec"]);
    if annotations.key(KEY).exists() && COUNTED.iter().all(|name| IGNORING.contains(name) || spec[name].is_null()) {
        annotations.under(KEY).forbidden("may not specify mount options for this volume type");
    }
}

pub(super) fn warn(spec: At) {
    let retired = [
        ("cephfs", "cephfs", 28, 31),
        ("photonPersistentDisk", "photonPersistentDisk", 11, 16),
        ("scaleIO", "scaleIO", 16, 22),
        ("storageos", "storageOS", 22, 25),
        ("glusterfs", "glusterfs", 25, 26),
        ("rbd", "rbd", 28, 31),
    ];
    for (name, shown, deprecated, removed) in retired {
        spec.field_as(name, shown).check(|source| {
            source.warn(format_args!("deprecated in v1.{deprecated}, non-functional in v1.{removed}+"))
        });
    }
}
