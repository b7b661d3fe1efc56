//! ControllerRevision.

use crate::strategy::Strategy;
use crate::validation::At;

pub(crate) const CONTROLLER_REVISION: Strategy = Strategy { validate, ..Strategy::PLAIN };

fn validate(revision: At) {
    revision.field("revision").at_least(0);
    let data = revision.field("data");
    if !revision.is_update() && !data.value().is_object() {
        data.missing(if data.exists() { "data must be a valid JSON object" } else { "data is mandatory" });
    }
    data.immutable();
}
