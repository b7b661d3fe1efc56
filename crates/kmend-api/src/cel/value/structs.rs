//! What the initialisers of a mutation make: an `Object`, a part of one, or a `JSONPatch`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::compare::all;
use super::{Entries, Key, Outcome, Val};
use crate::cel::expression::Failure;
use crate::cel::tree::{Access, Select};
use crate::cel::{patch, ty};

pub(in crate::cel) struct Struct<'a> {
    /// The name of its type, such as `Object.spec`.
    pub(in crate::cel) name: &'a str,
    pub(in crate::cel) fields: BTreeMap<&'a str, Val<'a>>,
}

impl<'a> Struct<'a> {
    pub(in crate::cel) fn of(name: &'a str, mut fields: BTreeMap<&'a str, Val<'a>>) -> Outcome<'a> {
        if name == ty::JSON_PATCH {
            for (&field, value) in fields.iter().filter(|(field, _)| **field != "value") {
                if !matches!(field, "op" | "path" | "from") {
                    return Err(format!("unexpected JSONPatchType field: {field}").into());
                }
                let misfit = |_| format!("unexpected type {} for JSONPatchType '{field}' field", patch::go_type(value));
                value.text().map_err(misfit)?;
            }
            fields.retain(|field, value| *field == "value" || value.weight() > 0);
        }
        Ok(Val::Struct(Rc::new(Struct { name, fields })))
    }

    /// The server can read a field only where the checker knew the type, and never finds an optional one of an Object.
    pub(in crate::cel) fn select(&self, select: &Select) -> Val<'a> {
        let (found, is_patch) = (self.fields.get(select.name.as_str()), self.name == ty::JSON_PATCH);
        match (select.access, found) {
            (Access::Test, _) => found.is_some().into(),
            (Access::Optional, _) => Val::optional(found.filter(|_| is_patch).cloned()),
            (Access::Plain, Some(value)) if is_patch => value.clone(),
            (Access::Plain, Some(value)) => as_map(value),
            (Access::Plain, None) if is_patch && select.name != "value" => Val::Str(""),
            (Access::Plain, None) => Val::Null,
        }
    }

    pub(super) fn equals(&self, other: &Struct) -> Result<bool, Failure> {
        let is_equal = |(field, own): (&&str, &Val)| other.fields.get(*field).map_or(Ok(false), |its| own.equals(its));
        Ok(self.name == other.name && self.fields.len() == other.fields.len() && all(&self.fields, is_equal)?)
    }
}

/// An Object that is read out of another has lost its type.
fn as_map<'a>(value: &Val<'a>) -> Val<'a> {
    let Val::Struct(made) = value else { return value.clone() };
    let entries = made.fields.iter().map(|(&field, inner)| (Key::Text(field.into()), (Val::Str(field), inner.clone())));
    entries.collect::<Entries>().into()
}
