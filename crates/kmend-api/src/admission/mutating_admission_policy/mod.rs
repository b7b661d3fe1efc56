//! MutatingAdmissionPolicy: runs the mutations of each policy that matches, once for each binding and parameter.
//!
//! Rules and selectors are held to the request as it comes to this plug-in, and match conditions to the object as the
//! earlier policies have left it. A real server takes its policies in no fixed order. kmend takes them by name.

mod apply_configuration;
mod mutation;

use std::rc::Rc;

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use self::mutation::{Mishap, Mutations};
use super::matching::{
    Binding, Bound, MUTATING, OUT_OF_BUDGET, Policies, Policy, Review, Versioned, check_parameter_rights,
};
use super::reinvocation::Reinvocation;
use super::{Attributes, Operation, Plugin, patching};
use crate::cel::expression::Failure;
use crate::cel::{Evaluation, Inputs};
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Cause, Refusal, Status};
use crate::resource::Target;
use crate::trace::Stage;

/// What one mutation may cost, with the variables that it reads.
const BUDGET: u64 = 10_000_000;

pub(super) struct MutatingAdmissionPolicy(Policies<Mutations>);

/// What the plug-in remembers of one request.
#[derive(Default)]
pub(crate) struct Mutated {
    /// By the names of the policy and the binding, and the namespace and name of the parameters.
    reinvocation: Reinvocation<[String; 4]>,
    /// Whether a mutation has been applied, even one that changed nothing.
    pub(super) is_patched: bool,
}

impl Default for MutatingAdmissionPolicy {
    fn default() -> MutatingAdmissionPolicy {
        MutatingAdmissionPolicy(Policies::new(MUTATING))
    }
}

impl Plugin for MutatingAdmissionPolicy {
    fn name(&self) -> &str {
        "MutatingAdmissionPolicy"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if attributes.operation == Operation::Delete || !attributes.release().has(Gate::MutatingAdmissionPolicy) {
            return Ok(());
        }
        let policies = self.0.for_request(attributes)?;
        if policies.is_empty() {
            return Ok(());
        }
        let mut round = std::mem::take(&mut attributes.mutated.reinvocation);
        round.begin(attributes.new);
        let run = Run { review: &Review::new(attributes), round: &mut round, drafts: Vec::new(), failures: Vec::new() };
        if let Some(Draft { seen, versioned, .. }) = run.all(&policies)? {
            // Even a mutation that changes nothing has every policy run again that asks for it.
            round.note_change();
            patching::adopt(attributes, &seen, Rc::unwrap_or_clone(versioned).object, false)?;
            (attributes.was_replaced, attributes.mutated.is_patched) = (true, true);
        }
        attributes.mutated.reinvocation = round.end(attributes.new);
        Ok(())
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        check_parameter_rights(attributes, MUTATING)
    }
}

/// A policy, one of its bindings, and one value of `params`.
struct Invocation<'p> {
    policy: &'p Policy<Mutations>,
    binding: &'p Binding,
    params: Value,
    /// Which of the drafts it works on.
    draft: usize,
}

/// The request in one version, as the mutations so far have left it.
struct Draft {
    seen: Target,
    versioned: Rc<Versioned>,
    is_patched: bool,
}

/// A failure that the policy does not ignore.
struct Denial<'p> {
    policy: &'p str,
    binding: Option<&'p str>,
    reason: &'static str,
    message: String,
}

struct Run<'r, 'a, 'p> {
    review: &'r Review<'r, 'a>,
    round: &'r mut Reinvocation<[String; 4]>,
    drafts: Vec<Draft>,
    failures: Vec<Denial<'p>>,
}

impl<'p> Run<'_, '_, 'p> {
    /// Gives the new object, if a mutation was applied. Of policies that match in different versions, the server keeps
    /// only the work on the version that it came to last.
    fn all(mut self, policies: &'p [Bound<Mutations>]) -> Result<Option<Draft>, Status> {
        let invocations: Vec<_> = policies.iter().flat_map(|bound| self.invocations(bound)).collect();
        let mut last = None;
        for invocation in &invocations {
            if self.invoke(invocation)? {
                last = Some(invocation.draft);
            }
        }
        match self.failures.first() {
            Some(first) => Err(self.refusal(first)),
            None => Ok(last.map(|at| self.drafts.swap_remove(at)).filter(|draft| draft.is_patched)),
        }
    }

    fn invocations(&mut self, (policy, bindings): &'p Bound<Mutations>) -> Vec<Invocation<'p>> {
        let (review, mut invocations) = (self.review, Vec::new());
        let matched = policy.matches(review).map_err(|problem| self.misconfigured(policy, None, &problem));
        let Ok(Some((matched, parameter_resource))) = matched else { return invocations };
        for binding in bindings {
            let all = binding.parameters(parameter_resource.as_ref(), review);
            let mut all =
                all.map_err(|problem| self.misconfigured(policy, Some(binding), &problem)).unwrap_or_default();
            if all.is_empty() {
                continue;
            }
            // The server's cache drops these from a built-in kind, and only a validating policy gets them back.
            if parameter_resource.as_ref().is_some_and(|resource| resource.as_custom().is_none()) {
                let objects = all.iter_mut().filter_map(Value::as_object_mut);
                objects.for_each(|params| params.retain(|name, _| name != "apiVersion" && name != "kind"));
            }
            let known = self.drafts.iter().position(|draft| draft.seen.served.api_version() == matched.api_version());
            let draft = known.unwrap_or(self.drafts.len());
            match review.versioned(matched) {
                Ok(_) if known.is_some() => {}
                Ok(versioned) => {
                    let seen = Target { served: matched.clone(), ..review.attributes.target.clone() };
                    self.drafts.push(Draft { seen, versioned, is_patched: false });
                }
                Err(status) => {
                    self.misconfigured(policy, None, &status.message);
                    continue;
                }
            }
            invocations.extend(all.into_iter().map(|params| Invocation { policy, binding, params, draft }));
        }
        invocations
    }

    /// Tells whether it got as far as the mutations.
    fn invoke(&mut self, invocation: &Invocation<'p>) -> Result<bool, Status> {
        let Invocation { policy, binding, ref params, draft } = *invocation;
        let of_params = |field: &str| params["metadata"][field].text();
        let key = [&policy.name, &binding.name, of_params("namespace"), of_params("name")].map(str::to_owned);
        let holds = policy.conditions.hold(self.review, &self.drafts[draft].versioned, params);
        let holds = holds.map_err(|problem| self.fail(policy, Some(binding), "Invalid", problem));
        if holds != Ok(true) || !self.round.is_due(&key) {
            return Ok(false);
        }
        for at in 0..policy.body().len() {
            match self.mutated(invocation, at) {
                Ok(object) => {
                    let draft = &mut self.drafts[draft];
                    (Rc::make_mut(&mut draft.versioned).object, draft.is_patched) = (object, true);
                }
                Err(Mishap::Failed(problem)) => self.fail(policy, Some(binding), "Invalid", problem),
                Err(Mishap::Beyond(why)) => {
                    let why = format!("in the policy {}, {why}", policy.name);
                    self.review.warn_unchecked("mutation", &policy.body()[at], &why);
                }
                Err(Mishap::Fatal(status)) => {
                    let message = status.message.clone();
                    let denial = Denial { policy: &policy.name, binding: Some(&binding.name), reason: "", message };
                    return Err(if status.refusal().is_some() { *status } else { status.because(denial.typed()) });
                }
            }
        }
        if policy.spec["reinvocationPolicy"] == "IfNeeded" {
            self.round.note_invoked(key);
        }
        self.trace(invocation);
        Ok(true)
    }

    /// The object after one mutation. Each has a budget of its own, and works out the variables anew.
    fn mutated(&self, Invocation { policy, params, draft, .. }: &Invocation, at: usize) -> Result<Value, Mishap> {
        let (attributes, Draft { seen, versioned, .. }) = (self.review.attributes, &self.drafts[*draft]);
        let Versioned { object, old_object, request, .. } = &**versioned;
        let namespace = if attributes.namespace().is_empty() { &Value::Null } else { self.review.namespace()? };
        let patch = self.review.with_authorizer(|authorizer| {
            let (authorizer, variables) = (Some(authorizer), policy.variables());
            let inputs = Inputs { object, old_object, params, request, namespace, authorizer, variables };
            let mut evaluation = Evaluation::new(inputs, BUDGET);
            let patch = evaluation.patch(&policy.body()[at], attributes.release());
            evaluation.budget().map_or_else(|| Err(Failure::from(OUT_OF_BUDGET)), |_| patch)
        })?;
        mutation::apply(attributes, seen, object, patch)
    }

    fn trace(&self, Invocation { policy, binding, draft, .. }: &Invocation) {
        let (attributes, Draft { seen, versioned, .. }) = (self.review.attributes, &self.drafts[*draft]);
        let stage = Stage::Policy { policy: policy.name.clone(), binding: binding.name.clone() };
        attributes.tracer.record(stage, || {
            let converted = || attributes.target.served.adopt(&seen.served, versioned.object.clone()).ok();
            seen.carries_its_own_kind().then(converted).flatten().unwrap_or_else(|| versioned.object.clone())
        });
    }

    fn misconfigured(&mut self, policy: &'p Policy<Mutations>, binding: Option<&'p Binding>, problem: &str) {
        let what = if binding.is_some() { "binding" } else { "policy" };
        self.fail(policy, binding, "Forbidden", format!("failed to configure {what}: {problem}"));
    }

    /// The other mutations still run, and the refusal lists every failure.
    fn fail(
        &mut self,
        policy: &'p Policy<Mutations>,
        binding: Option<&'p Binding>,
        reason: &'static str,
        message: String,
    ) {
        if !policy.ignores_failures {
            let binding = binding.map(|binding| binding.name.as_str());
            self.failures.push(Denial { policy: &policy.name, binding, reason, message });
        }
    }

    fn refusal(&self, first: &Denial) -> Status {
        let causes = self.failures.iter().map(|each| Cause { message: each.words(), ..Cause::default() });
        let (reason, message) = (first.reason.to_owned(), first.words());
        Status { reason, message, ..self.review.attributes.forbidden("") }
            .with_causes(causes.collect())
            .because(first.typed())
    }
}

impl Denial<'_> {
    fn words(&self) -> String {
        let Denial { policy, message, .. } = self;
        match self.binding {
            Some(binding) => format!("policy '{policy}' with binding '{binding}' denied request: {message}"),
            None => format!("policy {} denied request: {message}", Quoted(policy)),
        }
    }

    fn typed(&self) -> Refusal {
        Refusal::Policy {
            policy: self.policy.to_owned(),
            binding: self.binding.map(str::to_owned),
            message: self.message.clone(),
            expression: None,
            field: None,
        }
    }
}
