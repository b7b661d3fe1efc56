//! Running all the checks of a write, and refusing it with every fault at once.

use kmend_merge::tree::Value;

use super::metadata;
use super::writer::{Proposal, Writer};
use crate::crd::RULES_NOT_CHECKED;
use crate::object::Read;
use crate::request::{Qualified, Refusal, Status};
use crate::resource::Served;
use crate::validation::{At, Report, meta, names};

pub(super) fn validate(writer: &mut Writer, new: &Proposal, old: Option<&Value>) -> Result<(), Status> {
    let Proposal { object, managers, erased, .. } = new;
    let (served, subresource) = (&writer.target.served, writer.subresource());
    let (strategy, namespaced) = (served.strategy, served.is_namespaced());
    let report = Report::of_decoded(served.api_version(), erased).under(served.release).timed_by(writer.state.sources);
    let root = report.root(object, old, served.internal_ty());
    let meta = root.field("metadata");
    match old {
        None => metadata::check_new(meta, strategy, namespaced),
        Some(_) => metadata::check_changed(meta, strategy, namespaced, subresource.is_some()),
    }
    for (index, entry) in managers.iter().enumerate().filter(|(_, entry)| entry.manager.name != writer.options.manager)
    {
        let field = format!("metadata.managedFields[{index}].manager");
        crate::validation::meta::manager_faults(&field, &entry.manager.name).for_each(|fault| meta.add(fault));
    }
    match (served.as_custom(), subresource) {
        (Some((_, version)), _) => {
            if has_own_type(root, served) {
                version.validate(root, subresource.is_some());
            }
            if root.faults() == 0 {
                metadata::warn_of_finalizers(meta);
            }
        }
        (None, Some(subresource)) => {
            (subresource.validate)(root);
            let verb = if writer.options.patch_type.is_some() { "patch" } else { "update" };
            writer.state.authorizer().check_status(writer.user, verb, writer.target, root)?;
        }
        (None, None) => (strategy.validate)(root),
    }
    // Whatever a kind allows, a name must fit in a URL.
    if old.is_none() && root.faults() == 0 {
        meta::names_of(meta, names::path_segment);
    }
    let (faults, warnings) = report.finish();
    // What a custom resource's schema lets pass is said even beside a refusal.
    if faults.is_empty() || served.as_custom().is_some() {
        writer.state.tracer.warnings(&warnings);
        writer.warnings.extend(warnings.into_iter().map(|warning| warning.text));
    }
    if !faults.is_empty() {
        let kind = Qualified { name: object["kind"].text(), ..served.stored_kind() };
        let own = faults.iter().filter(|fault| !fault.message.ends_with(RULES_NOT_CHECKED)).cloned().collect();
        let status = Status::invalid(kind, object["metadata"]["name"].text(), faults);
        return Err(status.because(Refusal::Invalid { faults: own }));
    }
    Ok(())
}

/// Nothing has checked the `kind` of a custom object so far.
fn has_own_type(root: At, served: &Served) -> bool {
    let expected = [("kind", served.kind().name), ("apiVersion", served.api_version())];
    let wrong = expected.into_iter().filter(|(field, value)| root.field(field).str() != *value);
    wrong.map(|(field, value)| root.field(field).invalid(format_args!("must be {value}"))).count() == 0
}
