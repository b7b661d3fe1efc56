//! A request's label and field selectors, held against stored objects.

use kmend_merge::tree::Value;

use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Request, Status};
use crate::resource::{Served, Target};
use crate::selector::{FieldSelector, LabelSelector, SelectorError};
use crate::store::{Interest, Key, Record, Version};

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

#[derive(Clone)]
pub(crate) struct Filter {
    served: Served,
    namespace: String,
    labels: LabelSelector,
    fields: FieldSelector,
}

impl Filter {
    pub(super) fn parse(target: &Target, request: &Request) -> Result<Filter, Status> {
        let refuse = |error: SelectorError| Status::bad_request(error.to_string());
        let labels = request.param("labelSelector").unwrap_or_default().parse().map_err(refuse)?;
        let mut fields: FieldSelector = request.param("fieldSelector").unwrap_or_default().parse().map_err(refuse)?;
        let served = target.served.clone();
        // A built-in kind without fields of its own takes the namespace even if it has none.
        let is_plain = served.as_builtin().is_some() && served.strategy.selectable.is_empty();
        let takes_namespace =
            served.is_namespaced() && &*served.group_resource != "podcertificaterequests.certificates.k8s.io";
        let is_known = |field: &str| {
            field == NAME
                || field == NAMESPACE && (takes_namespace || is_plain)
                || served.strategy.selectable.iter().any(|(name, _)| *name == field)
                || served.as_custom().is_some_and(|(_, version)| version.selectable.iter().any(|name| name == field))
        };
        if let Some(field) = fields.fields().find(|field| !is_known(field)) {
            return Err(Status::bad_request(if is_plain {
                format!("{} is not a known field selector: only \"{NAME}\", \"{NAMESPACE}\"", Quoted(field))
            } else {
                format!("field label not supported: {field}")
            }));
        }
        if !target.name.is_empty() {
            fields.require(NAME, &target.name);
        }
        Ok(Filter { served, namespace: target.namespace.clone(), labels, fields })
    }

    /// Whether it has no selector.
    pub(super) fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.fields.is_empty()
    }

    /// The only object that can pass, if the selector names one.
    pub(super) fn only_key(&self) -> Option<Key> {
        let name = self.fields.required(NAME).filter(|_| self.served.is_namespaced() != self.namespace.is_empty())?;
        Some(Key::new(self.served.group_resource.clone(), &self.namespace, name))
    }

    pub(crate) fn passes(&self, key: &Key, record: &Record) -> Result<bool, Status> {
        if !self.is_in_namespace(key)
            || !self.labels.is_empty() && !self.labels.selects(&self.served.metadata(record)?["labels"])
        {
            return Ok(false);
        }
        let object = if self.needs_object() { self.served.load(record)? } else { Value::Null };
        Ok(self.has_fields(key, &object))
    }

    fn is_in_namespace(&self, key: &Key) -> bool {
        self.namespace.is_empty() || key.namespace() == self.namespace
    }

    fn needs_object(&self) -> bool {
        self.fields.fields().any(|field| ![NAME, NAMESPACE].contains(&field))
    }

    fn has_fields(&self, key: &Key, object: &Value) -> bool {
        self.fields.matches(|field| {
            match (field, self.served.strategy.selectable.iter().find(|(name, _)| *name == field)) {
                (NAME, _) => key.name().to_owned(),
                (NAMESPACE, _) => key.namespace().to_owned(),
                (_, Some((_, read))) => read(object),
                (path, None) => match object.at(path) {
                    value @ (Value::Null | Value::String(_)) => value.text().to_owned(),
                    value => value.to_string(),
                },
            }
        })
    }
}

/// A webhook may change a custom object's labels as it is read, and a default its fields, so those are left in doubt.
impl Interest for Filter {
    fn may_concern(&self, key: &Key, version: &Version) -> bool {
        let has_labels = || version.metadata().is_none_or(|metadata| self.labels.selects(&metadata["labels"]));
        let has_fields = || match self.needs_object() {
            true => self.served.as_custom().is_some() || version.object().is_none_or(|it| self.has_fields(key, it)),
            false => self.has_fields(key, &Value::Null),
        };
        self.is_in_namespace(key)
            && (self.labels.is_empty() || self.served.has_converter() || has_labels())
            && has_fields()
    }
}
