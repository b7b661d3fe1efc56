//! Filling in defaults, by type: the generated `SetObjectDefaults` functions of Kubernetes.

use std::cell::Cell;

use kmend_merge::tree::Value;
use kmend_schema::{Release, Shape, Type};

use super::Fields;

/// The defaults of one type. What it sets must need no further defaults from the types within.
pub(crate) type Defaulter = fn(&mut Fields);

/// The defaults of all built-in types, in one release.
#[derive(Clone, Copy)]
pub(crate) struct Defaults<'a> {
    /// By the type's index in the table.
    pub(crate) by_type: &'static [Option<Defaulter>],
    pub(crate) release: &'a Release,
}

impl Defaults<'_> {
    /// Fills in all the defaults of a normalised value, from the outside in. Tells whether it lacked any.
    pub(crate) fn fill(self, value: &mut Value, ty: &Type) -> bool {
        let mut lacked = false;
        match (ty.shape(), &*value) {
            (Shape::Object(_), Value::Object(_)) => {
                lacked = self.fill_own(value, ty);
                for (name, child) in value.as_object_mut().into_iter().flatten() {
                    if child.is_object() || child.is_array() {
                        lacked |= ty.child_at(name).is_some_and(|ty| self.fill(child, ty));
                    }
                }
            }
            (Shape::List(list), _) => {
                value.as_array_mut().into_iter().flatten().for_each(|item| lacked |= self.fill(item, list.item()))
            }
            _ => {}
        }
        lacked
    }

    /// The same for the defaults of a struct's own type, and not of those within it.
    #[inline]
    pub(crate) fn fill_own(self, value: &mut Value, ty: &Type) -> bool {
        let Some(defaulter) = ty.index().and_then(|index| self.by_type[index]) else { return false };
        let changed = Cell::new(false);
        defaulter(&mut Fields::of(value, ty).under(self.release).watched(Some(&changed)));
        changed.get()
    }
}
