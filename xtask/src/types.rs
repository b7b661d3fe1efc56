//! Writes the table of types, from the OpenAPI schemas and the Go fields' tags.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use crate::{Result, items, text, texts};

const PRELUDE: &str = "\
use crate::field::{MERGE, OMIT_EMPTY, OMIT_ZERO, POINTER, REPLACE, REQUIRED, RETAIN_KEYS};
use crate::link::{Link, Text};
use crate::types::ANY;
use crate::{Field, ListKind, Scalar, Shape, Type};
";

pub(crate) fn generate(schemas: &Value, go: &Value) -> Result<String> {
    let named: BTreeMap<&str, &Value> =
        schemas.as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema)).collect();
    let mut table = Table { named: &named, go, unnamed: BTreeMap::new() };
    let mut code = String::from(PRELUDE);
    for (index, (name, schema)) in named.iter().enumerate() {
        code += &table.named_type(index, name, schema)?;
    }
    code.push('\n');
    code.extend(table.unnamed.into_values());

    writeln!(code, "\npub(crate) static ALL: [&Type; {}] = [", named.len())?;
    for name in named.keys() {
        writeln!(code, "    &{},", identifier(name))?;
    }
    let kinds = kinds(schemas);
    writeln!(code, "];\n\npub(crate) static KINDS: [(&str, &str, &Type); {}] = [", kinds.len())?;
    for ((kind, api_version), ty) in kinds {
        writeln!(code, "    ({kind:?}, {api_version:?}, &{ty}),")?;
    }
    Ok(code + "];\n")
}

/// The name of each type's static, by kind and API version.
pub(crate) fn kinds(schemas: &Value) -> BTreeMap<(&str, String), String> {
    let mut kinds = BTreeMap::new();
    for (name, schema) in schemas.as_object().into_iter().flatten() {
        // Every group claims the options and the watch event; the core group's entry serves for all.
        let shared = name.contains(".meta.v1.");
        for gvk in items(&schema["x-kubernetes-group-version-kind"]).filter(|gvk| !shared || gvk["group"] == "") {
            let api_version = format!("{}/{}", text(&gvk["group"]), text(&gvk["version"]));
            kinds.insert((text(&gvk["kind"]), api_version.trim_start_matches('/').to_owned()), identifier(name));
        }
    }
    kinds
}

struct Table<'a> {
    named: &'a BTreeMap<&'a str, &'a Value>,
    go: &'a Value,
    /// The statics of scalars, lists and maps, by name.
    unnamed: BTreeMap<String, String>,
}

/// A Go field, with the protobuf numbers that lead to it through inlined structs.
struct GoField<'a> {
    name: &'a str,
    facts: &'a Value,
    protobuf: Vec<u32>,
}

impl<'a> Table<'a> {
    fn named_type(&mut self, index: usize, name: &str, schema: &Value) -> Result<String> {
        let id = identifier(name);
        let declare =
            |shape: &str| format!("\npub(crate) static {id}: Type = Type::named({index}, {name:?}, {shape});\n");
        if schema.get("properties").is_none() {
            return Ok(declare(fieldless_shape(name, schema)));
        }
        let atomic = schema["x-kubernetes-map-type"] == "atomic";
        let mut rows = BTreeMap::new();
        for (position, field) in self.go_fields(name, Some(&[])).iter().enumerate() {
            rows.insert(field.name, self.field(schema, position, field)?);
        }
        if schema["properties"].as_object().is_none_or(|properties| properties.len() != rows.len()) {
            return Err(format!("OpenAPI and Go disagree on the fields of {name}").into());
        }
        let head = declare(&format!("Shape::structure(&{id}_FIELDS, {atomic})"));
        let (count, rows) = (rows.len(), rows.into_values().collect::<String>());
        Ok(format!("{head}static {id}_FIELDS: [Field; {count}] = [\n{rows}];\n"))
    }

    /// `above` is `None` within a struct that protobuf leaves out, such as `TypeMeta`.
    fn go_fields(&self, name: &str, above: Option<&[u32]>) -> Vec<GoField<'a>> {
        let mut fields = Vec::new();
        for facts in items(&self.go[name]) {
            let number = text(&facts["protobuf"]).split(',').nth(1).and_then(|number| number.parse().ok());
            let protobuf = above.zip(number).map(|(above, number)| [above, &[number]].concat());
            match text(&facts["json"]).split(',').next().unwrap_or_default() {
                "-" => {}
                "" => fields.extend(self.go_fields(text(&facts["type"]), protobuf.as_deref())),
                name => fields.push(GoField { name, facts, protobuf: protobuf.unwrap_or_default() }),
            }
        }
        fields
    }

    fn field(&mut self, parent: &Value, position: usize, field: &GoField) -> Result<String> {
        let GoField { name, facts, protobuf } = field;
        let schema = &parent["properties"][name];
        let has = |list: &Value, word: &str| text(list).split(',').any(|item| item == word);
        let strategy = &schema["x-kubernetes-patch-strategy"];
        let flags = [
            ("REQUIRED", texts(&parent["required"]).contains(name)),
            ("POINTER", facts["shape"] == "pointer"),
            ("OMIT_EMPTY", has(&facts["json"], "omitempty")),
            ("OMIT_ZERO", has(&facts["json"], "omitzero")),
            ("MERGE", has(strategy, "merge")),
            ("RETAIN_KEYS", has(strategy, "retainKeys")),
            ("REPLACE", has(strategy, "replace")),
        ];
        let flags: Vec<&str> = flags.iter().filter(|(_, set)| *set).map(|(flag, _)| *flag).collect();
        let flags = if flags.is_empty() { "0".to_owned() } else { flags.join(" | ") };
        let mut row = format!("    Field::new({name:?}, &{}, {position}, &{protobuf:?}, {flags})", self.link(schema)?);
        if let Some(key) = schema.get("x-kubernetes-patch-merge-key") {
            write!(row, ".merged_by({key})")?;
        }
        if let Some(default) = schema.get("default") {
            write!(row, ".defaults_to({:?})", default.to_string())?;
        }
        if let Some(allowed) = schema.get("enum").or(schema["items"].get("enum")) {
            write!(row, ".one_of(&{:?})", texts(allowed))?;
        }
        Ok(row + ",\n")
    }

    /// The name of the static for a schema that is written in place, declaring it if need be.
    fn link(&mut self, schema: &Value) -> Result<String> {
        let map_type = text(&schema["x-kubernetes-map-type"]);
        let atomic = map_type == "atomic";
        if let Some(reference) = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str()) {
            let name = reference.rsplit('/').next().unwrap_or_default();
            let id = identifier(name);
            if map_type.is_empty() {
                return Ok(id);
            }
            let index = self.named.keys().position(|known| *known == name).ok_or(format!("no schema for {name}"))?;
            let ty = format!("Type::named({index}, {name:?}, Shape::structure(&{id}_FIELDS, {atomic}))");
            return Ok(self.declare(format!("{}_{id}", map_type.to_uppercase()), &ty));
        }
        let scalar = |name: &str| (name.to_uppercase(), format!("Shape::Scalar(Scalar::{name})"));
        let (id, shape) = match (text(&schema["type"]), text(&schema["format"])) {
            ("string", "") => scalar("String"),
            ("string", "byte") => scalar("Bytes"),
            ("boolean", _) => scalar("Bool"),
            ("integer", "int32") => scalar("Int32"),
            ("integer", "int64") => scalar("Int64"),
            ("number", _) => scalar("Float"),
            ("array", _) => self.list(schema)?,
            ("object", _) => {
                let values = self.link(&schema["additionalProperties"])?;
                let prefix = if atomic { "ATOMIC_" } else { "" };
                (format!("{prefix}MAP_OF_{values}"), format!("Shape::map(&{values}, {atomic})"))
            }
            _ => return Err(format!("no rule for the schema {schema}").into()),
        };
        Ok(self.declare(id, &format!("Type::unnamed({shape})")))
    }

    fn list(&mut self, schema: &Value) -> Result<(String, String)> {
        let item = self.link(&schema["items"])?;
        Ok(match text(&schema["x-kubernetes-list-type"]) {
            "map" => {
                let keys = texts(&schema["x-kubernetes-list-map-keys"]);
                let by = keys.iter().map(|key| shout(key)).collect::<Vec<_>>().join("_AND_");
                let links = keys.iter().map(|key| format!("Link::Static({key:?})")).collect::<Vec<_>>().join(", ");
                self.unnamed
                    .insert(format!("BY_{by}"), format!("static BY_{by}: [Text; {}] = [{links}];\n", keys.len()));
                (format!("LIST_OF_{item}_BY_{by}"), format!("Shape::list(&{item}, ListKind::Map, &BY_{by})"))
            }
            "set" => (format!("SET_OF_{item}"), format!("Shape::list(&{item}, ListKind::Set, &[])")),
            "" if schema.get("x-kubernetes-patch-strategy").is_some() => {
                return Err(format!("a merged list has no list type: {schema}").into());
            }
            _ => (format!("LIST_OF_{item}"), format!("Shape::list(&{item}, ListKind::Atomic, &[])")),
        })
    }

    fn declare(&mut self, id: String, ty: &str) -> String {
        self.unnamed.insert(id.clone(), format!("static {id}: Type = {ty};\n"));
        id
    }
}

/// The shape of a type that Go reads and writes with code of its own.
fn fieldless_shape(name: &str, schema: &Value) -> &'static str {
    match name.rsplit('.').next().unwrap_or_default() {
        "Time" => "Shape::Scalar(Scalar::Time)",
        "MicroTime" => "Shape::Scalar(Scalar::MicroTime)",
        "Quantity" => "Shape::Scalar(Scalar::Quantity)",
        "IntOrString" => "Shape::Scalar(Scalar::IntOrString)",
        "RawExtension" => "Shape::Any { atomic: true }",
        "CustomResourceSubresourceStatus" => "Shape::structure(&[], false)",
        _ if schema["type"] == "object" => "Shape::map(&ANY, false)",
        _ => "Shape::Any { atomic: false }",
    }
}

/// `io.k8s.api.core.v1.PodSpec` becomes `CORE_V1_POD_SPEC`.
fn identifier(name: &str) -> String {
    let parts: Vec<String> = name.split('.').map(shout).collect();
    parts[parts.len().saturating_sub(3)..].join("_")
}

fn shout(name: &str) -> String {
    let mut shouted = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_ascii_uppercase() {
            shouted.push('_');
        }
        after_lower = letter.is_ascii_lowercase();
        shouted.push(letter.to_ascii_uppercase());
    }
    shouted
}
