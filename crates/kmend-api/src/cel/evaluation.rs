//! Runs the expressions of admission: `plugin/cel` in Kubernetes, with its lazy `variables` and its budget.

use kmend_merge::tree::Value;
use kmend_schema::Release;

use super::effort::Effort;
use super::eval::{self, Composition};
use super::expression::{Failure, Patch};
use super::inputs::Inputs;
use super::patch;
use super::trail::{Reads, Trail};
use super::tree::Node;
use super::value::{Outcome, Stage, Val};

/// An expression of a webhook or a policy, compiled by a [`Scope`](super::Scope).
pub(crate) struct Expression {
    pub(crate) source: String,
    /// The server checks an expression before it stores it, so only one from elsewhere can have a problem here.
    pub(super) root: Result<Node, String>,
}

/// One round of expressions. They share a budget, and each of the policy's variables is worked out at most once.
pub(crate) struct Evaluation<'a> {
    /// The values of what a [`Scope`](super::Scope) declares, in its order.
    globals: Vec<Outcome<'a>>,
    variables: Variables<'a>,
    effort: Effort,
    budget: Option<u64>,
}

struct Variables<'a> {
    inputs: Inputs<'a>,
    /// The value of each variable that has been read, and the fields that it came from.
    known: Vec<Option<(Outcome<'a>, Reads)>>,
    /// What they have cost since the budget was last charged.
    cost: u64,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(inputs: Inputs<'a>, budget: u64) -> Evaluation<'a> {
        let variables = Variables { inputs, known: vec![None; inputs.variables.len()], cost: 0 };
        Evaluation { globals: globals(inputs), variables, effort: Effort::default(), budget: Some(budget) }
    }

    /// What is left to spend, or `None` once the expressions have cost too much.
    pub(crate) fn budget(&self) -> Option<u64> {
        self.budget
    }

    /// What an expression gives: a boolean, a string or null. An error is in the server's words.
    pub(crate) fn run(&mut self, expression: &'a Expression) -> Result<Value, Failure> {
        Ok(match self.value(expression)? {
            Val::Bool(truth) => truth.into(),
            other => other.text().map_or(Value::Null, Value::from),
        })
    }

    /// What the expression of a mutation gives.
    pub(crate) fn patch(&mut self, expression: &'a Expression, release: Release) -> Result<Patch, Failure> {
        patch::of(&self.value(expression)?, release)
    }

    fn value(&mut self, expression: &'a Expression) -> Outcome<'a> {
        let root = expression.root.as_ref().map_err(|problem| format!("compilation error: {problem}"))?;
        let (outcome, cost) = eval::compose(root, &mut self.globals, &mut self.effort, &mut self.variables, None);
        let cost = cost.saturating_add(std::mem::take(&mut self.variables.cost));
        self.budget = self.budget.and_then(|budget| budget.checked_sub(cost));
        outcome.map_err(|failure| failure.within(format_args!("expression '{}' resulted in error", expression.source)))
    }

    /// The field of `object` that decides an expression, if there is one: `spec.containers[1].image`.
    pub(crate) fn deciding_field(inputs: Inputs<'a>, expression: &'a Expression) -> Option<String> {
        let Evaluation { mut globals, mut variables, mut effort, .. } = Evaluation::new(inputs, 0);
        let mut trail = Trail::through(inputs.object);
        _ = eval::compose(expression.root.as_ref().ok()?, &mut globals, &mut effort, &mut variables, Some(&mut trail));
        trail.field()
    }
}

fn globals(inputs: Inputs<'_>) -> Vec<Outcome<'_>> {
    let json = [inputs.object, inputs.old_object, inputs.params, inputs.request, inputs.namespace];
    let checks = [(Stage::Authorizer, "authorizer"), (Stage::Resource, "authorizer.requestResource")];
    let check = |(stage, name)| match inputs.authorizer {
        Some(check) => Ok(Val::Check(stage, check.clone())),
        None => Err(format!("no such attribute(s): {name}").into()),
    };
    json.into_iter().map(|value| Ok(Val::json(value))).chain(checks.map(check)).chain([Ok(Val::Null)]).collect()
}

impl<'a> Composition<'a> for Variables<'a> {
    fn names(&self) -> Vec<&'a str> {
        self.inputs.variables.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn get(&mut self, name: &str, effort: &mut Effort, mut trail: Option<&mut Trail>) -> Option<Outcome<'a>> {
        let at = self.inputs.variables.iter().rposition(|(known, _)| known == name)?;
        let mark = trail.as_ref().map_or(0, |trail| trail.mark());
        if let Some((outcome, reads)) = &self.known[at] {
            trail.into_iter().for_each(|trail| trail.repeat(reads));
            return Some(outcome.clone());
        }
        // This is what it finds if it names itself.
        self.known[at] = Some((Err("it depends on itself".into()), Reads::default()));
        let outcome = match &self.inputs.variables[at].1.root {
            Ok(root) => {
                let (outcome, cost) =
                    eval::compose(root, &mut globals(self.inputs), effort, self, trail.as_deref_mut());
                self.cost = self.cost.saturating_add(cost);
                outcome
                    .map_err(|failure| failure.within(format_args!("composited variable {name:?} fails to evaluate")))
            }
            Err(why) => Err(format!("composited variable {name:?} fails to compile: {why}").into()),
        };
        self.known[at] = Some((outcome.clone(), trail.map(|trail| trail.since(mark)).unwrap_or_default()));
        Some(outcome)
    }
}
