//! A schema must be structural: every field has a type, and `anyOf` and its kin only narrow what is declared beside
//! them.

use kmend_merge::tree::{Name, Value, json};

use super::keywords::{
    ALTERNATIVES, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVES, VALIDATIONS, must_be,
};
use crate::crd::path::Path;
use crate::go::regexp::Pattern;
use crate::object::Read;
use crate::request::Cause;

/// What an alternative may not say, and what the server would have instead.
const NOT_IN_ALTERNATIVES: [(&str, &str); 13] = [
    ("type", "empty"),
    ("additionalProperties", "undefined"),
    ("default", "undefined"),
    ("title", "empty"),
    ("description", "empty"),
    ("nullable", "false"),
    (PRESERVES, "false"),
    (EMBEDDED, "false"),
    (INT_OR_STRING, "false"),
    (LIST_KEYS, "empty"),
    (LIST_TYPE, "undefined"),
    (MAP_TYPE, "undefined"),
    (VALIDATIONS, "empty"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Root,
    Field,
    Item,
}

pub(super) fn check(root: &Value, path: &Path) -> Vec<Cause> {
    let mut walk = Walk { faults: Vec::new() };
    walk.structure(root, path, Level::Root);
    alternatives(root, path, |each, mentioned| walk.declared(each, root, path, mentioned));
    walk.faults.sort_by_cached_key(|fault| format!("{}: {}", fault.field, fault.message));
    walk.faults
}

/// Visits each schema in `not`, `allOf`, `oneOf` and `anyOf`.
fn alternatives(schema: &Value, path: &Path, mut visit: impl FnMut(&Value, &Path)) {
    schema.get("not").into_iter().for_each(|not| visit(not, &path.field("not")));
    for keyword in ALTERNATIVES {
        schema[keyword]
            .items()
            .iter()
            .enumerate()
            .for_each(|(index, each)| visit(each, &path.field(keyword).index(index)));
    }
}

struct Walk {
    faults: Vec<Cause>,
}

impl Walk {
    fn structure(&mut self, schema: &Value, path: &Path, level: Level) {
        match schema.get("items") {
            Some(items) => self.structure(items, &path.field("items"), Level::Item),
            None if schema["type"] == "array" => self.faults.push(path.field("items").missing("must be specified")),
            None => {}
        }
        for (name, property) in schema["properties"].entries() {
            self.structure(property, &path.field("properties").key(name), Level::Field);
        }
        if let Some(values) = schema.get("additionalProperties").filter(|values| values.is_object()) {
            self.structure(values, &path.field("additionalProperties"), Level::Field);
        }
        for keyword in
            [PRESERVES, EMBEDDED].into_iter().filter(|keyword| schema[INT_OR_STRING].flag() && schema[keyword].flag())
        {
            self.faults.push(
                path.field(keyword).invalid(&schema[keyword], "must be false if x-kubernetes-int-or-string is true"),
            );
        }
        self.constraints(schema, path, true);
        self.kind(schema, path, level);
        if level == Level::Root || schema[EMBEDDED].flag() {
            self.resource(schema, path, level);
        }
    }

    fn kind(&mut self, schema: &Value, path: &Path, level: Level) {
        if schema[EMBEDDED].flag() {
            self.faults.extend(must_be(schema, "type", "object", path, " if x-kubernetes-embedded-resource is true"));
        } else if schema["type"].is_null() && !schema[INT_OR_STRING].flag() && !schema[PRESERVES].flag() {
            self.faults.push(path.field("type").missing(match level {
                Level::Root => "must not be empty at the root",
                Level::Field => "must not be empty for specified object fields",
                Level::Item => "must not be empty for specified array items",
            }));
        }
        if level == Level::Root && !schema["type"].is_null() {
            self.faults.extend(must_be(schema, "type", "object", path, " at the root"));
        }
    }

    fn resource(&mut self, schema: &Value, path: &Path, level: Level) {
        let (is_root, is_embedded, properties) =
            (level == Level::Root, schema[EMBEDDED].flag(), path.field("properties"));
        for (applies, place) in [(is_root, "at the root"), (is_embedded, "if x-kubernetes-embedded-resource is set")] {
            if applies && schema.get("additionalProperties").is_some() {
                self.faults
                    .push(path.field("additionalProperties").forbidden(format_args!("must not be used {place}")));
            }
        }
        for (name, wanted) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
            let found = schema["properties"].get(name).map(|property| property["type"].text());
            if let Some(found) = found.filter(|found| *found != wanted) {
                self.faults
                    .push(properties.key(name).field("type").invalid(&found.into(), format_args!("must be {wanted}")));
            }
        }
        let is_harmless = |(keyword, value): (&Name, &Value)| match keyword.as_str() {
            "properties" => value.entries().all(|(name, _)| name == "name" || name == "generateName"),
            keyword => ["type", "default", "example", "externalDocs"].contains(&keyword),
        };
        if is_root && !schema.at("properties.metadata").entries().all(is_harmless) {
            let detail =
                "must not specify anything other than name and generateName, but metadata is implicitly specified";
            self.faults.push(properties.key("metadata").forbidden(detail));
        }
        if is_embedded && !schema[PRESERVES].flag() && schema["properties"].is_null() {
            let detail = "must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields";
            self.faults.push(properties.missing(detail));
        }
    }

    /// A pattern, and the alternatives. Of a declared schema, these may name types to say "an integer or a string".
    fn constraints(&mut self, schema: &Value, path: &Path, is_declared: bool) {
        if let Some(problem) = schema["pattern"].as_str().and_then(Pattern::problem) {
            let detail = format_args!("must be a valid regular expression, but isn't: {problem}");
            self.faults.push(path.field("pattern").invalid(&schema["pattern"], detail));
        }
        let is_choice = |any_of: &Value| {
            is_declared && any_of.is_array() && *any_of == json!([{"type": "integer"}, {"type": "string"}])
        };
        let own_choice = if is_choice(&schema["anyOf"]) { schema["anyOf"].items() } else { &[] };
        let first_of_all = schema["allOf"].items().first().filter(|first| is_choice(&first["anyOf"]));
        alternatives(schema, path, |each, path| {
            if first_of_all.is_some_and(|first| std::ptr::eq(first, each)) {
                let mut rest = each.clone();
                rest["anyOf"] = Value::Null;
                self.alternative(&rest, path);
            } else if !own_choice.iter().any(|choice| std::ptr::eq(choice, each)) {
                self.alternative(each, path);
            }
        });
    }

    fn alternative(&mut self, schema: &Value, path: &Path) {
        self.constraints(schema, path, false);
        schema.get("items").into_iter().for_each(|items| self.alternative(items, &path.field("items")));
        for (name, property) in schema["properties"].entries() {
            let properties = path.field("properties");
            self.alternative(property, &properties.key(name));
            if name == "metadata" {
                self.faults.push(properties.key(name).forbidden("must not be specified in a nested context"));
            }
        }
        for (keyword, instead) in NOT_IN_ALTERNATIVES {
            if schema.get(keyword).is_some_and(|value| keyword != "additionalProperties" || *value != false) {
                self.faults.push(path.field(keyword).forbidden(format_args!("must be {instead} to be structural")));
            }
        }
    }

    /// What an alternative of the root `mentioned` must be declared too. The server asks this of no other alternative.
    fn declared(&mut self, alternative: &Value, schema: &Value, path: &Path, mentioned: &Path) {
        if schema.is_null() {
            return self.faults.push(path.missing(format_args!("because it is defined in {mentioned}")));
        }
        alternatives(alternative, mentioned, |each, mentioned| self.declared(each, schema, path, mentioned));
        if let Some(items) = alternative.get("items") {
            self.declared(items, &schema["items"], &path.field("items"), &mentioned.field("items"));
        }
        let (declared, mentioned) = (path.field("properties"), mentioned.field("properties"));
        for (name, property) in alternative["properties"].entries() {
            self.declared(property, &schema["properties"][name], &declared.key(name), &mentioned.key(name));
        }
    }
}
