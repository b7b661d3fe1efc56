//! `diff`: each live object, beside what the first request of an apply would make of it.

use kmend_api::Request;
use serde_json::Value;

use super::apply::apply_set::{ApplySet, Record};
use super::apply::{Mode, Options, client_side, server_side, take_over};
use super::create;
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::{remove_metadata, text};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::options::DryRun;
use crate::secret::{self, is_secret};
use crate::session::Session;
use crate::session::lookahead::Lookahead;

/// How often an object is read again because it changed between the read and the dry run.
const RETRIES: usize = 4;

/// An object before and after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// kubectl's name for it: `apps.v1.Deployment.default.web`.
    pub name: String,
    /// The live object, if there is one.
    pub live: Option<Value>,
    /// The object after the apply, unless it would be pruned.
    pub merged: Option<Value>,
}

/// Dry-runs the apply of the selection's files, and gives the pairs in order of name. Any failure is one for all.
///
/// ```
/// use kmend_client::{Selection, Session, Source, diff};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
/// let pair = diff::diff(&session, &files, &Default::default())?.remove(0);
/// assert!(pair.live.is_none() && pair.merged.is_some());
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn diff(session: &Session, selection: &Selection, options: &Options) -> Result<Vec<Difference>, Error> {
    let mut options = options.clone();
    options.write.dry_run = DryRun::Server;
    let prune = if options.apply_set().is_some() { None } else { options.prune.take() };
    options.check(selection)?;
    let mut manifests = selection.manifests()?;
    take_over::check_names(session, &manifests, &options)?;
    let set = options.apply_set().map(|parent| ApplySet::open(session, parent, &mut manifests)).transpose()?;
    let ahead = Lookahead::new(session, &manifests);
    let items = manifests.into_iter().map(|manifest| session.item(manifest?).map(Ok)).collect::<Result<_, _>>()?;
    let pairs = session.each_item(items, DryRun::Server, |item| {
        let mut pair = compare(session, item, &ahead, &options)?;
        if options.hides_managed_fields {
            pair.hide_managed_fields();
        }
        Ok(pair)
    });
    let mut pairs = pairs.into_iter().collect::<Result<Vec<_>, _>>()?;
    if let Some(prune) = prune {
        prune.warn(session);
        let mut leftovers =
            prune.leftovers(session, selection, pairs.iter().filter_map(|pair| pair.merged.as_ref()))?;
        if let Some(failure) = leftovers.failure {
            // kubectl then shows no pruning at all (case access/diff-prunes-what-it-may-list).
            let first: String =
                leftovers.items.drain(..).map(|item| format!("; apply would first prune {item}")).collect();
            session.warn(&format!("pruning fails, and is not shown: {}{first}", failure.message()));
        }
        pairs.extend(leftovers.items.into_iter().map(pruned));
    }
    if let Some(set) = set {
        let leftovers = set.leftovers(session, pairs.iter().filter_map(|pair| pair.merged.as_ref()));
        leftovers.failure.map_or(Ok(()), Err)?;
        let (live, merged) = (set.parent.object.clone(), set.record(session, Record::Latest, &options.write)?);
        pairs.insert(
            0,
            Difference { name: name(&set.parent), live: Some(live).filter(Value::is_object), merged: Some(merged) },
        );
        pairs.extend(leftovers.items.into_iter().map(pruned));
    }
    // Of two files for one object, the last counts.
    pairs.reverse();
    pairs.sort_by(|a, b| a.name.cmp(&b.name));
    pairs.dedup_by(|a, b| a.name == b.name);
    Ok(pairs)
}

fn compare(session: &Session, mut item: Item, ahead: &Lookahead, options: &Options) -> Result<Difference, Error> {
    let path = item.path()?;
    let mut retries = 0;
    loop {
        let live = ahead.live(session, &item)?;
        let request = match (&options.mode, &live) {
            (Mode::ServerSide(mode), Some(_)) if mode.reads_owners() => {
                let merged = server_side::apply(session, &item, ahead, mode, &options.write)?.object;
                return Ok(Difference { name: name(&item), live, merged: Some(merged) });
            }
            (Mode::ServerSide(mode), _) => Some(server_side::request(&item, mode, &options.write)?),
            (Mode::ClientSide(_), None) => Some(options.write.on(create::request(&item)?, client_side::MANAGER)),
            (Mode::ClientSide(mode), Some(live)) => {
                last_applied::forget(&mut item.object);
                let patch = client_side::three_way(session, &item, live, mode)?;
                patch.map(|(ty, patch)| options.write.on(Request::patch(&path, ty, patch), client_side::MANAGER))
            }
        };
        let merged = match request {
            Some(request) if options.hides_managed_fields => {
                let sent = session.send_for(request, |_| true, |key| key != "managedFields");
                Some(sent.map_err(|error| session.refusal(&item, error))?)
            }
            Some(request) => Some(session.write(&item, request)?),
            None => live.clone(),
        };
        let [read, written] =
            [&live, &merged].map(|side| side.as_ref().map(|object| text(&object["metadata"]["resourceVersion"])));
        if live.is_none() || read == written || retries == RETRIES {
            return Ok(Difference { name: name(&item), live, merged });
        }
        retries += 1;
    }
}

fn pruned(item: Item) -> Difference {
    Difference { name: name(&item), live: Some(item.object), merged: None }
}

fn name(item: &Item) -> String {
    let api_version = item.resource.api_version().replace('/', ".");
    format!("{api_version}.{}.{}.{}", item.resource.kind, item.namespace, item.name)
}

impl Difference {
    /// Leaves `managedFields` out of both sides.
    pub fn hide_managed_fields(&mut self) {
        for object in self.live.iter_mut().chain(&mut self.merged) {
            remove_metadata(object, &["managedFields"]);
        }
    }

    /// If this is a Secret, puts stars in place of its values, so that a change shows but not what it is.
    pub fn mask_secrets(&mut self) {
        if !self.live.iter().chain(&self.merged).any(is_secret) {
            return;
        }
        let [before, after] = [&self.live, &self.merged].map(|side| side.clone().unwrap_or_default());
        let sides =
            [(&mut self.live, &before, &after, "*** (before)"), (&mut self.merged, &after, &before, "*** (after)")];
        for (side, own, other, tag) in sides {
            let Some(object) = side else { continue };
            // This also masks the last-applied annotation, which kubectl leaves in sight.
            secret::mask(object);
            for (key, value) in object.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten() {
                let (own, theirs) = (&own["data"][key], &other["data"][key]);
                *value = if theirs.is_null() || own == theirs { "***" } else { tag }.into();
            }
        }
    }
}
