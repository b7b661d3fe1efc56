//! Changing an object, or a part of it, by a PUT or a PATCH.

use std::borrow::Cow;

use kmend_merge::server_side::Managers;
use kmend_merge::tree::{Name, Value};

use super::commit::FirstTime;
use super::decode::Decoded;
use super::validate::validate;
use super::writer::{Answer, Live, Proposal, Writer};
use super::{admit, apply, commit, create, metadata, ownership, patch, raw_data, scale};
use crate::object::{Read, equality};
use crate::request::{Body, PatchType, Status};
use crate::resource::{Served, Target};
use crate::store::{Draft, Record};
use crate::strategy::{Generation, Subresource};
use crate::trace::Stage;
use crate::validation::Fault;

pub(super) enum Edit<'a> {
    Replace(Decoded),
    Patch(PatchType, &'a Body),
}

pub(super) fn update(writer: &mut Writer, mut edit: Edit) -> Result<(u16, Answer), Status> {
    let (target, served) = (writer.target, &writer.target.served);
    let live = writer.live()?;
    if let Edit::Replace(sent) = &mut edit {
        metadata::check_name(&mut sent.object, target)?;
        if live.is_some() || served.strategy.put_creates {
            check_uid(target, &sent.object, live.as_ref())?;
        }
    }
    let Some(live) = live else { return Ok((201, Answer::Object(create_missing(writer, edit)?))) };
    let managers = live.record.owners()?;
    let lacks_a_time = managers.iter().any(|entry| entry.time.is_none());
    if target.subresource == "scale" {
        let (shown, shown_managers) = scale::show(served, &live.object, &managers)?;
        writer.state.tracer.before(|| shown.clone());
        let record = Draft::owned_by(&shown, &shown_managers).at(live.record.revision);
        let mut proposal = propose(writer, edit, Some(&shown), shown_managers)?;
        admit::mutate(writer, &mut proposal, Some((&shown, Some(&record))))?;
        let proposal = scale::absorb(target, proposal, &live.object, managers)?;
        let stored = scale::scale_of(target, &replace(writer, live, proposal, lacks_a_time)?)?;
        writer.trace(Stage::Storage, &stored);
        return Ok((200, Answer::Document(stored)));
    }
    writer.state.tracer.before(|| target.external(&live.object));
    let patch_type = if let Edit::Patch(patch_type, _) = &edit { Some(*patch_type) } else { None };
    let proposal = propose(writer, edit, Some(&served.to_external(Cow::Borrowed(&live.object))), managers)?;
    let mut proposal = Proposal { object: served.to_internal(proposal.object), ..proposal };
    if raw_data::is_kept_by(target) {
        raw_data::carry_over(&mut proposal.erased, &live.record, patch_type, proposal.object != live.object);
    }
    admit::mutate(writer, &mut proposal, Some(live.as_old()))?;
    metadata::place(&mut proposal.object, target)?;
    writer.state.authorizer().prevent_escalation(writer.user, target, &proposal.object, Some(&live.object))?;
    let record = replace(writer, live, proposal, lacks_a_time)?;
    writer.trace_stored(&record);
    Ok((200, Answer::Object(record)))
}

/// What an edit makes of the object that the URL shows.
pub(super) fn propose(
    writer: &mut Writer,
    edit: Edit,
    live: Option<&Value>,
    managers: Managers,
) -> Result<Proposal, Status> {
    let mut proposal = match (edit, live) {
        (Edit::Replace(sent), _) => ownership::record(writer, live, sent, managers)?,
        (Edit::Patch(PatchType::Apply, body), _) => apply::applied(writer, body, live, managers)?,
        (Edit::Patch(patch_type, body), Some(object)) => {
            let sent = patch::patched(writer, patch_type, body, object, &managers)?;
            ownership::record(writer, live, sent, managers)?
        }
        (Edit::Patch(..), None) => return Err(writer.target.not_found()),
    };
    metadata::check_name(&mut proposal.object, writer.target)?;
    Ok(proposal)
}

fn create_missing(writer: &mut Writer, edit: Edit) -> Result<Record, Status> {
    let target = writer.target;
    if !target.subresource.is_empty() || !writer.options.is_apply() && !target.served.strategy.put_creates {
        return Err(target.not_found());
    }
    let proposal = propose(writer, edit, None, Managers::default())?;
    if let Some(uid) = proposal.object["metadata"]["uid"].as_str() {
        let cause = format!("uid mismatch: the provided object specified uid {uid}, and no existing object was found");
        return Err(target.conflict(cause));
    }
    create::create(writer, proposal)
}

/// The UID in a PUT is a precondition, which an object that it would create fails too.
fn check_uid(target: &Target, sent: &Value, live: Option<&Live>) -> Result<(), Status> {
    let (wanted, found) =
        (sent["metadata"]["uid"].text(), live.map_or("", |live| live.object["metadata"]["uid"].text()));
    if wanted.is_empty() || wanted == found {
        return Ok(());
    }
    let cause = format!("Precondition failed: UID in precondition: {wanted}, UID in object meta: {found}");
    Err(invalid_in_storage(target, &cause))
}

/// A refusal by the storage layer, which names the object's key in etcd.
pub(super) fn invalid_in_storage(target: &Target, cause: &str) -> Status {
    let resource = target.served.resource();
    let folder = match resource.name {
        _ if target.served.as_custom().is_some() || resource.group.starts_with("api") => {
            format!("{}/{}", resource.group, resource.name)
        }
        "services" => "services/specs".to_owned(),
        "endpoints" => "services/endpoints".to_owned(),
        "nodes" => "minions".to_owned(),
        "replicationcontrollers" => "controllers".to_owned(),
        "ingresses" => "ingress".to_owned(),
        plural => plural.to_owned(),
    };
    target.conflict(format_args!(
        "StorageError: invalid object, Code: 4, Key: /registry/{folder}/{}, ResourceVersion: 0, AdditionalErrorMsg: \
         {cause}",
        target.key().path.trim_start_matches('/')
    ))
}

/// Puts a proposal, in its internal form, in the place of the live object, one of whose managers may lack a time.
fn replace(writer: &mut Writer, live: Live, mut new: Proposal, lacks_a_time: bool) -> Result<Record, Status> {
    let (target, served, subresource) = (writer.target, &writer.target.served, writer.subresource());
    let (strategy, old) = (served.strategy, &live.object);
    metadata::drop_repeated_owners(&mut new.object, writer);
    check_version(target, &mut new.object, live.record.revision)?;
    let first_time = match lacks_a_time && new.object != *old {
        false => FirstTime::Ignored,
        true if new.object["metadata"]["selfLink"].is_blank() => FirstTime::CountsIfMoved,
        true => FirstTime::Counts,
    };

    prepare(writer, &mut new, old)?;
    validate(writer, &new, Some(old))?;
    if subresource.is_none() {
        writer.hook(strategy.confirm, &mut new, Some(old))?;
    }
    if target.subresource == "scale" {
        let (shown, shown_before) = (scale::view(served, &new.object)?, scale::view(served, old)?);
        admit::validate(writer, &mut Proposal::bare(shown), Some((&shown_before, None)))?;
    } else {
        admit::validate(writer, &mut new, Some(live.as_old()))?;
    }
    if subresource.is_none() {
        writer.hook(strategy.before_commit, &mut new, Some(old))?;
    }
    trace_strategy(writer, &new);

    let was = &old["metadata"];
    let is_due = !was["deletionTimestamp"].is_null() && was["deletionGracePeriodSeconds"].int() == 0;
    if is_due && new.object["metadata"]["finalizers"].is_blank() && !(strategy.is_held)(&new.object) {
        let last = commit::draft(writer, &mut new)?.at(live.record.revision);
        return commit::remove(writer, live).map(|_| last);
    }
    commit::update(writer, live.record, new, first_time)
}

/// Lets the kind's strategy set what it sets, and take back what this write may not change: its PrepareForUpdate.
pub(super) fn prepare(writer: &mut Writer, new: &mut Proposal, old: &Value) -> Result<(), Status> {
    let (target, served, subresource) = (writer.target, &writer.target.served, writer.subresource());
    let strategy = served.strategy;
    metadata::of(&mut new.object).set("generation", old["metadata"]["generation"].clone());
    restore(served, subresource, &mut new.object, old);
    new.is_as_decoded &= subresource.is_none();
    writer.hook(subresource.map_or(strategy.prepare, |subresource| subresource.prepare), new, Some(old))?;
    if target.subresource != "status" && starts_generation(served, &new.object, old) {
        metadata::of(&mut new.object).set("generation", old["metadata"]["generation"].int().saturating_add(1));
    }
    metadata::carry_over(&mut new.object, old);
    trace_strategy(writer, new);
    Ok(())
}

/// The trace of a Scale does not show the object behind it.
fn trace_strategy(writer: &Writer, new: &Proposal) {
    if writer.target.carries_its_own_kind() {
        writer.trace(Stage::Strategy, &new.object);
    }
}

fn check_version(target: &Target, object: &mut Value, stored: u64) -> Result<(), Status> {
    let mut metadata = metadata::of(object);
    let sent = match metadata.str("resourceVersion") {
        "" => 0,
        text => text
            .parse()
            .map_err(|_| Status::unexplained(format_args!("strconv.ParseUint: parsing {text:?}: invalid syntax")))?,
    };
    match sent {
        0 if target.served.strategy.put_needs_version => {
            let fault =
                Fault::Invalid.at("metadata.resourceVersion", Some(&0.into()), "must be specified for an update");
            Err(Status::invalid(target.served.resource(), &target.name, vec![fault]))
        }
        0 => {
            metadata.set("resourceVersion", stored.to_string());
            Ok(())
        }
        sent if sent == stored => Ok(()),
        _ => Err(target.conflict(commit::MODIFIED)),
    }
}

/// Takes back what a write to this URL may not change.
fn restore(served: &Served, subresource: Option<&Subresource>, object: &mut Value, old: &Value) {
    match subresource {
        Some(_) if served.as_custom().is_some() => {
            let sent = std::mem::replace(object, old.clone());
            copy(&sent, object, "status");
        }
        Some(subresource) => subresource.restored.iter().for_each(|path| copy(old, object, path)),
        None if served.guards_status() => copy(old, object, "status"),
        None => {}
    }
}

/// Makes a field, given by a dotted path, in one object what it is in another: absent too.
fn copy(from: &Value, to: &mut Value, path: &str) {
    match (path.split_once('.'), to.as_object_mut()) {
        (Some((name, rest)), Some(fields)) => {
            fields.get_mut(name).into_iter().for_each(|to| copy(&from[name], to, rest))
        }
        (None, Some(fields)) => match from.get(path) {
            Some(value) => _ = fields.insert(path, value.clone()),
            None => _ = fields.remove(path),
        },
        (_, None) => {}
    }
}

fn starts_generation(served: &Served, object: &Value, old: &Value) -> bool {
    match served.strategy.generation {
        Generation::Never => false,
        Generation::On(paths) => paths.iter().any(|path| {
            let ty = path.split('.').try_fold(served.internal_ty(), |ty, name| ty.child(name));
            !ty.is_some_and(|ty| equality::same(object.at(path), old.at(path), ty))
        }),
        Generation::OnContent => {
            let differs = |(name, _): (&Name, &Value)| name != "metadata" && object.get(name) != old.get(name);
            object.entries().any(differs) || old.entries().any(|(name, _)| object.get(name).is_none())
        }
    }
}
