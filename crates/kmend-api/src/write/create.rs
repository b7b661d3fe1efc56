//! Making an object, by a POST or by a write to one that is missing.

use kmend_merge::server_side::Managers;
use kmend_merge::tree::Value;

use super::decode::Decoded;
use super::validate::validate;
use super::writer::{Proposal, Writer};
use super::{admit, commit, metadata, ownership};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::store::{Key, Record};
use crate::strategy::{Generation, StatusWriters};
use crate::trace::Stage;

/// How often a generated name may turn out to be taken.
const NAME_TRIES: usize = 8;

pub(super) fn post(writer: &mut Writer, mut sent: Decoded) -> Result<Record, Status> {
    metadata::place(&mut sent.object, writer.target)?;
    metadata::wipe(&mut sent.object);
    let proposal = ownership::record(writer, None, sent, Managers::default())?;
    create(writer, proposal)
}

/// Takes an object in its external form.
pub(super) fn create(writer: &mut Writer, external: Proposal) -> Result<Record, Status> {
    let (target, served, strategy) = (writer.target, &writer.target.served, writer.target.served.strategy);
    let mut new = Proposal { object: served.to_internal(external.object), ..external };
    // An apply alone can make an object that is marked for deletion, and only before 1.37.
    if !writer.options.is_apply() {
        metadata::wipe(&mut new.object);
    }
    if served.as_custom().is_some_and(|(definition, _)| definition.terminating) {
        let cause = "create not allowed while custom resource definition is terminating";
        return Err(Status::forbidden(served.resource(), new.object["metadata"]["name"].text(), cause));
    }
    admit::mutate(writer, &mut new, None)?;
    if !target.name.is_empty() && served.release.minor() >= 37 {
        metadata::wipe(&mut new.object);
    }
    metadata::drop_repeated_owners(&mut new.object, writer);
    // Admission may rename an object that the URL does not name, but not move it.
    if target.name.is_empty() {
        metadata::place(&mut new.object, target)
    } else {
        metadata::check_name(&mut new.object, target)
    }?;
    writer.state.authorizer().prevent_escalation(writer.user, target, &new.object, None)?;

    identify(writer, &mut metadata::of(&mut new.object))?;
    if served.has_status() && strategy.status == StatusWriters::Subresource {
        let ty = served.internal_ty();
        let mut fields = Fields::of(&mut new.object, ty).under(&served.release);
        match served.as_builtin().and(ty.child("status")) {
            Some(status) => fields.set("status", Value::zero(status)),
            None => _ = fields.map().remove("status"),
        }
    }
    if !matches!(strategy.generation, Generation::Never) {
        metadata::of(&mut new.object).set("generation", 1);
    }
    writer.hook(strategy.prepare, &mut new, None)?;
    writer.trace(Stage::Strategy, &new.object);
    validate(writer, &new, None)?;
    writer.hook(strategy.confirm, &mut new, None)?;
    if !target.name.is_empty() {
        writer.state.authorizer().require_create(writer.user, target)?;
    }
    admit::validate(writer, &mut new, None)?;
    writer.hook(strategy.before_commit, &mut new, None)?;
    writer.trace(Stage::Strategy, &new.object);

    let key = Key::new(served.group_resource.clone(), &target.namespace, new.object["metadata"]["name"].text());
    let sent_version: u64 = new.object["metadata"]["resourceVersion"].text().parse().unwrap_or(0);
    if sent_version != 0 && target.name.is_empty() && !writer.options.dry_run {
        return Err(Status::unexplained("resourceVersion should not be set on objects to be created"));
    }
    if let Some(existing) = writer.transaction.get(&key)? {
        let mut status = Status::already_exists(served.resource(), key.name());
        // This is said even if the client or a webhook has chosen the name.
        if !new.object["metadata"]["generateName"].text().is_empty() {
            status.message.push_str(", the server was not able to generate a unique name for the object");
            status.details.get_or_insert_default().retry_after_seconds = Some(1);
        }
        if !existing.metadata()?["deletionTimestamp"].is_null() {
            status.message.insert_str(0, "object is being deleted: ");
        }
        return Err(status);
    }
    let record = commit::create(writer, key.clone(), new)?;
    writer.trace_stored(&record);
    if writer.options.dry_run {
        return Ok(record.content.at(sent_version));
    }
    Ok(record)
}

/// Gives a new object its UID, its time and, if it asks for one, its name.
fn identify(writer: &mut Writer, metadata: &mut Fields) -> Result<(), Status> {
    let (target, state) = (writer.target, writer.state);
    metadata.remove("selfLink");
    metadata.set("uid", state.sources.uid());
    metadata.set("creationTimestamp", state.sources.now_text());
    let key = |name: &str| Key::new(target.served.group_resource.clone(), &target.namespace, name);
    if metadata.str("name").is_empty() && !metadata.str("generateName").is_empty() {
        for _ in 0..NAME_TRIES {
            metadata.set("name", state.sources.name(metadata.str("generateName")));
            if writer.transaction.get(&key(metadata.str("name")))?.is_none() {
                break;
            }
        }
    }
    Ok(())
}
