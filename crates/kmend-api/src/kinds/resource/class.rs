//! DeviceClass, and the selectors and configuration that claims have too.

use kmend_schema::Gate;

use super::collections::bounded;
use crate::cel::{Role, Scope};
use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::repeats::twice_on_update;
use crate::kinds::common::{disks, expression, resource_names};
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy};
use crate::validation::{At, Fault};

pub(crate) const CLASS: Strategy = Strategy {
    prepare,
    generation: Generation::ON_SPEC,
    validate: |class| twice_on_update(class, validate),
    delete_returns_object: true,
    ..Strategy::PLAIN
};

const MOST_BYTES: usize = 10 * 1024;

fn prepare(class: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(class, context.old, Gate::DRAExtendedResource, &["spec.extendedResourceName"]);
    Ok(())
}

fn validate(class: At) {
    let spec = class.field("spec");
    selectors(spec);
    bounded(spec.field("config"), 32, configuration);
    let extended = spec.field("extendedResourceName");
    if extended.exists() && !resource_names::is_extended(extended.str()) {
        extended.invalid("must be a valid extended resource name");
    }
}

/// Selectors that are stored already pass, even if a gate that they need has been turned off since.
pub(super) fn selectors(holder: At) {
    let selectors = holder.field("selectors");
    if selectors.is_update() && !selectors.changed() {
        return;
    }
    bounded(selectors, 32, |selector| {
        let text = selector.field("cel").required().field("expression");
        if text.max_bytes(MOST_BYTES).exists() && text.str().len() <= MOST_BYTES {
            expression::compiles(text, text.str(), Role::DeviceSelector, &mut Scope::new(false));
        }
    });
}

pub(super) fn configuration(config: At) {
    config.field("opaque").required().check(|opaque| {
        disks::csi_driver(opaque.field("driver"));
        let parameters = opaque.field("parameters").check(json_object);
        if !parameters.exists() {
            parameters.missing("");
        }
    });
}

/// What only a driver reads must be a small object.
pub(super) fn json_object(data: At) {
    if kmend_merge::tree::to_json(data.value()).len() > MOST_BYTES {
        data.too_long(MOST_BYTES);
    } else if !data.value().is_object() {
        data.fault_showing(Fault::Invalid, "<value omitted>", "must be a valid JSON object");
    }
}
