//! Devices that a quota counts as extended resources, from 1.35 and with the gate DRAExtendedResource.
//!
//! A Pod can ask for a device as it asks for an extended resource, so a claim for the same device counts against the
//! same limit: `requests.example.com/gpu` if its class has that `extendedResourceName`, and always against the name that
//! the class has by itself.

use std::collections::HashMap;

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::claims::DEVICES;
use super::pods;
use crate::admission::Attributes;
use crate::kinds::core::pod_spec::totals::Amounts;
use crate::object::Read;
use crate::request::Status;

/// What comes before the name of a DeviceClass in the extended resource that it has by itself.
pub(super) const IMPLICIT: &str = "deviceclass.resource.kubernetes.io/";
/// Marks the claim that the scheduler makes for a Pod's extended resources.
const MADE_FOR_POD: &str = "resource.kubernetes.io/extended-resource-claim";

/// What the charge of one claim depends on.
pub(super) struct Extended {
    /// Each class, with its `extendedResourceName` if it has one.
    classes: HashMap<String, Option<String>>,
    /// What the claim's Pod has been charged for the same devices.
    paid: Amounts,
}

impl Extended {
    /// `None` if no quota could count the claim in this way, and then nothing is read.
    pub(super) fn of(attributes: &Attributes, quotas: &[Value]) -> Result<Option<Extended>, Status> {
        let release = attributes.release();
        let mut limits = quotas.iter().flat_map(|quota| quota.at("status.hard").entries());
        let may_count = limits.any(|(name, _)| name.starts_with("requests.") && name.contains('/'));
        if !may_count || release.minor() < 35 || !release.has(Gate::DRAExtendedResource) {
            return Ok(None);
        }
        let named = |class: &Value| {
            let resource = class.at("spec.extendedResourceName").as_str();
            (class.at("metadata.name").text().to_owned(), resource.map(str::to_owned))
        };
        let classes = attributes.all_stored("deviceclasses.resource.k8s.io", "")?.iter().map(named).collect();
        let paid = paying_pod(attributes)?.map(|pod| pods::usage(&pod, attributes.server.now(), release));
        Ok(Some(Extended { classes, paid: paid.unwrap_or_default() }))
    }

    /// Whether this limit of a quota stands for a class.
    pub(super) fn counts_towards(&self, limit: &str) -> bool {
        limit.strip_prefix("requests.").is_some_and(|resource| match resource.strip_prefix(IMPLICIT) {
            Some(class) => self.classes.contains_key(class),
            None => self.classes.values().any(|name| name.as_deref() == Some(resource)),
        })
    }

    /// The extended resources that a claim uses, given its devices by class.
    pub(super) fn usage(&self, devices: &Amounts) -> Amounts {
        let mut usage = Amounts::new();
        for (class, count) in devices.iter().filter_map(|(name, count)| Some((name.strip_suffix(DEVICES)?, *count))) {
            for resource in [format!("{IMPLICIT}{class}")].into_iter().chain(self.classes.get(class).cloned().flatten())
            {
                let limit = format!("requests.{resource}");
                let unpaid = count - self.paid.get(&limit).copied().unwrap_or_default();
                usage.extend((unpaid.signum() > 0).then_some((limit, unpaid)));
            }
        }
        usage
    }
}

/// The name and the UID of the Pod that a claim was made for.
fn made_for(claim: &Value) -> Option<(&str, &Value)> {
    let owner = claim.at("metadata.ownerReferences").items().iter().find(|owner| owner["controller"].flag())?;
    let is_marked = claim.at("metadata.annotations")[MADE_FOR_POD] == "true";
    (is_marked && owner["apiVersion"] == "v1" && owner["kind"] == "Pod").then(|| (owner["name"].text(), &owner["uid"]))
}

/// The Pod that has paid for this claim. It pays for one: the claim that its status names, or else its first.
fn paying_pod(attributes: &Attributes) -> Result<Option<Value>, Status> {
    let (claim, namespace) = (&*attributes.new, attributes.namespace());
    let Some((name, uid)) = made_for(claim) else { return Ok(None) };
    let Some(pod) = attributes.stored("pods", namespace, name)?.filter(|pod| pod.at("metadata.uid") == uid) else {
        return Ok(None);
    };
    let is_its_claim = match pod.at("status.extendedResourceClaimStatus") {
        Value::Null => {
            let rank =
                |claim: &Value| ["creationTimestamp", "name"].map(|name| claim["metadata"][name].text().to_owned());
            let is_earlier =
                |other: &Value| made_for(other).is_some_and(|owner| owner.1 == uid) && rank(other) < rank(claim);
            !attributes.all_stored("resourceclaims.resource.k8s.io", namespace)?.iter().any(is_earlier)
        }
        status => status["resourceClaimName"] == *claim.at("metadata.name"),
    };
    Ok(is_its_claim.then_some(pod))
}
