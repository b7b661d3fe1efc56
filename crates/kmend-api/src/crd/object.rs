//! The checks of a custom resource, in the server's order.

use kmend_merge::tree::Value;
use kmend_schema::Release;

use super::findings::Findings;
use super::path::Path;
use super::scale::Scale;
use super::validations::Validations;
use super::{constraints, embedded, unique};
use crate::json_schema::Schema;
use crate::request::Cause;
use crate::validation::At;

/// The notice that follows faults which keep CEL rules from running.
pub(crate) const RULES_NOT_CHECKED: &str = "some validation rules were not checked because the object was invalid; \
    correct the existing errors to complete validation";

/// All that one version's schema asks of an object.
pub(super) struct Checks {
    pub(super) schema: Schema,
    validations: Validations,
}

impl Checks {
    pub(super) fn of(written: &Value, release: Release) -> Checks {
        let schema = Schema::of_resource(written, release);
        Checks { validations: Validations::of(&schema), schema }
    }

    pub(super) fn validate(&self, root: At, scale: Option<&Scale>, status_only: bool) {
        let (object, old, schema) = (root.value(), root.old(), &self.schema);
        let mut found = Findings::default();
        if !status_only {
            constraints::check(object, old, schema, &Path::ROOT, &mut found);
        } else if let Some((status, schema)) = object.get("status").zip(schema.properties.get("status")) {
            // No status counts as a null one, so an applied null is no change (case random/applied-null-status).
            constraints::check(status, old.map(|old| &old["status"]), schema, &Path::Root("status"), &mut found);
        }
        if let Some(scale) = scale {
            scale.check(object, status_only, &mut found.faults);
        }
        if !status_only {
            embedded::check_below(object, schema, &Path::ROOT, &mut found.faults);
        }
        // An object that had a repeated item anywhere may have more of them.
        let repeats = self.repeats(object);
        if !repeats.is_empty() && old.is_none_or(|old| self.repeats(old).is_empty()) {
            found.faults.extend(repeats);
        }
        if schema.has_rules() && (root.has_fault(stops_rules) || found.faults.iter().any(stops_rules)) {
            found.faults.push(Path::ROOT.invalid(&Value::Null, RULES_NOT_CHECKED));
        } else {
            self.validations.check(object, old, schema, &Path::ROOT, true, &mut found);
        }
        found.report(root);
    }

    fn repeats(&self, object: &Value) -> Vec<Cause> {
        let mut faults = Vec::new();
        unique::check(object, &self.schema, &Path::ROOT, &mut faults);
        faults
    }
}

/// Whether a fault breaks what CEL rules may take for granted: types, sizes and required fields.
fn stops_rules(fault: &Cause) -> bool {
    let kind = fault.reason.trim_start_matches("FieldValue");
    matches!(kind, "NotSupported" | "Required" | "TooLong" | "TooMany" | "TypeInvalid")
}
