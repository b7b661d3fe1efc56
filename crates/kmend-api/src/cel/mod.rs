//! CEL as Kubernetes runs it.
//!
//! The `cel` crate parses. It checks no types and counts no cost, while the server refuses definitions and objects for
//! both, so its tree is checked, priced and evaluated here, over the object's own JSON.

mod check;
mod cost;
mod depth;
mod device;
mod effort;
mod estimate;
mod eval;
mod evaluation;
pub(crate) mod expression;
mod inputs;
mod library;
mod literals;
mod loops;
mod patch;
mod scope;
mod shape;
mod syntax;
mod trail;
mod tree;
mod ty;
mod value;

use kmend_merge::tree::Value;

use self::check::Checker;
pub(crate) use self::effort::Effort;
pub(crate) use self::evaluation::{Evaluation, Expression};
pub(crate) use self::expression::{Role, is_reserved};
pub(crate) use self::inputs::{Check, Decision, Inputs};
pub(crate) use self::scope::Scope;
use self::tree::Node;
use self::ty::Ty;
use self::value::Val;
use crate::cel::expression::{Environment, Failure, Unfit};
use crate::json_schema::Schema;
use crate::object::Read;

/// An expression that is ready to run.
pub(crate) struct Program {
    root: Node,
    uses_old_self: bool,
    old_self_is_optional: bool,
}

impl Program {
    /// Whether rules can read a value of this schema. One of no type has no place in CEL.
    pub(crate) fn can_see(schema: &Schema) -> bool {
        shape::is_visible(schema)
    }

    /// The `rule` of an entry of `x-kubernetes-validations`.
    pub(crate) fn of_rule(rule: &Value, schema: &Schema, environment: Environment) -> Result<Program, Unfit> {
        let program = Program::compile(rule, "rule", "", schema, environment)?;
        program.giving(&ty::BOOL, "cel expression must evaluate to a bool")
    }

    /// Its `messageExpression`.
    pub(crate) fn of_message(rule: &Value, schema: &Schema, environment: Environment) -> Result<Program, Unfit> {
        let program = Program::compile(rule, "messageExpression", "messageExpression ", schema, environment)?;
        // The server types `oldSelf` here as in the rule, but never makes its value optional.
        Program { old_self_is_optional: false, ..program }
            .giving(&ty::STRING, "messageExpression must evaluate to a string")
    }

    fn compile(
        rule: &Value,
        field: &str,
        prefix: &str,
        schema: &Schema,
        environment: Environment,
    ) -> Result<Program, Unfit> {
        let source = rule[field].text();
        let failed = |problem| Unfit::Refused(format!("{prefix}compilation failed: {problem}"));
        let old_self_is_optional = rule["optionalOldSelf"].flag();
        let checked = syntax::parsed(source, |parsed| {
            let mut checker = Checker::default();
            checker.environment = environment;
            let own = checker.type_of(schema);
            checker.declare("self", own.clone());
            checker.declare("oldSelf", if old_self_is_optional { Ty::optional(own) } else { own });
            let root = checker.whole(parsed, source)?;
            Ok((literals::unusable(&root), root, checker.names_old_self))
        });
        let (unusable, root, uses_old_self) = checked.map_err(failed)?;
        if let Some(problem) = unusable {
            let stage = if prefix.is_empty() { "program " } else { prefix };
            return Err(Unfit::Refused(format!("{stage}instantiation failed: {problem}")));
        }

        Ok(Program { root, uses_old_self, old_self_is_optional })
    }

    fn giving(self, wanted: &Ty, otherwise: &str) -> Result<Program, Unfit> {
        if self.root.ty == *wanted { Ok(self) } else { Err(Unfit::Refused(otherwise.to_owned())) }
    }

    pub(crate) fn uses_old_self(&self) -> bool {
        self.uses_old_self
    }

    /// The most that it can cost to run it on `repeats` values, or on as many as a request can hold.
    pub(crate) fn estimate(&self, schema: &Schema, repeats: Option<u64>) -> u64 {
        estimate::cost(&self.root, schema).saturating_mul(repeats.unwrap_or_else(|| shape::most_in_a_request(schema)))
    }

    /// What it gives, a boolean or a string, and what that cost.
    pub(crate) fn run(
        &self,
        value: &Value,
        old: Option<&Value>,
        schema: &Schema,
        effort: &mut Effort,
    ) -> (Result<Value, Failure>, u64) {
        let old = old.map(|old| Val::stored(old, schema)).transpose();
        let old = match self.old_self_is_optional {
            true => old.map(Val::optional),
            false => old.and_then(|old| old.ok_or_else(|| "no such attribute(s): oldSelf".into())),
        };
        let (outcome, cost) = eval::run(&self.root, vec![Val::stored(value, schema), old], effort);
        (outcome.map(|answer| answer.text().map_or(matches!(answer, Val::Bool(true)).into(), Value::from)), cost)
    }
}
