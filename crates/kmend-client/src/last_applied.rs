//! The annotation in which client-side apply keeps the file that was last applied.

use kmend_api::{PatchType, Request};
use serde_json::{Map, Value, json};

use crate::error::Error;
use crate::item::Item;
use crate::json::text;
use crate::outcome::{Action, Outcome};
use crate::selection::{Selection, Wanted};
use crate::session::Session;
use crate::write::{DryRun, WriteOptions};

/// The annotation's key.
pub const KEY: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// How to [`set`] the annotation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether an object without the annotation is given one. Otherwise it is an error.
    pub create: bool,
    /// How far the write goes.
    pub dry_run: DryRun,
}

/// The annotation's text, if the object has any.
pub(crate) fn of(object: &Value) -> Option<&str> {
    Some(text(&object["metadata"]["annotations"][KEY])).filter(|text| !text.is_empty())
}

/// Records the object in its own annotation, as `apply` and `--save-config` do.
pub(crate) fn record(object: &mut Value) {
    forget(object);
    let recorded = to_text(object);
    if let Some(annotations) = annotations(object) {
        annotations.insert(KEY.to_owned(), recorded.into());
    }
}

/// Records the object if `wanted`, or if it has an annotation that would otherwise be stale.
pub(crate) fn refresh(object: &mut Value, wanted: bool) {
    if wanted || of(object).is_some() {
        record(object);
    }
}

/// Takes the annotation away, and leaves the object as apply compares it: with annotations, and none of them null.
pub(crate) fn forget(object: &mut Value) {
    if let Some(annotations) = annotations(object) {
        annotations.remove(KEY);
        annotations.values_mut().filter(|value| value.is_null()).for_each(|value| *value = "".into());
        // Only an item of a `List` gets this far with a number for an annotation, and it loses them all.
        if !annotations.values().all(Value::is_string) {
            annotations.clear();
        }
    }
}

/// What was last applied to a live object; null if nothing was.
pub(crate) fn parsed(item: &Item, live: &Value) -> Result<Value, Error> {
    let Some(recorded) = of(live) else { return Ok(Value::Null) };
    let cause = match kmend_manifest::parse_json(recorded.as_bytes()) {
        Ok(parsed) if parsed.value.is_object() || parsed.value.is_null() => return Ok(parsed.value),
        Ok(_) => "it is not an object".to_owned(),
        Err(fault) => fault.to_string(),
    };
    Err(Error::new(format!("the last-applied annotation of {item} is damaged: {cause}"))
        .with_hint("`kmend apply set-last-applied -f FILE` writes it anew"))
}

/// The request that makes `applied` the last-applied configuration of `item`.
pub(crate) fn request(item: &Item, applied: &Value) -> Result<Request, Error> {
    Ok(Request::patch(item.path()?, PatchType::Merge, json!({"metadata": {"annotations": {KEY: to_text(applied)}}})))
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

pub(crate) fn missing(item: &Item) -> Error {
    Error::new(format!("{item} has no last-applied-configuration annotation"))
        .with_hint("`kmend apply set-last-applied --create-annotation -f FILE` gives it one")
}

pub(crate) fn to_text(object: &Value) -> String {
    kmend_manifest::to_json(object) + "\n"
}

fn annotations(object: &mut Value) -> Option<&mut Map<String, Value>> {
    ["metadata", "annotations"].into_iter().try_fold(object.as_object_mut()?, |map, key| {
        let child = map.entry(key).or_insert(Value::Null);
        if child.is_null() {
            *child = Map::new().into();
        }
        child.as_object_mut()
    })
}
