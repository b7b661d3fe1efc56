//! Acting as another user: `WithImpersonation` and `WithConstrainedImpersonation` in Kubernetes.

use kmend_schema::Gate;

use super::service_account::bound_node;
use super::{Attributes, Authorizer, Resource};
use crate::request::{Request, Status, User};
use crate::validation::names;

const AUTHENTICATION: &str = "authentication.k8s.io";

/// From this many groups, or values of extra fields, a constrained impersonation tries the name `*` first.
const MANY: usize = 4;

/// A permission that one part of the other user needs.
type Part<'a> = Resource<'a>;

impl Authorizer<'_> {
    /// Gives the request to the user that the server's handle `acts_as`, if any, and then to the one that it
    /// impersonates itself. It is refused unless the last of them may make it.
    pub(crate) fn let_in(self, mut request: Request, acts_as: Option<&User>) -> Result<Request, Status> {
        let asked = request.impersonated.take();
        for wanted in acts_as.into_iter().chain(asked.as_deref()) {
            let user = self.impersonate(&request, wanted.clone())?;
            request = request.with_user(user);
        }
        if !self.allows_everything(request.user()) {
            self.require(&Attributes::of(&request))?;
        }
        Ok(request)
    }

    fn impersonate(self, request: &Request, mut wanted: User) -> Result<User, Status> {
        let has_modes = self.store.release().has(Gate::ConstrainedImpersonation);
        if wanted.name.is_empty() {
            let message = "requested groups, a UID or extra fields without impersonating a user";
            return Err(if has_modes { Status::bad_request(message) } else { Status::unexplained(message) });
        }
        let modes = if has_modes { modes(request.user(), &wanted) } else { &[] };
        let mut refusals = Vec::new();
        for mode in modes {
            match self.require_constrained(request, &wanted, mode) {
                Ok(()) => break,
                Err(refusal) => refusals.push(refusal),
            }
        }
        if refusals.len() == modes.len() {
            let plain = self.require_plain(request.user(), &wanted);
            plain.map_err(|refusal| refusals.into_iter().next().unwrap_or(refusal))?;
        } else if node(&wanted).is_some() {
            wanted.groups = vec!["system:nodes".to_owned()];
        }

        if let Some((namespace, name)) = account(&wanted).filter(|_| wanted.groups.is_empty()) {
            wanted.groups = User::of_service_account(namespace, name).groups;
        }
        if wanted.name == User::anonymous().name && !wanted.is_in("system:unauthenticated") {
            wanted.groups.push("system:unauthenticated".to_owned());
        }
        Ok(wanted.authenticated())
    }

    /// The verb `impersonate`, on each part of the other user, allows any request.
    fn require_plain(self, caller: &User, wanted: &User) -> Result<(), Status> {
        let parts =
            [identity("", wanted)].into_iter().chain(groups("", wanted)).chain(extras(wanted)).chain(uid(wanted));
        self.require_all(caller, "impersonate", parts)
    }

    /// A mode has one verb for the request, and another for each part of the other user.
    fn require_constrained(self, request: &Request, wanted: &User, mode: &str) -> Result<(), Status> {
        let (caller, verb, asked) = (request.user(), &format!("impersonate:{mode}"), Attributes::of(request));
        self.require(&Attributes { verb: &format!("impersonate-on:{mode}:{}", asked.verb), ..asked })?;
        let who = match node(wanted) {
            Some(_) if mode == "associated-node" => part(AUTHENTICATION, "nodes", "*"),
            Some(name) => part(AUTHENTICATION, "nodes", name),
            None => identity(AUTHENTICATION, wanted),
        };
        self.require_all(caller, verb, [who].into_iter().chain(uid(wanted)))?;
        for parts in [groups(AUTHENTICATION, wanted).collect(), extras(wanted).collect::<Vec<Part>>()] {
            if let Some((part, reason)) = parts.iter().find_map(|part| Some((part, never_allowed(part)?))) {
                return Err(Attributes::resource(caller, verb, part.clone()).forbidden(reason));
            }
            let all = parts.get(MANY - 1).map(|part| {
                let subresource = if part.subresource.is_empty() { "" } else { "*" };
                Part { subresource, name: "*".into(), ..part.clone() }
            });
            if all.is_none_or(|all| self.require_all(caller, verb, [all]).is_err()) {
                self.require_all(caller, verb, parts)?;
            }
        }
        Ok(())
    }

    fn require_all<'a>(self, user: &User, verb: &str, parts: impl IntoIterator<Item = Part<'a>>) -> Result<(), Status> {
        parts.into_iter().try_for_each(|part| self.require(&Attributes::resource(user, verb, part)))
    }
}

/// The constrained modes that can give this user, in the order in which they are tried.
fn modes(caller: &User, wanted: &User) -> &'static [&'static str] {
    let is_only_a_name = wanted.uid.is_empty() && wanted.groups.is_empty() && wanted.extra.is_empty();
    match (node(wanted), account(wanted)) {
        (None, None) => &["user-info"],
        _ if !is_only_a_name => &[],
        (None, Some(_)) => &["serviceaccount"],
        (node, _) if node == bound_node(caller) => &["associated-node", "arbitrary-node"],
        _ => &["arbitrary-node"],
    }
}

/// Why no constrained mode gives this group or extra field.
fn never_allowed(part: &Part) -> Option<&'static str> {
    let has_domain = |key: &str| {
        key.split_once('/').is_some_and(|(domain, path)| names::dns_subdomain(domain).is_empty() && !path.is_empty())
    };
    Some(match (part.resource, &*part.name) {
        ("groups", "") => "impersonating the empty string group is not allowed",
        ("groups", "system:masters") => "impersonating the system:masters group is not allowed",
        ("userextras", _) if !has_domain(part.subresource) => "impersonating an invalid key in extra is not allowed",
        ("userextras", "") => "impersonating the empty string value in extra is not allowed",
        _ => return None,
    })
}

fn node(user: &User) -> Option<&str> {
    user.name.strip_prefix("system:node:").filter(|name| names::dns_subdomain(name).is_empty())
}

fn account(user: &User) -> Option<(&str, &str)> {
    let is_valid = |(namespace, name): &(&str, &str)| {
        names::dns_label(namespace).is_empty() && names::dns_subdomain(name).is_empty()
    };
    user.service_account().filter(is_valid)
}

fn part<'a>(group: &'a str, resource: &'a str, name: &'a str) -> Part<'a> {
    Part { group, resource, name: name.into(), ..Part::default() }
}

fn identity<'a>(group: &'a str, user: &'a User) -> Part<'a> {
    match account(user) {
        Some((namespace, name)) => Part { namespace, ..part(group, "serviceaccounts", name) },
        None => part(group, "users", &user.name),
    }
}

fn groups<'a>(group: &'a str, user: &'a User) -> impl Iterator<Item = Part<'a>> {
    user.groups.iter().map(move |name| part(group, "groups", name))
}

fn extras(user: &User) -> impl Iterator<Item = Part<'_>> {
    user.extra.iter().flat_map(|(subresource, values)| {
        values.iter().map(move |value| Part { subresource, ..part(AUTHENTICATION, "userextras", value) })
    })
}

fn uid(user: &User) -> Option<Part<'_>> {
    (!user.uid.is_empty()).then(|| part(AUTHENTICATION, "uids", &user.uid))
}
