//! The `matchConditions` of a webhook or a policy: `plugin/webhook/matchconditions` in Kubernetes.

use std::sync::OnceLock;

use kmend_merge::tree::Value;

use super::{Review, Versioned};
use crate::cel::expression::Failure;
use crate::cel::{Evaluation, Expression, Inputs, Role, Scope};
use crate::go::Quoted;
use crate::object::Read;

/// What all conditions of one webhook or policy may cost together.
const BUDGET: u64 = 2_500_000;

pub(in crate::admission) const OUT_OF_BUDGET: &str =
    "validation failed due to running out of cost budget, no further validation rules will be run";

/// They are compiled when a request first gets as far as them.
pub(in crate::admission) struct Conditions {
    sources: Vec<String>,
    has_parameters: bool,
    compiled: OnceLock<Vec<Expression>>,
}

impl Conditions {
    /// Of a webhook, or of a policy's `spec`.
    pub(in crate::admission) fn of(holder: &Value) -> Conditions {
        let sources = holder["matchConditions"].items().iter().map(|each| each["expression"].text().to_owned());
        Conditions {
            sources: sources.collect(),
            has_parameters: !holder["paramKind"].is_null(),
            compiled: OnceLock::new(),
        }
    }

    /// Whether all of them hold. One that is false outweighs any error; what to do with an error is a matter of the
    /// `failurePolicy`. `params` is null for a webhook.
    pub(in crate::admission) fn hold(
        &self,
        review: &Review,
        versioned: &Versioned,
        params: &Value,
    ) -> Result<bool, String> {
        if self.sources.is_empty() {
            return Ok(true);
        }
        let compiled = self.compiled.get_or_init(|| {
            let mut scope = Scope::new(self.has_parameters);
            self.sources.iter().map(|source| scope.compile(source, Role::MatchCondition)).collect()
        });
        // Here the server converts `kind` and leaves `resource` as it was asked for.
        let as_asked = &versioned.request["requestResource"];
        let request = (versioned.request["resource"] != *as_asked).then(|| {
            let mut request = versioned.request.clone();
            request["resource"] = as_asked.clone();
            request
        });
        review.with_authorizer(|authorizer| {
            let inputs = Inputs {
                object: &versioned.object,
                old_object: &versioned.old_object,
                params,
                request: request.as_ref().unwrap_or(&versioned.request),
                namespace: &Value::Null,
                authorizer: Some(authorizer),
                variables: &[],
            };
            all_hold(compiled, Evaluation::new(inputs, BUDGET), review)
        })
    }
}

fn all_hold<'a>(conditions: &'a [Expression], mut evaluation: Evaluation<'a>, review: &Review) -> Result<bool, String> {
    let (mut hold, mut errors) = (true, Vec::new());
    for condition in conditions {
        match evaluation.run(condition) {
            _ if evaluation.budget().is_none() => return Err(OUT_OF_BUDGET.to_owned()),
            Ok(truth) => hold &= truth != false,
            Err(Failure::Beyond(why)) => {
                review.warn_unchecked("match condition", condition, &why);
                hold = false;
            }
            Err(error) => errors.extend(Some(error.to_string()).filter(|error| !errors.contains(error))),
        }
    }
    match errors.as_slice() {
        [only] if hold => Err(only.clone()),
        [_, ..] if hold => Err(format!("[{}]", errors.join(", "))),
        _ => Ok(hold),
    }
}

impl Review<'_, '_> {
    /// An expression that kmend cannot run refuses nothing, and does not pass in silence.
    pub(in crate::admission) fn warn_unchecked(&self, what: &str, expression: &Expression, why: &str) {
        let source = Quoted(expression.source.trim());
        self.attributes.warn(format!("kmend did not check the {what} {source}, as a cluster would: {why}"));
    }
}
