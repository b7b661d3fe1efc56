//! The kinds that only hold a template: PodTemplate and ControllerRevision.

use super::{controller, spec, standards};
use crate::check::At;
use crate::context::Context;
use crate::fields::Fields;
use crate::message::Status;
use crate::rules::{Generation, Rules};

pub(super) const POD_TEMPLATE: Rules = Rules {
    prepare: prepare_template,
    generation: Generation::On(&["template"]),
    rechecks_meta: false,
    validate: validate_template,
    confirm: standards::judge_template,
    delete_returns_object: true,
    ..Rules::PLAIN
};

pub(super) const CONTROLLER_REVISION: Rules = Rules { validate: validate_revision, ..Rules::PLAIN };

fn prepare_template(holder: &mut Fields, context: &mut Context) -> Result<(), Status> {
    spec::prepare(&mut holder.object("template"), context.old.map(|old| &old["template"]));
    Ok(())
}

fn validate_template(holder: At) {
    spec::template(holder.field("template"));
    if controller::is_news(holder) {
        spec::warn(holder.field("template"), true);
    }
}

fn validate_revision(revision: At) {
    revision.field("revision").at_least(0);
    let data = revision.field("data");
    if !revision.is_update() && !data.value().is_object() {
        data.missing(if data.exists() { "data must be a valid JSON object" } else { "data is mandatory" });
    }
    data.immutable();
}
