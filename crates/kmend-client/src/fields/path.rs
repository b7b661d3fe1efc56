//! Reads a field's path as a user writes it, for `disown`, `blame`, `patch --set` and `--force-conflicts`.
//!
//! A path is a [label](Spot::label), which may leave out the way to a Pod's spec. A key or a name may hold any
//! character, so a path is matched against the object, and only what the object lacks is split into [`steps`].

use std::rc::Rc;

use kmend_merge::fields::Step;
use kmend_schema::{ListKind, Scalar, Shape, Type};
use serde_json::{Map, Value};

use super::change::POD_SPECS;
use super::spot::Spot;

/// How far a path leads into an object.
pub(crate) struct Reached<'v> {
    pub(crate) spot: Rc<Spot<'v>>,
    /// The part that the object lacks. It is empty, or begins with `.` or `[`.
    pub(crate) rest: String,
}

impl<'v> Spot<'v> {
    /// The spot at a path.
    pub(crate) fn find(self: &Rc<Self>, path: &str) -> Option<Rc<Spot<'v>>> {
        Some(self.reach(path)).filter(|reached| reached.rest.is_empty()).map(|reached| reached.spot)
    }

    /// Follows a path as far as the object goes.
    pub(crate) fn reach(self: &Rc<Self>, path: &str) -> Reached<'v> {
        let path = path.strip_prefix('.').unwrap_or(path);
        let path = if path.starts_with('[') { path.to_owned() } else { format!(".{path}") };
        let pod = POD_SPECS.iter().find_map(|way| {
            let way = format!(".{}", way.trim_end_matches('.'));
            Some(descend(self, &way)).filter(|(_, rest)| rest.is_empty()).map(|(pod, _)| pod)
        });
        let from_the_root = descend(self, &path);
        let is_declared = || self.ty.field(first_step(&path).0).is_some();
        let (spot, rest) = match pod.map(|pod| descend(&pod, &path)) {
            _ if from_the_root.1.is_empty() => from_the_root,
            Some(in_pod) if in_pod.1.is_empty() || from_the_root.1 == path && !is_declared() => in_pod,
            _ => from_the_root,
        };
        Reached { spot, rest: rest.to_owned() }
    }
}

/// Of several keys that the path begins with, such as `app` and `app.kubernetes.io/name`, the one that leads furthest
/// counts.
fn descend<'v, 'p>(spot: &Rc<Spot<'v>>, path: &'p str) -> (Rc<Spot<'v>>, &'p str) {
    let children = if path.is_empty() { Vec::new() } else { spot.children() };
    let mut named: Vec<_> = children.iter().filter_map(|child| Some((child, past(child, path)?))).collect();
    if named.is_empty() && path.starts_with('[') {
        let (name, rest) = first_step(path);
        named.extend(item_also_called(spot, &children, name).map(|item| (item, rest)));
    }
    let entered = named.into_iter().filter(|(child, rest)| rest.is_empty() || child.has_parts());
    let ends = entered.map(|(child, rest)| descend(child, rest));
    ends.min_by_key(|(_, rest)| rest.len()).unwrap_or_else(|| (Rc::clone(spot), path))
}

/// What follows a child's name, if the path begins with that. An item may also be spelt as a conflict has it:
/// `[name="web"]`.
fn past<'p>(child: &Spot, path: &'p str) -> Option<&'p str> {
    let bracketed = |name: &str| path.strip_prefix('[')?.strip_prefix(name)?.strip_prefix(']');
    let rest = match child.key() {
        Some(key) => bracketed(key).or_else(|| path.strip_prefix('.')?.strip_prefix(key)),
        None => bracketed(&child.item_name()).or_else(|| path.strip_prefix(&child.step()?.to_string())),
    };
    rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The item with this name once the defaults of its keys are added, as `80` is `80/TCP`, or else the one at this index.
fn item_also_called<'s, 'v>(list: &Spot, items: &'s [Rc<Spot<'v>>], name: &str) -> Option<&'s Rc<Spot<'v>>> {
    let step = keys_of(list.ty, name).and_then(|keys| Step::item(&keys.into(), list.ty));
    let by_keys = step.and_then(|step| items.iter().find(|item| item.step() == Some(&step)));
    // Where an item could be called by a number, a number is never an index.
    let is_numbered = |item: &Rc<Spot>| item.step().is_some() && item.item_name().starts_with(|c: char| c.is_numeric());
    let is_set = matches!(list.ty.shape(), Shape::List(list) if list.kind() == ListKind::Set);
    let index = name.parse::<usize>().ok().filter(|_| !is_set && !items.iter().any(is_numbered));
    by_keys.or_else(|| items.get(index?).filter(|item| item.key().is_none()))
}

/// The fields that give an item of a keyed list this name. Those that the name leaves out have their defaults.
pub(crate) fn keys_of(list: &Type, name: &str) -> Option<Map<String, Value>> {
    let Shape::List(list) = list.shape() else { return None };
    let mut keys: Vec<_> = list.keys().collect();
    keys.sort_unstable();
    // The first key takes any further slashes, as a topology key has them.
    let mut parts: Vec<_> = name.rsplitn(keys.len(), '/').collect();
    parts.reverse();
    let field = |(at, key): (usize, &str)| {
        let field = list.item().field(key)?;
        let value = match (parts.get(at), field.ty().shape()) {
            (None, _) => field.default()?,
            (Some(part), Shape::Scalar(Scalar::Int32 | Scalar::Int64)) => part.parse::<i64>().ok()?.into(),
            (Some(part), Shape::Scalar(Scalar::Bool)) => part.parse::<bool>().ok()?.into(),
            (Some(&part), Shape::Scalar(Scalar::IntOrString)) => part.parse::<i64>().map_or(part.into(), Value::from),
            (Some(&part), _) => part.into(),
        };
        Some((key.to_owned(), value))
    };
    keys.into_iter().enumerate().map(field).collect::<Option<Map<_, _>>>().filter(|keys| !keys.is_empty())
}

/// The first key or name in a path, and what follows it.
pub(crate) fn first_step(path: &str) -> (&str, &str) {
    let path = path.strip_prefix('.').unwrap_or(path);
    match path.strip_prefix('[') {
        Some(inner) => closing(inner, &['.', '[']).map_or((inner, ""), |end| (&inner[..end], &inner[end + 1..])),
        None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
    }
}

/// Where a bracket closes. A key in brackets may hold brackets itself, so only one before the end or a `next` does.
fn closing(inner: &str, next: &[char]) -> Option<usize> {
    let ends = |at: &usize| inner[at + 1..].is_empty() || inner[at + 1..].starts_with(next);
    inner.match_indices(']').map(|(at, _)| at).find(ends)
}

/// The keys and the names of items in a path.
pub(crate) fn steps(mut path: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        let (step, rest) = first_step(path);
        steps.push(step);
        path = rest;
    }
    steps
}

/// Whether it has no empty step, and no bracket that stays open.
pub(crate) fn is_well_formed(mut path: &str) -> bool {
    loop {
        let (step, rest) = first_step(path);
        let is_sound = match path.trim_start_matches('.').starts_with('[') {
            true => !path.starts_with("..") && path[..path.len() - rest.len()].ends_with(']'),
            false => !step.is_empty() && !step.contains(']'),
        };
        if !is_sound || rest.is_empty() {
            return is_sound;
        }
        path = rest;
    }
}

/// Splits `PATH=VALUE` at the first `=` outside brackets.
pub(crate) fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let mut at = 0;
    loop {
        at += text[at..].find(['=', '['])? + 1;
        if text[..at].ends_with('=') {
            return Some((&text[..at - 1], &text[at..]));
        }
        at += closing(&text[at..], &['.', '[', '='])?;
    }
}
