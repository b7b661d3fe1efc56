//! Deleting: at once, or by marking an object that a finalizer or a grace period still holds.

use jiff::{SignedDuration, Timestamp};
use kmend_merge::tree::{Value, json};

use super::delete_options::Options;
use super::writer::{Answer, Live, Proposal, Writer};
use super::{admit, commit, metadata, until_committed};
use crate::go::time;
use crate::object::Read;
use crate::read::{self, Page};
use crate::request::{Request, Status, User};
use crate::resource::Target;
use crate::state::State;
use crate::store::{Change, Draft, Record};
use crate::strategy::Dependents;

pub(crate) const ORPHAN: &str = "orphan";
pub(crate) const FOREGROUND: &str = "foregroundDeletion";

/// Deletes the object that the URL names.
pub(super) fn one(writer: &mut Writer, options: &Options) -> Result<(u16, Answer), Status> {
    options.check_for_object(writer)?;
    admit_and_delete(writer, options, true)
}

fn admit_and_delete(writer: &mut Writer, options: &Options, is_named: bool) -> Result<(u16, Answer), Status> {
    if &*writer.target.served.group_resource == "jobs.batch" && options.policy().is_none() {
        writer.warnings.push(
            "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them \
             or set propagationPolicy=Orphan to suppress this warning"
                .to_owned(),
        );
    }
    let live = writer.existing()?;
    if is_named {
        writer.state.tracer.before(|| writer.target.external(&live.object));
    }
    check_preconditions(writer.target, &live.object["metadata"], &options.preconditions)?;
    // See `webhooks/a-pod-is-reviewed-at-each-step-of-its-deletion`.
    let given = live.object["metadata"]["deletionGracePeriodSeconds"].as_i64();
    let seconds = match (writer.target.served.strategy.grace_period, given, options.grace_period) {
        (Some(period), None, asked) => Some(period(&live.object, asked)),
        (Some(_), Some(given @ 1..), asked) if asked.is_none_or(|asked| asked >= given) => {
            return delete(writer, live, options);
        }
        (_, _, asked) => asked,
    };
    if let Some(seconds) = seconds {
        writer.options.sent["gracePeriodSeconds"] = seconds.into();
    }
    admit::deletion(writer, &live, is_named)?;
    let reviews_again = writer.state.outlet.may_wait() && !options.dry_run;
    carry_out(writer, live, options, reviews_again.then_some(is_named))
}

/// Deletes an object of a definition that is itself being deleted. Admission has no say in that.
pub(crate) fn purge(state: &State, target: &Target, user: &User) -> Result<(), Status> {
    let options = Options::of(json!({}), state.settings.release)?;
    until_committed(state, target, &mut Vec::new(), |target, warnings| {
        let mut writer = Writer::new(state, target, user, options.of_write(), warnings);
        let live = writer.existing()?;
        delete(&mut writer, live, &options).map(drop)
    })
}

/// Deletes an object without asking admission.
pub(super) fn delete(writer: &mut Writer, live: Live, options: &Options) -> Result<(u16, Answer), Status> {
    carry_out(writer, live, options, None)
}

/// With `again`, webhooks see a Pod once more between its mark and its removal, by name if that is true.
fn carry_out(writer: &mut Writer, live: Live, options: &Options, again: Option<bool>) -> Result<(u16, Answer), Status> {
    let (target, served, strategy) = (writer.target, &writer.target.served, writer.target.served.strategy);
    let mut copy = Proposal::bare(live.object.clone());
    writer.hook(strategy.before_delete, &mut copy, Some(&live.object))?;
    let mut object = copy.object;
    let is_marked = |object: &Value| !object["metadata"]["deletionTimestamp"].is_null();
    let stays = if is_marked(&object) && !is_marked(&live.object) {
        set_policy_finalizers(&mut object, strategy.dependents, options);
        true
    } else {
        is_marked(&object) && (strategy.is_held)(&object) || mark(writer, &mut object, options)
    };
    if stays {
        let code = if options.orphans == Some(false) { 202 } else { 200 };
        return Ok((code, Answer::Object(save_marked(writer, live, object)?)));
    }

    // An object that has a grace period, even of 0, is seen to be marked before it goes.
    let is_graceful = strategy.grace_period.is_some() && object != live.object;
    let live = if is_graceful {
        let draft = marked(writer, &live, object.clone())?;
        if let Some(is_named) = again {
            commit::store(writer, target.key(), draft)?;
            let live = writer.existing()?;
            admit::deletion(writer, &live, is_named)?;
            live
        } else {
            Live { record: commit::stage(writer, target.key(), draft)?, object }
        }
    } else {
        live
    };
    let mut details =
        json!({"name": target.name, "kind": served.resource().name, "uid": live.object["metadata"]["uid"]});
    let last = commit::remove(writer, live)?;
    if strategy.delete_returns_object {
        return Ok((200, Answer::Object(last)));
    }
    if !served.resource().group.is_empty() {
        details["group"] = served.resource().group.into();
    }
    Ok((
        200,
        Answer::Document(
            json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details}),
        ),
    ))
}

/// Deletes each object that a list would give, and gives that list. Each has a commit of its own, so a refusal leaves
/// those before it deleted.
pub(crate) fn delete_collection(
    state: &State,
    target: &Target,
    request: &Request,
    warnings: &mut Vec<String>,
) -> Result<Page, Status> {
    let listing = read::Options::parse(target, request)?;
    let options = Options::parse(request, state.settings.release)?;
    options.check_for_collection()?;
    let page = read::page(state, target, &listing)?;
    for (key, _) in &page.items {
        let outcome = until_committed(state, &Target::stored(target.served.clone(), key), warnings, |one, warnings| {
            let mut writer = Writer::new(state, one, request.user(), options.of_write(), warnings);
            admit_and_delete(&mut writer, &options, false)
        });
        match outcome {
            // Another request has deleted it meanwhile.
            Err(status) if status.code == 404 => {}
            outcome => _ = outcome?,
        }
    }
    Ok(page)
}

pub(super) fn check_preconditions(target: &Target, metadata: &Value, wanted: &Value) -> Result<(), Status> {
    for (field, name, guess) in
        [("uid", "UID", "deleted and then recreated"), ("resourceVersion", "ResourceVersion", "modified")]
    {
        if let Some(wanted) = wanted[field].as_str().filter(|wanted| metadata[field] != *wanted) {
            let found = metadata[field].text();
            // These two kinds check for themselves.
            return Err(if matches!(target.served.kind().name, "Namespace" | "CustomResourceDefinition") {
                target.conflict(format_args!(
                    "Precondition failed: {name} in precondition: {wanted}, {name} in object meta: {found}"
                ))
            } else {
                let cause = format!(
                    "the {name} in the precondition ({wanted}) does not match the {name} in record ({found}). The object might have been {guess}"
                );
                Status::conflict(target.served.stored_kind(), &target.name, cause)
            });
        }
    }
    Ok(())
}

/// Sets an object's time of deletion, if it needs one, and tells whether the object stays for now.
fn mark(writer: &Writer, object: &mut Value, options: &Options) -> bool {
    let (strategy, now) = (writer.target.served.strategy, writer.state.sources.now());
    let due = object["metadata"]["deletionTimestamp"].text().parse::<Timestamp>().ok();
    let given = object["metadata"]["deletionGracePeriodSeconds"].int();
    let later = |time: Timestamp, seconds| time.saturating_add(SignedDuration::from_secs(seconds)).unwrap_or(time);
    let graceful = match (strategy.grace_period, due, options.grace_period) {
        (Some(period), None, asked) => Some(period(object, asked)).map(|seconds| (later(now, seconds), seconds)),
        (Some(_), Some(due), Some(asked)) if asked < given => match later(due, asked - given) {
            sooner if sooner < now => Some((now, asked.min(1))),
            sooner => Some((sooner, asked)),
        },
        (Some(_), Some(_), _) if given > 0 => return true,
        _ => None,
    };
    set_policy_finalizers(object, strategy.dependents, options);
    let is_held = !object["metadata"]["finalizers"].is_blank();
    let Some((time, seconds)) = graceful.or(is_held.then(|| (due.map_or(now, |due| due.min(now)), 0))) else {
        return false;
    };
    let mut metadata = metadata::of(object);
    if due.is_none() && metadata.get("generation").int() > 0 {
        metadata.set("generation", metadata.get("generation").int().saturating_add(1));
    }
    metadata.set("deletionTimestamp", time::text(time));
    metadata.set("deletionGracePeriodSeconds", seconds);
    is_held || seconds > 0
}

/// Gives an object the finalizer by which the garbage collector knows its policy, and takes the other away.
fn set_policy_finalizers(object: &mut Value, usual: Dependents, options: &Options) {
    let mut metadata = metadata::of(object);
    let present = metadata.get("finalizers").items();
    let is_policy = |name: &&Value| [ORPHAN, FOREGROUND].contains(&name.text());
    let wanted = match options.policy() {
        _ if usual == Dependents::Ignored => return,
        Some("Orphan") => Some(ORPHAN),
        Some("Foreground") => Some(FOREGROUND),
        Some(_) => None,
        None => present.iter().find(is_policy).map(Read::text).or((usual == Dependents::Orphaned).then_some(ORPHAN)),
    };
    if !present.iter().filter(is_policy).map(Read::text).eq(wanted) {
        let finalizers: Value = present.iter().filter(|name| !is_policy(name)).map(Read::text).chain(wanted).collect();
        metadata.set("finalizers", finalizers);
    }
}

fn save_marked(writer: &mut Writer, live: Live, object: Value) -> Result<Record, Status> {
    let key = writer.target.key();
    if object != live.object {
        let draft = marked(writer, &live, object)?;
        return commit::store(writer, key, draft);
    }
    commit::staged(writer)?;
    // The garbage collector may have been off when the object was marked, so it looks again.
    let change = Change { revision: live.record.revision, key, before: None, after: Some(live.record.clone()) };
    writer.state.unswept.borrow_mut().extend((!writer.options.dry_run).then_some(change));
    Ok(live.record)
}

fn marked(writer: &Writer, live: &Live, mut object: Value) -> Result<Draft, Status> {
    writer.target.served.settle(&mut object, false)?;
    Ok(Draft::new(&object, live.record.content.managers.clone()))
}
