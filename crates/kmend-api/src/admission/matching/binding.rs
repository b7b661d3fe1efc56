//! A stored binding, and the parameters that it gives its policy.

use std::borrow::Cow;

use kmend_merge::tree::Value;

use super::{Criteria, Review};
use crate::object::Read;
use crate::request::Status;
use crate::resource::Served;
use crate::selector::LabelSelector;
use crate::store::{Handle, Key};

/// Only a validating policy's has actions. `Audit` has no field here, since kmend keeps no audit log.
pub(in crate::admission) struct Binding {
    pub(in crate::admission) name: String,
    pub(in crate::admission) policy: String,
    pub(in crate::admission) denies: bool,
    pub(in crate::admission) warns: bool,
    criteria: Criteria,
    reference: Option<Reference>,
}

/// A `paramRef`. It has a name or a selector.
struct Reference {
    name: String,
    namespace: String,
    selector: LabelSelector,
    is_required: bool,
}

impl Binding {
    pub(in crate::admission) fn of(binding: Value) -> Binding {
        let (spec, reference) = (&binding["spec"], &binding["spec"]["paramRef"]);
        let has_action = |wanted: &str| spec["validationActions"].items().iter().any(|action| action == wanted);
        Binding {
            name: binding.at("metadata.name").text().to_owned(),
            policy: spec["policyName"].text().to_owned(),
            denies: has_action("Deny"),
            warns: has_action("Warn"),
            criteria: Criteria::of(&spec["matchResources"]),
            reference: reference.is_object().then(|| Reference {
                name: reference["name"].text().to_owned(),
                namespace: reference["namespace"].text().to_owned(),
                selector: LabelSelector::of(&reference["selector"]),
                is_required: reference["parameterNotFoundAction"] == "Deny",
            }),
        }
    }

    /// Each value of `params` with which the policy is to judge a request: none if the binding does not match it, and
    /// one null if the policy or the binding names no parameters.
    pub(in crate::admission) fn parameters(
        &self,
        resource: Option<&Served>,
        review: &Review,
    ) -> Result<Vec<Value>, String> {
        if self.criteria.matches(review).map_err(|status| status.message)?.is_none() {
            return Ok(Vec::new());
        }
        let Some((resource, reference)) = resource.zip(self.reference.as_ref()) else { return Ok(vec![Value::Null]) };
        let namespace = match (resource.is_namespaced(), reference.namespace.as_str(), review.namespace_name()) {
            (true, "", "") => {
                Err("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources")
            }
            (true, "", namespace) | (true, namespace, _) => Ok(namespace),
            (false, "", _) => Ok(""),
            (false, ..) => Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`"),
        }?;
        let found = reference.find(resource, namespace, review.attributes.store).map_err(|status| status.message)?;
        if found.is_empty() && reference.is_required {
            return Err("no params found for policy binding with `Deny` parameterNotFoundAction".to_owned());
        }
        Ok(found)
    }
}

impl Reference {
    fn find(&self, resource: &Served, namespace: &str, store: &Handle) -> Result<Vec<Value>, Status> {
        let records = match self.name.as_str() {
            "" => store
                .list(&resource.group_resource, namespace, None, usize::MAX)?
                .into_iter()
                .map(|(_, each)| each)
                .collect(),
            name => Vec::from_iter(store.get(&Key::new(resource.group_resource.clone(), namespace, name))?),
        };
        let mut found = Vec::new();
        for record in records {
            if self.selector.is_empty() || self.selector.selects(&record.metadata()?["labels"]) {
                let mut object = resource.to_external(Cow::Owned(resource.load(&record)?)).into_owned();
                // The server's cache of a built-in kind drops these.
                if let (Some(_), Some(managers)) = (resource.as_custom(), record.managers()?) {
                    object["metadata"]["managedFields"] = managers;
                }
                found.push(object);
            }
        }
        Ok(found)
    }
}
