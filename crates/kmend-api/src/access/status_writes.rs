//! The statuses whose parts need permissions of their own. A missing one is a fault of the field, not a 403.

use std::collections::BTreeSet;

use foldhash::HashSet;
use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::service_account::bound_node;
use super::{Attributes, Authorizer, Resource};
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Status, User};
use crate::resource::Target;
use crate::validation::At;

impl Authorizer<'_> {
    /// Adds to the faults of a write to a subresource. The verb is `update` or `patch`.
    pub(crate) fn check_status(self, user: &User, verb: &str, target: &Target, object: At) -> Result<(), Status> {
        match &*target.served.group_resource {
            _ if self.allows_everything(user) => Ok(()),
            "podcertificaterequests.certificates.k8s.io" => self.check_issuer(user, object),
            "resourceclaims.resource.k8s.io"
                if object.release().has(Gate::DRAResourceClaimGranularStatusAuthorization) =>
            {
                self.check_claim(user, verb, &target.namespace, object.field("status"))
            }
            _ => Ok(()),
        }
    }

    fn check_issuer(self, user: &User, request: At) -> Result<(), Status> {
        let signer = request.field("spec").field("signerName");
        let issues = request.faults() == 0 && request.field("status").changed();
        if issues && !self.may_act_for_signer(user, "sign", signer.str())? {
            let (user, name) = (Quoted(&user.name), Quoted(signer.str()));
            signer.forbidden(format_args!("User {user} is not permitted to \"sign\" for signer {name}"));
        }
        Ok(())
    }

    fn check_claim(self, user: &User, verb: &str, namespace: &str, status: At) -> Result<(), Status> {
        let refusal = |verb: &str, subresource, namespace, name: &str| {
            let (group, resource) = ("resource.k8s.io", "resourceclaims");
            let resource = Resource { group, resource, subresource, namespace, name: name.into() };
            let attributes = Attributes::resource(user, verb, resource);
            let decision = self.authorize(&attributes)?;
            Ok::<_, Status>((!decision.allowed).then(|| attributes.forbidden(&decision.reason).message))
        };
        let (allocation, devices) = (status.field("allocation"), status.field("devices"));
        if (allocation.changed() || status.field("reservedFor").changed())
            && let Some(cause) = refusal(verb, "binding", "", "")?
        {
            allocation.forbidden(format_args!(
                "changing status.allocation or status.reservedFor requires resource=\"resourceclaims/binding\", \
                 verb=\"{verb}\" permission: {cause}"
            ));
        }
        let is_on_node = bound_node(user).is_some_and(|node| only_node(allocation.value()) == Some(node));
        let scopes = ["associated-node", "arbitrary-node"].into_iter().skip(usize::from(!is_on_node));
        let verbs: Vec<String> = scopes.map(|scope| format!("{scope}:{verb}")).collect();
        // The devices go with the allocation, without their drivers' consent.
        for driver in changed_drivers(devices).into_iter().filter(|_| allocation.exists()) {
            let causes = verbs.iter().map(|verb| refusal(verb, "driver", namespace, driver));
            if let Some(causes) = causes.collect::<Result<Option<Vec<String>>, Status>>()? {
                devices.forbidden(format_args!(
                    "changing status.devices requires resource=\"resourceclaims/driver\", verb=\"[{}]\" permission: {}",
                    verbs.join(" "),
                    causes[0]
                ));
            }
        }
        Ok(())
    }
}

/// The drivers of the entries that a write adds, removes or alters.
fn changed_drivers(devices: At<'_>) -> BTreeSet<&str> {
    let [old, new] = [devices.old().unwrap_or(&Value::Null), devices.value()]
        .map(|list| list.items().iter().collect::<HashSet<&Value>>());
    old.symmetric_difference(&new).map(|&device| device["driver"].text()).collect()
}

/// The node of an allocation that selects one by its name, and by nothing else.
fn only_node(allocation: &Value) -> Option<&str> {
    let [term] = allocation.at("nodeSelector.nodeSelectorTerms").items() else { return None };
    let ([field], []) = (term["matchFields"].items(), term["matchExpressions"].items()) else { return None };
    let [node] = field["values"].items() else { return None };
    (field["key"] == "metadata.name" && field["operator"] == "In").then(|| node.text())
}
