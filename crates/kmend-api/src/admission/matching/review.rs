//! A request as policies and webhooks see it: `VersionedAttributes` and `AdmissionRequest` in Kubernetes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use kmend_merge::tree::{Value, json};

use crate::access;
use crate::admission::{Attributes, Operation};
use crate::cel::{Check, Decision};
use crate::request::{Qualified, Status};
use crate::resource::Served;

/// One request, and what has been worked out of it so far. It must be made anew when the object changes.
pub(in crate::admission) struct Review<'r, 'a> {
    pub(in crate::admission) attributes: &'r Attributes<'a>,
    equivalents: OnceCell<Vec<Served>>,
    namespace: OnceCell<Result<Value, Status>>,
    versions: RefCell<Vec<Rc<Versioned>>>,
}

/// A request in the version that a rule has matched.
#[derive(Clone)]
pub(in crate::admission) struct Versioned {
    api_version: String,
    /// Null for a delete.
    pub(in crate::admission) object: Value,
    /// Null for a create and a connect.
    pub(in crate::admission) old_object: Value,
    /// The `AdmissionRequest`, with an empty `uid` and with null for both objects.
    pub(in crate::admission) request: Value,
}

impl<'r, 'a> Review<'r, 'a> {
    pub(in crate::admission) fn new(attributes: &'r Attributes<'a>) -> Review<'r, 'a> {
        let (equivalents, namespace, versions) = Default::default();
        Review { attributes, equivalents, namespace, versions }
    }

    pub(super) fn operation(&self) -> &'static str {
        match self.attributes.operation {
            Operation::Create => "CREATE",
            Operation::Update => "UPDATE",
            Operation::Delete => "DELETE",
            Operation::Connect => "CONNECT",
        }
    }

    /// The other versions and groups that serve the same objects, with the request's subresource.
    pub(super) fn equivalents(&self) -> &[Served] {
        self.equivalents.get_or_init(|| {
            let mut others = self.attributes.target.served.equivalents();
            others.retain(|other| other.verbs(self.attributes.subresource()).is_some());
            others
        })
    }

    /// The request's namespace. A Namespace lies in itself.
    pub(in crate::admission) fn namespace_name(&self) -> &str {
        let attributes = self.attributes;
        if &*attributes.target.served.group_resource == "namespaces" {
            attributes.name()
        } else {
            attributes.namespace()
        }
    }

    /// The stored Namespace of that name, without what `namespaceObject` lacks.
    pub(in crate::admission) fn namespace(&self) -> Result<&Value, Status> {
        let name = self.namespace_name();
        let missing = || Status::not_found(Qualified { name: "namespaces", group: "" }, name);
        let found = self.namespace.get_or_init(|| {
            let mut namespace = self.attributes.stored("namespaces", "", name)?.ok_or_else(missing)?;
            namespace["metadata"].as_object_mut().and_then(|metadata| metadata.remove("ownerReferences"));
            Ok(["metadata", "spec", "status"].into_iter().map(|part| (part, namespace[part].take())).collect())
        });
        found.as_ref().map_err(Status::clone)
    }

    /// The request in a version that [`Criteria::matches`](super::Criteria::matches) has given.
    pub(in crate::admission) fn versioned(&self, matched: &Served) -> Result<Rc<Versioned>, Status> {
        if let Some(known) = self.versions.borrow().iter().find(|known| known.api_version == matched.api_version()) {
            return Ok(Rc::clone(known));
        }
        let attributes = self.attributes;
        let convert = |object: Option<Value>| match object {
            Some(object) if attributes.target.carries_its_own_kind() => {
                matched.adopt(&attributes.target.served, object)
            }
            other => Ok(other.unwrap_or_default()),
        };
        let versioned = Rc::new(Versioned {
            api_version: matched.api_version().to_owned(),
            object: convert(attributes.shown())?,
            old_object: convert(attributes.shown_before())?,
            request: self.request(matched),
        });
        self.versions.borrow_mut().push(Rc::clone(&versioned));
        Ok(versioned)
    }

    fn request(&self, matched: &Served) -> Value {
        let (attributes, own) = (self.attributes, &self.attributes.target.served);
        let mut request = json!({
            "uid": "",
            "kind": self.kind(matched),
            "resource": resource(matched),
            "requestKind": self.kind(own),
            "requestResource": resource(own),
            "operation": self.operation(),
            "userInfo": attributes.user(),
            "object": null,
            "oldObject": null,
            "dryRun": attributes.is_dry_run(),
            "options": attributes.sent_options(),
        });
        let optional = [
            ("subResource", attributes.subresource()),
            ("requestSubResource", attributes.subresource()),
            ("name", attributes.name()),
            ("namespace", self.namespace_name()),
        ];
        optional.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(name, text)| request[name] = text.into());
        request
    }

    /// The kind that the request carries, if it is made to this resource.
    fn kind(&self, served: &Served) -> Value {
        let (attributes, carried) = (self.attributes, self.attributes.target.carried());
        let (api_version, kind) = match attributes.operation {
            _ if attributes.target.carries_its_own_kind() => (served.api_version(), served.kind().name),
            Operation::Connect => ("v1", attributes.new["kind"].as_str().unwrap_or_default()),
            _ => (carried.api_version, carried.kind),
        };
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        json!({"group": group, "version": version, "kind": kind})
    }

    /// Runs `work` with what CEL calls `authorizer.requestResource`.
    pub(in crate::admission) fn with_authorizer<T>(&self, work: impl FnOnce(&Rc<Check>) -> T) -> T {
        let (attributes, resource) = (self.attributes, self.attributes.target.served.resource());
        work(&Rc::new(Check {
            authorize: &|check, verb| self.authorize(check, verb),
            user: attributes.user().clone(),
            path: String::new(),
            group: resource.group.to_owned(),
            resource: resource.name.to_owned(),
            subresource: attributes.subresource().to_owned(),
            namespace: self.namespace_name().to_owned(),
            name: attributes.name().to_owned(),
        }))
    }

    fn authorize(&self, check: &Check, verb: &str) -> Decision {
        let Check { user, path, group, resource, subresource, namespace, name, .. } = check;
        let resource = access::Resource { group, resource, subresource, namespace, name: name.into() };
        let question = match path.as_str() {
            "" => access::Attributes::resource(user, verb, resource),
            path => access::Attributes::path(user, verb, path),
        };
        match self.attributes.authorizer.authorize(&question) {
            Ok(answer) => Decision { allowed: answer.allowed, reason: answer.reason, error: None },
            Err(status) => Decision { error: Some(status.message), ..Decision::default() },
        }
    }
}

fn resource(served: &Served) -> Value {
    json!({"group": served.resource().group, "version": served.version(), "resource": served.resource().name})
}
