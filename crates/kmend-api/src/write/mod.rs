//! The write path.
//!
//! ```text
//! create, update, patch:  decode → patch the live object → normalise → default → record ownership ┐
//! server-side apply:      decode → merge and record ownership → normalise → default ──────────────┤
//!                                                      admit → prepare → validate → commit if changed
//! ```

mod actions;
mod apply;
mod body;
mod commit;
mod create;
mod decode;
mod delete;
mod lookalikes;
mod metadata;
mod options;
mod ownership;
mod patch;
mod patched_text;
mod reviews;
mod scale;
mod size;
mod spelling;
mod update;
mod validate;
mod writer;

pub(crate) use delete::{FOREGROUND, ORPHAN, delete_collection};
pub(crate) use scale::scale_of;
pub(crate) use writer::Answer;

use crate::request::{Method, Request, Status};
use crate::resource::Target;
use crate::state::State;
use options::Options;
use update::Edit;
use writer::Writer;

/// Answers a request that changes one object, and gives the status code with the answer.
pub(crate) fn run(
    state: &mut State,
    target: &Target,
    request: Request,
    warnings: &mut Vec<String>,
) -> Result<(u16, Answer), Status> {
    size::check_body(&request.body)?;
    if request.method == Method::Delete {
        let options = delete::Options::parse(request)?;
        return delete::delete(
            &mut Writer::new(state, target, Options::of_delete(options.dry_run), warnings),
            &options,
        );
    }
    let patch_type = (request.method == Method::Patch).then(|| patch::type_of(target, &request)).transpose()?;
    let mut writer = Writer::new(state, target, Options::parse(&request, patch_type)?, warnings);
    if let Some(patch_type) = patch_type {
        return update::update(&mut writer, Edit::Patch(patch_type, request.body));
    }
    let mut sent = decode::request(&mut writer, request.body, &request.content_type)?;
    // A patch loses its repeats only after ownership has been recorded.
    metadata::drop_repeated_owners(&mut sent.object, &mut writer);
    match request.method {
        Method::Put => update::update(&mut writer, Edit::Replace(sent)),
        _ if !target.subresource.is_empty() || target.served.kind().name == "Binding" => {
            actions::act(&mut writer, sent.object)
        }
        _ if !target.served.verbs("").is_some_and(|verbs| verbs.contains(&"get")) => {
            Ok((201, reviews::answer(&writer, sent)))
        }
        _ => Ok((201, Answer::Object(create::post(&mut writer, sent)?))),
    }
}
