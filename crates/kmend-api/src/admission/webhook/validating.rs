//! ValidatingAdmissionWebhook. Its webhooks are called side by side, and the refusal that comes first is the answer.

use std::sync::mpsc;
use std::thread;

use super::Configurations;
use crate::admission::matching::Review;
use crate::admission::{Attributes, Plugin};
use crate::request::Status;

pub(in crate::admission) struct ValidatingAdmissionWebhook(Configurations);

impl Default for ValidatingAdmissionWebhook {
    fn default() -> ValidatingAdmissionWebhook {
        ValidatingAdmissionWebhook(Configurations::new("validatingwebhookconfigurations.admissionregistration.k8s.io"))
    }
}

impl Plugin for ValidatingAdmissionWebhook {
    fn name(&self) -> &str {
        "ValidatingAdmissionWebhook"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let (configurations, outlet) = (self.0.for_request(attributes)?, attributes.calls.outlet);
        let (review, mut calls) = (Review::new(attributes), Vec::new());
        for hook in configurations.iter().flat_map(|hooks| hooks.iter()) {
            if let Some((_, versioned)) = hook.invocation(&review)? {
                calls.push((hook, hook.review(outlet, &versioned, &versioned.object)));
            }
        }
        let Some((first, others)) = calls.split_first() else { return Ok(()) };
        let (sender, outcomes) = mpsc::channel();
        thread::scope(|scope| {
            let sender = &sender;
            for call in others {
                let started =
                    thread::Builder::new().spawn_scoped(scope, move || sender.send((call, outlet.send(&call.1))));
                if let Err(cause) = started {
                    let _ = sender.send((call, Err(cause.to_string())));
                }
            }
            let _ = sender.send((first, outlet.send(&first.1)));
        });
        // Every webhook's warnings are passed on, even after a refusal.
        let verdicts = outcomes.try_iter().map(|((hook, sent), outcome)| hook.verdict(attributes, sent, outcome));
        verdicts.collect::<Vec<_>>().into_iter().try_for_each(|verdict| verdict.map(drop))
    }
}
