//! The checks of one `openAPIV3Schema`, in the server's order.

use super::dump::dump;
use super::{defaults, expressions, keywords, structural};
use crate::crd::findings::Findings;
use crate::crd::path::Path;
use crate::json_schema::Schema;
use crate::object::Read;
use crate::validation::{At, Fault};

/// The keywords that mean the same when `status` is checked on its own, with the names that the server lists them by.
const WITH_STATUS: &str = "Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength \
    MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Enum Required Items Properties ExternalDocs Example \
    XPreserveUnknownFields XValidations";

/// A schema that `was_stored` has passed the checks that depend on nothing else.
pub(super) fn validate(root: At, has_status: bool, was_stored: bool) {
    if has_status {
        root_with_status(root);
    }
    if was_stored {
        return;
    }
    if root.field("nullable").flag() {
        root.field("nullable").forbidden("nullable cannot be true at the root");
    }
    let (written, start) = (root.value(), root.path());
    let (schema, path) = (Schema::of_resource(written, root.release()), Path::Root(&start));
    let keywords = keywords::check(root, &schema, &path);
    let mut found = Findings::default();
    if keywords.unsupported.is_none() {
        found.faults = structural::check(written, &path);
        if found.faults.is_empty() {
            defaults::check(&schema, &path, &mut found);
        }
    }
    let is_sound = keywords.unsupported.is_none() && found.faults.is_empty();
    found.faults.extend(keywords.faults);
    if is_sound {
        expressions::check(&schema, root.field("x-kubernetes-validations").ty(), &path, &mut found);
    } else if let Some(keyword) = keywords.unsupported.filter(|_| found.faults.is_empty()) {
        let detail = format_args!("OpenAPIV3Schema '{}' is not supported", keyword.trim_start_matches('$'));
        found.faults.push(path.invalid(&"".into(), detail));
    }
    found.report(root);
}

fn root_with_status(root: At) {
    let kind = root.field("type");
    let is_allowed = |keyword: &str| {
        let bare = keyword.replace("x-kubernetes-", "x").replace('-', "");
        WITH_STATUS.split(' ').any(|allowed| allowed.eq_ignore_ascii_case(&bare))
    };
    if !matches!(kind.str(), "" | "object") {
        kind.invalid(
            "only \"object\" is allowed as the type at the root of the schema if the status subresource is enabled",
        );
    } else if !root.value().entries().all(|(keyword, _)| is_allowed(keyword)) {
        let detail = format!(
            "{}: only [{WITH_STATUS}] fields are allowed at the root of the schema if the status subresource is enabled",
            dump(root.value(), root.ty())
        );
        root.add(Fault::Invalid.at(root.path(), None, detail));
    }
}
