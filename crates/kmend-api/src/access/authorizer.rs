//! The decision on a request.

use super::Attributes;
use super::rbac::Grants;
use crate::request::Status;
use crate::store::Handle;

/// How a server decides who may do what: `--authorization-mode`. Members of `system:masters` may always do everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AuthorizationMode {
    /// By the stored roles and bindings.
    #[default]
    Rbac,
    /// Everybody may do everything.
    AlwaysAllow,
}

/// Decides by what is stored now. It keeps nothing, so a changed role holds from the next request on.
#[derive(Clone, Copy)]
pub(crate) struct Authorizer<'a> {
    pub(crate) store: &'a Handle<'a>,
    pub(crate) mode: AuthorizationMode,
}

pub(crate) struct Decision {
    pub(crate) allowed: bool,
    /// The binding that allows it, or the missing roles that might have. It is often empty.
    pub(crate) reason: String,
}

impl Authorizer<'_> {
    /// It fails only if the store does.
    pub(crate) fn authorize(self, attributes: &Attributes) -> Result<Decision, Status> {
        if self.allows_everything(attributes.user) {
            return Ok(Decision { allowed: true, reason: String::new() });
        }
        let grants = Grants::of(self, attributes.user, attributes.namespace())?;
        Ok(match grants.found.iter().find(|grant| grant.rules.iter().any(|rule| rule.allows(attributes))) {
            Some(grant) => Decision { allowed: true, reason: format!("RBAC: allowed by {}", grant.source) },
            None => {
                let reason = grants.problems().map(|problems| format!("RBAC: {problems}"));
                Decision { allowed: false, reason: reason.unwrap_or_default() }
            }
        })
    }

    /// Refuses what is not allowed.
    pub(crate) fn require(self, attributes: &Attributes) -> Result<(), Status> {
        let decision = self.authorize(attributes)?;
        if decision.allowed { Ok(()) } else { Err(attributes.forbidden(&decision.reason)) }
    }

    pub(crate) fn allows_everything(self, user: &crate::request::User) -> bool {
        self.mode == AuthorizationMode::AlwaysAllow || user.is_in("system:masters")
    }
}
