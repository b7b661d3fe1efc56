//! The literals that name a type: protobuf's messages, and a mutation's `Object{…}` and `JSONPatch{…}`.

use cel::common::ast::{EntryExpr, LiteralValue, StructExpr};

use super::{Checked, Checker, undeclared};
use crate::cel::library;
use crate::cel::syntax::Issue;
use crate::cel::tree::{Entry, Kind, Node};
use crate::cel::ty::{self, Ty};

/// An `Object` may have any field. The merge holds it to the kind's schema later.
pub(super) fn field_type(own: &str, field: &str) -> Option<Ty> {
    match (own, field) {
        (ty::JSON_PATCH, "op" | "path" | "from") => Some(ty::STRING),
        (ty::JSON_PATCH, field) if field != "value" => None,
        _ => Some(Ty::Dyn),
    }
}

impl<'a> Checker<'a> {
    fn is_struct(&self, name: &str) -> bool {
        self.has_patch_types && (name == ty::JSON_PATCH || name.split('.').next() == Some(ty::OBJECT))
    }

    pub(super) fn struct_name(&self, name: &str) -> Option<Checked> {
        let ty = || Ty::Named("type", vec![Ty::Struct(name.into())]);
        self.is_struct(name).then(|| (Kind::StructName(name.to_owned()), ty()))
    }

    pub(super) fn initialiser(&mut self, id: u64, initialiser: &'a StructExpr) -> Checked {
        let name = initialiser.type_name.trim_start_matches('.');
        if !self.is_struct(name) {
            return self.message(id, name, initialiser);
        }
        // The server declares every field of a JSONPatch, and gives the unknown ones no type.
        let fields = self.fields(initialiser, |field| field_type(name, field).or(Some(Ty::plain(""))));
        (Kind::Struct(name.to_owned(), fields), Ty::Struct(name.into()))
    }

    /// See [`library::messages`].
    fn message(&mut self, id: u64, type_name: &str, message: &'a StructExpr) -> Checked {
        let Some((name, [overload])) = library::find(&format!("{type_name}{{}}")) else {
            return self.fail(undeclared(id, type_name));
        };
        let fields = self.fields(message, |field| {
            let mut declared = library::messages::fields(type_name).split("; ").filter_map(|each| each.split_once(' '));
            declared.find(|(name, _)| *name == field).map(|(_, mut ty)| Ty::read(&mut ty))
        });
        let key = |field: String| Node { id, ty: ty::STRING, kind: Kind::Literal(LiteralValue::String(field.into())) };
        let entries = fields.into_iter().map(|(field, value)| (key(field), value)).collect();
        let fields = Node { id, ty: Ty::Dyn, kind: Kind::Map(entries) };
        (Kind::Call { name, overloads: vec![overload], args: vec![fields] }, overload.result.clone())
    }

    /// Holds each field that is given to its declared type.
    fn fields(&mut self, initialiser: &'a StructExpr, declared: impl Fn(&str) -> Option<Ty>) -> Vec<(String, Entry)> {
        let mut fields = Vec::new();
        for entry in &initialiser.entries {
            let EntryExpr::StructField(field) = &entry.expr else { continue };
            let mut given = None;
            let value = self.entry(&field.value, field.optional, &mut given);
            let (given, key) = (given.unwrap_or(Ty::Dyn), &field.field);
            let problem = match declared(key) {
                Some(ty) if self.fits(&given, &ty) => None,
                Some(ty) => Some(format!("expected type of field '{key}' is '{ty}' but provided type is '{given}'")),
                None => Some(format!("undefined field '{key}'")),
            };
            self.issues.extend(problem.map(|problem| Issue::new(entry.id, problem)));
            fields.push((key.clone(), value));
        }
        fields
    }
}
