//! A schema's CEL rules must compile, and be cheap enough for the largest object that the schema allows.

use std::collections::BTreeSet;

use kmend_merge::tree::Value;
use kmend_schema::Type;

use super::dump::dump;
use super::keywords::VALIDATIONS;
use crate::cel::Program;
use crate::cel::expression::{Environment, Unfit};
use crate::crd::findings::Findings;
use crate::crd::path::Path;
use crate::go::Quoted;
use crate::json_schema::{ListType, Schema};
use crate::object::Read;
use crate::validation::Fault;

const RULE_LIMIT: u64 = 10_000_000;
const SCHEMA_LIMIT: u64 = 100_000_000;

/// `rules_type` is the type of `x-kubernetes-validations`. Strategy above a fault that is already `found` are left
/// alone.
pub(super) fn check(root: &Schema, rules_type: &Type, path: &Path, found: &mut Findings) {
    let faulty = found.faults.iter().map(|fault| fault.field.clone()).collect();
    let mut walk =
        Walk { found, faulty, rule_type: rules_type.item().unwrap_or(Type::any()), total: 0, dear: Vec::new() };
    walk.visit(root, path, Setting { repeats: Some(1), unmatched_list: None });
    let Walk { total, mut dear, .. } = walk;
    if total > SCHEMA_LIMIT {
        dear.sort_by_key(|(cost, _)| std::cmp::Reverse(*cost));
        let detail = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
        found.faults.extend(dear.iter().take(4).map(|(_, field)| Path::Root(field).forbidden(detail)));
        let what = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
        found.faults.push(path.forbidden(over_budget(what, total, SCHEMA_LIMIT)));
    }
}

fn over_budget(what: &str, cost: u64, limit: u64) -> String {
    let factor = match cost as f64 / limit as f64 {
        factor if factor > 100.0 => "more than 100".to_owned(),
        factor if factor < 1.5 => format!("{factor:.6}"),
        factor => format!("{factor:.1}"),
    };
    format!(
        "{what} exceeds budget by factor of {factor}x (try simplifying the rule, or adding maxItems, maxProperties, and \
        maxLength where arrays, maps, and strings are declared)"
    )
}

/// What the lists and maps around a schema mean for its rules.
#[derive(Clone, Copy)]
struct Setting<'a> {
    /// How many such values one object can have, if all of them have a limit.
    repeats: Option<u64>,
    /// The outermost list whose items cannot be matched with their old selves.
    unmatched_list: Option<&'a Path<'a>>,
}

struct Walk<'a> {
    found: &'a mut Findings,
    faulty: BTreeSet<String>,
    rule_type: &'a Type,
    total: u64,
    /// The expressions that take a hundredth or more of the schema's limit.
    dear: Vec<(u64, String)>,
}

impl Walk<'_> {
    fn visit(&mut self, schema: &Schema, path: &Path, setting: Setting) {
        if !schema.has_rules() {
            return;
        }
        let times = |most: Option<i64>| Some(setting.repeats?.saturating_mul(most?.max(0) as u64));
        if let Some(values) = schema.values() {
            let repeats = times(schema.property_count.most);
            self.visit(values, &path.field("additionalProperties"), Setting { repeats, ..setting });
        }
        for (name, property) in &schema.properties {
            self.visit(property, &path.field("properties").key(name), setting);
        }
        if let Some(items) = &schema.items {
            let unmatched_list = setting.unmatched_list.or((!matches!(schema.list, ListType::Map(_))).then_some(path));
            self.visit(items, &path.field("items"), Setting { repeats: times(schema.item_count.most), unmatched_list });
        }
        if schema.rules.is_empty() || self.has_fault_below(path) {
            return;
        }
        let path = path.field(VALIDATIONS);
        if !Program::can_see(schema) {
            let detail = "internal error: failed to construct type information for x-kubernetes-validations rules: unable \
                to convert structural schema to CEL declarations";
            return self.found.faults.push(path.fault(Fault::Internal, None, detail));
        }
        schema.rules.iter().enumerate().for_each(|(index, rule)| self.rule(rule, schema, &path.index(index), setting));
    }

    fn has_fault_below(&self, path: &Path) -> bool {
        let start = format!("{path}.");
        self.faulty.range(start.clone()..).next().is_some_and(|field| field.starts_with(&start))
    }

    fn rule(&mut self, rule: &Value, schema: &Schema, path: &Path, setting: Setting) {
        let test = Program::of_rule(rule, schema, Environment::New(schema.release));
        match &test {
            Ok(test) => self.count(test.estimate(schema, setting.repeats), "rule", path),
            Err(unfit) => self.unfit(rule, "rule", path, unfit),
        }
        let uses_old_self = match test {
            Ok(ref test) => test.uses_old_self(),
            Err(Unfit::Refused(_)) => false,
            Err(Unfit::Beyond(_)) => return,
        };
        if test.is_ok() && rule.get("messageExpression").is_some() {
            match Program::of_message(rule, schema, Environment::New(schema.release)) {
                Ok(message) => self.count(message.estimate(schema, Some(1)), "messageExpression", path),
                Err(unfit) => self.unfit(rule, "messageExpression", path, &unfit),
            }
        }
        self.found.faults.extend(match (uses_old_self, setting.unmatched_list, rule.get("optionalOldSelf")) {
            (true, Some(list), _) => {
                let detail =
                    format_args!("oldSelf cannot be used on the uncorrelatable portion of the schema within {list}");
                Some(path.field("rule").invalid(&rule["rule"], detail))
            }
            (false, _, Some(flag)) => {
                Some(path.field("optionalOldSelf").invalid(flag, "may not be set if oldSelf is not used in rule"))
            }
            _ => None,
        });
    }

    fn unfit(&mut self, rule: &Value, name: &str, path: &Path, unfit: &Unfit) {
        let path = path.field(name);
        match unfit {
            Unfit::Refused(problem) => {
                let detail = format_args!("{}: {problem}", dump(rule, self.rule_type));
                self.found.faults.push(path.fault(Fault::Invalid, None, detail));
            }
            Unfit::Beyond(why) => self.found.unchecked(&path.to_string(), Quoted(rule[name].text()), why),
        }
    }

    fn count(&mut self, cost: u64, name: &str, rule: &Path) {
        let path = rule.field(name);
        if cost > RULE_LIMIT {
            self.found.faults.push(path.forbidden(over_budget(&format!("estimated {name} cost"), cost, RULE_LIMIT)));
        }
        if cost >= SCHEMA_LIMIT / 100 {
            self.dear.push((cost, path.to_string()));
        }
        self.total = self.total.saturating_add(cost);
    }
}
