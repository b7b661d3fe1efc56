//! Finds a misspelt manager or path before anything is written. Each need only be in one of the objects.

use std::collections::BTreeSet;

use serde_json::Value;

use super::heritage::UNTRACKED;
use crate::error::Error;
use crate::fields::spot::Side::File;
use crate::fields::spot::{Spot, type_of};
use crate::input::manifest::Manifest;
use crate::json::{entries, text};
use crate::object::resource::schemaless;
use crate::session::Session;
use crate::session::lookahead::Lookahead;
use crate::suggestion::nearest;
use crate::verbs::apply::{Mode, Options, server_side};

type Manifests = [Result<Manifest, Error>];

/// Warns of a name that means nothing here, and refuses one that can only be a slip.
pub(crate) fn check_names(session: &Session, manifests: &Manifests, options: &Options) -> Result<(), Error> {
    let Mode::ServerSide(mode) = &options.mode else { return Ok(()) };
    check_paths(session, manifests, &mode.force_paths)?;
    check_managers(session, manifests, &mode.take_over, server_side::manager(&options.write))
}

fn check_paths(session: &Session, manifests: &Manifests, paths: &[String]) -> Result<(), Error> {
    // The files may be about to change a definition, so the session is not to remember the old one.
    let quiet = session.quiet();
    for path in paths {
        let has_it = |manifest: &Manifest| {
            let item = session.item(manifest.clone());
            let ty = item.map_or_else(|_| schemaless().clone(), |item| type_of(Some(&quiet), &item));
            Spot::root(&ty, [(File, &manifest.object)]).find(path).is_some()
        };
        if !manifests.iter().flatten().any(has_it) {
            let message = format!("--force-conflicts names {path:?}, and no object in the files has such a field");
            // One word is more likely a boolean that kubectl would refuse.
            if !path.contains(['.', '[']) {
                return Err(Error::new(message).with_hint("give true, false, or a path as `kmend plan` prints it"));
            }
            session.warn(&message);
        }
    }
    Ok(())
}

/// A manager that is gone is no error, since a run must be repeatable.
fn check_managers(session: &Session, manifests: &Manifests, names: &[String], applier: &str) -> Result<(), Error> {
    if names.is_empty() {
        return Ok(());
    }
    let (quiet, mut known, mut has_applied) = (session.quiet(), BTreeSet::new(), false);
    let ahead = Lookahead::new(&quiet, manifests);
    let read = |manifest: &Manifest| ahead.live(&quiet, &session.item(manifest.clone()).ok()?).ok()?;
    for live in manifests.iter().flatten().filter_map(read) {
        let all = entries(&live["metadata"]["managedFields"]);
        known.extend(all.iter().map(|entry| text(&entry["manager"]).to_owned()));
        known.extend(all.is_empty().then(|| UNTRACKED.to_owned()));
        has_applied |= all.iter().any(|entry: &Value| entry["manager"] == applier && entry["operation"] == "Apply");
        if names.iter().all(|name| known.contains(name)) {
            return Ok(());
        }
    }
    let others = || known.iter().filter(|known| *known != applier && !names.contains(known)).map(String::as_str);
    for name in names.iter().filter(|name| !known.is_empty() && !known.contains(*name)) {
        let message = format!("no manager called {name:?} owns a field of these objects");
        match (nearest(name, others()), others().collect::<Vec<_>>().join(", ")) {
            (Some(meant), _) if !has_applied => {
                return Err(Error::new(message).with_hint(format!("did you mean --take-over={meant}?")));
            }
            (_, others) if others.is_empty() => session.warn(&message),
            (_, others) => session.warn(&format!("{message}; the other managers are {others}")),
        }
    }
    Ok(())
}
