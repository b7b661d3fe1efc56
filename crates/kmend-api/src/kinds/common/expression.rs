//! The fields that hold a CEL expression of admission, or a device selector.

use crate::cel::{Role, Scope};
use crate::validation::At;

/// An expression must compile, and give what its role asks for.
pub(crate) fn compiles(field: At, text: &str, role: Role, scope: &mut Scope) {
    if let Err((fault, problem)) = scope.check(text, role, field.release()) {
        field.fault_showing(fault, text, problem);
    }
}

/// An expression that must be there, and whose outer spaces do not count.
pub(crate) fn trimmed(field: At, role: Role, scope: &mut Scope) {
    match (field.str().trim(), role) {
        ("", Role::MatchCondition | Role::ApplyConfiguration | Role::JsonPatch) => field.missing(""),
        ("", Role::AuditAnnotation) => field.missing("valueExpression is not specified"),
        ("", _) => field.missing("expression is not specified"),
        (text, _) => compiles(field, text, role, scope),
    }
}
