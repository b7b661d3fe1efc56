//! MutatingAdmissionWebhook and ValidatingAdmissionWebhook: `plugin/webhook` in Kubernetes.

mod mutating;
mod validating;
mod verdict;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use kmend_merge::tree::Value;
use kmend_schema::Gate;

pub(super) use mutating::MutatingAdmissionWebhook;
pub(super) use validating::ValidatingAdmissionWebhook;

use super::Attributes;
use super::matching::{Conditions, Criteria, Review, Versioned, is_review};
use super::parsed::Parsed;
use super::reinvocation::Reinvocation;
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Refusal, Status, Uncalled, Webhook, WebhookKind};
use crate::resource::Served;
use crate::webhook::{self, Endpoint, Outlet};

/// What the two plug-ins need of a request beyond its attributes.
pub(crate) struct Calls<'a> {
    outlet: &'a Outlet,
    uncalled: &'a RefCell<Vec<Uncalled>>,
    reinvocation: Reinvocation<Webhook>,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(outlet: &'a Outlet, uncalled: &'a RefCell<Vec<Uncalled>>) -> Calls<'a> {
        Calls { outlet, uncalled, reinvocation: Reinvocation::default() }
    }
}

/// One webhook of a configuration.
struct Hook {
    endpoint: Endpoint,
    criteria: Criteria,
    conditions: Conditions,
    ignores_failure: bool,
    is_reinvocable: bool,
}

/// The stored configurations of one kind.
struct Configurations(Parsed<Vec<Hook>>);

impl Configurations {
    fn new(resource: &'static str) -> Configurations {
        Configurations(Parsed::new(resource, |configuration| {
            configuration["webhooks"].items().iter().map(|webhook| Hook::of(&configuration, webhook)).collect()
        }))
    }

    /// By name. No webhook sees what configures admission, or a broken one could never be removed.
    fn for_request(&self, attributes: &Attributes) -> Result<Arc<[Arc<Vec<Hook>>]>, Status> {
        let served = &attributes.target.served;
        let skips_reviews = served.release.has(Gate::ExcludeAdmissionWebhookVirtualResources);
        match served.resource().group {
            "admissionregistration.k8s.io" => Ok(Arc::default()),
            _ if skips_reviews && is_review(&served.group_resource) => Ok(Arc::default()),
            _ => self.0.all(attributes.store),
        }
    }
}

impl Hook {
    fn of(configuration: &Value, webhook: &Value) -> Hook {
        let is_mutating = configuration["kind"] == "MutatingWebhookConfiguration";
        let name = Webhook {
            kind: if is_mutating { WebhookKind::Mutating } else { WebhookKind::Validating },
            name: webhook["name"].text().to_owned(),
            configuration: configuration["metadata"]["name"].text().to_owned(),
        };
        let seconds = webhook["timeoutSeconds"].as_u64().unwrap_or(10);
        Hook {
            endpoint: Endpoint::new(name, &webhook["clientConfig"], &webhook["admissionReviewVersions"], seconds),
            criteria: Criteria::of(webhook),
            conditions: Conditions::of(webhook),
            ignores_failure: webhook["failurePolicy"] == "Ignore",
            is_reinvocable: webhook["reinvocationPolicy"] == "IfNeeded",
        }
    }

    /// The request in the version that this webhook is to be called with, if it is. One that matches and cannot be
    /// called is named in the answer instead.
    fn invocation(&self, review: &Review) -> Result<Option<(Served, Rc<Versioned>)>, Status> {
        let attributes = review.attributes;
        let Some(matched) = self.criteria.matches(review)? else { return Ok(None) };
        let reached = attributes.calls.outlet.reaches(&self.endpoint);
        let versioned = review.versioned(matched);
        match versioned.as_ref().map(|versioned| self.conditions.hold(review, versioned, &Value::Null)) {
            Ok(Ok(false)) => return Ok(None),
            Ok(Err(_)) if self.ignores_failure => return Ok(None),
            Ok(Err(cause)) => return Err(self.blamed(attributes.forbidden(cause))),
            _ => {}
        }
        if let Err(reason) = reached {
            let uncalled = Uncalled { webhook: self.endpoint.webhook.clone(), reason };
            let mut all = attributes.calls.uncalled.borrow_mut();
            attributes.warn(uncalled.to_string());
            if !all.contains(&uncalled) {
                all.push(uncalled);
            }
            return Ok(None);
        }
        let unconverted = |status: Status| Status { refusal: status.refusal.clone(), ..Status::internal(status) };
        Ok(Some((matched.clone(), versioned.map_err(unconverted)?)))
    }

    /// The review that shows it `object`.
    fn review(&self, outlet: &Outlet, versioned: &Versioned, object: &Value) -> webhook::Review<'_> {
        let objects = [("object", object), ("oldObject", &versioned.old_object)];
        outlet.review(&self.endpoint, versioned.request.clone(), &objects)
    }

    /// What a failed call means for the request.
    fn failed(&self, cause: &str) -> Result<(), Status> {
        if self.ignores_failure {
            return Ok(());
        }
        let name = Quoted(&self.endpoint.webhook.name);
        Err(self.blamed(Status::internal(format_args!("failed calling webhook {name}: {cause}"))))
    }

    fn blamed(&self, status: Status) -> Status {
        status.because(Refusal::Webhook(self.endpoint.webhook.clone()))
    }
}
