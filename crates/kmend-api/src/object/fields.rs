//! Reading and changing normalised objects without unwrapping JSON.

use std::cell::Cell;

use kmend_merge::tree::{Map, Name, Value};
use kmend_schema::{Release, Type};

/// Reads a value as Go would hold it: whatever is absent, or of another type, is zero.
pub(crate) trait Read {
    fn text(&self) -> &str;
    fn int(&self) -> i64;
    fn flag(&self) -> bool;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&Name, &Value)>;
    /// The value at a path such as `spec.template.spec`, or null.
    fn at(&self, dotted: &str) -> &Value;
    /// Whether the value is null, `""`, `[]` or `{}`.
    fn is_blank(&self) -> bool;
}

impl Read for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn int(&self) -> i64 {
        self.as_i64().unwrap_or_default()
    }

    fn flag(&self) -> bool {
        self.as_bool().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&Name, &Value)> {
        static NONE: Map = Map::new();
        self.as_object().unwrap_or(&NONE).iter()
    }

    fn at(&self, dotted: &str) -> &Value {
        // For names this short, a plain scan beats `split`.
        match dotted.bytes().position(|byte| byte == b'.') {
            Some(dot) => self.get(&dotted[..dot]).map_or(&Value::Null, |inner| inner.at(&dotted[dot + 1..])),
            None => &self[dotted],
        }
    }

    fn is_blank(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
            Value::Bool(_) | Value::Number(_) => false,
        }
    }
}

/// An object that is being defaulted or prepared. It knows its type, so that debug builds panic on a misspelt name.
pub(crate) struct Fields<'a> {
    map: &'a mut Map,
    ty: &'a Type,
    release: &'a Release,
    /// Set by whatever changes these fields or those within them.
    changed: Option<&'a Cell<bool>>,
}

impl<'a> Fields<'a> {
    /// The fields of `value`, which becomes an empty object if it is none.
    pub(crate) fn of(value: &'a mut Value, ty: &'a Type) -> Fields<'a> {
        if !value.is_object() {
            *value = Value::Object(Map::new());
        }
        let Value::Object(map) = value else { unreachable!("it was made an object above") };
        Fields { map, ty, release: &Release::NEWEST, changed: None }
    }

    /// The same fields, for a caller that must know whether they change.
    pub(crate) fn watched(self, changed: Option<&'a Cell<bool>>) -> Fields<'a> {
        Fields { changed, ..self }
    }

    fn note(&self, is_change: bool) {
        if let Some(changed) = self.changed.filter(|_| is_change) {
            changed.set(true);
        }
    }

    /// The same fields, for defaults and hooks that depend on the release.
    pub(crate) fn under(self, release: &'a Release) -> Fields<'a> {
        Fields { release, ..self }
    }

    pub(crate) fn release(&self) -> Release {
        *self.release
    }

    pub(crate) fn type_of(&self, name: &str) -> &'a Type {
        let ty = self.ty.child(name);
        debug_assert!(ty.is_some() || self.ty.ever_has(name), "{:?} has no field {name}", self.ty);
        ty.unwrap_or(Type::any())
    }

    fn spell_check(&self, name: &str) {
        if cfg!(debug_assertions) {
            self.type_of(name);
        }
    }

    /// The field's value, or null.
    pub(crate) fn get(&self, name: &str) -> &Value {
        self.spell_check(name);
        self.map.get(name).unwrap_or(&Value::Null)
    }

    pub(crate) fn str(&self, name: &str) -> &str {
        self.get(name).text()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.get(name).is_null()
    }

    /// Sets a field, or removes it if Go would leave the value out.
    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.spell_check(name);
        let value = value.into();
        let left_out = |field: &kmend_schema::Field| {
            let is_struct = !field.ty().fields().is_empty();
            field.omits_empty() && (value.is_null() || !field.is_pointer() && !is_struct && is_zero(&value))
        };
        let is_change = if self.ty.field(name).is_some_and(left_out) {
            self.map.remove(name).is_some()
        } else if self.map.get(name) == Some(&value) {
            false
        } else {
            self.map.insert(name, value);
            true
        };
        self.note(is_change);
    }

    /// Sets a field that Go would find unset: a nil pointer, or a zero of any other type.
    pub(crate) fn default(&mut self, name: &str, value: impl Into<Value>) {
        let present = self.get(name);
        if present.is_null() || is_zero(present) && self.ty.field(name).is_some_and(|field| !field.is_pointer()) {
            self.set(name, value);
        }
    }

    /// Removes a field, and gives its value or null.
    pub(crate) fn remove(&mut self, name: &str) -> Value {
        self.spell_check(name);
        self.map.remove(name).inspect(|_| self.note(true)).unwrap_or_default()
    }

    /// Removes the fields whose names do not pass.
    pub(crate) fn retain(&mut self, stays: impl Fn(&str) -> bool) {
        let before = self.map.len();
        self.map.retain(|name, _| stays(name));
        self.note(self.map.len() != before);
    }

    /// The struct or map in a field, which is made if it is absent.
    pub(crate) fn object(&mut self, name: &str) -> Fields<'_> {
        let (ty, release, changed) = (self.type_of(name), self.release, self.changed);
        if !self.map.get(name).is_some_and(Value::is_object) {
            self.map.insert(name, Map::new().into());
            self.note(true);
        }
        Fields::of(&mut self.map[name], ty).under(release).watched(changed)
    }

    /// The struct or map in a field, if it is there.
    pub(crate) fn existing(&mut self, name: &str) -> Option<Fields<'_>> {
        let ty = self.type_of(name);
        Some(Fields { map: self.map.get_mut(name)?.as_object_mut()?, ty, release: self.release, changed: self.changed })
    }

    /// Each struct in a list.
    pub(crate) fn each(&mut self, name: &str) -> impl Iterator<Item = Fields<'_>> {
        let (ty, release, changed) = (self.type_of(name).item().unwrap_or(Type::any()), self.release, self.changed);
        let items = self.map.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten();
        items.filter_map(move |item| Some(Fields { map: item.as_object_mut()?, ty, release, changed }))
    }

    /// Adds an item to a list, which is made if it is absent.
    pub(crate) fn push(&mut self, name: &str, item: impl Into<Value>) {
        self.spell_check(name);
        match &mut self.map()[name] {
            Value::Array(items) => items.push(item.into()),
            absent => *absent = Value::Array(vec![item.into()]),
        }
    }

    pub(crate) fn all(&self) -> &Map {
        self.map
    }

    /// The entries themselves, for what the methods above cannot say. They count as changed.
    pub(crate) fn map(&mut self) -> &mut Map {
        self.note(true);
        self.map
    }
}

pub(crate) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Bool(truth) => !truth,
        Value::Number(number) => number.as_i64() == Some(0),
        _ => value.is_blank(),
    }
}

/// Removes an object's `managedFields`, and gives them.
pub(crate) fn take_managers(object: &mut Value) -> Option<Value> {
    object.get_mut("metadata")?.as_object_mut()?.remove("managedFields")
}

/// Whether a patch of any type may read or change `managedFields`. Few do.
pub(crate) fn touches_managers(patch: &Value) -> bool {
    let reaches = |pointer: &Value| {
        pointer.as_str().is_some_and(|pointer| matches!(pointer, "" | "/metadata") || pointer.contains("managedFields"))
    };
    patch["metadata"].get("managedFields").is_some()
        || patch.items().iter().any(|operation| reaches(&operation["path"]) || reaches(&operation["from"]))
}
