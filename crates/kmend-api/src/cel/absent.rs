//! What stands in for CEL in a build without the `cel` feature: no rule can run, so each gives a warning.

pub(crate) mod expression;
mod inputs;

use kmend_merge::tree::Value;
use kmend_schema::Release;

use self::expression::{Environment, Failure, Patch, Unfit};
pub(crate) use self::expression::{Role, is_reserved};
pub(crate) use self::inputs::{Check, Decision, Inputs};
use crate::json_schema::Schema;
use crate::validation::Fault;

const WITHOUT_CEL: &str = "it was built without its `cel` feature";

#[derive(Default)]
pub(crate) struct Effort {}

pub(crate) enum Program {}

impl Program {
    pub(crate) fn can_see(_: &Schema) -> bool {
        true
    }

    pub(crate) fn of_rule(_: &Value, _: &Schema, _: Environment) -> Result<Program, Unfit> {
        Err(Unfit::Beyond(WITHOUT_CEL.to_owned()))
    }

    pub(crate) fn of_message(rule: &Value, schema: &Schema, environment: Environment) -> Result<Program, Unfit> {
        Program::of_rule(rule, schema, environment)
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

    pub(crate) fn check(&mut self, _: &str, _: Role, _: Release) -> Result<(), (Fault, String)> {
        Ok(())
    }

    pub(crate) fn compile(&mut self, source: &str, _: Role) -> Expression {
        Expression { source: source.to_owned() }
    }
}

pub(crate) struct Expression {
    pub(crate) source: String,
}

pub(crate) struct Evaluation<'a>(std::marker::PhantomData<Inputs<'a>>);

impl<'a> Evaluation<'a> {
    pub(crate) fn new(_: Inputs<'a>, _: u64) -> Evaluation<'a> {
        Evaluation(std::marker::PhantomData)
    }

    pub(crate) fn budget(&self) -> Option<u64> {
        Some(u64::MAX)
    }

    pub(crate) fn run(&mut self, _: &Expression) -> Result<Value, Failure> {
        Err(Failure::Beyond(WITHOUT_CEL.to_owned()))
    }

    pub(crate) fn patch(&mut self, _: &Expression, _: Release) -> Result<Patch, Failure> {
        Err(Failure::Beyond(WITHOUT_CEL.to_owned()))
    }

    pub(crate) fn deciding_field(_: Inputs, _: &Expression) -> Option<String> {
        None
    }
}
