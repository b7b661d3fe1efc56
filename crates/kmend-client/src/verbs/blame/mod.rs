//! `blame`: an object's YAML, with each field's owners beside it.

mod focus;

use std::collections::HashSet;
use std::rc::Rc;

use kmend_merge::server_side::{Entry, Managers, Operation};
use serde_json::{Value, json};

pub use self::focus::{Focus, Holding, everything, holdings};
use crate::error::Error;
use crate::fields::change::short_path;
use crate::fields::defaults::{self, Asked};
use crate::fields::options::Options;
use crate::fields::spot::Side::{After, Before, File, Last};
use crate::fields::spot::{Spot, type_of};
use crate::json::remove_metadata;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::secret;
use crate::session::Session;

/// An object, line by line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Blame {
    /// Its `managedFields`.
    pub managers: Managers,
    /// Its YAML, without them.
    pub lines: Vec<Line>,
}

/// One line of YAML.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Line {
    /// The text.
    pub text: String,
    /// The field that begins on it. Empty if that is only the way to others.
    pub path: String,
    /// Who owns that field, as positions in [`Blame::managers`].
    pub owners: Vec<usize>,
    /// Whether nobody is known to have asked for the value, and the server would fill in the same.
    pub is_default: bool,
}

impl Blame {
    /// The entries that own a line.
    pub fn owners<'a>(&'a self, line: &'a Line) -> impl Iterator<Item = &'a Entry> {
        line.owners.iter().filter_map(|&at| self.managers.iter().nth(at))
    }

    /// The fields, as `-o json` lists them.
    pub fn to_value(&self) -> Value {
        let owner = |Entry { manager, time, .. }: &Entry| json!({"manager": manager.name, "operation": manager.operation, "subresource": manager.subresource, "time": time});
        let fields = self.lines.iter().filter(|line| !line.path.is_empty());
        let field = |line| json!({"owners": self.owners(line).map(owner).collect::<Value>(), "path": line.path, "default": line.is_default});
        fields.map(field).collect()
    }
}

/// Says who owns each field of a live or saved object. A session is needed only for a custom resource's list keys.
///
/// ```
/// use kmend_client::{Selection, Session, Source, advice, apply};
///
/// let api = kmend_api::Api::in_memory();
/// let file = Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {size: small}}");
/// let (session, files) = (Session::new(&api), Selection::of([file]));
/// apply::apply(&session, &files, &Default::default())?;
///
/// let blame = advice::blame(None, &session.fetch(&files, None)?.remove(0)?, &Default::default())?;
/// let size = blame.lines.iter().find(|line| line.path == "data.size").unwrap();
/// assert_eq!(blame.owners(size).next().unwrap().manager.name, "kubectl-client-side-apply");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn blame(session: Option<&Session>, item: &Item, options: &Options) -> Result<Blame, Error> {
    blame_within(session, item, &Focus::default(), options)
}

/// As [`blame`]. If the focus is narrow, each of its fields has one line, with its path and its value.
pub fn blame_within(session: Option<&Session>, item: &Item, focus: &Focus, options: &Options) -> Result<Blame, Error> {
    let (managers, ty) = (managers_of(item)?, type_of(session, item));
    let mut shown = item.object.clone();
    remove_metadata(&mut shown, &["managedFields"]);
    if options.hides(&shown) {
        secret::mask(&mut shown);
    }
    let last = last_applied::parsed(item, &item.object).unwrap_or_default();
    let root = Spot::root(&ty, [(Before, &item.object), (After, &item.object), (File, &shown), (Last, &last)]);
    let mut leaves = focus.leaves(&root);
    if !focus.managers.is_empty() {
        leaves.retain(|leaf| leaf.owners(&managers).iter().any(|owner| focus.is_on(&owner.manager.name)));
    }
    let is_unasked = |leaf: &&Rc<Spot>| {
        let is_applied =
            !leaf.in_atom && managers.owners(&leaf.path()).any(|entry| entry.manager.operation == Operation::Apply);
        !is_applied && !leaf.has(Last) && !leaf.is_bookkeeping() && !leaf.lineage().any(Spot::is_status)
    };
    let defaults = defaults::split(item, After, leaves.iter().filter(is_unasked).cloned().collect(), Asked::Apart).0;
    let defaults: HashSet<_> = defaults.iter().map(Rc::as_ptr).collect();
    let line = |leaf: &Rc<Spot>, text: String| {
        let is_default = defaults.contains(&Rc::as_ptr(leaf).cast());
        Line { text, path: leaf.label(), owners: owners_of(leaf, &managers), is_default }
    };
    let lines = if focus.is_narrow() {
        let text = |leaf: &Spot| format!("{}: {}", short_path(&leaf.label()), kmend_manifest::to_json(leaf.at(File)));
        leaves.iter().map(|leaf| line(leaf, text(leaf))).collect()
    } else {
        let yaml = kmend_manifest::to_yaml(&shown);
        let mut lines: Vec<_> = yaml.lines().map(|text| Line { text: text.to_owned(), ..Line::default() }).collect();
        let document = kmend_manifest::read(yaml.as_bytes()).remove(0).map_err(Error::new)?;
        for leaf in &leaves {
            if let Some(bare) = lines.get_mut(leaf.node(document.origin().root()).position().line - 1) {
                *bare = line(leaf, std::mem::take(&mut bare.text));
            }
        }
        lines
    };
    Ok(Blame { managers, lines })
}

fn managers_of(item: &Item) -> Result<Managers, Error> {
    Managers::from_value(&item.object["metadata"]["managedFields"])
        .map_err(|cause| item.point_at(Error::new(format!("{item}: {cause}")), "metadata.managedFields"))
}

/// The positions of a field's owners. Without its definition, a custom resource's keyed list is one field here, and
/// many to its owners.
fn owners_of(leaf: &Spot, managers: &Managers) -> Vec<usize> {
    let path = leaf.path();
    managers.iter().enumerate().filter(|(_, entry)| entry.fields.reaches(&path)).map(|(at, _)| at).collect()
}

/// The spots that hold no others. A list of plain values that is owned whole counts as one.
fn gather<'v>(spot: &Rc<Spot<'v>>, leaves: &mut Vec<Rc<Spot<'v>>>) {
    let (mut children, is_divisible) = (spot.children(), spot.is_divisible());
    children.retain(|child| child.has(File) && (child.key().is_some() || is_divisible));
    if children.is_empty() {
        leaves.push(Rc::clone(spot));
    }
    children.iter().for_each(|child| gather(child, leaves));
}
