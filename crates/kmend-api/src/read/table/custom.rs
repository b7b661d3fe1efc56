//! The columns that a CustomResourceDefinition declares, and its own.

use kmend_manifest::JsonPath;
use kmend_merge::tree::{Value, json, to_go_text, to_json};

use super::column::{AGE, CREATED_AT, Column, NAME, Row};
use super::words;
use crate::Describe;
use crate::crd::definition::holds;
use crate::object::Read;

pub(super) struct CustomColumn {
    /// `None` for the Age column of a definition that declares no column.
    declared: Option<Value>,
    path: Option<JsonPath>,
}

impl CustomColumn {
    pub(super) fn all(declared: &[Value]) -> Vec<CustomColumn> {
        if declared.is_empty() {
            return vec![CustomColumn { declared: None, path: None }];
        }
        let column = |declared: &Value| CustomColumn {
            path: JsonPath::parse(&format!("{{{}}}", declared["jsonPath"].text())).ok(),
            declared: Some(declared.clone()),
        };
        declared.iter().map(column).collect()
    }

    pub(super) fn definition(&self, describe: Describe) -> Value {
        let Some(declared) = &self.declared else {
            return AGE.typed("date").definition(describe).unwrap_or_default();
        };
        let description = match declared["description"].text() {
            "" => format!("Custom resource definition column (in JSONPath format): {}", declared["jsonPath"].text()),
            own => own.to_owned(),
        };
        json!({
            "name": declared["name"],
            "type": declared["type"],
            "format": declared["format"].text(),
            "description": description,
            "priority": declared["priority"].int(),
        })
    }

    /// The first match, or null if there is none or it has the wrong type. Anything can be a string.
    /// `object` is the row's, in the form that JSONPath searches.
    pub(super) fn cell(&self, row: Row, object: &serde_json::Value) -> Value {
        let Some(declared) = &self.declared else { return AGE.cell(row) };
        let found = self.path.as_ref().and_then(|path| path.find(object).ok()).unwrap_or_default();
        let value = &match found.first() {
            Some(&value) => Value::from(value),
            None => return Value::Null,
        };
        match (declared["type"].text(), value) {
            ("string", Value::Null) => "<no value>".into(),
            ("string", Value::Array(_) | Value::Object(_)) => to_json(value).into(),
            ("string", _) => to_go_text(value).into(),
            ("integer", Value::Number(number)) => number.as_i64().or(number.as_f64().map(|n| n as i64)).into(),
            ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => value.clone(),
            ("date", Value::String(text)) if !text.is_empty() && words::time(value).is_none() => "<invalid>".into(),
            ("date", Value::String(_)) => words::since(value, row.now).into(),
            _ => Value::Null,
        }
    }
}

/// The columns of the definitions themselves, from 1.37.
pub(super) const DEFINITION: &[Column] = &[
    NAME,
    Column::new("Scope", "Whether its objects lie in namespaces.", |row| row.text("spec.scope").into()),
    Column::new("Versions", "The versions that it serves.", |row| {
        let served = row.items("spec.versions").iter().filter(|version| version["served"].flag());
        let label = |version: &Value| {
            [version["name"].text(), if version["storage"].flag() { "(storage)" } else { "" }].concat()
        };
        let mut labels: Vec<String> = served.map(label).collect();
        labels.sort();
        labels.join(",").into()
    }),
    CREATED_AT,
    Column::new("Group", "Its API group.", |row| row.text("spec.group").into()).wide(),
    Column::new("Kind", "The kind of its objects.", |row| row.text("spec.names.kind").into()).wide(),
    Column::new("ShortNames", "The short names of its resource.", |row| {
        row.items("spec.names.shortNames").iter().map(Read::text).collect::<Vec<_>>().join(",").into()
    })
    .wide(),
    Column::new("Established", "Whether it is served.", |row| holds(row.at("status"), "Established").into())
        .typed("boolean")
        .wide(),
];
