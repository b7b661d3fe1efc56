//! `delete`: removes objects, and waits until they are gone.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use kmend_api::Request;
use serde_json::{Value, json};

use crate::error::{Error, ErrorKind};
use crate::input::selection::{Selection, Wanted};
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::options::DryRun;
use crate::session::{Session, lock};

/// What becomes of the objects that a deleted one owns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cascade {
    /// They are deleted after it.
    #[default]
    Background,
    /// They are deleted before it.
    Foreground,
    /// They stay.
    Orphan,
}

/// How an object is removed, by `delete` or on the way of another verb.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// What becomes of its dependents.
    pub cascade: Cascade,
    /// The seconds that it is given to end, if not its own.
    pub grace_period: Option<u32>,
    /// How long to wait for it to go, if not for ever.
    pub timeout: Option<Duration>,
}

impl Policy {
    /// When a wait that begins now ends.
    pub(crate) fn deadline(self) -> Option<Instant> {
        self.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
    }
}

/// How to delete.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How each object is removed.
    pub policy: Policy,
    /// How far the deletion goes.
    pub dry_run: DryRun,
    /// Whether an object that does not exist is passed over, instead of being an error.
    pub ignore_not_found: bool,
    /// Whether the caller is going to [`wait`]. Where no controller runs, what they would do is then done at once.
    pub will_wait: bool,
}

/// An object whose deletion the cluster has accepted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deletion {
    /// What was deleted.
    pub item: Item,
    /// Its UID, if it may still be there.
    lingering: Option<String>,
}

/// The objects that a selection is to delete. Those that it names are not read, and may not exist.
pub fn targets(session: &Session, selection: &Selection) -> Result<Vec<Result<Item, Error>>, Error> {
    if selection.all && selection.has_selector() {
        return Err(Error::new("--all cannot be used with a selector"));
    }
    let items = session.resolve(selection)?.into_iter().flat_map(|wanted| match wanted {
        Ok(Wanted::One(item)) if selection.all && item.origin.is_none() => {
            vec![Err(Error::new("a name cannot be given together with --all"))]
        }
        Ok(Wanted::One(item)) => vec![Ok(item)],
        Ok(Wanted::Many(resource, request)) => session.listed(&resource, &request),
        Err(error) => vec![Err(error)],
    });
    Ok(items.collect())
}

/// Asks for the objects to be deleted. A result is `None` if a missing object was passed over.
///
/// ```
/// use kmend_client::{Selection, Session, delete};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let targets = delete::targets(&session, &Selection::named(["configmap/absent"]))?;
/// assert!(delete::delete(&session, targets, &Default::default())?.remove(0).unwrap_err().is_not_found());
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn delete(
    session: &Session,
    items: Vec<Result<Item, Error>>,
    options: &Options,
) -> Result<Vec<Result<Option<Deletion>, Error>>, Error> {
    session.commit(options.dry_run, || Ok(delete_all(session, items, options)))
}

fn delete_all(
    session: &Session,
    items: Vec<Result<Item, Error>>,
    options: &Options,
) -> Vec<Result<Option<Deletion>, Error>> {
    // Here a namespace or an owner takes others with it at once. They were there when the command began.
    let collects = options.will_wait && session.cluster().capabilities().settles_at_once && items.len() > 1;
    let exists = |path: &String| session.send(Request::get(path)).is_ok();
    let paths = items.iter().flatten().filter(|_| collects).flat_map(Item::path);
    let present: Mutex<HashSet<String>> = Mutex::new(paths.filter(exists).collect());
    session.each_item(items, options.dry_run, |item| {
        let was_present = lock(&present).remove(&item.path()?);
        match remove(session, &item, options) {
            Ok(lingering) => Ok(Some(Deletion { item, lingering })),
            Err(error) if error.is_not_found() && was_present => Ok(Some(Deletion { item, lingering: None })),
            Err(error) if error.is_not_found() && options.ignore_not_found => Ok(None),
            Err(error) => Err(item.point_at(error, "metadata.name")),
        }
    })
}

/// Waits until the objects are gone, and gives an error for each that stays. Where no controller runs it does not
/// wait, and names the finalizers that hold each one.
///
/// ```
/// use kmend_client::{ErrorKind, Selection, Session, Source, create, delete};
///
/// let api = kmend_api::Api::in_memory();
/// let file = Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [a.b/c]}}");
/// let (session, files) = (Session::new(&api), Selection::of([file]));
/// create::create(&session, &files, &Default::default())?;
/// let deletion = delete::delete(&session, delete::targets(&session, &files)?, &Default::default())?.remove(0)?;
/// assert_eq!(delete::wait(&session, deletion.as_slice(), Default::default())[0].kind(), ErrorKind::Unfinished);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn wait(session: &Session, deletions: &[Deletion], policy: Policy) -> Vec<Error> {
    let deadline = policy.deadline();
    let lingering = deletions.iter().filter_map(|deletion| Some((&deletion.item, deletion.lingering.as_deref()?)));
    lingering.filter_map(|(item, uid)| await_removal(session, item, uid, deadline).err()).collect()
}

/// Deletes one object, and gives its UID if it may still be there.
pub(crate) fn remove(session: &Session, item: &Item, options: &Options) -> Result<Option<String>, Error> {
    remove_if(session, item, options, None)
}

/// The same, if the object has the UID and the resource version in the `preconditions`.
pub(crate) fn remove_if(
    session: &Session,
    item: &Item,
    options: &Options,
    preconditions: Option<Value>,
) -> Result<Option<String>, Error> {
    if options.dry_run == DryRun::Client {
        return Ok(None);
    }
    let mut body = json!({"propagationPolicy": format!("{:?}", options.policy.cascade)});
    if let Some(seconds) = options.policy.grace_period {
        body["gracePeriodSeconds"] = seconds.into();
    }
    if let Some(preconditions) = preconditions {
        body["preconditions"] = preconditions;
    }
    if options.dry_run == DryRun::Server {
        body["dryRun"] = json!(["All"]);
    }
    let answer = session.send(Request::delete(item.path()?).with_body("application/json", body))?;
    let metadata = &answer["metadata"];
    if options.will_wait
        && session.cluster().capabilities().settles_at_once
        && metadata["deletionGracePeriodSeconds"].as_i64() > Some(0)
    {
        // No kubelet will report that the Pod has ended.
        let now = Options { policy: Policy { grace_period: Some(0), ..options.policy }, will_wait: false, ..*options };
        return remove(session, item, &now).or_else(|error| if error.is_not_found() { Ok(None) } else { Err(error) });
    }
    let may_linger = options.dry_run == DryRun::None && !metadata["deletionTimestamp"].is_null();
    Ok(may_linger.then(|| text(&metadata["uid"]).to_owned()))
}

pub(crate) fn await_removal(session: &Session, item: &Item, uid: &str, deadline: Option<Instant>) -> Result<(), Error> {
    let mut pause = Duration::from_millis(20);
    while let Some(live) = session.find(Request::get(item.path()?))?.filter(|live| live["metadata"]["uid"] == uid) {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        if session.cluster().capabilities().settles_at_once {
            return Err(held(session, item, &live, "is marked for deletion, and stays"));
        } else if left.is_zero() {
            return Err(held(session, item, &live, "is still there at the end of the timeout"));
        }
        session.cluster().pause(pause.min(left));
        pause = (pause * 2).min(Duration::from_secs(1));
    }
    Ok(())
}

/// The finalizers that keep an object from going, a namespace's own among them.
pub(crate) fn finalizers(live: &Value) -> Vec<&str> {
    let own = if live["kind"] == "Namespace" { entries(&live["spec"]["finalizers"]) } else { &[] };
    entries(&live["metadata"]["finalizers"]).iter().chain(own).map(text).collect()
}

/// Whether an object is being deleted and nothing holds it any more, so that the write which leaves it so removes it.
pub(crate) fn is_released(object: &Value) -> bool {
    let metadata = &object["metadata"];
    !metadata["deletionTimestamp"].is_null()
        && metadata["deletionGracePeriodSeconds"].as_i64().unwrap_or(0) == 0
        && finalizers(object).is_empty()
}

pub(crate) fn held(session: &Session, item: &Item, live: &Value, state: &str) -> Error {
    let (finalizers, error) = (finalizers(live), Error::of(ErrorKind::Unfinished, format!("{item} {state}")));
    let release = session.command_on(item, "patch", &["--type=merge", "-p", r#"{"metadata":{"finalizers":null}}"#]);
    match finalizers[..] {
        [] => error,
        ["kubernetes"] => error.with_note("the finalizer kubernetes holds it until every object in it is gone"),
        _ => error
            .with_note(format!("it is held by the finalizer {}", finalizers.join(" and the finalizer ")))
            .with_advice("if no controller will see to that, remove the finalizers", release),
    }
}
