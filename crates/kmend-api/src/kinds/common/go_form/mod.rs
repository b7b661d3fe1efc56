//! Values as the server's messages show them: its internal Go structs, written as JSON.

mod lines;

use std::fmt::Display;

use kmend_schema::{Field, Scalar, Shape, Type};
use serde_json::Value;

use crate::check::{At, Fault};
use crate::fields::Read;

/// The words that Go spells in a way of its own.
const SPELLINGS: &[&str] = &[
    "API",
    "AWS",
    "CEL",
    "CIDR",
    "CSI",
    "CephFS",
    "DNS",
    "FC",
    "FS",
    "GCE",
    "GRPC",
    "HTTP",
    "ID",
    "IP",
    "IQN",
    "ISCSI",
    "NFS",
    "OS",
    "RBD",
    "SSL",
    "StorageOS",
    "TCP",
    "TTY",
    "UID",
    "WWIDs",
];

/// The fields whose Go names do not follow from their JSON names.
const RENAMED: &[(&str, &str, &str)] = &[
    ("DeviceAttribute", "bool", "BoolValue"),
    ("DeviceAttribute", "int", "IntValue"),
    ("DeviceAttribute", "string", "StringValue"),
    ("DeviceAttribute", "version", "VersionValue"),
    ("GCEPersistentDiskVolumeSource", "pdName", "PDName"),
    ("GlusterfsPersistentVolumeSource", "endpoints", "EndpointsName"),
];

/// A fault that shows the field's value.
pub(crate) fn fault(field: At, fault: Fault, detail: impl Display) {
    let (shown, detail) = (Writer::compact().text(field.value(), field.ty()), detail.to_string());
    let separator = if detail.is_empty() { "" } else { ": " };
    field.add(fault.at(field.path(), None, format_args!("{shown}{separator}{detail}")));
}

pub(crate) fn invalid(field: At, detail: impl Display) {
    fault(field, Fault::Invalid, detail);
}

pub(crate) fn immutable(field: At) {
    if field.changed() {
        invalid(field, "field is immutable");
    }
}

/// How an update changes a struct, as a unified diff.
pub(crate) fn diff(field: At) -> String {
    diff_of(field, &in_order(field.ty()).iter().map(|field| field.name()).collect::<Vec<_>>())
}

/// How an update changes these fields of a struct.
pub(crate) fn diff_of(holder: At, names: &[&str]) -> String {
    let fields: Vec<&Field> = names.iter().filter_map(|name| holder.ty().field(name)).collect();
    let [old, new] = [holder.old().unwrap_or(&Value::Null), holder.value()].map(|value| {
        let mut writer = Writer { out: String::new(), depth: Some(0) };
        writer.structure(value, holder.ty(), &fields);
        writer.out
    });
    lines::unified(&old, &new)
}

fn in_order(ty: &Type) -> Vec<&Field> {
    let mut fields: Vec<&Field> = ty.fields().iter().collect();
    fields.sort_by_key(|field| field.position());
    fields
}

fn go_name(ty: &Type, name: &str) -> String {
    if let Some((_, _, renamed)) = RENAMED.iter().find(|entry| (entry.0, entry.1) == (ty.short_name(), name)) {
        return (*renamed).to_owned();
    }
    let (first, rest) = name.split_at(name.find(char::is_uppercase).unwrap_or(name.len()));
    match SPELLINGS.iter().find(|word| word.eq_ignore_ascii_case(first)) {
        Some(word) => format!("{word}{rest}"),
        None => name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect(),
    }
}

struct Writer {
    out: String,
    /// The indentation, unless all goes on one line.
    depth: Option<usize>,
}

impl Writer {
    fn compact() -> Writer {
        Writer { out: String::new(), depth: None }
    }

    fn text(mut self, value: &Value, ty: &Type) -> String {
        self.value(value, ty);
        self.out
    }

    fn value(&mut self, value: &Value, ty: &Type) {
        match (value, ty.shape()) {
            (Value::Array(items), Shape::List(list)) => {
                self.bracketed(['[', ']'], items, |writer, item| writer.value(item, list.item()));
            }
            (Value::Object(_), _) if !ty.fields().is_empty() => self.structure(value, ty, &in_order(ty)),
            (Value::Object(_), _) => self.bracketed(['{', '}'], value.entries(), |writer, (key, entry)| {
                writer.key(key);
                writer.value(entry, ty.child(key).unwrap_or(Type::any()));
            }),
            _ => self.out.push_str(&kmend_manifest::to_json(value)),
        }
    }

    fn structure(&mut self, value: &Value, ty: &Type, fields: &[&Field]) {
        // The types that all groups share have no internal form.
        let is_shared = ty.name().starts_with("io.k8s.apimachinery.");
        let shown = fields.iter().filter(|field| !is_shared || value.get(field.name()).is_some());
        self.bracketed(['{', '}'], shown, |writer, field| {
            writer.key(&if is_shared { field.name().to_owned() } else { go_name(ty, field.name()) });
            match &value[field.name()] {
                Value::Null if !field.is_pointer() => writer.value(&zero(field.ty()), field.ty()),
                present => writer.value(present, field.ty()),
            }
        });
    }

    fn key(&mut self, key: &str) {
        self.out.push_str(&kmend_manifest::to_json(&key.into()));
        self.out.push_str(if self.depth.is_some() { ": " } else { ":" });
    }

    fn bracketed<T>(&mut self, ends: [char; 2], items: impl IntoIterator<Item = T>, write: impl Fn(&mut Writer, T)) {
        let outer = self.depth;
        self.out.push(ends[0]);
        self.depth = outer.map(|depth| depth + 1);
        let start = self.out.len();
        for item in items {
            if self.out.len() > start {
                self.out.push(',');
            }
            self.break_line();
            write(self, item);
        }
        self.depth = outer;
        if self.out.len() > start {
            self.break_line();
        }
        self.out.push(ends[1]);
    }

    fn break_line(&mut self) {
        if let Some(depth) = self.depth {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', depth));
        }
    }
}

fn zero(ty: &Type) -> Value {
    match ty.shape() {
        Shape::Scalar(Scalar::String) => "".into(),
        Shape::Scalar(Scalar::Quantity) => "0".into(),
        Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::IntOrString) => 0.into(),
        Shape::Scalar(Scalar::Bool) => false.into(),
        _ if !ty.fields().is_empty() => Value::Object(serde_json::Map::new()),
        _ => Value::Null,
    }
}
