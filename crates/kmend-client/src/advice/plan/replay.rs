//! Running the apply on a copy, and hearing a real cluster's opinion of it.

use std::sync::{Arc, Mutex};

use kmend_api::{Api, Request};
use kmend_merge::{merge_patch, strategic};
use kmend_schema::Type;
use serde_json::Value;

use crate::advice::spot::type_of;
use crate::apply::{self, Options};
use crate::error::{Error, ErrorKind};
use crate::item::Item;
use crate::json::remove_metadata;
use crate::lookahead::Lookahead;
use crate::manifest::Manifest;
use crate::resource::{Resource, schemaless};
use crate::selection::Selection;
use crate::session::{Advisor, Intent, Session, lock};
use crate::write::DryRun;

/// What the copy answers to a dry run of an object's first write, if a real cluster is to be asked the same.
type Trial = Option<Result<Value, Error>>;

/// One object's part in the apply.
pub(super) struct Replay {
    pub(super) item: Item,
    pub(super) ty: Type,
    /// Null if it does not exist.
    pub(super) before: Value,
    /// The object as it would be stored; null if it is pruned.
    pub(super) after: Result<Value, Error>,
    /// The first write, unless there is nothing to send.
    pub(super) request: Option<Request>,
    trial: Trial,
    /// The copy's outcome, where a real cluster has had the last word on `after`.
    pub(super) replayed: Value,
    pub(super) notes: Vec<String>,
}

/// Notes each object's first write as it goes by.
struct Recorder {
    tries: bool,
    first: Mutex<Option<(Request, Trial)>>,
}

impl Advisor for Recorder {
    fn review(&self, session: &Session, intent: &Intent) -> Result<(), Error> {
        let trial = self.tries.then(|| session.send(dry(intent.request)));
        *lock(&self.first) = Some((intent.request.clone(), trial));
        Ok(())
    }
}

fn dry(request: &Request) -> Request {
    request.clone().with_param("dryRun", "All")
}

pub(super) fn run(
    target: &Session,
    copy: &Api,
    selection: &Selection,
    options: &Options,
) -> Result<(Vec<Replay>, Vec<Error>), Error> {
    options.check(selection)?;
    let mut options = Options { brief: false, ..options.clone() };
    options.write.dry_run = DryRun::None;
    let (warnings, progress) = (Mutex::new(Vec::new()), |done, total| target.progress(done, total));
    let hear = |warning: &str| lock(&warnings).push(warning.to_owned());
    let recorder = Recorder { tries: !target.cluster().is_local(), first: Mutex::default() };
    let session = Session::new(copy).with_namespace(target.namespace(), target.enforces_namespace());
    let session = session.on_warning(&hear).on_progress(&progress).with_advisor(&recorder);

    let manifests = selection.to_write(options.write.validation)?;
    let unserved: Vec<_> = manifests.iter().map(|manifest| manifest.as_ref().ok().map(address)).collect();
    let ahead = Lookahead::new(&session, &[]);
    let results = session.each_manifest(manifests, DryRun::None, |item| {
        let read = || item.path().map_or(Ok(None), |path| session.find(Request::get(path)));
        let before = read()?.unwrap_or_default();
        let outcome = apply::apply_item(&session, item.clone(), &ahead, &options);
        let after = match outcome {
            Ok(_) if options.subresource.is_some() => read().map(Option::unwrap_or_default),
            outcome => outcome.map(|outcome| outcome.object),
        };
        let (request, trial) = lock(&recorder.first).take().unzip();
        // What the verb itself says begins with the object's name, and the plan says all that better.
        let (mut notes, name) = (std::mem::take(&mut *lock(&warnings)), item.to_string());
        notes.retain(|warning| !warning.starts_with(&name));
        notes.sort();
        notes.dedup();
        let notes = notes.iter().map(|warning| format!("the server warns: {warning}")).collect();
        let (ty, trial) = (type_of(Some(&session), &item), trial.flatten());
        Ok(Replay { request, trial, notes, ..Replay::new(item, ty, before, after) })
    });

    let (mut replays, mut errors) = (Vec::new(), Vec::new());
    for pair in results.into_iter().zip(unserved) {
        match pair {
            (Ok(replay), _) => replays.push(replay),
            (Err(error), _) if error.kind() == ErrorKind::Unreachable || error.status().is_some() => return Err(error),
            (Err(error), Some(item)) => replays.push(Replay::new(item, schemaless().clone(), Value::Null, Err(error))),
            (Err(error), None) => errors.push(error),
        }
    }
    match &options.prune {
        Some(prune) if errors.is_empty() && replays.iter().all(|replay| replay.after.is_ok()) => {
            let leftovers = prune.leftovers(&session, selection, replays.iter().flat_map(|replay| &replay.after))?;
            let pruned = |item: Item| Replay::new(item.clone(), Type::any().clone(), item.object, Ok(Value::Null));
            replays.extend(leftovers.into_iter().map(pruned));
        }
        Some(_) => target.warn("nothing would be pruned, because not every object can be applied"),
        None => {}
    }
    Ok((replays, errors))
}

/// What names a manifest if its resource cannot be found.
fn address(Manifest { object, .. }: &Manifest) -> Item {
    let metadata = ["namespace", "name"].map(|key| (key, object["metadata"][key].clone()));
    Item::new(Arc::new(Resource::of(object)), Value::from_iter([("metadata", Value::from_iter(metadata))]))
}

impl Replay {
    fn new(item: Item, ty: Type, before: Value, after: Result<Value, Error>) -> Replay {
        Replay { item, ty, before, after, request: None, trial: None, replayed: Value::Null, notes: Vec::new() }
    }

    /// Lets a real cluster's dry run of the first write overrule the copy's.
    pub(super) fn confirmed_by(mut self, cluster: &Session) -> Replay {
        let (Some(request), Some(ours)) = (&self.request, self.trial.take()) else { return self };
        match (ours, cluster.write(&self.item, dry(request)), &mut self.after) {
            (Ok(_), Err(error), _) if lacks_an_earlier_write(&error) => {}
            (Ok(_), Err(error), _) if error.message().contains("does not support dry run") => {
                self.notes.push("a webhook allows no dry run, so what it would do is not known".into());
            }
            (Ok(_), Err(error), _) => self.after = Err(error),
            (Err(_), Ok(theirs), _) => {
                self.notes.push("kmend would refuse this, but the cluster's dry run takes it".into());
                self.after = Ok(theirs);
            }
            (Ok(ours), Ok(theirs), Ok(after)) => {
                self.replayed = after.clone();
                overrule(after, &ours, theirs, &self.ty);
            }
            _ => {}
        }
        self
    }
}

/// Whether the cluster misses what the copy has from this very run: a namespace, a definition, a ServiceAccount.
fn lacks_an_earlier_write(error: &Error) -> bool {
    error.is_not_found()
        || error.has_code(403) && ["not found", "was found"].iter().any(|end| error.message().ends_with(end))
}

/// Changes `after` as the cluster's dry run differs from the copy's. Later requests may have changed it too.
fn overrule(after: &mut Value, ours: &Value, theirs: Value, ty: &Type) {
    let content = |object: &Value| {
        let mut content = object.clone();
        remove_metadata(&mut content, &["managedFields", "resourceVersion", "uid", "creationTimestamp"]);
        content
    };
    let owners = |object: &Value| {
        kmend_merge::server_side::Managers::from_value(&object["metadata"]["managedFields"]).unwrap_or_default()
    };
    let is_new = after["metadata"]["uid"] != ours["metadata"]["uid"];
    if is_new || content(after) == content(ours) && owners(after).same_owners(&owners(ours)) {
        *after = theirs;
        return;
    }
    let (ours, theirs, mut patched) = (content(ours), content(&theirs), after.clone());
    let patch = strategic::two_way(&ours, &theirs, ty).ok().filter(|_| ty.index().is_some());
    match patch.map(|patch| strategic::apply(&mut patched, &patch, ty)) {
        Some(Ok(())) => *after = patched,
        _ => merge_patch::apply(after, &merge_patch::two_way(&ours, &theirs)),
    }
}
