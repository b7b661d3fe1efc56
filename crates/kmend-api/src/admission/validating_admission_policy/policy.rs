//! A stored policy, and its compiled expressions.

use std::sync::OnceLock;

use serde_json::Value;

use crate::admission::Attributes;
use crate::admission::matching::{Conditions, Criteria};
use crate::cel::{Expression, Role, Scope};
use crate::object::Read;
use crate::resource::Served;

pub(super) struct Policy {
    pub(super) name: String,
    pub(super) criteria: Criteria,
    pub(super) conditions: Conditions,
    pub(super) ignores_failures: bool,
    spec: Value,
    compiled: OnceLock<Compiled>,
}

pub(super) struct Compiled {
    pub(super) variables: Vec<(String, Expression)>,
    pub(super) validations: Vec<Validation>,
    pub(super) annotations: Vec<Expression>,
}

pub(super) struct Validation {
    pub(super) test: Expression,
    pub(super) message_expression: Option<Expression>,
    /// What a denial says if `message_expression` gives nothing usable.
    pub(super) message: String,
    pub(super) reason: String,
}

impl Policy {
    pub(super) fn of(mut policy: Value) -> Policy {
        let spec = policy["spec"].take();
        Policy {
            name: policy.at("metadata.name").text().to_owned(),
            criteria: Criteria::of(&spec["matchConstraints"]),
            conditions: Conditions::of(&spec),
            ignores_failures: spec["failurePolicy"] == "Ignore",
            spec,
            compiled: OnceLock::new(),
        }
    }

    /// The resource that its `paramKind` names, if it has one.
    pub(super) fn parameter_resource(&self, attributes: &Attributes) -> Result<Option<Served>, String> {
        let wanted = &self.spec["paramKind"];
        if wanted.is_null() {
            return Ok(None);
        }
        let (api_version, kind) = (wanted["apiVersion"].text(), wanted["kind"].text());
        let found = attributes.mapper.of_kind(attributes.store, api_version, kind).map_err(|status| status.message)?;
        found.map(Some).ok_or_else(|| {
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            format!("failed to find resource referenced by paramKind: '{group}/{version}, Kind={kind}'")
        })
    }

    /// They are compiled when a request first needs them.
    pub(super) fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            let scope = &mut Scope::new(!self.spec["paramKind"].is_null());
            let variables = self.spec["variables"].items().iter().map(|variable| {
                let name = variable["name"].text();
                (name.to_owned(), scope.compile(variable["expression"].text(), Role::Variable(name)))
            });
            let variables = variables.collect();
            let validations = self.spec["validations"].items().iter().map(|each| Validation::of(each, scope)).collect();
            let annotations = self.spec["auditAnnotations"].items().iter();
            let annotations =
                annotations.map(|each| scope.compile(each["valueExpression"].text(), Role::AuditAnnotation));
            Compiled { variables, validations, annotations: annotations.collect() }
        })
    }
}

impl Validation {
    fn of(validation: &Value, scope: &mut Scope) -> Validation {
        let source = validation["expression"].text();
        Validation {
            test: scope.compile(source, Role::Validation),
            message_expression: validation["messageExpression"].as_str().map(|text| scope.compile(text, Role::Message)),
            message: match validation["message"].text().trim() {
                "" => format!("failed expression: {}", source.trim()),
                message => message.to_owned(),
            },
            reason: validation["reason"].text().to_owned(),
        }
    }
}
