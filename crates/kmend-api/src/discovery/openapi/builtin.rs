//! The schemas of built-in types, written from the table.

use kmend_schema::{Field, ListKind, Release, Scalar, Shape, Type};
use serde_json::{Map, Value, json};

/// Gives the description of a built-in type, by its OpenAPI name, or of one of its fields.
///
/// kmend's table has facts but no prose, so without such a function `kubectl explain` shows only names and types.
pub type Describe = fn(type_name: &str, field: Option<&str>) -> Option<&'static str>;

pub(super) const KINDS: &str = "x-kubernetes-group-version-kind";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    V2,
    V3,
}

impl Dialect {
    /// A schema that is the named one and no more.
    pub(super) fn reference(self, name: &str) -> Value {
        let folder = if self == Dialect::V2 { "definitions" } else { "components/schemas" };
        json!({"$ref": format!("#/{folder}/{name}")})
    }

    /// Sets a keyword. Version 3 allows none beside a reference, which therefore moves into `allOf`.
    pub(super) fn set(self, schema: &mut Value, keyword: &str, value: impl Into<Value>) {
        if self == Dialect::V3 && schema.get("$ref").is_some() {
            *schema = json!({"allOf": [schema.take()]});
        }
        schema[keyword] = value.into();
    }
}

/// How schemas are written.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub(super) dialect: Dialect,
    pub(super) release: Release,
    pub(super) describe: Describe,
}

impl Style {
    /// The schema under a named type's name.
    pub(super) fn definition(self, ty: &Type) -> Value {
        let mut schema = match ty.shape() {
            Shape::Scalar(scalar) => self.scalar(*scalar),
            Shape::Any { atomic: false } => json!({}),
            _ => json!({"type": "object"}),
        };
        self.describe(&mut schema, ty, None);
        if !ty.fields().is_empty() {
            let properties = ty.fields().iter().map(|field| (field.name().to_owned(), self.property(ty, field)));
            schema["properties"] = properties.collect::<Map<_, _>>().into();
        }
        let mut required: Vec<&Field> = ty.fields().iter().filter(|field| field.is_required()).collect();
        required.sort_by_key(|field| field.position());
        if !required.is_empty() {
            schema["required"] = required.into_iter().map(Field::name).collect();
        }
        if is_atomic(ty) {
            schema["x-kubernetes-map-type"] = "atomic".into();
        }
        if let Some((api_version, kind, _)) = self.release.kinds().find(|(_, _, known)| known.index() == ty.index()) {
            let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
            schema[KINDS] = json!([{"group": group, "version": version, "kind": kind}]);
        }
        schema
    }

    pub(super) fn describe(self, schema: &mut Value, ty: &Type, field: Option<&str>) {
        if let Some(description) = (self.describe)(ty.name(), field).filter(|text| !text.is_empty()) {
            self.dialect.set(schema, "description", description);
        }
    }

    fn property(self, parent: &Type, field: &Field) -> Value {
        let ty = field.ty();
        let mut schema = self.in_place(ty);
        self.describe(&mut schema, parent, Some(field.name()));
        if !field.allowed_values().is_empty() {
            let holder = if matches!(ty.shape(), Shape::List(_)) { &mut schema["items"] } else { &mut schema };
            holder["enum"] = field.allowed_values().into();
        }
        let mut set = |keyword: &str, value: Value| self.dialect.set(&mut schema, keyword, value);
        if let Some(default) = field.default().filter(|_| self.dialect == Dialect::V3) {
            set("default", default);
        }
        if is_atomic(ty) != self.release.named(ty.name()).is_some_and(is_atomic) {
            set("x-kubernetes-map-type", if is_atomic(ty) { "atomic" } else { "granular" }.into());
        }
        let is_page = field.name() == "items" && parent.short_name().ends_with("List");
        match ty.shape() {
            Shape::List(list) if list.kind() == ListKind::Map => {
                set("x-kubernetes-list-type", "map".into());
                set("x-kubernetes-list-map-keys", list.keys().collect());
            }
            Shape::List(list) if list.kind() == ListKind::Set => set("x-kubernetes-list-type", "set".into()),
            Shape::List(_) if !is_page => set("x-kubernetes-list-type", "atomic".into()),
            _ => {}
        }
        let strategies = [
            ("merge", field.patch_merges()),
            ("retainKeys", field.patch_retains_keys()),
            ("replace", field.patch_replaces()),
        ];
        let strategies: Vec<&str> = strategies.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect();
        if !strategies.is_empty() {
            set("x-kubernetes-patch-strategy", strategies.join(",").into());
        }
        if let Some(key) = field.merge_key() {
            set("x-kubernetes-patch-merge-key", key.into());
        }
        schema
    }

    /// The schema of a type where it is used.
    fn in_place(self, ty: &Type) -> Value {
        match ty.shape() {
            _ if !ty.name().is_empty() => self.dialect.reference(ty.name()),
            Shape::Scalar(scalar) => self.scalar(*scalar),
            Shape::List(list) => json!({"type": "array", "items": self.element(list.item())}),
            Shape::Object(map) => {
                json!({"type": "object", "additionalProperties": map.others().map(|ty| self.element(ty))})
            }
            Shape::Any { .. } => json!({}),
        }
    }

    /// The schema of a list's items or a map's values, whose default is Go's zero.
    fn element(self, ty: &Type) -> Value {
        let mut schema = self.in_place(ty);
        let zero = match ty.shape() {
            _ if self.dialect == Dialect::V2 => return schema,
            Shape::Scalar(Scalar::String) => json!(""),
            Shape::Scalar(Scalar::Int32 | Scalar::Int64) => json!(0),
            Shape::Object(_) => json!({}),
            _ => return schema,
        };
        self.dialect.set(&mut schema, "default", zero);
        schema
    }

    fn scalar(self, scalar: Scalar) -> Value {
        let formatted = |ty: &str, format: &str| json!({"type": ty, "format": format});
        match (scalar, self.dialect) {
            (Scalar::Bool, _) => json!({"type": "boolean"}),
            (Scalar::Bytes, _) => formatted("string", "byte"),
            (Scalar::Int32, _) => formatted("integer", "int32"),
            (Scalar::Int64, _) => formatted("integer", "int64"),
            (Scalar::Float, _) => formatted("number", "double"),
            (Scalar::Time | Scalar::MicroTime, _) => formatted("string", "date-time"),
            (Scalar::IntOrString, Dialect::V2) => formatted("string", "int-or-string"),
            (Scalar::IntOrString, Dialect::V3) => {
                json!({"format": "int-or-string", "oneOf": [{"type": "integer"}, {"type": "string"}]})
            }
            (Scalar::Quantity, Dialect::V3) => json!({"oneOf": [{"type": "string"}, {"type": "number"}]}),
            _ => json!({"type": "string"}),
        }
    }
}

fn is_atomic(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Object(object) if object.is_atomic())
}
