//! One release's types as lines of the table, by the rules by which Kubernetes makes OpenAPI from Go.
//!
//! `kmend-schema`'s `table` module describes the lines.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::Result;
use crate::go::{Body, Declaration, Declarations, Field, Marks};

/// The lines of each type that the roots lead to, by OpenAPI name.
pub(crate) fn lines(go: &Declarations, roots: &[String]) -> Result<BTreeMap<String, Vec<String>>> {
    let mut reader = Reader { go, wanted: roots.to_vec() };
    let mut types = BTreeMap::new();
    while let Some(name) = reader.wanted.pop() {
        if let Entry::Vacant(entry) = types.entry(openapi_name(&name)) {
            entry.insert(reader.lines(&name)?);
        }
    }
    Ok(types)
}

/// `k8s.io/api/core/v1.Pod` becomes `io.k8s.api.core.v1.Pod`.
pub(crate) fn openapi_name(name: &str) -> String {
    name.replace("k8s.io/", "io.k8s.").replace('/', ".")
}

/// The shape of a type that Go reads and writes with code of its own.
fn own_shape(name: &str) -> Option<&'static str> {
    Some(match name.rsplit('.').next()? {
        "Time" => "time",
        "MicroTime" => "microtime",
        "Quantity" => "quantity",
        "IntOrString" => "int-or-string",
        "RawExtension" => "any atomic",
        "JSON" | "JSONSchemaPropsOrArray" | "JSONSchemaPropsOrBool" | "JSONSchemaPropsOrStringArray" => "any",
        "FieldsV1" | "Patch" => "object",
        _ => return None,
    })
}

struct Reader<'a> {
    go: &'a Declarations,
    wanted: Vec<String>,
}

impl<'a> Reader<'a> {
    fn lines(&mut self, name: &str) -> Result<Vec<String>> {
        if let Some(shape) = own_shape(name) {
            return Ok(vec![format!("= {shape}")]);
        }
        let marks = &self.go.types.get(name).ok_or(format!("{name} is not declared"))?.marks;
        let is_atomic = marks.get("structType").or(marks.get("mapType")) == Some("atomic");
        let mut lines = vec![if is_atomic { "= struct atomic" } else { "= struct" }.to_owned()];
        self.fields(name, Some(&[]), &mut lines)?;
        Ok(lines)
    }

    /// `above` has the protobuf numbers of the inlined structs around. It is `None` within one that protobuf lacks.
    fn fields(&mut self, name: &str, above: Option<&[&str]>, lines: &mut Vec<String>) -> Result<()> {
        let Body::Struct(fields) = &self.go.types.get(name).ok_or(format!("{name} is not declared"))?.body else {
            return Err(format!("{name} is no struct").into());
        };
        for field in fields {
            let number = field.tags.get("protobuf").and_then(|tag| tag.split(',').nth(1));
            let numbers = above.zip(number).map(|(above, number)| [above, &[number]].concat());
            match field.tags.get("json").and_then(|tag| tag.split(',').next()) {
                None | Some("-") => {}
                Some("") => self.fields(self.underlying(&field.ty), numbers.as_deref(), lines)?,
                Some(json) => {
                    let numbers = numbers.map_or("-".to_owned(), |numbers| numbers.join("."));
                    let (ty, words) = (self.spell(&field.ty)?, self.words(name, field));
                    lines.push([vec![json.to_owned(), ty, numbers], words].concat().join(" "));
                }
            }
        }
        Ok(())
    }

    /// Looks through the names of what is no struct.
    fn underlying<'t>(&self, ty: &'t str) -> &'t str
    where
        'a: 't,
    {
        match self.go.types.get(ty).map(|declared| &declared.body) {
            Some(Body::Named(other) | Body::Alias(other)) => self.underlying(other),
            _ => ty,
        }
    }

    fn spell(&mut self, ty: &str) -> Result<String> {
        let ty = self.underlying(ty.trim_start_matches('*'));
        for prefix in ["[]", "map[]"] {
            if let Some(inner) = ty.strip_prefix(prefix).filter(|inner| *inner != "byte") {
                return Ok(format!("{prefix}{}", self.spell(inner)?));
            }
        }
        Ok(match ty {
            "string" | "bool" | "int32" | "int64" => ty.to_owned(),
            "[]byte" => "bytes".to_owned(),
            "float64" => "float".to_owned(),
            _ if ty.starts_with("k8s.io/") => {
                self.wanted.push(ty.to_owned());
                openapi_name(ty).trim_start_matches("io.k8s.").to_owned()
            }
            _ => return Err(format!("no rule for the type {ty}").into()),
        })
    }

    fn words(&self, parent: &str, field: &Field) -> Vec<String> {
        let Field { ty, tags, marks } = field;
        let tag = |name: &str| tags.get(name).map_or("", String::as_str);
        let says = |name: &str, word: &str| tag(name).split(',').any(|said| said == word);
        let omits = says("json", "omitempty");
        let own_marks = self.go.types.get(ty.trim_start_matches('*')).map(|declared| &declared.marks);
        let list = if marks.has("listType") { marks } else { own_marks.unwrap_or(marks) };
        let ownership = marks.get("mapType").or(marks.get("structType"));
        let flags = [
            ("required", marks.has("required") || !marks.has("optional") && !omits),
            ("pointer", ty.starts_with('*')),
            ("omitempty", omits),
            ("omitzero", says("json", "omitzero")),
            ("merge", says("patchStrategy", "merge")),
            ("retainKeys", says("patchStrategy", "retainKeys")),
            ("replace", says("patchStrategy", "replace")),
            ("set", list.get("listType") == Some("set")),
            ("atomic", ownership == Some("atomic")),
            ("granular", ownership == Some("granular")),
        ];
        let keys: Vec<&str> = list.all("listMapKey").filter(|_| list.get("listType") == Some("map")).collect();
        let values = [
            ("keys", keys.join(",")),
            ("mergeKey", tag("patchMergeKey").to_owned()),
            ("default", self.default(parent, field, omits)),
            ("gates", gates(marks).join(",")),
            ("enum", self.allowed(ty).join(",")),
        ];
        let flags = flags.into_iter().filter(|(_, holds)| *holds).map(|(flag, _)| flag.to_owned());
        let values = values.into_iter().filter(|(_, value)| !value.is_empty());
        flags.chain(values.map(|(name, value)| format!("{name}={value}"))).collect()
    }

    /// The default that a mark gives, or else the zero that Go always writes.
    fn default(&self, parent: &str, field: &Field, omits: bool) -> String {
        if let Some(given) = field.marks.get("default") {
            let package = parent.rsplit_once('.').unwrap_or_default().0;
            let named = given.strip_prefix("ref(").map(|name| format!("{package}.{}", name.trim_end_matches(')')));
            let constant = named.and_then(|name| self.go.constants.get(&name));
            return constant.map_or(given.to_owned(), |(_, value)| format!("{value:?}"));
        }
        match self.underlying(&field.ty) {
            "string" if !omits => "\"\"",
            "int32" | "int64" if !omits => "0",
            "bool" if !omits => "false",
            ty if ty.starts_with("k8s.io/") && own_shape(ty).is_none() => "{}",
            _ => "",
        }
        .to_owned()
    }

    fn allowed(&self, ty: &str) -> Vec<&str> {
        let ty = ty.trim_start_matches(['*', '[', ']']);
        let aliased = |declared: &Declaration| match &declared.body {
            Body::Alias(other) => Some(other.clone()),
            _ => None,
        };
        let ty = self.go.types.get(ty).and_then(aliased).unwrap_or(ty.to_owned());
        // To Kubernetes' generator, an alias that lacks the mark hides that of the type.
        let mut names = self.go.types.iter().filter(|(name, it)| **name == ty || aliased(it).as_ref() == Some(&ty));
        let is_enum = self.go.types.contains_key(&ty) && names.all(|(_, declared)| declared.marks.has("enum"));
        let constants = self.go.constants.values().filter(|(of, _)| is_enum && *of == ty);
        let mut values: Vec<&str> =
            constants.map(|constant| self.go.constants.get(&constant.1).unwrap_or(constant).1.as_str()).collect();
        values.sort_unstable();
        values.dedup();
        values
    }
}

fn gates(marks: &Marks) -> Vec<&str> {
    let named = marks.all("featureGate").flat_map(|gates| gates.split(','));
    named.filter_map(|gate| gate.split_whitespace().next()).collect()
}
