//! DeviceClass, and the selectors and configuration that claims have too.

use crate::cel::{Role, Scope};
use crate::kinds::common::forms::at_most;
use crate::kinds::common::repeats::twice_on_update;
use crate::kinds::common::{disks, expression};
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

/// Extended resources are not yet backed by devices.
fn prepare(class: &mut Fields, _: &mut Context) -> Result<(), Status> {
    class.object("spec").remove("extendedResourceName");
    Ok(())
}

fn validate(class: At) {
    let spec = class.field("spec");
    selectors(spec);
    at_most(spec.field("config"), 32).each(configuration);
}

pub(super) fn selectors(holder: At) {
    for selector in at_most(holder.field("selectors"), 32).items() {
        let text = selector.field("cel").required().field("expression");
        if text.max_bytes(MOST_BYTES).exists() && text.str().len() <= MOST_BYTES {
            expression::compiles(text, text.str(), Role::DeviceSelector, &mut Scope::new(false));
        }
    }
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
    if kmend_manifest::to_json(data.value()).len() > MOST_BYTES {
        data.too_long(MOST_BYTES);
    } else if !data.value().is_object() {
        data.fault_showing(Fault::Invalid, "<value omitted>", "must be a valid JSON object");
    }
}
