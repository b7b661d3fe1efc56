//! The decision on a request.

use super::rbac::Grants;
use super::{Attributes, Resource};
use crate::request::{Qualified, Refusal, Request, Status, User};
use crate::resource::Target;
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
                let reason = grants.problems(None).map(|problems| format!("RBAC: {problems}"));
                Decision { allowed: false, reason: reason.unwrap_or_default() }
            }
        })
    }

    /// Refuses what is not allowed.
    pub(crate) fn require(self, attributes: &Attributes) -> Result<(), Status> {
        let decision = self.authorize(attributes)?;
        if decision.allowed {
            return Ok(());
        }
        let unfilled_roles = Grants::of(self, attributes.user, attributes.namespace())?.unfilled;
        Err(attributes.forbidden(&decision.reason).because(Refusal::Authorization { unfilled_roles }))
    }

    /// A PUT or an apply that turns out to create needs the verb `create` as well.
    pub(crate) fn require_create(self, user: &User, target: &Target) -> Result<(), Status> {
        let (Qualified { name: resource, group }, name) = (target.served.resource(), target.name.as_str());
        let namespace = if &*target.served.group_resource == "namespaces" { name } else { &target.namespace };
        let resource = Resource { group, resource, subresource: "", namespace, name: name.into() };
        self.require(&Attributes::resource(user, "create", resource))
    }

    /// An `exec`, an `attach` or a `portforward` needs the verb `create`, even where a WebSocket makes it a GET.
    pub(crate) fn require_create_to_connect(self, request: &Request, target: &Target) -> Result<(), Status> {
        let decision = self.authorize(&Attributes { verb: "create", ..Attributes::of(request) })?;
        let refusal = || Status::forbidden(target.served.resource(), &target.name, &decision.reason);
        if decision.allowed {
            Ok(())
        } else {
            Err(refusal().because(Refusal::Authorization { unfilled_roles: vec![] }))
        }
    }

    /// A rule may name the signer, or all signers of its domain as `example.com/*`.
    pub(crate) fn may_act_for_signer(self, user: &User, verb: &str, signer: &str) -> Result<bool, Status> {
        for name in [signer.to_owned(), format!("{}/*", signer.split('/').next().unwrap_or_default())] {
            let resource = Resource {
                group: "certificates.k8s.io",
                resource: "signers",
                name: name.into(),
                ..Resource::default()
            };
            if self.authorize(&Attributes::resource(user, verb, resource))?.allowed {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn allows_everything(self, user: &User) -> bool {
        self.mode == AuthorizationMode::AlwaysAllow || user.is_in("system:masters")
    }
}
