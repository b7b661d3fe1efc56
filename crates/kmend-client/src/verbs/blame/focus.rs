//! `blame` of some fields, and the sum of who owns what.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use kmend_merge::server_side::Operation;
use serde_json::{Value, json};

use super::{gather, managers_of, owners_of};
use crate::error::Error;
use crate::fields::change::short_path;
use crate::fields::spot::Side::{After, Before, File};
use crate::fields::spot::{Spot, type_of};
use crate::input::selection::Selection;
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::session::Session;

/// A holding is told by no more paths than this.
const MOST_AREAS: usize = 4;

/// Which fields are of interest. By default, all are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Focus {
    /// Only the fields at and below these paths, which are written as a plan prints them.
    pub paths: Vec<String>,
    /// Only the fields that one of these managers owns.
    pub managers: Vec<String>,
}

impl Focus {
    /// Whether it leaves any field out.
    pub fn is_narrow(&self) -> bool {
        !self.paths.is_empty() || !self.managers.is_empty()
    }

    pub(super) fn is_on(&self, manager: &str) -> bool {
        self.managers.is_empty() || self.managers.iter().any(|name| name == manager)
    }

    /// The spots at and below its paths that hold no others.
    pub(super) fn leaves<'v>(&self, root: &Rc<Spot<'v>>) -> Vec<Rc<Spot<'v>>> {
        let mut leaves = Vec::new();
        if self.paths.is_empty() {
            gather(root, &mut leaves);
            return leaves;
        }
        let named = self.paths.iter().filter_map(|path| root.find(path)).filter(|spot| spot.has(File));
        named.for_each(|spot| gather(&spot, &mut leaves));
        let mut seen = HashSet::new();
        leaves.retain(|leaf| seen.insert(leaf.pointer(Before)));
        leaves
    }
}

/// What one manager owns of one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Holding {
    /// The manager's name.
    pub manager: String,
    /// How it wrote.
    pub operation: Operation,
    /// The subresource that it wrote through, or empty.
    pub subresource: String,
    /// How many fields it owns.
    pub fields: usize,
    /// How many of those another manager owns too.
    pub shared: usize,
    /// A few paths, at or below which all those fields lie.
    pub areas: Vec<String>,
}

impl Holding {
    /// Its form in `-o json`.
    pub fn to_value(&self) -> Value {
        let Holding { manager, operation, subresource, fields, shared, areas } = self;
        json!({"manager": manager, "operation": operation, "subresource": subresource, "fields": fields, "shared": shared, "areas": areas})
    }
}

/// Sums up who owns an object's fields, in the order of the managers' names. An updater's versions count as one.
pub fn holdings(session: Option<&Session>, item: &Item, focus: &Focus) -> Result<Vec<Holding>, Error> {
    let (managers, ty) = (managers_of(item)?, type_of(session, item));
    let mut object = item.object.clone();
    crate::json::remove_metadata(&mut object, &["managedFields"]);
    let root = Spot::root(&ty, [(Before, &object), (After, &object), (File, &object)]);
    let names: Vec<_> = managers.iter().map(|entry| &entry.manager).collect();
    let mut held: BTreeMap<_, (Vec<Rc<Spot>>, usize)> = BTreeMap::new();
    for leaf in focus.leaves(&root) {
        let owners = owners_of(&leaf, &managers).into_iter().map(|at| names[at]);
        let owners: BTreeSet<_> = owners.map(|owner| (&owner.name, owner.operation, &owner.subresource)).collect();
        for owner in owners.iter().filter(|(name, ..)| focus.is_on(name)) {
            let (fields, shared) = held.entry(*owner).or_default();
            fields.push(Rc::clone(&leaf));
            *shared += usize::from(owners.len() > 1);
        }
    }
    let holdings = held.into_iter().map(|((manager, operation, subresource), (fields, shared))| Holding {
        manager: manager.clone(),
        operation,
        subresource: subresource.clone(),
        fields: fields.len(),
        shared,
        areas: areas(&fields),
    });
    Ok(holdings.collect())
}

/// The longest paths that cover the fields, and are still few.
fn areas(fields: &[Rc<Spot>]) -> Vec<String> {
    let ways: Vec<Vec<&Spot>> = fields.iter().map(|field| field.way()).collect();
    let at_depth = |depth: usize| {
        let mut outer: Vec<&Spot> = ways.iter().filter_map(|way| way.get(depth).or(way.last()).copied()).collect();
        // The fields are in the object's order, so those with one ancestor stand together.
        outer.dedup_by(|a, b| std::ptr::eq(*a, *b));
        outer
    };
    let deeper = (1..ways.iter().map(Vec::len).max().unwrap_or(0)).map(at_depth);
    let areas = deeper.take_while(|areas| areas.len() <= MOST_AREAS).last().unwrap_or_else(|| at_depth(0));
    areas.iter().map(|area| short_path(&area.label()).to_owned()).collect()
}

/// The objects of every kind in the session's namespace, or with [`Selection::all_namespaces`] in the whole cluster,
/// that pass the selection's selectors. Events are left out, and a kind that cannot be listed gets a warning.
pub fn everything(session: &Session, selection: &Selection) -> Result<Vec<Item>, Error> {
    let (resources, quiet, mut seen) = (session.resources()?, session.quiet(), HashSet::new());
    let is_stored = |resource: &Resource| ["list", "patch"].iter().all(|verb| resource.verbs.iter().any(|v| v == verb));
    let searched = resources.iter().filter(|one| is_stored(one) && (one.namespaced || selection.all_namespaces));
    let searched = searched.filter(|resource| resource.kind != "Event" || resource.compiled_type().is_none());
    let searched: Vec<&Arc<Resource>> = searched.filter(|one| seen.insert((&one.group, &one.plural))).collect();
    let list =
        |resource: &Arc<Resource>| quiet.listed(resource, &selection.list_request(resource, session.namespace()));
    let (mut items, mut unlisted, mut cause) = (Vec::new(), Vec::new(), None);
    for (resource, found) in searched.iter().zip(quiet.each(searched.clone(), list)) {
        match found.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(found) => items.extend(found),
            Err(error) if error.status().is_none() || error.has_code(401) => return Err(error),
            Err(error) => {
                unlisted.push(resource.label());
                cause.get_or_insert(error);
            }
        }
    }
    match cause {
        Some(cause) if unlisted.len() == searched.len() => return Err(cause),
        Some(cause) => session.warn(&format!("these kinds are left out: {}; {}", unlisted.join(", "), cause.message())),
        None => {}
    }
    Ok(items)
}
