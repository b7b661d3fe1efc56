//! Values as the server's messages show them: its internal Go structs, written as JSON.

mod lines;
mod names;

use std::fmt::Display;

use kmend_merge::tree::Value;
use kmend_schema::{Field, Shape, Type};

use crate::object::Read;
use crate::validation::{At, Fault};
use names::{HOST_FIELDS, go_name, in_order};

/// The value on one line.
pub(crate) fn text(value: &Value, ty: &Type) -> String {
    Writer::default().text(value, ty)
}

/// The value as the API has it, but with its fields in Go's order.
pub(crate) fn versioned_text(value: &Value, ty: &Type) -> String {
    Writer { is_versioned: true, ..Writer::default() }.text(value, ty)
}

/// A fault that shows the field's value.
pub(crate) fn fault(field: At, fault: Fault, detail: impl Display) {
    let (shown, detail) = (text(field.value(), field.ty()), detail.to_string());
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
        let mut writer = Writer { depth: Some(0), ..Writer::default() };
        writer.structure(members(value, holder.ty(), fields.iter().copied()));
        writer.out
    });
    lines::unified(&old, &new)
}

/// A field, with the struct that holds it and that struct's type.
type Member<'a> = (&'a Field, &'a Value, &'a Type);

/// An object's metadata is spread among its other fields.
fn members<'a>(value: &'a Value, ty: &'a Type, fields: impl IntoIterator<Item = &'a Field>) -> Vec<Member<'a>> {
    let spread = |field: &'a Field| match field.name() {
        "metadata" => members(&value["metadata"], field.ty(), in_order(field.ty())),
        _ => vec![(field, value, ty)],
    };
    fields.into_iter().flat_map(spread).collect()
}

#[derive(Default)]
struct Writer {
    out: String,
    /// The indentation, unless all goes on one line.
    depth: Option<usize>,
    is_versioned: bool,
}

impl Writer {
    fn text(mut self, value: &Value, ty: &Type) -> String {
        self.value(value, ty);
        self.out
    }

    fn value(&mut self, value: &Value, ty: &Type) {
        match (value, ty.shape()) {
            (Value::Array(items), Shape::List(list)) => {
                self.bracketed(['[', ']'], items, |writer, item| writer.value(item, list.item()));
            }
            (Value::Object(_), _) if !ty.fields().is_empty() => self.structure(members(value, ty, in_order(ty))),
            (Value::Object(_), _) => self.bracketed(['{', '}'], value.entries(), |writer, (key, entry)| {
                writer.key(key);
                writer.value(entry, ty.child(key).unwrap_or(Type::any()));
            }),
            _ => self.out.push_str(&kmend_merge::tree::to_json(value)),
        }
    }

    fn structure(&mut self, mut fields: Vec<Member>) {
        // The types that all groups share have no internal form.
        let is_versioned = self.is_versioned;
        let keeps_form = |ty: &Type| is_versioned || ty.name().starts_with("io.k8s.apimachinery.");
        fields.retain(|(field, holder, ty)| !keeps_form(ty) || holder.get(field.name()).is_some());
        self.bracketed(['{', '}'], fields, |writer, (field, holder, ty)| {
            writer.key(&if keeps_form(ty) { field.name().to_owned() } else { go_name(ty, field.name()) });
            match &holder[field.name()] {
                Value::Null if !field.is_pointer() || field.name() == "partition" => {
                    writer.value(&Value::zero(field.ty()), field.ty())
                }
                context if field.ty().short_name() == "PodSecurityContext" => {
                    let of_host = members(holder, ty, HOST_FIELDS.iter().filter_map(|name| ty.field(name)));
                    writer.structure([of_host, members(context, field.ty(), in_order(field.ty()))].concat());
                }
                present => writer.value(present, field.ty()),
            }
        });
    }

    fn key(&mut self, key: &str) {
        self.out.push_str(&kmend_merge::tree::to_json(&key.into()));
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
