//! ControllerRevision.

use kmend_merge::tree::to_json;

use crate::strategy::Strategy;
use crate::validation::At;

pub(crate) const CONTROLLER_REVISION: Strategy = Strategy { validate, ..Strategy::PLAIN };

fn validate(revision: At) {
    revision.field("revision").at_least(0);
    let data = revision.field("data");
    if !revision.is_update() && !data.value().is_object() {
        data.missing(if data.exists() { "data must be a valid JSON object" } else { "data is mandatory" });
    }
    // As text, because a `1.0` that was sent is read back as `1`.
    let is_changed = data.old().is_some_and(|old| to_json(old) != to_json(data.value()));
    if is_changed || revision.erased().is_some_and(|erased| erased.respells_raw_data) {
        data.invalid("field is immutable");
    }
}
