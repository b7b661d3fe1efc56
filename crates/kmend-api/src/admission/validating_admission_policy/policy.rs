//! The compiled expressions of a validating policy.

use kmend_merge::tree::Value;

use crate::admission::matching::{self, Body};
use crate::cel::{Expression, Role, Scope};
use crate::object::Read;

pub(super) type Policy = matching::Policy<Compiled>;

pub(super) struct Compiled {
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

impl Body for Compiled {
    fn compile(spec: &Value, scope: &mut Scope) -> Compiled {
        let validations = spec["validations"].items().iter().map(|each| Validation::of(each, scope)).collect();
        let annotations = spec["auditAnnotations"].items().iter();
        let annotations = annotations.map(|each| scope.compile(each["valueExpression"].text(), Role::AuditAnnotation));
        Compiled { validations, annotations: annotations.collect() }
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
