//! Who owns what after a write: the field manager of a resource or a subresource.

use std::cell::OnceCell;

use kmend_merge::server_side::{Applied, Converter, Error, FieldManager, Managers};
use kmend_merge::tree::Value;
use kmend_schema::Type;

use super::decode::Decoded;
use super::writer::{Proposal, Writer};
use crate::request::{Cause, Refusal, Status};
use crate::resource::Served;

/// Records a write that is no apply. As on the real server, one whose ownership cannot be worked out goes through, and
/// leaves the object without owners, or from 1.37 with those that it had.
pub(super) fn record(
    writer: &Writer,
    live: Option<&Value>,
    sent: Decoded,
    stored: Managers,
) -> Result<Proposal, Status> {
    let managers = with_manager(writer, |manager| {
        let start = manager.starting_from(stored, sent.managers.as_ref());
        let manager = manager.also_changing(sent.erased.changed_fields(&sent.object, writer.carried().ty));
        manager.update(live, &sent.object, start, &writer.options.manager).ok()
    })?;
    let keeps_owners = writer.state.settings.release.minor() >= 37 && writer.target.carries_its_own_kind();
    let managers = match managers {
        None if keeps_owners && live.is_some() => writer.existing()?.record.owners()?,
        managers => managers.unwrap_or_default(),
    };
    Ok(Proposal { object: sent.object, managers, erased: sent.erased, is_as_decoded: true })
}

pub(super) fn apply(
    writer: &Writer,
    live: Option<&Value>,
    config: Value,
    managers: Managers,
) -> Result<Applied<Value>, Status> {
    let options = &writer.options;
    with_manager(writer, |manager| manager.apply(live, config, managers, &options.manager, options.force))?
        .map_err(refusal)
}

fn with_manager<T>(writer: &Writer, work: impl FnOnce(FieldManager<Value>) -> T) -> Result<T, Status> {
    let (carried, served, now) = (writer.carried(), &writer.target.served, writer.state.sources.now_text());
    let mut unowned = Vec::new();
    let mut manager =
        FieldManager::over(carried.ty, carried.api_version).subresource(&writer.target.subresource).at(&now);
    if let Some(subresource) = writer.subresource() {
        unowned.extend(served.unowned_in(subresource));
    } else if writer.target.subresource.is_empty() {
        unowned.extend(served.strategy.unowned.iter().copied().chain(served.guards_status().then_some("status")));
    }
    let versions = Versions { served, uncalled: OnceCell::new() };
    if carried.kind == served.kind().name {
        manager = manager.converter(&versions);
    }
    let result = work(manager.never_owning(&unowned));
    versions.uncalled.into_inner().map_or(Ok(result), Err)
}

pub(super) fn refusal(error: Error) -> Status {
    let (code, message) = (error.status(), error.to_string());
    match error {
        Error::Conflicts(conflicts) => {
            let causes = conflicts.iter().map(|conflict| Cause {
                reason: "FieldManagerConflict".to_owned(),
                message: format!("conflict with {}", conflict.owner),
                field: conflict.path.to_string(),
            });
            Status::new(code, "Conflict", message).with_causes(causes.collect()).because(Refusal::Conflicts(conflicts))
        }
        Error::Misfit { faults, .. } => Status::new(code, "", message).because(Refusal::Misfits(faults)),
        _ => Status::new(code, if code == 400 { "BadRequest" } else { "" }, message),
    }
}

/// A kind's other versions, in which other managers may have written.
struct Versions<'a> {
    served: &'a Served,
    /// Set if a conversion needed a webhook that is not called, so that no result can be trusted.
    uncalled: OnceCell<Status>,
}

impl Converter<Value> for Versions<'_> {
    fn schema(&self, api_version: &str) -> Option<&Type> {
        self.served.ty_in(api_version)
    }

    fn convert(&self, object: &Value, api_version: &str) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let from = object["apiVersion"].as_str().unwrap_or_default();
        let converted = self.served.convert(object.clone(), from, api_version);
        Ok(converted.inspect_err(|status| {
            if matches!(status.refusal(), Some(Refusal::WebhookNotCalled(_))) {
                self.uncalled.get_or_init(|| status.clone());
            }
        })?)
    }
}
