//! CSIDriver, CSINode and CSIStorageCapacity: what drivers say of themselves.

use std::collections::{HashMap, HashSet};

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::repeats::{distinct_in, twice_on_update};
use crate::kinds::common::status::STATUS_ALONE;
use crate::kinds::common::{amounts, disks, forms, go_form};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, meta, names};

const CSI: Strategy = Strategy { put_needs_version: true, delete_returns_object: true, ..Strategy::PLAIN };

pub(crate) const DRIVER: Strategy =
    Strategy { prepare: prepare_driver, rechecks_meta: false, validate: validate_driver, ..CSI };
pub(crate) const NODE: Strategy = Strategy {
    prepare: drop_health,
    validate: validate_node,
    unowned: &["status"],
    subresources: &[Subresource { prepare: drop_health, ..STATUS_ALONE }],
    ..CSI
};
pub(crate) const CAPACITY: Strategy = Strategy { validate: validate_capacity, delete_returns_object: false, ..CSI };

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.storage.v1.CSIDriverSpec", |spec| {
    spec.default("attachRequired", true);
    spec.default("fsGroupPolicy", "ReadWriteOnceWithFSType");
    spec.default("volumeLifecycleModes", ["Persistent"]);
    for name in ["podInfoOnMount", "storageCapacity", "requiresRepublish", "seLinuxMount"] {
        spec.default(name, false);
    }
    // The gate is a release older than the field.
    if spec.release().has(Gate::VolumeLimitScaling) && spec.release().minor() >= 36 {
        spec.default("preventPodSchedulingIfMissing", false);
    }
})];

/// A driver has no generation until its spec first changes.
fn prepare_driver(driver: &mut Fields, context: &mut Context) -> Result<(), Status> {
    for (gate, path) in [
        (Gate::CSIServiceAccountTokenSecrets, "spec.serviceAccountTokenInSecrets"),
        (Gate::MutableCSINodeAllocatableCount, "spec.nodeAllocatableUpdatePeriodSeconds"),
        (Gate::VolumeLimitScaling, "spec.preventPodSchedulingIfMissing"),
    ] {
        drop_gated(driver, context.old, gate, &[path]);
    }
    if let Some(old) = context.old.filter(|old| old["spec"] != *driver.get("spec")) {
        driver.object("metadata").set("generation", old.at("metadata.generation").int().saturating_add(1));
    }
    Ok(())
}

fn validate_driver(driver: At) {
    let spec = driver.field("spec");
    spec.field("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
    let tokens = spec.field("tokenRequests");
    distinct_in(tokens, "audience");
    for lifetime in tokens.items().map(|token| token.field("expirationSeconds")).filter(|lifetime| lifetime.exists()) {
        if lifetime.int() < 600 {
            lifetime.invalid("may not specify a duration less than 10 minutes");
        } else if lifetime.int() > 1 << 32 {
            lifetime.invalid("may not specify a duration larger than 2^32 seconds");
        }
    }
    let modes = spec.field("volumeLifecycleModes");
    modes.each(|mode| _ = mode.reported_at(modes).one_of(&["Persistent", "Ephemeral"]));
    let period = spec.field("nodeAllocatableUpdatePeriodSeconds");
    if period.exists() && period.int() < 10 {
        period.invalid("must be greater than or equal to 10 seconds");
    }
    tokens_in_secrets(spec.field("serviceAccountTokenInSecrets"), tokens);
    spec.field_as("attachRequired", "attachedRequired").immutable();
    modes.immutable();
}

fn tokens_in_secrets(choice: At, tokens: At) {
    let asks_anew = !tokens.is_empty() && (!tokens.is_update() || tokens.changed());
    if choice.exists() && tokens.is_empty() {
        choice.invalid("serviceAccountTokenInSecrets is set but no tokenRequests are specified");
    } else if !choice.exists() && asks_anew && choice.release().has(Gate::CSIServiceAccountTokenSecrets) {
        choice.warn_plainly(
            "spec.serviceAccountTokenInSecrets is unset; if supported by this CSI driver, set to true to prevent \
             possible logging of tokens in volume attributes",
        );
    }
}

fn drop_health(node: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(node, context.old, Gate::CSIVolumeHealth, &["status.storageHealth"]);
    Ok(())
}

fn validate_node(node: At) {
    let drivers = node.field("spec").field("drivers");
    twice_on_update(drivers, |drivers| distinct_in(drivers.each(installed_driver), "name"));
    let installed = drivers.old().map(Read::items).unwrap_or_default();
    let by_name: HashMap<&str, &Value> = installed.iter().map(|old| (old["name"].text(), old)).collect();
    let counts_may_change = node.release().has(Gate::MutableCSINodeAllocatableCount);
    let fixed_part = |driver: &Value| -> Value {
        let fields = driver.entries().filter(|(name, _)| !counts_may_change || *name != "allocatable");
        fields.map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    for driver in drivers.items() {
        let Some(old) = by_name.get(driver.field("name").str()) else { continue };
        go_form::immutable(driver.holding(&fixed_part(driver.value()), Some(&fixed_part(old))).reported_at(drivers));
    }
}

fn installed_driver(driver: At) {
    disks::csi_driver(driver.field("name"));
    let id = driver.field("nodeID").required();
    if id.str().len() > 256 {
        id.invalid("must be 256 characters or less");
    }
    driver.field("allocatable").field("count").at_least(0);
    let mut seen = HashSet::new();
    for key in driver.field("topologyKeys").items().map(|key| key.reported_at(driver)) {
        key.required();
        if !seen.insert(key.str()) {
            key.duplicate();
        }
        key.format(names::qualified);
    }
}

fn validate_capacity(capacity: At) {
    let (topology, class) =
        (capacity.field("nodeTopology").check(meta::label_selector), capacity.field("storageClassName"));
    forms::even_if_empty(class, names::dns_subdomain);
    capacity.field("capacity").check(amounts::not_negative);
    go_form::immutable(topology);
    class.immutable();
}
