//! The fields that hold a CEL expression of admission, or a device selector.

use crate::check::At;
use crate::custom::{Role, Scope};

/// An expression must compile, and give what its role asks for.
pub(super) fn compiles(field: At, text: &str, role: Role, scope: &mut Scope) {
    if let Err((fault, problem)) = scope.check(text, role) {
        field.fault_showing(fault, text, problem);
    }
}

/// An expression that must be there, and whose outer spaces do not count.
pub(super) fn trimmed(field: At, role: Role, scope: &mut Scope) {
    match (field.str().trim(), role) {
        ("", Role::MatchCondition) => field.missing(""),
        ("", Role::AuditAnnotation) => field.missing("valueExpression is not specified"),
        ("", _) => field.missing("expression is not specified"),
        (text, _) => compiles(field, text, role, scope),
    }
}
