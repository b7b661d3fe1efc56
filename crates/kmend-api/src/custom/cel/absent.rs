//! What stands in for CEL in a build without the `cel` feature: no rule can run, so each gives a warning.

use serde_json::Value;

use super::expression::{Failure, Role, Unfit};
use super::schema::Schema;
use crate::check::Fault;

#[derive(Default)]
pub(super) struct Effort {}

pub(super) enum Program {}

impl Program {
    pub(super) fn can_see(_: &Schema) -> bool {
        true
    }

    pub(super) fn of_rule(_: &Value, _: &Schema) -> Result<Program, Unfit> {
        Err(Unfit::Beyond("it was built without its `cel` feature".to_owned()))
    }

    pub(super) fn of_message(rule: &Value, schema: &Schema) -> Result<Program, Unfit> {
        Program::of_rule(rule, schema)
    }

    pub(super) fn uses_old_self(&self) -> bool {
        match *self {}
    }

    pub(super) fn estimate(&self, _: &Schema, _: Option<u64>) -> u64 {
        match *self {}
    }

    pub(super) fn run(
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
