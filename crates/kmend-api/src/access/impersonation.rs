//! Acting as another user: `WithImpersonation` in Kubernetes.

use super::{Attributes, Authorizer, Resource};
use crate::request::{Request, Status, User};
use crate::validation::names;

const AUTHENTICATION: &str = "authentication.k8s.io";

impl Authorizer<'_> {
    /// Gives the request to the user that the server's handle `acts_as`, if any, and then to the one that it
    /// impersonates itself. It is refused unless the last of them may make it.
    pub(crate) fn let_in(self, mut request: Request, acts_as: Option<&User>) -> Result<Request, Status> {
        let asked = request.impersonated.take();
        for wanted in acts_as.into_iter().chain(asked.as_deref()) {
            let user = self.impersonate(request.user(), wanted.clone())?;
            request = request.with_user(user);
        }
        if !self.allows_everything(request.user()) {
            self.require(&Attributes::of(&request))?;
        }
        Ok(request)
    }

    /// Each part of the other user needs a permission of its own.
    fn impersonate(self, caller: &User, mut wanted: User) -> Result<User, Status> {
        if wanted.name.is_empty() {
            return Err(Status::unexplained("requested groups, a UID or extra fields without impersonating a user"));
        }
        let require = |group, resource, subresource: &str, namespace: &str, name: &str| {
            let resource = Resource { group, resource, subresource, namespace, name: name.into() };
            self.require(&Attributes::resource(caller, "impersonate", resource))
        };
        let is_valid = |(namespace, name): &(&str, &str)| {
            names::dns_label(namespace).is_empty() && names::dns_subdomain(name).is_empty()
        };
        let account = wanted.service_account().filter(is_valid);
        match account {
            Some((namespace, name)) => require("", "serviceaccounts", "", namespace, name),
            None => require("", "users", "", "", &wanted.name),
        }?;
        wanted.groups.iter().try_for_each(|group| require("", "groups", "", "", group))?;
        for (key, values) in &wanted.extra {
            values.iter().try_for_each(|value| require(AUTHENTICATION, "userextras", key, "", value))?;
        }
        if !wanted.uid.is_empty() {
            require(AUTHENTICATION, "uids", "", "", &wanted.uid)?;
        }

        if let Some((namespace, name)) = account.filter(|_| wanted.groups.is_empty()) {
            wanted.groups = User::of_service_account(namespace, name).groups;
        }
        if wanted.name == User::anonymous().name && !wanted.is_in("system:unauthenticated") {
            wanted.groups.push("system:unauthenticated".to_owned());
        }
        Ok(wanted.authenticated())
    }
}
