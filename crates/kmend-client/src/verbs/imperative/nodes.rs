//! `taint`, `cordon` and `uncordon`.

use kmend_api::{Request, forms};
use serde_json::{Value, json};

use super::pairs::split_where;
use super::typed::{change_request, normalized, send_change};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::{entries, remove_metadata, text};
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::object::resource::Resource;
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;

const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// How often a node is read again because somebody else has written first.
const RETRIES: usize = 10;

/// Taints to add and to remove.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Taints {
    /// Whether a taint may take the place of one with its key and effect.
    pub overwrite: bool,
    added: Vec<Value>,
    /// One without an effect stands for all with its key.
    removed: Vec<Value>,
}

/// The nodes with these names, which may be written as `node/NAME`. Without any, add a selector or `all`.
pub fn nodes(names: &[String]) -> Selection {
    let named = names.iter().map(|name| if name.contains('/') { name.clone() } else { format!("nodes/{name}") });
    Selection::named(named.chain(names.is_empty().then(|| "nodes".to_owned())))
}

/// Changes the taints of the selected nodes. A taint that somebody else adds meanwhile is kept.
///
/// ```
/// use kmend_client::imperative::{self, Taints};
/// use kmend_client::{Action, Session};
///
/// let api = kmend_api::Api::in_memory();
/// let (session, node) = (Session::new(&api), imperative::nodes(&["a".into()]));
/// imperative::create(&session, imperative::named("v1", "Node", "a"), &Default::default())?;
/// let taints = Taints::parse(&["gpu=yes:NoSchedule".into()])?;
/// assert_eq!(imperative::taint(&session, &node, &taints, &Default::default())?.remove(0)?.action, Action::Tainted);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn taint(
    session: &Session,
    selection: &Selection,
    taints: &Taints,
    options: &WriteOptions,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let send = |item| taints.send(session, item, options);
    session.commit(options.dry_run, || Ok(session.each_item(session.fetch(selection, None)?, options.dry_run, send)))
}

/// Marks the selected nodes as `unschedulable`, or as not. If one of them cannot be read, none is changed.
pub fn cordon(
    session: &Session,
    selection: &Selection,
    unschedulable: bool,
    dry_run: DryRun,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let (done, already) = match unschedulable {
        true => (Action::Cordoned, Action::AlreadyCordoned),
        false => (Action::Uncordoned, Action::AlreadyUncordoned),
    };
    let send = |item: Item| {
        if (item.object["spec"]["unschedulable"] == true) == unschedulable {
            return Ok(Outcome::new(item.object, already));
        }
        let mut changed = item.clone();
        changed.object["spec"]["unschedulable"] = unschedulable.into();
        let options = WriteOptions { dry_run, ..Default::default() };
        Ok(Outcome::new(send_change(session, &item, normalized(changed)?.object, &options, "")?, done))
    };
    session.commit(dry_run, || {
        let nodes = session.fetch(selection, None)?.into_iter().map(|item| node(item?).map(Ok));
        Ok(session.each_item(nodes.collect::<Result<_, _>>()?, dry_run, send))
    })
}

fn node(item: Item) -> Result<Item, Error> {
    Taints::check_type(&item.resource)?;
    normalized(item)
}

impl Taints {
    /// Parts the words that name nodes from the taints after them.
    pub fn split_arguments(words: &[String]) -> Result<(&[String], &[String]), Error> {
        split_where(words, |word| word.contains(['=', ':']) || word.ends_with('-'), "KEY=VALUE:EFFECT nor KEY-")
    }

    /// Refuses any resource but that of nodes.
    pub fn check_type(resource: &Resource) -> Result<(), Error> {
        match resource.group.is_empty() && resource.kind == "Node" {
            true => Ok(()),
            false => Err(Error::new(format!("this command works on nodes, and not on {}", resource.plural))),
        }
    }

    /// Reads words of the form `KEY[=VALUE]:EFFECT`, which add a taint, and `KEY[:EFFECT]-`, which remove one.
    pub fn parse(words: &[String]) -> Result<Taints, Error> {
        if words.is_empty() {
            return Err(Error::new("no taint is given").with_hint("add KEY=VALUE:EFFECT, or KEY- to remove one"));
        }
        let mut taints = Taints::default();
        for word in words {
            let unfit = |problem| Error::new(format!("{word:?} is no taint: {problem}"));
            let taint = read(word.strip_suffix('-').unwrap_or(word)).map_err(unfit)?;
            if word.ends_with('-') {
                taints.removed.push(taint);
            } else if taint["effect"] == "" {
                return Err(unfit("it needs an effect, such as :NoSchedule".to_owned()));
            } else if taints.added.iter().any(|earlier| names(&taint, earlier)) {
                return Err(Error::new(format!("the taint {} is given twice", label(&taint))));
            } else {
                taints.added.push(taint);
            }
        }
        match taints.added.iter().find(|added| taints.removed.iter().any(|removed| names(removed, added))) {
            Some(both) => Err(Error::new(format!("the taint {} cannot be both added and removed", label(both)))),
            None => Ok(taints),
        }
    }

    /// The patch replaces the whole list. Unlike kubectl's, it names the resource version that the list was read at.
    fn send(&self, session: &Session, mut item: Item, options: &WriteOptions) -> Result<Outcome, Error> {
        let mut retries = 0;
        loop {
            item = node(item)?;
            let (taints, action) = self.after(&item)?;
            let mut changed = item.clone();
            changed.object["spec"]["taints"] = taints.into();
            let changed = normalized(changed)?.object;
            if options.dry_run == DryRun::Client {
                return Ok(Outcome::new(changed, action));
            }
            remove_metadata(&mut item.object, &["resourceVersion"]);
            match session.write(&item, change_request(&item, &changed, options, "kubectl-taint")?) {
                Err(error) if error.has_code(409) && retries < RETRIES => {
                    (item.object, retries) = (session.send(Request::get(item.path()?))?, retries + 1);
                }
                written => return Ok(Outcome::new(written?, action)),
            }
        }
    }

    /// The node's new taints, with the added ones first, and kubectl's word for the change.
    fn after(&self, node: &Item) -> Result<(Vec<Value>, Action), Error> {
        let old = entries(&node.object["spec"]["taints"]);
        let (replaced, kept): (Vec<_>, Vec<_>) =
            old.iter().partition(|old| self.added.iter().any(|new| names(new, old)));
        if let Some(taint) = replaced.first().filter(|_| !self.overwrite) {
            let error = Error::new(format!("{node} already has the taint {}", label(taint)));
            return Err(error.with_hint("to give it another value, add --overwrite"));
        }
        let mut taints: Vec<Value> = self.added.iter().chain(kept).cloned().collect();
        for removed in &self.removed {
            if taints.extract_if(.., |taint| names(removed, taint)).count() == 0 {
                let own = old.iter().map(label).reduce(|all, next| format!("{all}, {next}"));
                let error = Error::new(format!("{node} has no taint {}", label(removed)));
                return Err(own.iter().fold(error, |error, own| error.with_note(format!("its taints are: {own}"))));
            }
        }
        let action = match (self.overwrite, self.added.is_empty(), self.removed.is_empty()) {
            (false, false, true) => Action::Tainted,
            (false, true, _) => Action::Untainted,
            _ => Action::Modified,
        };
        Ok((taints, action))
    }
}

/// Reads `KEY`, `KEY:EFFECT` or `KEY=VALUE:EFFECT`.
fn read(word: &str) -> Result<Value, String> {
    let (key, value, effect) = match word.split_once(':') {
        None if word.contains('=') => return Err("a value goes only with an effect, such as :NoSchedule".to_owned()),
        None => (word, "", ""),
        Some((_, effect)) if !EFFECTS.contains(&effect) => {
            return Err(format!("its effect must be one of {}", EFFECTS.join(", ")));
        }
        Some((pair, effect)) => pair.split_once('=').map_or((pair, "", effect), |(key, value)| (key, value, effect)),
    };
    match forms::qualified_name(key).or_else(|| forms::label_value(value)) {
        Some(problem) => Err(problem),
        None => Ok(json!({"key": key, "value": value, "effect": effect})),
    }
}

/// Whether `given` is about `taint`: it has its key, and its effect or none.
fn names(given: &Value, taint: &Value) -> bool {
    given["key"] == taint["key"] && (given["effect"] == "" || given["effect"] == taint["effect"])
}

fn label(taint: &Value) -> String {
    format!("{}:{}", text(&taint["key"]), text(&taint["effect"])).trim_end_matches(':').to_owned()
}
