//! `scale`: sets the number of replicas, through the `scale` subresource.

use std::time::{Duration, Instant};

use kmend_api::{PatchType, Request};
use serde_json::json;

use crate::error::{Error, ErrorKind};
use crate::input::selection::Selection;
use crate::json::text;
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;

/// How to scale.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The new number of replicas.
    pub replicas: u32,
    /// If given, the number that there must be now.
    pub current_replicas: Option<u32>,
    /// If given, the version that the object must have.
    pub resource_version: Option<String>,
    /// How long to wait for the replicas to be there, where a controller makes them.
    pub timeout: Option<Duration>,
    /// How far the write goes.
    pub dry_run: DryRun,
}

/// Scales the selected objects, and stops at the first that cannot be. Each outcome has the object as it was before.
///
/// ```
/// use kmend_client::{Selection, Session, scale};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let mut options = scale::Options::default();
/// options.replicas = 3;
/// let results = scale::scale(&session, &Selection::named(["deployment/absent"]), &options)?;
/// assert!(results[0].as_ref().is_err_and(|error| error.is_not_found()));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn scale(
    session: &Session,
    selection: &Selection,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    session.commit(options.dry_run, || scale_all(session, session.given_or_fetched(selection, None)?, options))
}

fn scale_all(
    session: &Session,
    items: Vec<Result<Item, Error>>,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    if items.is_empty() {
        return Err(Error::new("no objects are selected to scale"));
    }
    if options.resource_version.is_some() && items.iter().flatten().count() > 1 {
        return Err(Error::new("--resource-version cannot be used with several objects"));
    }
    let mut results = Vec::new();
    for item in items {
        if let Some(error) = item.as_ref().ok().and_then(|item| scale_item(session, item, options).err()) {
            results.push(Err(error));
            break;
        }
        results.push(item.map(|item| Outcome::new(item.object, Action::Scaled)));
    }
    Ok(results)
}

fn scale_item(session: &Session, item: &Item, options: &Options) -> Result<(), Error> {
    if options.dry_run == DryRun::Client {
        return Ok(());
    }
    let path = item.subresource_path(Some("scale"))?;
    if !item.resource.subresources.iter().any(|name| name == "scale") {
        return Err(Error::new(format!("{item} cannot be scaled: {} have no scale subresource", item.resource.plural)));
    }
    let write = WriteOptions { dry_run: options.dry_run, ..WriteOptions::default() };
    let request = match (options.current_replicas, &options.resource_version) {
        (None, None) => Request::patch(&path, PatchType::Merge, json!({"spec": {"replicas": options.replicas}})),
        (replicas, resource_version) => {
            let mut scale = session.send(Request::get(&path))?;
            let (now, version) =
                (scale["spec"]["replicas"].as_u64().unwrap_or(0), text(&scale["metadata"]["resourceVersion"]));
            if let Some(expected) = replicas.filter(|&expected| now != u64::from(expected)) {
                return Err(Error::new(format!("{item} was not scaled: it has {now} replicas, not {expected}")));
            }
            if let Some(expected) = resource_version.as_ref().filter(|expected| *expected != version) {
                return Err(Error::new(format!("{item} was not scaled: its version is {version}, not {expected}")));
            }
            scale["spec"] = json!({"replicas": options.replicas});
            Request::put(&path, scale)
        }
    };
    session.send(write.on(request, ""))?;
    match options
        .timeout
        .filter(|_| options.dry_run == DryRun::None && !session.cluster().capabilities().settles_at_once)
    {
        Some(timeout) => await_replicas(session, item, &path, options.replicas, timeout),
        None => Ok(()),
    }
}

fn await_replicas(session: &Session, item: &Item, path: &str, wanted: u32, timeout: Duration) -> Result<(), Error> {
    let started = Instant::now();
    loop {
        let scale = session.send(Request::get(path))?;
        let [asked, there] = ["spec", "status"].map(|part| scale[part]["replicas"].as_u64().unwrap_or(0));
        // Once somebody else has scaled it again, there is nothing to wait for.
        if asked != u64::from(wanted) || there == asked {
            return Ok(());
        }
        let Some(left) = timeout.checked_sub(started.elapsed()) else {
            return Err(Error::of(
                ErrorKind::Unfinished,
                format!("{item} has {there} of {wanted} replicas at the end of the timeout"),
            ));
        };
        session.cluster().pause(left.min(Duration::from_secs(1)));
    }
}
