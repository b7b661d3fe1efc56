//! `label` and `annotate`.

use kmend_api::{PatchType, Request};
use kmend_merge::merge_patch;
use serde_json::{Map, Value};

use super::pairs::{key_and_value, removed_key};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::text;
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::secret;
use crate::session::Session;

/// The one annotation that changes without `--overwrite`.
const CHANGE_CAUSE: &str = "kubernetes.io/change-cause";

/// The two maps in an object's metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// `metadata.labels`.
    Label,
    /// `metadata.annotations`.
    Annotation,
}

/// Changes to the labels or to the annotations of objects.
///
/// ```
/// use kmend_client::imperative::{Mark, Marks};
/// use kmend_client::{Selection, Source};
///
/// let file = Source::new("a.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: {old: x}}");
/// let marks = Marks::parse(Mark::Label, &["tier=front".into(), "old-".into()])?;
/// let outcome = marks.local(&Selection::of([file]))?.remove(0).result?;
/// assert_eq!(outcome.object["metadata"]["labels"], serde_json::json!({"tier": "front"}));
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Marks {
    /// Whether a key that has another value may be given a new one.
    pub overwrite: bool,
    /// The resource version that the object must have.
    pub resource_version: Option<String>,
    mark: Mark,
    set: Map<String, Value>,
    removed: Vec<String>,
}

/// What became of one object's labels or annotations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Marked {
    /// The labels that were to be removed from it, but were not there. A client's dry run does not say.
    pub absent: Vec<String>,
    /// As with kubectl, the object after labelling is the changed copy, and not the cluster's answer.
    pub result: Result<Outcome, Error>,
}

/// Changes the labels or the annotations of the selected objects, by merge patches.
///
/// ```
/// use kmend_client::imperative::{self, Mark, Marks};
/// use kmend_client::{Action, Selection, Session};
///
/// let (api, namespace) = (kmend_api::Api::in_memory(), Selection::named(["namespace/default"]));
/// let marks = Marks::parse(Mark::Label, &["team=shop".into(), "old-".into()])?;
/// let marked = imperative::mark(&Session::new(&api), &namespace, &marks, &Default::default())?.remove(0);
/// assert_eq!((marked.result?.action, marked.absent), (Action::Labeled, vec!["old".into()]));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn mark(
    session: &Session,
    selection: &Selection,
    marks: &Marks,
    options: &WriteOptions,
) -> Result<Vec<Marked>, Error> {
    let tells_of_absent = marks.mark == Mark::Label && options.dry_run != DryRun::Client;
    let send = |item: Item| {
        let absent = if tells_of_absent { marks.absent_from(&item.object) } else { Vec::new() };
        Ok(Marked { absent, result: marks.send(session, &item, options) })
    };
    let results = session
        .commit(options.dry_run, || Ok(session.each_item(session.fetch(selection, None)?, options.dry_run, send)))?;
    Ok(results.into_iter().map(|marked| marked.unwrap_or_else(|error| Marked::of(Err(error)))).collect())
}

impl Marked {
    fn of(result: Result<Outcome, Error>) -> Marked {
        Marked { absent: Vec::new(), result }
    }
}

impl Mark {
    /// The map's key in `metadata`.
    pub fn key(self) -> &'static str {
        match self {
            Mark::Label => "labels",
            Mark::Annotation => "annotations",
        }
    }
}

impl Marks {
    /// Reads words of the forms `KEY=VALUE` and `KEY-`.
    pub fn parse(mark: Mark, words: &[String]) -> Result<Marks, Error> {
        let (mut set, mut removed) = (Map::new(), Vec::new());
        for word in words {
            match (key_and_value(word), removed_key(word)) {
                (Some((_, value)), _) if mark == Mark::Label && !is_label_value(value) => {
                    return Err(Error::new(format!("{value:?} cannot be the value of a label")).with_hint(
                        "it may have up to 63 letters, digits, '-', '_' and '.', and must start and end with a letter or digit",
                    ));
                }
                (Some((key, value)), _) => drop(set.insert(key.to_owned(), value.into())),
                (None, Some(key)) => removed.push(key.to_owned()),
                (None, None) => return Err(Error::new(format!("{word:?} is neither KEY=VALUE nor KEY-"))),
            }
        }
        match removed.iter().find(|key| set.contains_key(*key)) {
            Some(key) => Err(Error::new(format!("{key:?} is both set and removed"))),
            None => Ok(Marks { overwrite: false, resource_version: None, mark, set, removed }),
        }
    }

    /// As [`mark`], on the objects in the selection's files and with no cluster asked: kubectl's `--local`.
    pub fn local(&self, selection: &Selection) -> Result<Vec<Marked>, Error> {
        Ok(selection.local()?.into_iter().map(|item| Marked::of(item.and_then(|item| self.apply_to(&item)))).collect())
    }

    /// The keys to remove that an object does not have.
    fn absent_from(&self, object: &Value) -> Vec<String> {
        let own = &object["metadata"][self.mark.key()];
        self.removed.iter().filter(|key| own.get(key).is_none()).cloned().collect()
    }

    fn apply_to(&self, item: &Item) -> Result<Outcome, Error> {
        let mut marks = item.object["metadata"][self.mark.key()].as_object().cloned().unwrap_or_default();
        marks.values_mut().filter(|value| value.is_null()).for_each(|value| *value = "".into());
        if !self.overwrite {
            self.check_untouched(item, &marks)?;
        }
        marks.extend(self.set.clone());
        for key in &self.removed {
            marks.remove(key);
        }
        let mut object = item.object.clone();
        // An item of a `List` may have anything for its metadata, and kubectl then leaves it as it is.
        if let metadata @ (Value::Null | Value::Object(_)) = &mut object["metadata"] {
            metadata[self.mark.key()] = marks.into();
            if let Some(version) = &self.resource_version {
                metadata["resourceVersion"] = version.as_str().into();
            }
        }
        let size = |object: &Value| kmend_manifest::to_json(&object["metadata"]).len();
        let action = match self.mark {
            Mark::Annotation => Action::Annotated,
            _ if self.resource_version.is_some() => Action::Labeled,
            _ if object["metadata"] == item.object["metadata"] => Action::NotLabeled,
            _ if !self.overwrite && size(&object) < size(&item.object) => Action::Unlabeled,
            _ => Action::Labeled,
        };
        Ok(Outcome::new(object, action))
    }

    fn send(&self, session: &Session, item: &Item, options: &WriteOptions) -> Result<Outcome, Error> {
        let outcome = self.apply_to(item)?;
        if options.dry_run == DryRun::Client {
            return Ok(outcome);
        }
        let mut patch = merge_patch::two_way(&item.object, &outcome.object);
        if let Some(version) = &self.resource_version {
            patch["metadata"]["resourceVersion"] = version.as_str().into();
        }
        let manager = if self.mark == Mark::Label { "kubectl-label" } else { "kubectl-annotate" };
        let request = options.on(Request::patch(item.path()?, PatchType::Merge, patch), manager);
        let answer = session.write(item, request)?;
        Ok(if self.mark == Mark::Label { outcome } else { Outcome::new(answer, outcome.action) })
    }

    fn check_untouched(&self, item: &Item, own: &Map<String, Value>) -> Result<(), Error> {
        let guarded = self.set.iter().filter(|(key, _)| self.mark == Mark::Label || *key != CHANGE_CAUSE);
        let shown = |key: &str, mut old: Value| {
            if secret::is_secret(&item.object) {
                secret::mask_at(["metadata", self.mark.key(), key].into_iter(), &mut old);
            }
            format!("{key}={}", text(&old).trim_end())
        };
        let taken: Vec<String> = guarded
            .filter_map(|(key, new)| own.get(key).filter(|old| *old != new).map(|old| shown(key, old.clone())))
            .collect();
        match taken.is_empty() {
            true => Ok(()),
            false => Err(Error::new(format!("{item} already has {}", taken.join(" and ")))
                .with_hint("pass --overwrite to change a value")),
        }
    }
}

fn is_label_value(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    value.is_empty()
        || value.len() <= 63
            && value.starts_with(is_plain)
            && value.ends_with(is_plain)
            && value.chars().all(|c| is_plain(c) || "-_.".contains(c))
}
