//! The write path: the handlers and the generic registry of Kubernetes.
//!
//! ```text
//! create, update, patch:  decode → patch the live object → normalise → default → record ownership ┐
//! server-side apply:      decode → merge and record ownership → normalise → default ──────────────┤
//!             mutating admission → prepare → validate → validating admission → commit if changed ─┘
//! ```
//!
//! No lock is held before the commit. If that finds that another writer has changed what was read, all starts again.

mod actions;
mod admit;
mod apply;
mod body;
mod commit;
mod create;
mod decode;
mod delete;
mod delete_options;
mod metadata;
mod options;
mod ownership;
mod patch;
mod patched_text;
mod preview;
mod raw_data;
mod reviews;
mod scale;
mod size;
mod spelling;
mod token;
mod update;
mod validate;
mod writer;

use std::borrow::Cow;

pub(crate) use admit::admit_connection;
pub(crate) use delete::{FOREGROUND, ORPHAN, delete_collection, purge};
pub(crate) use preview::preview;
pub(crate) use scale::scale_of;
pub(crate) use writer::Answer;

use crate::request::{Method, Request, Status};
use crate::resource::Target;
use crate::state::State;
use options::Options;
use update::Edit;
use writer::Writer;

/// How often a write starts again before it gives up. Each new start means that another writer has succeeded.
const MOST_ATTEMPTS: usize = 10_000;

/// Answers a request that changes one object, and gives the status code with the answer.
pub(crate) fn run(
    state: &State,
    target: &Target,
    request: &Request,
    warnings: &mut Vec<String>,
) -> Result<(u16, Answer), Status> {
    size::check_body(&request.body)?;
    until_committed(state, target, warnings, |target, warnings| attempt(state, target, request, warnings))
}

/// Repeats `attempt` for as long as other writers overtake it.
fn until_committed<T>(
    state: &State,
    target: &Target,
    warnings: &mut Vec<String>,
    mut attempt: impl FnMut(&Target, &mut Vec<String>) -> Result<T, Status>,
) -> Result<T, Status> {
    let (mut target, earlier) = (Cow::Borrowed(target), warnings.len());
    for _ in 1..MOST_ATTEMPTS {
        match attempt(&target, warnings) {
            Err(status) if status.is_overtaken => {
                warnings.truncate(earlier);
                state.tracer.start_again();
            }
            outcome => return outcome,
        }
        if target.served.as_custom().is_some() {
            let served = state.mapper.again(&state.store, &target.served)?;
            target.to_mut().served = served.ok_or_else(Status::no_such_path)?;
        }
    }
    attempt(&target, warnings)
}

fn attempt(
    state: &State,
    target: &Target,
    request: &Request,
    warnings: &mut Vec<String>,
) -> Result<(u16, Answer), Status> {
    if request.method == Method::Delete {
        let options = delete_options::Options::parse(request, state.settings.release)?;
        return delete::one(&mut Writer::new(state, target, request.user(), options.of_write(), warnings), &options);
    }
    let patch_type = (request.method == Method::Patch).then(|| patch::type_of(target, request)).transpose()?;
    let mut writer = Writer::new(state, target, request.user(), Options::parse(request, patch_type)?, warnings);
    if let Some(patch_type) = patch_type {
        patch::check_syntax(&writer, patch_type, &request.body)?;
        return update::update(&mut writer, Edit::Patch(patch_type, &request.body));
    }
    let mut sent = decode::request(&mut writer, &request.body, &request.content_type)?;
    if raw_data::is_kept_by(target) {
        sent.erased.raw_data = raw_data::of(request, &sent.object);
    }
    // A patch loses its repeats only after ownership has been recorded.
    metadata::drop_repeated_owners(&mut sent.object, &mut writer);
    match request.method {
        Method::Put => update::update(&mut writer, Edit::Replace(sent)),
        _ if target.subresource == "token" => Ok((201, token::issue(&mut writer, sent)?)),
        _ if !target.subresource.is_empty() || target.served.kind().name == "Binding" => {
            actions::act(&mut writer, sent)
        }
        _ if !target.served.verbs("").is_some_and(|verbs| verbs.contains(&"get")) => {
            Ok((201, reviews::answer(&mut writer, sent)?))
        }
        _ => Ok((201, Answer::Object(create::post(&mut writer, sent)?))),
    }
}
