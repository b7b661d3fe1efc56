//! `apply view-last-applied` and `apply set-last-applied`: the annotation in which client-side apply keeps the last file.

use kmend_api::Request;
use serde_json::Value;

use crate::error::Error;
use crate::input::selection::{Selection, Wanted};
use crate::object::item::Item;
pub use crate::object::last_applied::KEY;
use crate::object::last_applied::{missing, of, parsed, request, to_text};
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;

/// How to [`set`] the annotation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether an object without the annotation is given one. Otherwise it is an error.
    pub create: bool,
    /// How far the write goes.
    pub dry_run: DryRun,
}

/// What was last applied to each selected object. One that lacks the annotation is an error for all.
///
/// ```
/// use kmend_client::{Selection, Session, Source, apply, last_applied};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
/// apply::apply(&session, &files, &Default::default())?;
/// assert_eq!(last_applied::view(&session, &files)?[0]["kind"], "ConfigMap");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn view(session: &Session, selection: &Selection) -> Result<Vec<Value>, Error> {
    let recorded = |item: Item| of(&item.object).map_or_else(|| Err(missing(&item)), |_| parsed(&item, &item.object));
    session.fetch(selection, None)?.into_iter().map(|item| recorded(item?)).collect()
}

/// Makes each file's object the last-applied configuration of the live one, which is otherwise left alone.
/// After any error nothing is written. Those that have that configuration already come first, as `unchanged`.
///
/// ```
/// use kmend_client::{Action, Selection, Session, Source, last_applied};
///
/// let api = kmend_api::Api::in_memory();
/// let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: default}}")]);
/// let mut options = last_applied::Options::default();
/// options.create = true;
/// assert_eq!(last_applied::set(&Session::new(&api), &files, &options)?.remove(0)?.action, Action::Configured);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn set(session: &Session, selection: &Selection, options: &Options) -> Result<Vec<Result<Outcome, Error>>, Error> {
    session.commit(options.dry_run, || Ok(set_all(session, session.resolve(selection)?, options)))
}

fn set_all(
    session: &Session,
    wanted: Vec<Result<Wanted, Error>>,
    &Options { create, dry_run }: &Options,
) -> Vec<Result<Outcome, Error>> {
    let read = |wanted: Result<Wanted, Error>| {
        let Wanted::One(item) = wanted? else { return Err(Error::new("the configuration must come from a file")) };
        let live = session.write(&item, Request::get(item.path()?))?;
        if of(&live).is_none() && !create { Err(missing(&item)) } else { Ok((item, live)) }
    };
    let (mut results, mut stale) = (Vec::new(), Vec::new());
    for pair in session.each(wanted, read) {
        match pair {
            Ok((item, live)) if of(&live) != Some(&to_text(&item.object)) => stale.push((item, live)),
            pair => results.push(pair.map(|(_, live)| Outcome::new(live, Action::Unchanged))),
        }
    }
    if results.iter().all(Result::is_ok) {
        let options = WriteOptions { dry_run, ..WriteOptions::default() };
        results.extend(stale.into_iter().map(|(item, mut object)| {
            if dry_run != DryRun::Client {
                object = session.write(&item, options.on(request(&item, &item.object)?, ""))?;
            }
            Ok(Outcome::new(object, Action::Configured))
        }));
    }
    results
}
