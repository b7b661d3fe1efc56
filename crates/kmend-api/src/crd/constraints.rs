//! Holds a value to its OpenAPI schema: types, formats, bounds, and `anyOf` and its kin.

use std::collections::HashSet;
use std::fmt::Display;

use kmend_merge::tree::{Map, Value, to_go_text, to_json};

use super::findings::Findings;
use super::path::Path;
use super::ratchet::{OldItems, is_unchanged};
use crate::go::Quoted;
use crate::json_schema::Schema;
use crate::json_schema::schema::{Count, Logic, Others, Range};
use crate::request::Cause;
use crate::validation::Fault;

/// Checks `value`, which stands at `base`. With an `old` value, what has not changed passes.
pub(super) fn check(value: &Value, old: Option<&Value>, schema: &Schema, base: &Path, found: &mut Findings) {
    Walk::new(base, true).run(value, old, schema, found);
}

/// Checks a schema's default, which the server does not hold to `x-kubernetes-int-or-string`.
pub(crate) fn check_default(default: &Value, schema: &Schema, base: &Path, found: &mut Findings) {
    Walk::new(base, false).run(default, None, schema, found);
}

/// Messages name a place by its path from `base`, and a fault's field by its whole path.
struct Walk<'a> {
    base: &'a Path<'a>,
    minds_int_or_string: bool,
    found: Findings,
    /// How many checks applied, counted as the server counts them. Of alternatives that all fail, the one with the
    /// highest score gives its faults.
    score: usize,
}

impl<'a> Walk<'a> {
    fn new(base: &'a Path, minds_int_or_string: bool) -> Walk<'a> {
        Walk { base, minds_int_or_string, found: Findings::default(), score: 0 }
    }

    fn run(mut self, value: &Value, old: Option<&Value>, schema: &Schema, found: &mut Findings) {
        self.value(value, old, schema, &Path::ROOT);
        let mut seen = HashSet::new();
        let is_new = |fault: &Cause| seen.insert((fault.field.clone(), fault.message.clone()));
        found.faults.extend(self.found.faults.into_iter().filter(is_new));
        found.warnings.extend(self.found.warnings);
    }

    fn at(&mut self, path: &Path, fault: impl FnOnce(&Path) -> Cause) {
        let below = path.to_string();
        let fault = if below.is_empty() { fault(self.base) } else { fault(&self.base.field(&below)) };
        self.found.faults.push(fault);
    }

    fn invalid(&mut self, path: &Path, shown: &Value, problem: impl Display) {
        self.at(path, |field| field.invalid(shown, format_args!("{path} in body {problem}")));
    }

    fn mistyped(&mut self, path: &Path, wanted: &str, found: &str) {
        let detail = format!("{path} in body must be of type {wanted}: {}", Quoted(found));
        self.at(path, |field| field.fault(Fault::TypeInvalid, Some(&found.into()), detail));
    }

    fn value(&mut self, value: &Value, old: Option<&Value>, schema: &Schema, path: &Path) {
        let known = self.found.faults.len();
        self.kind(value, schema, path);
        if !value.is_null() {
            self.score += 4;
            schema.logic.iter().for_each(|logic| self.logic(value, logic, path));
        }
        match value {
            Value::String(text) => self.string(text, value, schema, path),
            Value::Number(_) => {
                self.score += 2;
                self.fits_format("Checked", value, schema, path);
                schema.range.iter().for_each(|range| self.number(value, range, schema, path));
            }
            Value::Array(items) => self.list(items, old, schema, path),
            _ => {}
        }
        if !schema.allowed.is_empty() && !schema.allowed.iter().any(|allowed| is_like(value, allowed)) {
            let spelt = |allowed: &Value| allowed.as_str().map_or_else(|| to_json(allowed), str::to_owned);
            self.at(path, |field| field.unsupported(value, schema.allowed.iter().map(spelt)));
        }
        if let Value::Object(entries) = value {
            self.object(entries, old, schema, path);
        }
        if self.found.faults.len() > known && old.is_some_and(|old| is_unchanged(value, old, schema)) {
            self.found.faults.truncate(known);
        }
    }

    fn kind(&mut self, value: &Value, schema: &Schema, path: &Path) {
        let wanted = if schema.int_or_string && self.minds_int_or_string { "integer,string" } else { schema.kind };
        let (kind, format) = match value {
            Value::Null if schema.nullable || wanted.is_empty() => return self.score += 1,
            Value::Null => return self.mistyped(path, wanted, "null"),
            _ if wanted.is_empty() && schema.format.is_none() => return,
            Value::Bool(_) => ("boolean", ""),
            Value::Number(number) if number.is_i64() => ("integer", "int64"),
            Value::Number(_) => ("number", "float64"),
            Value::String(_) => ("string", ""),
            Value::Array(_) => ("array", ""),
            Value::Object(_) => ("object", ""),
        };
        let fits = match kind {
            "integer" => wanted.starts_with("integer") || wanted == "number",
            "number" => wanted == kind || wanted.starts_with("integer") && value.as_f64().is_some_and(is_whole),
            _ => wanted.ends_with(kind),
        };
        self.score += 1;
        match &schema.format {
            _ if fits => self.score += 1,
            Some(known) if !matches!(kind, "string" | "array") => self.mistyped(path, &known.name, format),
            // A string or a list passes for anything but a number where there is a format.
            Some(_) if !wanted.starts_with("integer") && wanted != "number" => self.score += 1,
            _ => self.mistyped(path, wanted, kind),
        }
    }

    fn string(&mut self, text: &str, value: &Value, schema: &Schema, path: &Path) {
        self.score += 1 + usize::from(schema.format.is_some());
        let length = || text.chars().count() as i64;
        if let Some(most) = schema.length.most.filter(|most| length() > *most) {
            let detail = format!("may not be more than {}", counted(most, "byte"));
            self.at(path, |field| field.fault(Fault::TooLong, None, detail));
        } else if let Some(least) = schema.length.least.filter(|least| length() < *least) {
            self.invalid(path, value, format_args!("should be at least {least} chars long"));
        } else if let Some(pattern) = &schema.pattern {
            match pattern.matcher().map(|matcher| matcher.is_match(text)) {
                Ok(true) => {}
                Ok(false) => self.invalid(path, value, format_args!("should match '{}'", pattern.source)),
                Err(why) => {
                    self.found.unchecked(&path.to_string(), format_args!("the pattern {}", pattern.source), why)
                }
            }
        }
        if let Some(format) = schema.format.as_ref().filter(|format| !(format.accepts)(text)) {
            self.mistyped(path, &format.name, text);
        }
    }

    /// From 1.36 a number must fit its type and its format, and so must each bound that it meets.
    fn fits_format(&mut self, what: &str, number: &Value, schema: &Schema, path: &Path) -> bool {
        let (format, float) =
            (schema.format.as_ref().map(|format| format.name.as_str()), number.as_f64().unwrap_or_default());
        let is_whole = number.is_i64() || float.fract() == 0.0 && float.abs() < 2f64.powi(63);
        let fits = match (schema.kind, format) {
            _ if schema.release.minor() < 36 || schema.int_or_string => true,
            ("integer", Some("int32")) => is_whole && (i32::MIN.into()..=i32::MAX.into()).contains(&float),
            ("integer", _) => is_whole,
            ("number", Some("float")) => (float as f32).is_finite(),
            _ => true,
        };
        if !fits {
            let format = format.map_or("(default format)".to_owned(), |name| format!("with format {name}"));
            let detail = format_args!("{what} value must be of type {} {format} in {path}", schema.kind);
            self.found.faults.push(self.base.invalid(&"".into(), detail));
        }
        fits
    }

    /// An integer is compared with the whole part of a bound, unless that is refused itself.
    fn bound(&mut self, what: &str, bound: f64, value: &Value, schema: &Schema, path: &Path) -> Value {
        let fits = self.fits_format(what, &bound.into(), schema, path);
        // Go on amd64 makes the least integer of one that is too large (case custom/a-bound-beyond-int64-wraps).
        let whole = if bound < 2f64.powi(63) { bound as i64 } else { i64::MIN };
        if fits && value.is_i64() { Value::from(whole) } else { Value::from(bound) }
    }

    fn number(&mut self, value: &Value, range: &Range, schema: &Schema, path: &Path) {
        let float = value.as_f64().unwrap_or_default();
        if let Some(factor) = range.multiple_of.map(|factor| self.bound("MultipleOf", factor, value, schema, path)) {
            let is_multiple = match (value.as_i64().zip(factor.as_i64()), factor.as_f64().unwrap_or_default()) {
                (_, ..=0.0) => None,
                (Some((value, factor)), _) => Some(value % factor == 0),
                (None, factor) => Some(is_whole(if factor < 1.0 { 1.0 / factor * float } else { float / factor })),
            };
            let shown = to_go_text(&factor);
            match is_multiple {
                Some(true) => {}
                Some(false) => self.invalid(path, value, format_args!("should be a multiple of {shown}")),
                None => self.at(path, |field| {
                    field.invalid(
                        &factor,
                        format_args!("factor MultipleOf declared for {path} must be positive: {shown}"),
                    )
                }),
            }
        }
        for (what, bound, is_exclusive, side, beyond) in [
            ("Minimum boundary", range.minimum, range.excludes_minimum, "greater", std::cmp::Ordering::Less),
            ("Maximum boundary", range.maximum, range.excludes_maximum, "less", std::cmp::Ordering::Greater),
        ] {
            let Some(bound) = bound.map(|bound| self.bound(what, bound, value, schema, path)) else { continue };
            let order = match value.as_i64().zip(bound.as_i64()) {
                Some((whole, bound)) => Some(whole.cmp(&bound)),
                None => bound.as_f64().and_then(|bound| float.partial_cmp(&bound)),
            };
            if order.is_some_and(|order| order == beyond || is_exclusive && order.is_eq()) {
                let (or_equal, bound) = (if is_exclusive { "" } else { " or equal to" }, to_go_text(&bound));
                self.invalid(path, value, format_args!("should be {side} than{or_equal} {bound}"));
            }
        }
    }

    fn count(&mut self, count: usize, allowed: &Count, things: &str, path: &Path) {
        if let Some(least) = allowed.least.filter(|least| (count as i64) < *least) {
            self.invalid(path, &count.into(), format_args!("should have at least {least} {things}"));
        }
        if let Some(most) = allowed.most.filter(|most| count as i64 > *most) {
            let detail = format!("must have at most {}", counted(most, "item"));
            self.at(path, |field| field.fault(Fault::TooMany, Some(&count.into()), detail));
        }
    }

    fn list(&mut self, items: &[Value], old: Option<&Value>, schema: &Schema, path: &Path) {
        self.score += 2;
        if let Some(item_schema) = &schema.items {
            let old = OldItems::new(old, schema);
            for (index, item) in items.iter().enumerate() {
                self.value(item, old.find(item), item_schema, &path.index(index));
            }
        }
        self.count(items.len(), &schema.item_count, "items", path);
    }

    fn object(&mut self, entries: &Map, old: Option<&Value>, schema: &Schema, path: &Path) {
        self.score += 1;
        self.count(entries.len(), &schema.property_count, "properties", path);
        for (key, value) in entries {
            if let Some(child) = schema.child(key) {
                self.value(value, old.and_then(|old| old.get(key)), child, &path.field(key));
            } else if matches!(schema.others, Others::Allowed(false)) {
                let detail = format!("{path}.{key} in body is a forbidden property");
                self.at(path, |field| field.invalid(&key.as_str().into(), detail));
            }
        }
        for name in schema.required.iter().filter(|name| !entries.contains_key(name)) {
            self.at(&path.field(name), |field| field.missing(""));
        }
    }

    fn logic(&mut self, value: &Value, logic: &Logic, path: &Path) {
        let (base, minds_int_or_string) = (self.base, self.minds_int_or_string);
        let attempt = |schema| {
            let mut walk = Walk::new(base, minds_int_or_string);
            walk.value(value, None, schema, path);
            walk
        };
        if !logic.any_of.is_empty() {
            let mut failed = Vec::new();
            match logic.any_of.iter().map(attempt).find_map(|walk| walk.or_keep_in(&mut failed)) {
                Some(passed) => self.merge(passed),
                None => self.refuse(path, "must validate at least one schema (anyOf)", best(failed)),
            }
        }
        if !logic.one_of.is_empty() {
            let (mut passed, failed): (Vec<_>, Vec<_>) = logic.one_of.iter().map(attempt).partition(Walk::passes);
            let problem = "must validate one and only one schema (oneOf). Found";
            match passed.len() {
                0 => self.refuse(path, format_args!("{problem} none valid"), best(failed)),
                1 => self.merge(passed.remove(0)),
                count => self.refuse(path, format_args!("{problem} {count} valid alternatives"), None),
            }
        }
        let attempts: Vec<Walk> = logic.all_of.iter().map(attempt).collect();
        let passed = attempts.iter().filter(|walk| walk.passes()).count();
        attempts.into_iter().for_each(|walk| self.merge(walk));
        if passed < logic.all_of.len() {
            let none = if passed == 0 { ". None validated" } else { "" };
            self.refuse(path, format_args!("must validate all the schemas (allOf){none}"), None);
        }
        if logic.not.as_ref().is_some_and(|schema| attempt(schema).passes()) {
            self.refuse(path, "must not validate the schema (not)", None);
        }
    }

    fn passes(&self) -> bool {
        self.found.faults.is_empty()
    }

    /// An attempt that passed. One that failed is added to `failed`.
    fn or_keep_in(self, failed: &mut Vec<Walk<'a>>) -> Option<Walk<'a>> {
        if self.passes() {
            return Some(self);
        }
        failed.push(self);
        None
    }

    fn merge(&mut self, attempt: Walk) {
        self.found.faults.extend(attempt.found.faults);
        self.found.warnings.extend(attempt.found.warnings);
        self.score += attempt.score;
    }

    fn refuse(&mut self, path: &Path, problem: impl Display, nearest: Option<Walk>) {
        let fault = self.base.invalid(&"".into(), format_args!("{} {problem}", Quoted(&path.to_string())));
        self.found.faults.push(fault);
        nearest.into_iter().for_each(|attempt| self.merge(attempt));
    }
}

/// The first of the failed attempts that came nearest.
fn best(failed: Vec<Walk>) -> Option<Walk> {
    failed.into_iter().rev().max_by_key(|attempt| attempt.score)
}

fn counted(count: i64, unit: &str) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// Whether a float passes for an integer: it is exact in JSON, and whole but for rounding.
fn is_whole(number: f64) -> bool {
    let whole = number.trunc();
    number.abs() < 2f64.powi(53) && (number == whole || whole > 0.0 && (number - whole) / (number + whole) < 1e-9)
}

/// Whether a value matches an entry of an `enum`. The server first casts a number to the entry's type.
fn is_like(value: &Value, allowed: &Value) -> bool {
    match (value, allowed) {
        (Value::Null, _) => false,
        (Value::Number(value), Value::Number(allowed)) => match allowed.as_i64() {
            Some(whole) => value.as_i64().or(value.as_f64().map(|float| float as i64)) == Some(whole),
            None => value.as_f64() == allowed.as_f64(),
        },
        (Value::Number(code), Value::String(allowed)) => code
            .as_u64()
            .and_then(|code| char::from_u32(code.try_into().ok()?))
            .is_some_and(|letter| allowed.chars().eq([letter])),
        _ => value == allowed,
    }
}
