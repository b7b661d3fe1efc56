//! What the expressions of admission can name. It is known even in a build without CEL.

#![cfg_attr(not(feature = "cel"), expect(dead_code, reason = "without CEL, nothing reads these"))]

use std::rc::Rc;

use kmend_merge::tree::Value;

use super::Expression;
use crate::request::User;

/// The values of an expression's variables. One that the request lacks is null.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) object: &'a Value,
    pub(crate) old_object: &'a Value,
    pub(crate) params: &'a Value,
    pub(crate) request: &'a Value,
    pub(crate) namespace: &'a Value,
    /// `authorizer.requestResource`, from which `authorizer` takes its user. Messages and annotations have none.
    pub(crate) authorizer: Option<&'a Rc<Check<'a>>>,
    /// A policy's `variables`, by name.
    pub(crate) variables: &'a [(String, Expression)],
}

/// A question to the authorizer, as far as an expression has built it. What it has not named is empty.
#[derive(Clone)]
pub(crate) struct Check<'a> {
    /// Answers the question for a verb.
    pub(crate) authorize: &'a dyn Fn(&Check, &str) -> Decision,
    pub(crate) user: User,
    /// If this is set, the question is about a URL and not about a resource.
    pub(crate) path: String,
    pub(crate) group: String,
    pub(crate) resource: String,
    pub(crate) subresource: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

/// The authorizer's answer.
#[derive(Default)]
pub(crate) struct Decision {
    pub(crate) allowed: bool,
    pub(crate) reason: String,
    pub(crate) error: Option<String>,
}
