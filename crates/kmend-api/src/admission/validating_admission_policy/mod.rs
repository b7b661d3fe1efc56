//! ValidatingAdmissionPolicy: judges a request by each policy that matches it, once for each binding and parameter.
//!
//! A real server takes its policies in no fixed order, and tells the first denial. kmend takes them by name.

mod policy;
mod validator;

use std::sync::Arc;

use self::policy::{Compiled, Policy};
use self::validator::{Denial, Validator};
use super::matching::{Binding, Policies, Review, VALIDATING, check_parameter_rights};
use super::{Attributes, Plugin};
use crate::request::{Cause, Refusal, Status};

pub(super) struct ValidatingAdmissionPolicy(Policies<Compiled>);

impl Default for ValidatingAdmissionPolicy {
    fn default() -> ValidatingAdmissionPolicy {
        ValidatingAdmissionPolicy(Policies::new(VALIDATING))
    }
}

impl Plugin for ValidatingAdmissionPolicy {
    fn name(&self) -> &str {
        "ValidatingAdmissionPolicy"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        check_parameter_rights(attributes, VALIDATING)?;
        let mut judge = Judge { review: &Review::new(attributes), refusal: None };
        for (policy, bindings) in self.0.for_request(attributes)? {
            judge.by_policy(&policy, &bindings)?;
        }
        judge.refusal.map_or(Ok(()), Err)
    }
}

/// It goes on after the first denial, since other bindings may have warnings to give.
struct Judge<'r, 'a> {
    review: &'r Review<'r, 'a>,
    refusal: Option<Status>,
}

impl Judge<'_, '_> {
    fn by_policy(&mut self, policy: &Policy, bindings: &[Arc<Binding>]) -> Result<(), Status> {
        let review = self.review;
        let (matched, parameter_resource) = match policy.matches(review) {
            Ok(Some(configured)) => configured,
            Ok(None) => return Ok(()),
            Err(problem) => {
                self.misconfigured(policy, None, &problem);
                return Ok(());
            }
        };
        for binding in bindings {
            let parameters = binding.parameters(parameter_resource.as_ref(), review).unwrap_or_else(|problem| {
                self.misconfigured(policy, Some(binding), &problem);
                Vec::new()
            });
            for params in &parameters {
                match review.versioned(matched) {
                    Ok(versioned) => self.by_binding(&Validator::new(policy, review, &versioned, params)?, binding),
                    Err(status) => {
                        let problem = format!("failed to convert object version: {status}");
                        self.misconfigured(policy, Some(binding), &problem);
                    }
                }
            }
        }
        Ok(())
    }

    fn by_binding(&mut self, validator: &Validator, binding: &Binding) {
        let policy = validator.policy;
        for denial in validator.denials() {
            if binding.denies || denial.overrides_actions {
                self.refuse(policy, Some(binding), &denial, || validator.field_at_fault(&denial));
            } else if binding.warns {
                self.review.attributes.warn(format!(
                    "Validation failed for ValidatingAdmissionPolicy '{}' with binding '{}': {}",
                    policy.name, binding.name, denial.message
                ));
            }
        }
    }

    /// This refuses whatever the binding's actions: see `policies/a-missing-parameter-denies-even-under-warn`.
    fn misconfigured(&mut self, policy: &Policy, binding: Option<&Binding>, problem: &str) {
        if !policy.ignores_failures {
            let what = if binding.is_some() { "binding" } else { "policy" };
            self.refuse(policy, binding, &Denial::of(format!("failed to configure {what}: {problem}")), || None);
        }
    }

    fn refuse(
        &mut self,
        policy: &Policy,
        binding: Option<&Binding>,
        denial: &Denial,
        field: impl Fn() -> Option<String>,
    ) {
        if self.refusal.is_some() {
            return;
        }
        let with = binding.map(|binding| format!(" with binding '{}'", binding.name)).unwrap_or_default();
        let message = format!("ValidatingAdmissionPolicy '{}'{with} denied request: {}", policy.name, denial.message);
        let (code, reason) = match denial.reason {
            "Forbidden" => (403, "Forbidden"),
            "RequestEntityTooLarge" => (413, "RequestEntityTooLarge"),
            _ => (422, "Invalid"),
        };
        let status = Status { code, reason: reason.to_owned(), ..self.review.attributes.forbidden(&message) };
        self.refusal = Some(status.with_causes(vec![Cause { message, ..Cause::default() }]).because(Refusal::Policy {
            policy: policy.name.clone(),
            binding: binding.map(|binding| binding.name.clone()),
            message: denial.message.clone(),
            expression: denial.expression.map(|expression| expression.source.trim().to_owned()),
            field: field(),
        }));
    }
}
