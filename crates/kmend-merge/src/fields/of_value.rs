//! The fields that an object sets, and what its type says of a set of them.

use kmend_schema::{ListKind, Shape, Type};
use serde_json::Value;

use super::form::{Form, child, items};
use super::path::Step;
use super::set::{FieldSet, Node, STACK};
use crate::json::{Entries, Json, Key, View};

impl FieldSet {
    /// The fields that applying `object`, of type `ty`, would claim.
    pub fn of(object: &Value, ty: &Type) -> FieldSet {
        FieldSet::set_by(object, ty)
    }

    pub(crate) fn set_by(object: &impl Json, ty: &Type) -> FieldSet {
        FieldSet::gather(object, ty, &mut Vec::with_capacity(STACK))
    }

    fn gather<V: Json>(object: &V, ty: &Type, stack: &mut Vec<Node>) -> FieldSet {
        let base = stack.len();
        match (Form::of(ty, object), object.view()) {
            (Form::Keys, View::Object(map)) => {
                for (key, value) in map.iter() {
                    let field = key.field_of(ty);
                    let ty = field.map_or_else(|| child(ty, key), |field| field.ty());
                    let is_empty = value.is_null() || value.as_object().is_some_and(|map| map.is_empty());
                    let member = is_empty || field.is_none() || matches!(Form::of(ty, value), Form::Whole);
                    let below = if value.is_flat() { FieldSet::default() } else { FieldSet::gather(value, ty, stack) };
                    if member || !below.is_empty() {
                        stack.push(Node { step: Step::key(key), member, below });
                    }
                }
            }
            (Form::Items(list), _) => {
                let items = items(Some(object));
                let mut named = Vec::with_capacity(items.len());
                named.extend(items.iter().filter_map(|item| Some((Step::to_item(item, list).ok()?, item))));
                named.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                for alike in named.chunk_by(|a, b| a.0 == b.0) {
                    // Items that share a key are owned together and whole.
                    let below = match alike {
                        [(_, item)] => FieldSet::gather(*item, list.item(), stack),
                        _ => FieldSet::default(),
                    };
                    stack.push(Node { step: alike[0].0.clone(), member: true, below });
                }
            }
            _ => {}
        }
        FieldSet::from_stack(stack, base)
    }

    /// Adds each declared field that lies on the way to a member.
    pub(crate) fn with_parents(&self, ty: &Type) -> FieldSet {
        self.map(|node| {
            let is_declared = node.step.field_name().is_some_and(|name| ty.field_at(name).is_some());
            Some((node.member || is_declared, node.below.with_parents(type_below(ty, &node.step))))
        })
    }

    /// Where the type has become atomic since the set was made, the owner of a part now owns the whole.
    pub(crate) fn fit_to(&mut self, ty: &Type) {
        if self.enters_atom(ty) {
            *self = self.map(|node| {
                let (ty, mut below) = (type_below(ty, &node.step), node.below.clone());
                if is_atom(ty) {
                    return Some((true, FieldSet::default()));
                }
                below.fit_to(ty);
                Some((node.member, below))
            });
        }
    }

    fn enters_atom(&self, ty: &Type) -> bool {
        self.nodes().iter().filter(|node| !node.below.is_empty()).any(|node| {
            let ty = type_below(ty, &node.step);
            is_atom(ty) || node.below.enters_atom(ty)
        })
    }
}

fn type_below<'a>(ty: &'a Type, step: &Step) -> &'a Type {
    step.field_name().map_or_else(|| ty.item().unwrap_or(Type::any()), |name| child(ty, name))
}

fn is_atom(ty: &Type) -> bool {
    match ty.shape() {
        // The server leaves an object of nothing but unknown fields as it finds it.
        Shape::Object(object) => {
            let is_open = object.others().is_some_and(|others| matches!(others.shape(), Shape::Any { .. }));
            object.is_atomic() && !(is_open && object.fields().is_empty())
        }
        Shape::List(list) => list.kind() == ListKind::Atomic,
        _ => false,
    }
}
