//! Runs one policy's expressions on a request, with one value of `params`.

use kmend_merge::tree::Value;

use super::policy::{Policy, Validation};
use crate::admission::matching::{OUT_OF_BUDGET, Review, Versioned};
use crate::cel::expression::{COST_LIMIT, Failure};
use crate::cel::{Evaluation, Expression, Inputs};
use crate::object::Read;
use crate::request::Status;

/// What the validations and their messages may cost together, and the audit annotations once more.
const BUDGET: u64 = 10_000_000;
const LONGEST_MESSAGE: usize = 5 * 1024;

pub(super) struct Validator<'v, 'a> {
    pub(super) policy: &'v Policy,
    review: &'v Review<'v, 'a>,
    versioned: &'v Versioned,
    params: &'v Value,
    namespace: &'v Value,
}

/// A validation that is false, or a failure that the policy does not ignore.
pub(super) struct Denial<'v> {
    pub(super) message: String,
    pub(super) reason: &'v str,
    pub(super) expression: Option<&'v Expression>,
    /// Whether it refuses the request even if the binding only warns or audits.
    pub(super) overrides_actions: bool,
}

impl<'v> Denial<'v> {
    pub(super) fn of(message: impl ToString) -> Denial<'v> {
        Denial { message: message.to_string(), reason: "", expression: None, overrides_actions: false }
    }
}

type Outcomes = Vec<Result<Value, Failure>>;

impl<'v, 'a> Validator<'v, 'a> {
    pub(super) fn new(
        policy: &'v Policy,
        review: &'v Review<'v, 'a>,
        versioned: &'v Versioned,
        params: &'v Value,
    ) -> Result<Validator<'v, 'a>, Status> {
        let namespace = if review.attributes.namespace().is_empty() { &Value::Null } else { review.namespace()? };
        Ok(Validator { policy, review, versioned, params, namespace })
    }

    pub(super) fn denials(&self) -> Vec<Denial<'v>> {
        let judged = match self.policy.conditions.hold(self.review, self.versioned, self.params) {
            Ok(true) => self.judge().ok_or_else(|| OUT_OF_BUDGET.to_owned()),
            Ok(false) => Ok(Vec::new()),
            Err(problem) => Err(problem),
        };
        judged.unwrap_or_else(|problem| Vec::from_iter(self.failure(problem, None)))
    }

    /// The field of the request's own object that has led to a denial, if that can be told.
    pub(super) fn field_at_fault(&self, denial: &Denial) -> Option<String> {
        let request = &self.versioned.request;
        let expression = denial.expression.filter(|_| request["kind"] == request["requestKind"])?;
        self.review.with_authorizer(|authorizer| {
            Evaluation::deciding_field(Inputs { authorizer: Some(authorizer), ..self.inputs() }, expression)
        })
    }

    fn inputs(&self) -> Inputs<'v> {
        let Versioned { object, old_object, request, .. } = self.versioned;
        let (params, namespace, variables) = (self.params, self.namespace, self.policy.variables());
        Inputs { object, old_object, params, request, namespace, authorizer: None, variables }
    }

    /// Gives `None` if the budget runs out.
    fn judge(&self) -> Option<Vec<Denial<'v>>> {
        let compiled = self.policy.body();
        let (outcomes, budget) = self.review.with_authorizer(|authorizer| {
            let tests = compiled.validations.iter().map(|validation| Some(&validation.test));
            run(Inputs { authorizer: Some(authorizer), ..self.inputs() }, tests, BUDGET)
        })?;
        let messages = self.messages(&outcomes, budget);
        let mut denials = Vec::new();
        for (at, (validation, outcome)) in compiled.validations.iter().zip(outcomes).enumerate() {
            let test = &validation.test;
            denials.extend(match (outcome, &messages) {
                (Err(failure), _) => self.failed(failure, test, "validation"),
                (_, None) => self.failure(format!("failed messageExpression: {OUT_OF_BUDGET}"), Some(test)),
                (Ok(Value::Bool(true)), _) => None,
                (_, Some(messages)) => Some(broken(validation, &messages[at])),
            });
        }
        if !compiled.annotations.is_empty() {
            let (outcomes, _) = run(self.inputs(), compiled.annotations.iter().map(Some), BUDGET)?;
            let failures = outcomes.into_iter().zip(&compiled.annotations);
            let failures = failures.filter_map(|(outcome, each)| self.failed(outcome.err()?, each, "audit annotation"));
            denials.extend(failures.map(|denial| Denial { overrides_actions: true, ..denial }));
        }
        Some(denials)
    }

    /// The server works out every message, and fails if they cost too much. That is left out here where no message is
    /// needed and the budget cannot run out.
    fn messages(&self, outcomes: &Outcomes, budget: u64) -> Option<Outcomes> {
        let compiled = self.policy.body();
        let messages = compiled.validations.iter().map(|validation| validation.message_expression.as_ref());
        let count = messages.clone().flatten().count();
        let most = if count == 0 { 0 } else { (count + self.policy.variables().len()) as u64 * (COST_LIMIT + 1) };
        if most <= budget && outcomes.iter().all(|outcome| matches!(outcome, Ok(Value::Bool(true)))) {
            return Some(Vec::new());
        }
        run(self.inputs(), messages, budget).map(|(messages, _)| messages)
    }

    fn failed(&self, failure: Failure, expression: &'v Expression, what: &str) -> Option<Denial<'v>> {
        let Failure::Beyond(why) = failure else { return self.failure(failure, Some(expression)) };
        self.review.warn_unchecked(what, expression, &format!("in the policy {}, {why}", self.policy.name));
        None
    }

    fn failure(&self, problem: impl ToString, expression: Option<&'v Expression>) -> Option<Denial<'v>> {
        (!self.policy.ignores_failures).then(|| Denial { expression, ..Denial::of(problem) })
    }
}

/// What each expression gives, and what is left of the budget, unless that runs out. A missing one gives null.
fn run<'e, 'x: 'e>(
    inputs: Inputs<'e>,
    expressions: impl Iterator<Item = Option<&'x Expression>>,
    budget: u64,
) -> Option<(Outcomes, u64)> {
    let mut evaluation = Evaluation::new(inputs, budget);
    let outcomes = expressions.map(|expression| {
        let outcome = expression.map_or(Ok(Value::Null), |expression| evaluation.run(expression));
        evaluation.budget().map(|_| outcome)
    });
    outcomes.collect::<Option<_>>().zip(evaluation.budget())
}

/// A computed message counts only if it is one short line.
fn broken<'v>(validation: &'v Validation, computed: &Result<Value, Failure>) -> Denial<'v> {
    let computed = computed.as_ref().map_or("", |message| message.text().trim());
    let is_usable = (1..=LONGEST_MESSAGE).contains(&computed.len()) && !computed.contains('\n');
    let message = if is_usable { computed } else { &validation.message };
    Denial { reason: &validation.reason, expression: Some(&validation.test), ..Denial::of(message) }
}
