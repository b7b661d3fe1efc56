//! What a rule can say through the cursor: faults, warnings, and the checks that most rules are made of.

use std::fmt::Display;

use kmend_merge::tree::Value;
use kmend_schema::{Scalar, Shape};

use super::At;
use crate::request::Cause;
use crate::trace::{Concern, Warning};
use crate::validation::Fault;

/// Reporting, without any condition.
impl At<'_> {
    /// Adds a fault that was made elsewhere.
    pub(crate) fn add(self, cause: Cause) {
        self.report.faults.borrow_mut().push(cause);
    }

    /// A fault here that shows `value` in place of the field's own.
    pub(crate) fn fault_showing(self, fault: Fault, value: impl Into<Value>, detail: impl Display) {
        self.add(fault.at(self.path(), Some(&value.into()), detail));
    }

    pub(crate) fn fault(self, fault: Fault, detail: impl Display) {
        self.fault_showing(fault, self.shown(), detail);
    }

    /// An absent scalar is shown as its zero.
    fn shown(self) -> Value {
        match (self.value, self.ty().shape()) {
            (Value::Null, Shape::Scalar(Scalar::String)) => "".into(),
            (Value::Null, Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::IntOrString)) => 0.into(),
            (Value::Null, Shape::Scalar(Scalar::Bool)) => false.into(),
            (value, _) => value.clone(),
        }
    }

    pub(crate) fn invalid(self, detail: impl Display) {
        self.fault(Fault::Invalid, detail);
    }

    /// As [`invalid`](At::invalid), without the value.
    pub(crate) fn invalid_unshown(self, detail: impl Display) {
        self.add(Fault::Invalid.at(self.path(), None, detail));
    }

    pub(crate) fn missing(self, detail: impl Display) {
        self.fault(Fault::Required, detail);
    }

    pub(crate) fn forbidden(self, detail: impl Display) {
        self.fault(Fault::Forbidden, detail);
    }

    pub(crate) fn duplicate(self) {
        self.fault(Fault::Duplicate, "");
    }

    pub(crate) fn unsupported(self, supported: &[&str]) {
        self.add(Fault::unsupported(self.path(), self.shown(), supported));
    }

    pub(crate) fn too_long(self, limit: usize) {
        let unit = if limit == 1 { "byte" } else { "bytes" };
        self.fault(Fault::TooLong, format_args!("may not be more than {limit} {unit}"));
    }

    /// A warning about this field, sent if the write is accepted.
    pub(crate) fn warn(self, text: impl Display) {
        self.warn_of(Concern::Other, text);
    }

    pub(crate) fn warn_of(self, concern: Concern, text: impl Display) {
        let field = self.path();
        self.report.warnings.borrow_mut().push(Warning {
            text: format!("{field}: {text}"),
            field: Some(field),
            concern,
        });
    }

    /// A warning that does not start with a path.
    pub(crate) fn warn_plainly(self, text: impl Into<String>) {
        self.report.warnings.borrow_mut().push(Warning::plain(text));
    }
}

/// Checking.
impl<'a> At<'a> {
    /// The field may not be empty. If it is, the checks chained after this one pass.
    pub(crate) fn required(self) -> At<'a> {
        if self.is_empty() {
            self.missing("");
        }
        self.optional()
    }

    /// An empty field passes the checks chained after this one.
    pub(crate) fn optional(self) -> At<'a> {
        if self.is_empty() { At { value: &Value::Null, ..self } } else { self }
    }

    /// Runs a rule on a field that is there.
    pub(crate) fn check(self, rule: impl FnOnce(At<'a>)) -> At<'a> {
        if self.exists() {
            rule(self);
        }
        self
    }

    /// Runs a rule on each item of a list.
    pub(crate) fn each(self, rule: impl FnMut(At<'a>)) -> At<'a> {
        self.items().for_each(rule);
        self
    }

    /// A string must have none of the problems that `rule` lists: see [`names`](super::names).
    pub(crate) fn format(self, rule: impl FnOnce(&str) -> Vec<String>) -> At<'a> {
        self.value.as_str().map(rule).into_iter().flatten().for_each(|problem| self.invalid(problem));
        self
    }

    pub(crate) fn one_of(self, supported: &[&str]) -> At<'a> {
        if self.value.as_str().is_some_and(|text| !supported.contains(&text)) {
            self.unsupported(supported);
        }
        self
    }

    pub(crate) fn at_least(self, least: i64) -> At<'a> {
        if self.value.as_i64().is_some_and(|number| number < least) {
            self.invalid(format_args!("must be greater than or equal to {least}"));
        }
        self
    }

    pub(crate) fn between(self, least: i64, most: i64) -> At<'a> {
        if self.value.as_i64().is_some_and(|number| !(least..=most).contains(&number)) {
            self.invalid(format_args!("must be between {least} and {most}, inclusive"));
        }
        self
    }

    pub(crate) fn max_bytes(self, limit: usize) -> At<'a> {
        if self.str().len() > limit {
            self.too_long(limit);
        }
        self
    }

    pub(crate) fn max_items(self, limit: usize) -> At<'a> {
        if self.len() > limit {
            let unit = if limit == 1 { "item" } else { "items" };
            self.fault_showing(Fault::TooMany, self.len(), format_args!("must have at most {limit} {unit}"));
        }
        self
    }

    pub(crate) fn immutable(self) -> At<'a> {
        if self.changed() {
            self.invalid("field is immutable");
        }
        self
    }
}
