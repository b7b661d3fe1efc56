//! The columns of what holds data: ConfigMaps, Secrets, volumes and their drivers.

use kmend_merge::tree::Value;

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE, UNSET};
use crate::object::Read;

const DATA: Column = Column::new("Data", "How many keys it has.", |row| {
    (row.at("data").entries().count() + row.at("binaryData").entries().count()).into()
});
const STATUS: Column = Column::new("Status", "Its phase.", |row| {
    if row.is_deleted() { "Terminating".into() } else { row.text("status.phase").into() }
});
const CAPACITY: Column =
    Column::new("Capacity", "The volume's size.", |row| row.text_or("spec.capacity.storage", "0").into());
const ACCESS_MODES: Column =
    Column::new("Access Modes", "How the volume may be mounted.", |row| access_modes(row.at("spec.accessModes")));
const CLASS: Column = Column::new("StorageClass", "Its storage class.", |row| {
    let annotated = row.at("metadata.annotations")["volume.beta.kubernetes.io/storage-class"].as_str();
    annotated.unwrap_or(row.text("spec.storageClassName")).into()
});
const ATTRIBUTES: Column = Column::new("VolumeAttributesClass", "Its class of attributes.", |row| {
    row.at("spec.volumeAttributesClassName").as_str().unwrap_or(UNSET).into()
});
const VOLUME_MODE: Column =
    Column::new("VolumeMode", "File system or block device.", |row| row.text_or("spec.volumeMode", UNSET).into())
        .wide();

pub(super) const CONFIG_MAP: &[Column] = &[NAME, DATA, AGE];

pub(super) const SECRET: &[Column] =
    &[NAME, Column::new("Type", "What its data is for.", |row| row.text("type").into()), DATA, AGE];

pub(super) const VOLUME: &[Column] = &[
    NAME,
    CAPACITY,
    ACCESS_MODES,
    Column::new("Reclaim Policy", "What becomes of it once released.", |row| {
        row.text("spec.persistentVolumeReclaimPolicy").into()
    }),
    STATUS,
    Column::new("Claim", "The claim that it is bound to.", |row| {
        let claim = format!("{}/{}", row.text("spec.claimRef.namespace"), row.text("spec.claimRef.name"));
        if row.has("spec.claimRef") { claim.into() } else { "".into() }
    }),
    CLASS,
    ATTRIBUTES,
    Column::new("Reason", "Why it has failed.", |row| row.text("status.reason").into()),
    AGE,
    VOLUME_MODE,
];

pub(super) const CLAIM: &[Column] = &[
    NAME,
    STATUS,
    Column::new("Volume", "The volume that it is bound to.", |row| row.text("spec.volumeName").into()),
    CAPACITY.filled_by(|row| once_bound(row, row.text_or("status.capacity.storage", "0").into())),
    ACCESS_MODES.filled_by(|row| once_bound(row, access_modes(row.at("status.accessModes")))),
    CLASS,
    ATTRIBUTES,
    AGE,
    VOLUME_MODE,
];

pub(super) const STORAGE_CLASS: &[Column] = &[
    NAME.filled_by(|row| {
        let marks = ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
        let is_default = marks.iter().any(|mark| row.at("metadata.annotations")[mark] == "true");
        format!("{}{}", row.text("metadata.name"), if is_default { " (default)" } else { "" }).into()
    }),
    Column::new("Provisioner", "What makes its volumes.", |row| row.text("provisioner").into()),
    Column::new("ReclaimPolicy", "What becomes of a released volume.", |row| row.text("reclaimPolicy").into()),
    Column::new("VolumeBindingMode", "When a claim is bound.", |row| row.text("volumeBindingMode").into()),
    Column::new("AllowVolumeExpansion", "Whether volumes may grow.", |row| row.flag("allowVolumeExpansion").into()),
    AGE,
];

pub(super) const ATTRIBUTES_CLASS: &[Column] =
    &[NAME, Column::new("DriverName", "The driver that reads it.", |row| row.text("driverName").into()), AGE];

pub(super) const ATTACHMENT: &[Column] = &[
    NAME,
    Column::new("Attacher", "The driver that attaches.", |row| row.text("spec.attacher").into()).formatted("name"),
    Column::new("PV", "The volume.", |row| row.text("spec.source.persistentVolumeName").into()),
    Column::new("Node", "The node.", |row| row.text("spec.nodeName").into()),
    Column::new("Attached", "Whether it is attached.", |row| row.flag("status.attached").into()).typed("boolean"),
    AGE,
];

pub(super) const CSI_DRIVER: &[Column] = &[
    NAME,
    Column::new("AttachRequired", "Whether volumes are attached first.", |row| row.flag("spec.attachRequired").into())
        .typed("boolean"),
    Column::new("PodInfoOnMount", "Whether a mount names its Pod.", |row| row.flag("spec.podInfoOnMount").into())
        .typed("boolean"),
    Column::new("StorageCapacity", "Whether it reports capacity.", |row| row.flag("spec.storageCapacity").into())
        .typed("boolean"),
    Column::new("TokenRequests", "The audiences of the tokens that it gets.", |row| {
        let requests = row.items("spec.tokenRequests");
        if requests.is_empty() { UNSET.into() } else { words::each(requests, "audience").into() }
    }),
    Column::new("RequiresRepublish", "Whether mounts are renewed.", |row| row.flag("spec.requiresRepublish").into())
        .typed("boolean"),
    Column::new("Modes", "The lifecycles of its volumes.", |row| {
        words::or(words::texts(row.at("spec.volumeLifecycleModes")).join(","), NONE)
    }),
    AGE,
];

pub(super) const CSI_NODE: &[Column] = &[
    NAME,
    Column::new("Drivers", "How many drivers the node has.", |row| row.items("spec.drivers").len().into())
        .typed("integer"),
    AGE,
];

fn once_bound(claim: Row, cell: Value) -> Value {
    if claim.text("spec.volumeName").is_empty() { "".into() } else { cell }
}

fn access_modes(modes: &Value) -> Value {
    let all =
        [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];
    let modes = words::texts(modes);
    words::joined(all.into_iter().filter(|(mode, _)| modes.contains(mode)).map(|(_, short)| short), ",").into()
}
