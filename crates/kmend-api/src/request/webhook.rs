//! How an answer names a webhook.

use std::fmt;

use crate::go::Quoted;

/// Which webhook. It displays as `validating webhook "check.example.com" of configuration "checks"`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Webhook {
    /// What it does.
    pub kind: WebhookKind,
    /// Its name. A conversion webhook goes by the name of its CustomResourceDefinition.
    pub name: String,
    /// The name of the webhook configuration or the CustomResourceDefinition that it stands in.
    pub configuration: String,
}

/// What a webhook does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebhookKind {
    /// It may change or refuse a write.
    Mutating,
    /// It may refuse a write.
    Validating,
    /// It converts custom objects between versions.
    Conversion,
}

/// A webhook that a real server would have called, and kmend did not. It displays as the warning that says so.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uncalled {
    /// Which one.
    pub webhook: Webhook,
    /// Why not.
    pub reason: String,
}

impl fmt::Display for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, configuration) = (Quoted(&self.name), Quoted(&self.configuration));
        match self.kind {
            WebhookKind::Mutating => write!(f, "mutating webhook {name} of configuration {configuration}"),
            WebhookKind::Validating => write!(f, "validating webhook {name} of configuration {configuration}"),
            WebhookKind::Conversion => write!(f, "the conversion webhook of {name}"),
        }
    }
}

impl fmt::Display for Uncalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was not called: {}", self.webhook, self.reason)
    }
}
