//! The kinds that ration requests. kmend stores them, and rations nothing.

pub(super) mod flow_schema;
pub(super) mod priority_level;

use crate::kinds::common::repeats::distinct_in;
use crate::kinds::common::status::STATUS_ALONE;
use crate::strategy::{Generation, Strategy, Subresource};
use crate::validation::At;

const FLOW_CONTROL: Strategy = Strategy {
    generation: Generation::ON_SPEC,
    subresources: &[Subresource { validate: validate_status, ..STATUS_ALONE }],
    ..Strategy::PLAIN
};

fn validate_status(object: At) {
    let conditions = object.field("status").field("conditions");
    distinct_in(conditions.each(|condition| _ = condition.field("type").required()), "type");
}
