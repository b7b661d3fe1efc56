//! The kinds that ration requests. kmend stores them, and rations nothing.

pub(super) mod level;
pub(super) mod schema;

use super::status::STATUS_ALONE;
use crate::check::At;
use crate::kinds::common::repeats::distinct_in;
use crate::rules::{Generation, Part, Rules};

const FLOW_CONTROL: Rules = Rules {
    generation: Generation::ON_SPEC,
    parts: &[Part { validate: validate_status, ..STATUS_ALONE }],
    ..Rules::PLAIN
};

fn validate_status(object: At) {
    let conditions = object.field("status").field("conditions");
    distinct_in(conditions.each(|condition| _ = condition.field("type").required()), "type");
}
