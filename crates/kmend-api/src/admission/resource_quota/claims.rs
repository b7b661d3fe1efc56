//! What a PersistentVolumeClaim and a ResourceClaim use of a quota.

use kmend_merge::tree::Value;

use crate::kinds::core::persistent_volume::claim::class_of;
use crate::kinds::core::pod_spec::totals::{Amounts, add, raise};
use crate::object::{Quantity, Read};

/// What follows the name of a DeviceClass in a quota.
pub(super) const DEVICES: &str = ".deviceclass.resource.k8s.io/devices";
/// What stands between the name of a StorageClass and a resource.
const OF_CLASS: &str = ".storageclass.storage.k8s.io/";
/// What a request for all devices is charged: the most that one claim can get.
const ALL_DEVICES: i64 = 32;

pub(super) fn volumes_count_towards(name: &str) -> bool {
    matches!(name.rsplit(OF_CLASS).next(), Some("persistentvolumeclaims" | "requests.storage"))
}

pub(super) fn attributes_classes(claim: &Value) -> [&Value; 3] {
    [
        "spec.volumeAttributesClassName",
        "status.currentVolumeAttributesClassName",
        "status.modifyVolumeStatus.targetVolumeAttributesClassName",
    ]
    .map(|path| claim.at(path))
}

/// A claim uses what it asks for or, if that is more, what it has been given.
pub(super) fn volume_usage(claim: &Value) -> Amounts {
    let [asked, given] = ["spec.resources.requests.storage", "status.allocatedResources.storage"]
        .map(|path| Quantity::of(claim.at(path)));
    let storage = if given > asked { given } else { asked }.rounded_up(0);
    let mut usage = Amounts::from([("requests.storage".to_owned(), storage)]);
    if let Some(class) = class_of(claim).filter(|class| !class.is_empty()) {
        usage.insert(format!("{class}{OF_CLASS}persistentvolumeclaims"), 1.into());
        usage.insert(format!("{class}{OF_CLASS}requests.storage"), storage);
    }
    usage
}

/// A request with alternatives is charged the most that any of them takes of each class.
pub(super) fn device_usage(claim: &Value) -> Amounts {
    let mut usage = Amounts::new();
    for request in claim.at("spec.devices.requests").items() {
        let mut most = Amounts::new();
        for choice in request["firstAvailable"].items().iter().chain(request.get("exactly")) {
            let count = if choice["allocationMode"] == "All" { ALL_DEVICES } else { choice["count"].int() };
            raise(&mut most, &[(format!("{}{DEVICES}", choice["deviceClassName"].text()), count.into())].into());
        }
        add(&mut usage, &most);
    }
    usage
}
