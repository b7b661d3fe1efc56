//! The merges, for trees. Server-side apply has [`FieldManager::over`](crate::server_side::FieldManager::over).

use kmend_schema::Type;

use super::{Value, parse_json};
use crate::fields::check::{Duplicates, Misfit, faults};
use crate::fields::{Comparison, Step};
use crate::json_patch::{self, Dialect};
use crate::server_side::{self, Managers};
use crate::{merge_patch, strategic};

impl Value {
    /// As [`json_patch::apply`], in a server's dialect.
    pub fn apply_json_patch(&mut self, patch: &Value) -> Result<(), json_patch::Error> {
        json_patch::apply_to(self, patch, Dialect::Kubernetes)
    }

    /// As [`merge_patch::apply`].
    pub fn apply_merge_patch(&mut self, patch: &Value) {
        merge_patch::merge::<true, Value>(self, patch);
    }

    /// As [`strategic::apply`].
    pub fn apply_strategic_patch(&mut self, patch: &Value, ty: &Type) -> Result<(), strategic::Error> {
        strategic::apply_to(self, patch, ty)
    }

    /// As [`server_side::merge`].
    pub fn merge(&mut self, config: Value, ty: &Type) {
        server_side::merge_into(self, config, ty);
    }

    /// As [`server_side::misfits`].
    pub fn misfits(&self, ty: &Type) -> Vec<Misfit> {
        faults(self, ty, Duplicates::Refused)
    }

    /// As [`Comparison::of`], from this value to `new`.
    pub fn compare(&self, new: &Value, ty: &Type) -> Comparison {
        Comparison::between(self, new, ty)
    }

    /// As [`Step::item`].
    pub fn step_in(&self, list: &Type) -> Option<Step> {
        Step::of_item(self, list)
    }

    /// As [`Managers::from_value`].
    pub fn to_managers(&self) -> Result<Managers, server_side::Error> {
        Managers::of(self)
    }
}

/// As [`Managers::to_value`].
impl From<&Managers> for Value {
    fn from(managers: &Managers) -> Value {
        let mut json = Vec::new();
        managers.write_compact(&mut json);
        // A set lies deeper than the object that it names, and so may be too deep for the reader.
        parse_json(&json).map_or_else(|_| managers.to_value().into(), |parsed| parsed.value)
    }
}
