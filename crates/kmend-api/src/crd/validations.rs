//! Holds a value to the CEL rules in its schema's `x-kubernetes-validations`.

use std::cell::OnceCell;
use std::sync::OnceLock;

use kmend_merge::tree::Value;

use super::field_path;
use super::findings::Findings;
use super::path::Path;
use super::ratchet::{OldItems, is_unchanged};
use crate::cel::expression::{Environment, Failure, Unfit};
use crate::cel::{Effort, Program};
use crate::go::Quoted;
use crate::json_schema::Schema;
use crate::object::Read;
use crate::request::Cause;
use crate::validation::Fault;

/// What all the rules of one object may cost together.
const BUDGET: u64 = 10_000_000;
const LONGEST_MESSAGE: usize = 5 * 1024;

/// The rules of a schema and of all below it. Each is compiled when a value first meets it.
#[derive(Default)]
pub(crate) struct Validations {
    own: Vec<Rule>,
    /// Only those that have rules.
    properties: Vec<(String, Validations)>,
    /// Of a list's items, or a map's values.
    each: Option<Box<Validations>>,
}

#[derive(Default)]
struct Rule {
    test: OnceLock<Result<Program, Unfit>>,
    message: OnceLock<Result<Program, Unfit>>,
}

impl Validations {
    pub(crate) fn of(schema: &Schema) -> Validations {
        let ruled = schema.properties.iter().filter(|(_, child)| child.has_rules());
        let each = schema.items.as_deref().or(schema.values()).filter(|child| child.has_rules());
        Validations {
            own: schema.rules.iter().map(|_| Rule::default()).collect(),
            properties: ruled.map(|(name, child)| (name.clone(), Validations::of(child))).collect(),
            each: each.map(|child| Validations::of(child).into()),
        }
    }

    /// If it `ratchets`, a rule that an unchanged value breaks gives only a warning.
    pub(crate) fn check(
        &self,
        value: &Value,
        old: Option<&Value>,
        schema: &Schema,
        path: &Path,
        ratchets: bool,
        found: &mut Findings,
    ) {
        Walk { found, ratchets, budget: Some(BUDGET), effort: Effort::default() }
            .visit(self, &Place::new(value, old, schema, path, None));
    }
}

/// A value, with all that its rules may know.
struct Place<'a> {
    value: &'a Value,
    old: Option<&'a Value>,
    schema: &'a Schema,
    path: &'a Path<'a>,
    parent: Option<&'a Place<'a>>,
    is_unchanged: OnceCell<bool>,
}

impl<'a> Place<'a> {
    fn new(
        value: &'a Value,
        old: Option<&'a Value>,
        schema: &'a Schema,
        path: &'a Path,
        parent: Option<&'a Place>,
    ) -> Place<'a> {
        Place { value, old, schema, path, parent, is_unchanged: OnceCell::new() }
    }

    /// A value that has no old one of its own, as in an atomic list, is unchanged if what holds it is.
    fn is_unchanged(&self) -> bool {
        *self.is_unchanged.get_or_init(|| match self.old {
            Some(old) => is_unchanged(self.value, old, self.schema),
            None => self.parent.is_some_and(Place::is_unchanged),
        })
    }

    /// A fault shows the schema's type in place of the value.
    fn fault(&self, path: &Path, fault: Fault, detail: impl std::fmt::Display) -> Cause {
        path.fault(fault, Some(&self.schema.kind.into()), detail)
    }

    /// From 1.35, that of a rule which is false shows a scalar itself, and nothing of an object or a list.
    fn breach(&self, path: &Path, fault: Fault, detail: impl std::fmt::Display) -> Cause {
        if self.schema.release.minor() < 35 {
            return self.fault(path, fault, detail);
        }
        path.fault(fault, Some(self.value).filter(|_| !matches!(self.schema.kind, "object" | "array")), detail)
    }
}

struct Walk<'a> {
    found: &'a mut Findings,
    ratchets: bool,
    /// What is left to spend; `None` once no more rules are to run.
    budget: Option<u64>,
    effort: Effort,
}

impl Walk<'_> {
    fn visit(&mut self, validations: &Validations, place: &Place) {
        let Place { value, old, schema, path, .. } = *place;
        if value.is_null() {
            return;
        }
        for (rule, written) in validations.own.iter().zip(&schema.rules) {
            if self.budget.is_some() {
                self.apply(rule, written, place);
            }
        }
        let mut descend = |validations, value, old, schema, path: Path| {
            self.visit(validations, &Place::new(value, old, schema, &path, Some(place)));
        };
        let old_at = |key: &str| old.and_then(|old| old.get(key));
        for (name, validations) in &validations.properties {
            descend(validations, &value[name], old_at(name), &schema.properties[name], path.field(name));
        }
        match (&validations.each, schema.items.as_deref(), schema.values()) {
            (Some(each), Some(items), _) => {
                let old = OldItems::new(old, schema);
                for (index, item) in value.items().iter().enumerate() {
                    descend(each, item, old.find(item), items, path.index(index));
                }
            }
            (Some(each), _, Some(values)) => {
                value.entries().for_each(|(key, value)| descend(each, value, old_at(key), values, path.key(key)));
            }
            _ => {}
        }
    }

    fn apply(&mut self, rule: &Rule, written: &Value, place: &Place) {
        let source = written["rule"].text().trim();
        let program = match rule.test.get_or_init(|| Program::of_rule(written, place.schema, Environment::Stored)) {
            Ok(program) => program,
            Err(unfit) => return self.unchecked(place, source, unfit),
        };
        let old = place.old.filter(|old| !old.is_null());
        if program.uses_old_self() && old.is_none() && !written["optionalOldSelf"].flag() {
            return;
        }
        let name = Some(written["message"].text().trim()).filter(|message| !message.is_empty());
        let (outcome, cost) = program.run(place.value, old, place.schema, &mut self.effort);
        let called = name.unwrap_or(source);
        let problem = match outcome {
            _ if !self.spend(cost) => {
                "validation failed due to running out of cost budget, no further validation rules will be run"
                    .to_owned()
            }
            Ok(Value::Bool(true)) => return,
            Ok(_) => {
                let plain = name.map_or_else(|| format!("failed rule: {source}"), str::to_owned);
                let may_ratchet = self.ratchets && !program.uses_old_self();
                return self.broken(rule, written, place, plain, may_ratchet);
            }
            Err(Failure::Beyond(why)) => return self.unchecked(place, source, why),
            Err(Failure::TooCostly) => {
                self.budget = None;
                format!(
                    "'operation cancelled: actual cost limit exceeded': no further validation rules will be run due to \
                    call cost exceeds limit for rule: {called}"
                )
            }
            Err(Failure::Error(error)) if error.starts_with("no such overload") => format!(
                "'{error}': call arguments did not match a supported operator, function or macro signature for rule: {called}"
            ),
            Err(Failure::Error(error)) => format!("{error} evaluating rule: {called}"),
        };
        self.found.faults.push(place.fault(place.path, Fault::Invalid, problem));
    }

    /// Reports a rule that came out false.
    fn broken(&mut self, rule: &Rule, written: &Value, place: &Place, plain: String, may_ratchet: bool) {
        let below = field_path::follow(written["fieldPath"].text(), place.schema, true).map(|found| found.1);
        let below = below.unwrap_or_default();
        let path = if below.is_empty() { *place.path } else { place.path.field(&below) };
        let fault = match self.message(rule, written, place).map(|message| message.unwrap_or(plain)) {
            Err(problem) => place.fault(&path, Fault::Invalid, problem),
            Ok(message) => match written["reason"].text() {
                "FieldValueForbidden" => place.breach(&path, Fault::Forbidden, message),
                "FieldValueRequired" => place.breach(&path, Fault::Required, message),
                "FieldValueDuplicate" => place.breach(&path, Fault::Duplicate, ""),
                _ => place.breach(&path, Fault::Invalid, message),
            },
        };
        if may_ratchet && place.is_unchanged() {
            self.found.warnings.push(Cause::summary(&[fault]));
        } else {
            self.found.faults.push(fault);
        }
    }

    /// What a rule's `messageExpression` gives, if that is one short line. Only its cost can make it a fault of its
    /// own.
    fn message(&mut self, rule: &Rule, written: &Value, place: &Place) -> Result<Option<String>, String> {
        let source = written["messageExpression"].text();
        if source.is_empty() {
            return Ok(None);
        }
        let Ok(program) = rule.message.get_or_init(|| Program::of_message(written, place.schema, Environment::Stored))
        else {
            return Ok(None);
        };
        match program.run(place.value, place.old, place.schema, &mut self.effort) {
            (_, cost) if !self.spend(cost) => Err(
                "messageExpression evaluation failed due to running out of cost budget, no further validation rules will be run"
                    .to_owned(),
            ),
            (Err(Failure::TooCostly), _) => {
                self.budget = None;
                let problem = "no further validation rules will be run due to call cost exceeds limit";
                Err(format!("{problem} for messageExpression: {}", Quoted(source)))
            }
            (outcome, _) => {
                let message = outcome.unwrap_or_default().text().trim().to_owned();
                Ok(Some(message).filter(|text| (1..=LONGEST_MESSAGE).contains(&text.len()) && !text.contains('\n')))
            }
        }
    }

    fn spend(&mut self, cost: u64) -> bool {
        self.budget = self.budget.and_then(|budget| budget.checked_sub(cost));
        self.budget.is_some()
    }

    fn unchecked(&mut self, place: &Place, source: &str, why: impl std::fmt::Display) {
        self.found.unchecked(&place.path.to_string(), format_args!("the rule {}", Quoted(source)), why);
    }
}
