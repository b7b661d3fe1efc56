//! A Pod's volumes.

use foldhash::{HashMap, HashSet};
use kmend_merge::tree::Value;

use super::{files, paths};
use crate::go::Quoted;
use crate::kinds::common::{claims, disks};
use crate::object::{Quantity, Read};
use crate::validation::{At, Fault, meta, names};

/// The volumes that have no fault, by name. A mount of any other is told that it was not found.
pub(super) type Volumes<'a> = HashMap<&'a str, &'a Value>;

/// Of several sources, the first in this order is checked and the others are refused.
const SOURCES: [&str; 30] = [
    "emptyDir",
    "hostPath",
    "gitRepo",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "secret",
    "nfs",
    "iscsi",
    "glusterfs",
    "flocker",
    "persistentVolumeClaim",
    "rbd",
    "cinder",
    "cephfs",
    "quobyte",
    "downwardAPI",
    "fc",
    "flexVolume",
    "configMap",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "storageos",
    "projected",
    "scaleIO",
    "csi",
    "ephemeral",
    "image",
];

/// `pod` is the Pod's name. A template has none.
pub(super) fn validate<'a>(volumes: At<'a>, pod: Option<&str>) -> Volumes<'a> {
    // Before 1.37, a template could leave an image for admission to fill in. One that did may go on so.
    let lacks_image = |volume: &Value| volume.get("image").is_some_and(|image| image["reference"].is_null());
    let needs_images = match volumes.release().minor() {
        ..37 => pod.is_some(),
        _ => !volumes.old().is_some_and(|old| old.items().iter().any(lacks_image)),
    };
    let pod = pod.unwrap_or_default();
    let generated: HashSet<String> = (volumes.value().items().iter())
        .filter(|volume| !pod.is_empty() && volume.get("ephemeral").is_some())
        .map(|volume| format!("{pod}-{}", volume["name"].text()))
        .collect();
    let mut sound = Volumes::default();
    for volume in volumes.items() {
        let (name, faults) = (volume.field("name"), volume.faults());
        sources(volume, pod, needs_images);
        name.required().format(names::dns_label);
        if sound.contains_key(name.str()) {
            name.duplicate();
        }
        if volume.faults() == faults {
            sound.insert(name.str(), volume.value());
        }
        let claim = volume.field("persistentVolumeClaim").field("claimName");
        if generated.contains(claim.str()) {
            claim.invalid("must not reference a PVC that gets created for an ephemeral volume");
        }
    }
    sound
}

fn sources(volume: At, pod: &str, needs_image: bool) {
    let fields: Vec<&str> = volume.value().entries().map(|(name, _)| name.as_str()).collect();
    let mut given = SOURCES.into_iter().filter(|name| fields.contains(name));
    let Some(first) = given.next() else { return volume.missing("must specify a volume type") };
    if first == "image" && needs_image {
        volume.field("image").field("reference").required();
    }
    source(first, volume, pod);
    for name in given {
        let shown = match name {
            "cephfs" => "cephFS",
            "downwardAPI" => "downwarAPI",
            _ => name,
        };
        volume.under(shown).forbidden("may not specify more than 1 volume type");
    }
}

fn source(name: &'static str, volume: At, pod: &str) {
    let (source, volume_name) = (volume.field(name), volume.field("name"));
    match name {
        "emptyDir" if Quantity::of(&source.value()["sizeLimit"]).signum() < 0 => {
            source.field("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
        }
        "gitRepo" => {
            source.field("repository").required();
            paths::descending(source.field("directory"));
        }
        "secret" => files::keyed(source, "secretName"),
        "configMap" => files::keyed(source, "name"),
        "downwardAPI" => files::downward(source),
        "projected" => files::projected(source),
        "image" => _ = source.field("pullPolicy").required().one_of(&["Always", "IfNotPresent", "Never"]),
        "persistentVolumeClaim" => _ = source.field("claimName").required(),
        "csi" => {
            disks::csi_driver(source.field("driver"));
            let secret = source.field("nodePublishSecretRef");
            secret.check(|secret| {
                _ = secret.field("name").required().reported_at(source.under("name")).format(names::dns_subdomain)
            });
        }
        "ephemeral" => {
            source.field("volumeClaimTemplate").required().check(claim_template);
            let claim = format!("{pod}-{}", volume_name.str());
            for problem in names::dns_subdomain(&claim).iter().filter(|_| !pod.is_empty() && !volume_name.is_empty()) {
                volume_name.invalid(format_args!("PVC name {}: {problem}", Quoted(&claim)));
            }
        }
        "gcePersistentDisk" => disks::source(name, volume.field_as(name, "persistentDisk")),
        _ => disks::source(name, source),
    }
    let (initiator, portal) = (&source.value()["initiatorName"], source.value()["targetPortal"].text());
    if !initiator.is_null() && volume_name.str().len() + 1 + portal.len() > 64 {
        let detail = "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if \
            iscsi.initiatorName is specified.";
        volume_name.fault(Fault::Invalid, detail);
    }
}

fn claim_template(template: At) {
    let metadata = template.field("metadata");
    metadata.field("annotations").check(meta::annotations);
    metadata.field("labels").check(meta::labels);
    for (name, _) in metadata.value().entries().filter(|(name, _)| !matches!(name.as_str(), "annotations" | "labels")) {
        metadata.under_name(if name == "uid" { "uID" } else { name }).forbidden("cannot be set");
    }
    claims::claim_spec(template.field("spec"));
}
