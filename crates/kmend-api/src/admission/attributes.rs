//! What a plug-in knows of a request: `admission.Attributes` in Kubernetes.

use std::cell::RefCell;
use std::fmt::{self, Display};

use kmend_merge::server_side::Managers;
use kmend_merge::tree::Value;
use kmend_schema::{Release, builtin};

use super::Loopback;
use crate::access::Authorizer;
use crate::kinds;
use crate::object::normalize::normalize;
use crate::object::{Fields, Read};
use crate::request::{Status, User};
use crate::resource::{RestMapper, Target};
use crate::store::{Handle, Key, Record, Transaction};
use crate::trace::Tracer;

/// What a request does. A patch or an apply is an update, or a create if the object is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Makes an object, or sends one to a subresource such as `eviction`.
    Create,
    /// Changes an object.
    Update,
    /// Deletes an object, alone or as one of a collection.
    Delete,
    /// Opens a stream, as `exec` does.
    Connect,
}

/// One request, as a [`Plugin`](super::Plugin) sees it.
pub struct Attributes<'a> {
    pub(crate) user: &'a User,
    pub(crate) authorizer: Authorizer<'a>,
    pub(crate) operation: Operation,
    pub(crate) target: &'a Target,
    pub(crate) name: String,
    /// The new object in its internal form and without `managedFields`, or null.
    pub(crate) new: &'a mut Value,
    pub(crate) managers: &'a mut Managers,
    /// The stored object in the same form.
    pub(crate) old: Option<&'a Value>,
    /// What holds the `managedFields` of `old`.
    pub(crate) old_record: Option<&'a Record>,
    pub(crate) dry_run: bool,
    pub(crate) options: &'a Value,
    pub(crate) warnings: RefCell<&'a mut Vec<String>>,
    pub(crate) calls: super::Calls<'a>,
    pub(crate) mutated: super::Mutated,
    pub(crate) mapper: &'a RestMapper,
    pub(crate) server: &'a dyn Loopback,
    /// For reads that the commit does not check.
    pub(crate) store: &'a Handle<'a>,
    /// For reads and conditions that it does.
    pub(crate) transaction: &'a Transaction<'a>,
    pub(crate) tracer: &'a Tracer,
    /// Whether [`set_object`](Self::set_object) has changed the object.
    pub(crate) was_replaced: bool,
    /// Whether the plug-in that runs now may have changed it.
    pub(crate) was_touched: bool,
}

impl Attributes<'_> {
    /// Who asks.
    pub fn user(&self) -> &User {
        self.user
    }

    /// The server's release, with its feature gates.
    pub fn release(&self) -> Release {
        self.target.served.release
    }

    /// What the request does.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The resource's group and version, such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        self.target.served.api_version()
    }

    /// The resource's plural name, such as `deployments`.
    pub fn resource(&self) -> &str {
        self.target.served.resource().name
    }

    /// The subresource, such as `status`, or else empty.
    pub fn subresource(&self) -> &str {
        &self.target.subresource
    }

    /// The namespace, or empty for a cluster-wide object.
    pub fn namespace(&self) -> &str {
        &self.target.namespace
    }

    /// The object's name. It is empty while one is still to be generated, and when a collection is deleted.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether nothing will be stored.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// The request's `CreateOptions`, `UpdateOptions` or `DeleteOptions`. A connect has none, and gives null.
    pub fn options(&self) -> serde_json::Value {
        (&self.sent_options()).into()
    }

    /// A copy of the new object, in the request's version and with its `managedFields`. A delete has none. A
    /// subresource may carry another kind, such as `Scale`.
    pub fn object(&self) -> Option<serde_json::Value> {
        self.shown().as_ref().map(Into::into)
    }

    /// A copy of the stored object, in the same form. Only an update and a delete have one.
    pub fn old_object(&self) -> Option<serde_json::Value> {
        self.shown_before().as_ref().map(Into::into)
    }

    /// Replaces the new object with a changed copy of [`object`](Self::object), which gets its defaults again.
    /// It is an error if that does not fit the kind's type, or if the request is no create or update.
    pub fn set_object(&mut self, object: serde_json::Value) -> Result<(), Status> {
        self.replace(object.into(), None)
    }

    /// Another object as it is stored now, without its `managedFields`. A resource is named with its group: `pods`,
    /// `deployments.apps`. The namespace is empty for a cluster-wide object.
    ///
    /// As with the caches of a real server's plug-ins, the request does not start again if that object changes later.
    pub fn get(&self, resource: &str, namespace: &str, name: &str) -> Result<Option<serde_json::Value>, Status> {
        Ok(self.stored(resource, namespace, name)?.as_ref().map(Into::into))
    }

    /// As [`get`](Self::get), for all objects of a resource in one namespace or, if that is empty, in all.
    pub fn list(&self, resource: &str, namespace: &str) -> Result<Vec<serde_json::Value>, Status> {
        Ok(self.all_stored(resource, namespace)?.iter().map(Into::into).collect())
    }

    /// Adds a warning to the answer.
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    /// The usual refusal of admission: a 403 that names the object.
    pub fn forbidden(&self, cause: impl Display) -> Status {
        let metadata = &self.new["metadata"];
        let names = [&*self.name, metadata["name"].text(), metadata["generateName"].text()];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or("Unknown");
        Status::forbidden(self.target.served.resource(), name, cause)
    }
}

/// What the built-in plug-ins use, which work on the write path's own tree.
impl Attributes<'_> {
    /// As [`options`](Self::options).
    pub(super) fn sent_options(&self) -> Value {
        let kind = match self.operation {
            Operation::Create => "CreateOptions",
            Operation::Update => "UpdateOptions",
            Operation::Delete => "DeleteOptions",
            Operation::Connect => return Value::Null,
        };
        let header = [("apiVersion", "meta.k8s.io/v1"), ("kind", kind)];
        let given = self.options.entries().map(|(name, value)| (name.as_str(), value.clone()));
        given.chain(header.map(|(name, text)| (name, text.into()))).collect()
    }

    /// As [`object`](Self::object).
    pub(super) fn shown(&self) -> Option<Value> {
        let mut object = self.target.external(Some(&*self.new).filter(|new| !new.is_null())?);
        if !self.managers.is_empty() {
            object["metadata"]["managedFields"] = (&*self.managers).into();
        }
        Some(object)
    }

    /// As [`old_object`](Self::old_object).
    pub(super) fn shown_before(&self) -> Option<Value> {
        let mut object = self.target.external(self.old?);
        if let Some(managers) = self.old_record.and_then(|record| record.managers().ok().flatten()) {
            object["metadata"]["managedFields"] = managers;
        }
        Some(object)
    }

    /// As [`set_object`](Self::set_object). The caller may have read the object's `managedFields` already.
    pub(super) fn replace(&mut self, mut object: Value, read: Option<Managers>) -> Result<(), Status> {
        if !matches!(self.operation, Operation::Create | Operation::Update) || !object.is_object() {
            return Err(Status::internal(
                "admission can only replace the object of a create or an update, with an object",
            ));
        }
        let carried = self.target.carried();
        if let Some(version) = carried.custom {
            normalize(&mut object["metadata"], builtin::object_meta()).map_err(Status::internal)?;
            version.default(&mut object);
        } else {
            normalize(&mut object, carried.ty).map_err(Status::internal)?;
            (object["apiVersion"], object["kind"]) = (carried.api_version.into(), carried.kind.into());
            kinds::default(&mut object, carried.ty, carried.release);
        }
        let managers = crate::object::take_managers(&mut object);
        // Entries that cannot be read leave the ownership as it was.
        if let Some(managers) = read.or_else(|| managers.unwrap_or_default().to_managers().ok()) {
            *self.managers = managers;
        }
        let object = if self.target.carries_its_own_kind() { self.target.served.to_internal(object) } else { object };
        self.was_replaced |= object != *self.new;
        (*self.new, self.was_touched) = (object, true);
        Ok(())
    }

    /// As [`get`](Self::get).
    pub(super) fn stored(&self, resource: &str, namespace: &str, name: &str) -> Result<Option<Value>, Status> {
        Ok(self.store.get(&Key::new(resource, namespace, name))?.map(|record| record.object()).transpose()?)
    }

    /// As [`list`](Self::list).
    pub(super) fn all_stored(&self, resource: &str, namespace: &str) -> Result<Vec<Value>, Status> {
        let records = self.store.list(resource, namespace, None, usize::MAX)?;
        Ok(records.iter().map(|(_, record)| record.object()).collect::<Result<_, _>>()?)
    }

    /// Whether this is one of `operations` on a resource itself, and not on a subresource.
    pub(super) fn is(&self, operations: &[Operation], resource: &str) -> bool {
        &*self.target.served.group_resource == resource
            && self.target.subresource.is_empty()
            && operations.contains(&self.operation)
    }

    /// Changes the new object in place, in its internal form. `edit` must leave it normalised.
    pub(super) fn edit(
        &mut self,
        edit: impl FnOnce(&mut Fields, &Attributes) -> Result<(), Status>,
    ) -> Result<(), Status> {
        // What stays behind is enough to name the object in a refusal.
        let stand_in = kmend_merge::tree::json!({"metadata": {"generateName": self.new["metadata"]["generateName"]}});
        let mut object = std::mem::replace(self.new, stand_in);
        let served = &self.target.served;
        let outcome = edit(&mut Fields::of(&mut object, served.internal_ty()).under(&served.release), self);
        (*self.new, self.was_touched) = (object, true);
        outcome
    }
}

impl fmt::Debug for Attributes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attributes")
            .field("operation", &self.operation)
            .field("resource", &self.resource())
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
