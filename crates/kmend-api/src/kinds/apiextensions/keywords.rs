//! Which keywords a schema may use, and with which others.

use std::collections::HashSet;

use kmend_merge::tree::Value;
use kmend_schema::Type;

use super::dump::dump;
use crate::crd::field_path;
use crate::crd::path::Path;
use crate::json_schema::Schema;
use crate::json_schema::schema::{IDENTITY, TYPES};
use crate::object::Read;
use crate::request::Cause;
use crate::validation::{At, Fault};

pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(super) const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub(super) const MAP_TYPE: &str = "x-kubernetes-map-type";
pub(super) const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const VALIDATIONS: &str = "x-kubernetes-validations";
pub(super) const ALTERNATIVES: [&str; 3] = ["allOf", "oneOf", "anyOf"];

pub(super) struct Keywords<'a> {
    pub(super) faults: Vec<Cause>,
    /// A keyword that keeps the server from reading the schema any further.
    pub(super) unsupported: Option<&'static str>,
    items_type: &'a Type,
}

pub(super) fn check<'a>(root: At<'a>, schema: &Schema, path: &Path) -> Keywords<'a> {
    let mut walk = Keywords { faults: Vec::new(), unsupported: None, items_type: root.field("items").ty() };
    walk.visit(root.value(), Some(schema), path, Within::Root);
    walk
}

/// Where a schema stands, as far as it bears on metadata.
#[derive(Clone, Copy)]
enum Within<'a> {
    Root,
    Plain,
    EmbeddedIdentity,
    /// Where nothing may have a default, and why.
    Undefaulted(&'a str),
}

impl Keywords<'_> {
    /// `schema` is the same as `written`, where that is part of the structure.
    fn visit(&mut self, written: &Value, schema: Option<&Schema>, path: &Path, within: Within) {
        self.supported(written, path, within);
        let below = if let Within::Root = within { Within::Plain } else { within };
        let others = &written["additionalProperties"];
        if !others.is_null() && *others != true && !written["properties"].is_blank() {
            let detail = "additionalProperties and properties are mutual exclusive";
            self.faults.push(path.field("additionalProperties").forbidden(detail));
        }
        if others.is_object() {
            let within = match below {
                Within::Root | Within::Plain => below,
                _ => Within::Undefaulted("inside additionalProperties applying to object metadata"),
            };
            self.visit(others, schema.and_then(Schema::values), &path.field("additionalProperties"), within);
        }
        for (name, property) in written["properties"].entries() {
            let top_level = matches!(within, Within::Root).then(|| format!("in top-level {name}"));
            let within = match (IDENTITY.contains(&name.as_str()), &top_level, below) {
                (true, Some(why), _) => Within::Undefaulted(why),
                (true, None, Within::Plain) if written[EMBEDDED].flag() => Within::EmbeddedIdentity,
                _ => below,
            };
            let schema = schema.and_then(|schema| schema.properties.get(name.as_str()));
            self.visit(property, schema, &path.field("properties").key(name), within);
        }
        written.get("not").into_iter().for_each(|not| self.visit(not, None, &path.field("not"), below));
        for keyword in ALTERNATIVES {
            for (index, each) in written[keyword].items().iter().enumerate() {
                self.visit(each, None, &path.field(keyword).index(index), below);
            }
        }
        if written["items"].is_object() {
            self.visit(
                &written["items"],
                schema.and_then(|schema| schema.items.as_deref()),
                &path.field("items"),
                below,
            );
        }
        self.extensions(written, path);
        for (index, rule) in written[VALIDATIONS].items().iter().enumerate() {
            self.rule(rule, schema, &path.field(VALIDATIONS).index(index));
        }
    }

    fn supported(&mut self, written: &Value, path: &Path, within: Within) {
        let kind = &written["type"];
        if !kind.is_null() && !TYPES.contains(&kind.text()) {
            self.faults.push(path.field("type").unsupported(kind, TYPES));
        }
        if let (Some(_), Within::Undefaulted(why)) = (written.get("default"), within) {
            self.faults.push(path.field("default").forbidden(format_args!("must not be set {why}")));
        }
        for keyword in ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref", "$schema"]
        {
            if written.get(keyword).is_some() {
                self.unsupported = Some(keyword);
                let fault = path.field(keyword).forbidden(format_args!("{keyword} is not supported"));
                self.faults.extend(Some(fault).filter(|_| keyword != "$schema"));
            }
        }
        if kind == "null" {
            self.faults
                .push(path.field("type").forbidden("type cannot be set to null, use nullable as an alternative"));
        }
        if written["items"].is_array() {
            self.unsupported = Some("items");
            self.faults.push(path.field("items").forbidden("items must be a schema object and not an array"));
        }
        if written[EMBEDDED].flag() && matches!(within, Within::EmbeddedIdentity | Within::Undefaulted(_)) {
            self.faults.push(path.field(EMBEDDED).forbidden("must not be used inside of resource meta"));
        }
        if written["uniqueItems"].flag() {
            let detail = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
            self.faults.push(path.field("uniqueItems").forbidden(detail));
        }
    }

    fn extensions(&mut self, written: &Value, path: &Path) {
        if written[PRESERVES] == false {
            self.unsupported = Some(PRESERVES);
            self.faults.push(path.field(PRESERVES).invalid(&written[PRESERVES], "must be true or undefined"));
        }
        for (keyword, kind, known) in
            [(MAP_TYPE, "object", &["atomic", "granular"][..]), (LIST_TYPE, "array", &["atomic", "set", "map"])]
        {
            let Some(value) = written.get(keyword) else { continue };
            self.faults.extend(must_be(written, "type", kind, path, &format!(" if {keyword} is specified")));
            if !known.contains(&value.text()) {
                self.faults.push(path.field(keyword).unsupported(value, known));
            }
        }
        if !written[LIST_KEYS].is_null() {
            self.faults.extend(must_be(written, LIST_TYPE, "map", path, " if x-kubernetes-list-map-keys is non-empty"));
        }
        let (list_type, items, items_path) = (written[LIST_TYPE].text(), &written["items"], path.field("items"));
        match list_type {
            "set" => self.set_items(items, &items_path),
            "map" => self.map_items(written, path),
            _ => return,
        }
        if items["nullable"].flag() {
            let detail = format_args!("cannot be nullable when x-kubernetes-list-type is {list_type}");
            self.faults.push(items_path.field("nullable").forbidden(detail));
        }
    }

    fn set_items(&mut self, items: &Value, path: &Path) {
        let keyword = match items["type"].text() {
            "array" if items.get(LIST_TYPE).is_some_and(|list| list != "atomic") => LIST_TYPE,
            "object" if items[MAP_TYPE] != "atomic" => MAP_TYPE,
            _ => return,
        };
        // The server shows the list type for both.
        let detail = "must be atomic as item of a list with x-kubernetes-list-type=set";
        self.faults.push(path.field(keyword).invalid(&items[LIST_TYPE], detail));
    }

    fn map_items(&mut self, list: &Value, path: &Path) {
        const IF_MAP: &str = "if parent array's x-kubernetes-list-type is map";
        const IS_KEY: &str = "this property is in x-kubernetes-list-map-keys, so it";
        let (keys, items) = (&list[LIST_KEYS], &list["items"]);
        let (keys_path, items_path) = (path.field(LIST_KEYS), path.field("items"));
        if keys.is_null() {
            self.faults.push(keys_path.missing("must not be empty if x-kubernetes-list-type is map"));
        }
        let unfit = match items {
            Value::Null => Some(items_path.missing("must have a schema if x-kubernetes-list-type is map")),
            Value::Array(_) => {
                let detail = "must only have a single schema if x-kubernetes-list-type is map";
                Some(items_path.fault(Fault::Invalid, None, format_args!("{}: {detail}", dump(items, self.items_type))))
            }
            _ if items["type"] == "object" => None,
            _ => Some(
                items_path.field("type").invalid(&items["type"].text().into(), format_args!("must be object {IF_MAP}")),
            ),
        };
        if let Some(fault) = unfit {
            return self.faults.push(fault);
        }
        let (properties, mut seen, mut later) = (items_path.field("properties"), HashSet::new(), Vec::new());
        for key in keys.items() {
            let (property, path) = (&items["properties"][key.text()], properties.key(key.text()));
            if property.is_null() {
                self.faults.push(keys_path.invalid(keys, "entries must all be names of item properties"));
            } else if matches!(property["type"].text(), "array" | "object") {
                self.faults
                    .push(path.field("type").invalid(&items["type"], format_args!("must be a scalar type {IF_MAP}")));
            }
            if !seen.insert(key) {
                self.faults.push(keys_path.invalid(keys, "must not contain duplicate entries"));
            }
            if !property.is_null() && property["default"].is_null() && !items["required"].items().contains(key) {
                later.push(
                    path.field("default")
                        .missing(format_args!("{IS_KEY} must have a default or be a required property")),
                );
            }
            if property["nullable"].flag() {
                later.push(path.field("nullable").forbidden(format_args!("{IS_KEY} cannot be nullable")));
            }
        }
        self.faults.extend(later);
    }

    /// All of a CEL rule but its expressions.
    fn rule(&mut self, rule: &Value, schema: Option<&Schema>, path: &Path) {
        const REASONS: [&str; 4] =
            ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
        let trimmed = |name: &str| rule[name].text().trim();
        let is_only_space = |name: &str| rule.get(name).is_some() && trimmed(name).is_empty();
        let has_lines = |text: &str| text.contains(['\n', '\r']);
        let invalid = |name, problem| path.field(name).invalid(&rule[name], problem);
        let mut add = |fault| self.faults.push(fault);
        if trimmed("rule").is_empty() {
            add(path.field("rule").missing("rule is not specified"));
        } else if is_only_space("message") {
            add(invalid("message", "must be non-empty if specified"));
        } else if has_lines(trimmed("message")) {
            add(invalid("message", "must not contain line breaks"));
        } else if has_lines(trimmed("rule")) && trimmed("message").is_empty() {
            add(path.field("message").missing("message must be specified if rule contains line breaks"));
        }
        if is_only_space("messageExpression") {
            add(path.field("messageExpression").missing("messageExpression must be non-empty if specified"));
        }
        if let Some(reason) = rule.get("reason").filter(|reason| !REASONS.contains(&reason.text())) {
            add(path.field("reason").unsupported(reason, REASONS));
        }
        if is_only_space("fieldPath") {
            add(invalid("fieldPath", "must be non-empty if specified"));
        }
        if has_lines(rule["fieldPath"].text()) {
            add(invalid("fieldPath", "must not contain line breaks"));
        }
        if schema.is_some_and(|schema| field_path::follow(rule["fieldPath"].text(), schema, true).is_err()) {
            add(invalid("fieldPath", "must be a valid path"));
        }
    }
}

/// The fault of a keyword that is absent or other than `wanted`, with the `condition` that makes it one.
pub(super) fn must_be(written: &Value, keyword: &str, wanted: &str, path: &Path, condition: &str) -> Option<Cause> {
    let detail = format_args!("must be {wanted}{condition}");
    match written.get(keyword) {
        None => Some(path.field(keyword).missing(detail)),
        Some(value) => (value != wanted).then(|| path.field(keyword).invalid(value, detail)),
    }
}
