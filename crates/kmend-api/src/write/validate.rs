//! Running all the checks of a write, and refusing it with every fault at once.

use serde_json::Value;

use super::metadata;
use super::writer::Writer;
use crate::check::{At, Report, meta, names};
use crate::message::Status;
use crate::resource::Served;

pub(super) fn validate(writer: &mut Writer, object: &Value, old: Option<&Value>) -> Result<(), Status> {
    let (served, part) = (&writer.target.served, writer.part());
    let (rules, namespaced) = (served.rules, served.is_namespaced());
    let report = Report::new(served.api_version());
    let root = report.root(object, old, served.inner_ty());
    let meta = root.field("metadata");
    match old {
        None => metadata::check_new(meta, rules, namespaced),
        Some(_) => metadata::check_changed(meta, rules, namespaced, part.is_some()),
    }
    match (served.as_custom(), part) {
        (Some((_, version)), _) => {
            metadata::warn_of_finalizers(meta);
            if has_own_type(root, served) {
                version.validate(root, part.is_some());
            }
        }
        (None, Some(part)) => (part.validate)(root),
        (None, None) => (rules.validate)(root),
    }
    // Whatever a kind allows, a name must fit in a URL.
    if old.is_none() && root.faults() == 0 {
        meta::names_of(meta, names::path_segment);
    }
    let (faults, warnings) = report.finish();
    if !faults.is_empty() {
        return Err(Status::invalid(served.kind(), object["metadata"]["name"].as_str().unwrap_or_default(), faults));
    }
    writer.warnings.extend(warnings);
    Ok(())
}

/// Nothing has checked the `kind` of a custom object so far.
fn has_own_type(root: At, served: &Served) -> bool {
    let expected = [("kind", served.kind().name), ("apiVersion", served.api_version())];
    let wrong = expected.into_iter().filter(|(field, value)| root.field(field).str() != *value);
    wrong.map(|(field, value)| root.field(field).invalid(format_args!("must be {value}"))).count() == 0
}
