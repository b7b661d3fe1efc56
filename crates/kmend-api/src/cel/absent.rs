//! What stands in for CEL in a build without the `cel` feature: no rule can run, so each gives a warning.

pub(crate) mod expression;

use serde_json::Value;

use self::expression::{Failure, Unfit};
pub(crate) use self::expression::{Role, is_reserved};
use crate::json_schema::Schema;
use crate::validation::Fault;

#[derive(Default)]
pub(crate) struct Effort {}

pub(crate) enum Program {}

impl Program {
    pub(crate) fn can_see(_: &Schema) -> bool {
        true
    }

    pub(crate) fn of_rule(_: &Value, _: &Schema) -> Result<Program, Unfit> {
        Err(Unfit::Beyond("it was built without its `cel` feature".to_owned()))
    }

    pub(crate) fn of_message(rule: &Value, schema: &Schema) -> Result<Program, Unfit> {
        Program::of_rule(rule, schema)
    }

    pub(crate) fn uses_old_self(&self) -> bool {
        match *self {}
    }

    pub(crate) fn estimate(&self, _: &Schema, _: Option<u64>) -> u64 {
        match *self {}
    }

    pub(crate) fn run(
        &self,
        _: &Value,
        _: Option<&Value>,
        _: &Schema,
        _: &mut Effort,
    ) -> (Result<Value, Failure>, u64) {
        match *self {}
    }
}

/// The expressions of admission and of device selectors all pass.
pub(crate) struct Scope;

impl Scope {
    pub(crate) fn new(_: bool) -> Scope {
        Scope
    }

    pub(crate) fn check(&mut self, _: &str, _: Role) -> Result<(), (Fault, String)> {
        Ok(())
    }
}
