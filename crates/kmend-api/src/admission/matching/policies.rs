//! What mutating and validating policies share: `plugin/policy/generic` in Kubernetes.

use std::sync::{Arc, OnceLock};

use kmend_merge::tree::Value;

use super::{Binding, Conditions, Criteria, Review, is_review};
use crate::admission::Attributes;
use crate::admission::parsed::Parsed;
use crate::cel::{Expression, Role, Scope};
use crate::object::Read;
use crate::request::Status;
use crate::resource::Served;

/// The resource of the policies of one phase, and that of their bindings.
pub(in crate::admission) type Resources = [&'static str; 2];

pub(in crate::admission) const MUTATING: Resources = [
    "mutatingadmissionpolicies.admissionregistration.k8s.io",
    "mutatingadmissionpolicybindings.admissionregistration.k8s.io",
];
pub(in crate::admission) const VALIDATING: Resources = [
    "validatingadmissionpolicies.admissionregistration.k8s.io",
    "validatingadmissionpolicybindings.admissionregistration.k8s.io",
];

/// The expressions that only the policies of one phase have.
pub(in crate::admission) trait Body {
    fn compile(spec: &Value, scope: &mut Scope) -> Self;
}

pub(in crate::admission) struct Policy<B> {
    pub(in crate::admission) name: String,
    pub(in crate::admission) conditions: Conditions,
    pub(in crate::admission) ignores_failures: bool,
    pub(in crate::admission) spec: Value,
    criteria: Criteria,
    compiled: OnceLock<(Vec<(String, Expression)>, B)>,
}

/// A policy, with its bindings in the order of their names.
pub(in crate::admission) type Bound<B> = (Arc<Policy<B>>, Vec<Arc<Binding>>);

/// The stored policies of one phase.
pub(in crate::admission) struct Policies<B> {
    policies: Parsed<Policy<B>>,
    bindings: Parsed<Binding>,
}

impl<B: Body> Policies<B> {
    pub(in crate::admission) fn new([policies, bindings]: Resources) -> Policies<B> {
        Policies { policies: Parsed::new(policies, Policy::of), bindings: Parsed::new(bindings, Binding::of) }
    }

    /// Those that have a binding, by name. None sees a review, which stores nothing, or what could undo a broken policy.
    pub(in crate::admission) fn for_request(&self, attributes: &Attributes) -> Result<Vec<Bound<B>>, Status> {
        let resource = &*attributes.target.served.group_resource;
        if is_review(resource) || MUTATING.contains(&resource) || VALIDATING.contains(&resource) {
            return Ok(Vec::new());
        }
        let mut bindings = self.bindings.all(attributes.store)?.to_vec();
        if bindings.is_empty() {
            return Ok(Vec::new());
        }
        bindings.sort_by(|a, b| a.policy.cmp(&b.policy));
        let policies = self.policies.all(attributes.store)?;
        let bound = bindings.chunk_by(|a, b| a.policy == b.policy).filter_map(|bindings| {
            let at = policies.binary_search_by_key(&&bindings[0].policy, |policy| &policy.name).ok()?;
            Some((Arc::clone(&policies[at]), bindings.to_vec()))
        });
        Ok(bound.collect())
    }
}

impl<B: Body> Policy<B> {
    fn of(mut policy: Value) -> Policy<B> {
        let spec = policy["spec"].take();
        Policy {
            name: policy.at("metadata.name").text().to_owned(),
            criteria: Criteria::of(&spec["matchConstraints"]),
            conditions: Conditions::of(&spec),
            ignores_failures: spec["failurePolicy"] == "Ignore",
            spec,
            compiled: OnceLock::new(),
        }
    }

    /// If it matches a request: the resource as its rule names it, and the resource of its parameters if it has any.
    /// An error says how the policy is misconfigured.
    pub(in crate::admission) fn matches<'r>(
        &self,
        review: &'r Review,
    ) -> Result<Option<(&'r Served, Option<Served>)>, String> {
        let matched = self.criteria.matches(review).map_err(|status| status.message)?;
        matched.map(|matched| Ok((matched, self.parameter_resource(review.attributes)?))).transpose()
    }

    fn parameter_resource(&self, attributes: &Attributes) -> Result<Option<Served>, String> {
        let wanted = &self.spec["paramKind"];
        if wanted.is_null() {
            return Ok(None);
        }
        let (api_version, kind) = (wanted["apiVersion"].text(), wanted["kind"].text());
        let found = attributes.mapper.of_kind(attributes.store, api_version, kind).map_err(|status| status.message)?;
        found.map(Some).ok_or_else(|| {
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            format!("failed to find resource referenced by paramKind: '{group}/{version}, Kind={kind}'")
        })
    }

    pub(in crate::admission) fn variables(&self) -> &[(String, Expression)] {
        &self.compiled().0
    }

    pub(in crate::admission) fn body(&self) -> &B {
        &self.compiled().1
    }

    /// Its expressions are compiled when a request first needs them.
    fn compiled(&self) -> &(Vec<(String, Expression)>, B) {
        self.compiled.get_or_init(|| {
            let scope = &mut Scope::new(!self.spec["paramKind"].is_null());
            let variables = self.spec["variables"].items().iter().map(|variable| {
                let name = variable["name"].text();
                (name.to_owned(), scope.compile(variable["expression"].text(), Role::Variable(name)))
            });
            (variables.collect(), B::compile(&self.spec, scope))
        })
    }
}
