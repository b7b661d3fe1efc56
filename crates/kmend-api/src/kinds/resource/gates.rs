//! The fields of this group that feature gates drop.

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use crate::kinds::common::feature_gates::{drop_gated, uses};
use crate::object::Fields;

/// Each gate's fields in the spec of a ResourceSlice.
const OF_SLICE: &[(Gate, &[&str])] = &[
    (Gate::DRAConsumableCapacity, &["devices.allowMultipleAllocations", "devices.capacity.*.requestPolicy"]),
    (
        Gate::DRADeviceBindingConditions,
        &["devices.bindsToNode", "devices.bindingConditions", "devices.bindingFailureConditions"],
    ),
    (Gate::DRADeviceCompatibilityGroups, &["devices.consumesCounters.compatibilityGroups"]),
    (Gate::DRADeviceTaints, &["devices.taints"]),
    (
        Gate::DRAListTypeAttributes,
        &[
            "devices.attributes.*.bools",
            "devices.attributes.*.ints",
            "devices.attributes.*.strings",
            "devices.attributes.*.versions",
        ],
    ),
    (
        Gate::DRANodeAllocatableResources,
        &["devices.nodeAllocatableResourceMappings", "devices.nodeAllocatableResources"],
    ),
    (Gate::DRAOptionalNodeOperations, &["skipNodeOperations"]),
    (
        Gate::DRAPartitionableDevices,
        &[
            "sharedCounters",
            "perDeviceNodeSelection",
            "devices.consumesCounters",
            "devices.nodeName",
            "devices.nodeSelector",
            "devices.allNodes",
        ],
    ),
    (Gate::DRAPartitionableDevicesType, &["partitionTypeAttribute"]),
];

/// The fields of DRAConsumableCapacity in the spec of a claim.
const SHARES: [&str; 3] = [
    "devices.constraints.distinctAttribute",
    "devices.requests.exactly.capacity",
    "devices.requests.firstAvailable.capacity",
];

pub(super) fn drop_from_slice(spec: &mut Fields, old: Option<&Value>) {
    OF_SLICE.iter().for_each(|(gate, paths)| drop_gated(spec, old, *gate, paths));
}

/// Takes the spec of a claim, on its own or in a template.
pub(super) fn drop_from_claim(spec: &mut Fields, old: Option<&Value>) {
    let minor = spec.release().minor();
    if !old.is_some_and(asks_for_shares) {
        // Older releases keep `distinctAttribute`, and then take the gate to be in use (`gated-fields-of-claims`).
        drop_gated(spec, old, Gate::DRAConsumableCapacity, if minor >= 36 { &SHARES } else { &SHARES[1..] });
    }
    if minor >= 35 {
        let paths = ["devices.requests.exactly.tolerations", "devices.requests.firstAvailable.tolerations"];
        drop_gated(spec, old, Gate::DRADeviceTaints, &paths);
    }
    let paths = ["devices.requests.exactly.derivedAttributes", "devices.requests.firstAvailable.derivedAttributes"];
    drop_gated(spec, old, Gate::DRADerivedAttributes, &paths);
}

/// Takes the status of a claim, and the whole stored claim. An allocation keeps its tolerations whatever the gates.
pub(super) fn drop_from_status(status: &mut Fields, old: &Value) {
    let old_status = Some(&old["status"]);
    if !asks_for_shares(&old["spec"]) {
        let paths =
            ["allocation.devices.results.shareID", "allocation.devices.results.consumedCapacity", "devices.shareID"];
        drop_gated(status, old_status, Gate::DRAConsumableCapacity, &paths);
    }
    let paths = [
        "allocation.allocationTimestamp",
        "allocation.devices.results.bindingConditions",
        "allocation.devices.results.bindingFailureConditions",
    ];
    drop_gated(status, old_status, Gate::DRADeviceBindingConditions, &paths);
    drop_gated(status, old_status, Gate::DRAOptionalNodeOperations, &["allocation.devices.results.skipNodeOperations"]);
}

fn asks_for_shares(spec: &Value) -> bool {
    SHARES.iter().any(|path| uses(spec, path))
}
