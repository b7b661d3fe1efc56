//! PodTemplate.

use super::pod_spec;
use crate::kinds::common::workload;
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy};
use crate::validation::At;

pub(crate) const POD_TEMPLATE: Strategy = Strategy {
    prepare,
    generation: Generation::On(&["template"]),
    rechecks_meta: false,
    validate,
    delete_returns_object: true,
    ..Strategy::PLAIN
};

fn prepare(holder: &mut Fields, context: &mut Context) -> Result<(), Status> {
    pod_spec::prepare(&mut holder.object("template"), context.old.map(|old| &old["template"]));
    Ok(())
}

fn validate(holder: At) {
    pod_spec::template(holder.field("template"));
    if workload::is_news(holder) {
        pod_spec::warn(holder.field("template"), true);
    }
}
