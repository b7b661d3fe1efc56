//! The reverse three-way merge: the live object, without the difference that one write made.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kmend_merge::fields::{FieldSet, Path};
use kmend_schema::{Shape, Type};
use serde_json::{Map, Value};

use crate::fields::spot::Side::{After, Before};
use crate::fields::spot::{Side, Spot};
use crate::object::last_applied;

/// The third version is the object as it is now.
const LIVE: Side = Side::File;

/// A field that the write changed, and that somebody has changed again.
pub(super) struct Clash {
    pub(super) label: String,
    pub(super) path: Path,
}

/// Takes the change from `before` to `after` out of `live`, but for the fields in `theirs`, which another write made.
pub(super) fn revert([before, after, live]: [&Value; 3], ty: &Type, theirs: &FieldSet) -> Result<Value, Vec<Clash>> {
    let mut merge = Merge { ty, theirs, clashes: Vec::new() };
    let merged = merge.value(&Spot::root(ty, [(Before, before), (After, after), (LIVE, live)]));
    if merge.clashes.is_empty() { Ok(merged.unwrap_or_default()) } else { Err(merge.clashes) }
}

struct Merge<'m> {
    ty: &'m Type,
    theirs: &'m FieldSet,
    clashes: Vec<Clash>,
}

impl Merge<'_> {
    fn value(&mut self, spot: &Rc<Spot>) -> Option<Value> {
        let [before, after, live] = [Before, After, LIVE].map(|side| spot.get_or_null(side));
        if before == after || live == before {
            return live.cloned();
        }
        let is_shared = !self.theirs.is_empty() && (spot.parent.is_none() || self.theirs.reaches(&spot.path()));
        if live == after && !is_shared {
            return before.cloned();
        }
        let merged = match parts(spot) {
            Some(parts) if [before, after, live].into_iter().flatten().all(Value::is_object) => {
                let fields = parts.iter().filter_map(|part| Some((part.key()?.to_owned(), self.value(part)?)));
                Value::Object(fields.collect::<Map<_, _>>())
            }
            Some(items) => Value::Array(self.items(spot, &items)),
            None if is_shared => return live.cloned(),
            None => return self.last_applied(spot).or_else(|| self.clash(spot)),
        };
        let is_empty = merged.as_object().is_some_and(Map::is_empty) || merged.as_array().is_some_and(Vec::is_empty);
        Some(merged).filter(|_| !is_empty || before.is_some() && live.is_some())
    }

    fn items(&mut self, list: &Spot, items: &[Rc<Spot>]) -> Vec<Value> {
        let [before, after, live] = [Before, After, LIVE].map(|side| {
            let mut order: Vec<_> = (0..items.len()).filter(|&row| items[row].index(side).is_some()).collect();
            order.sort_unstable_by_key(|&row| items[row].index(side));
            order
        });
        let order = match (is_reordered(&before, &after), is_reordered(&after, &live)) {
            (true, false) => weave(&before, &live),
            (is_moved, _) => {
                if is_moved && is_reordered(&before, &live) {
                    self.clash(list);
                }
                weave(&live, &before)
            }
        };
        order.into_iter().filter_map(|row| self.value(&items[row])).collect()
    }

    /// A later apply has recorded another file. That record is merged as the object is.
    fn last_applied(&self, spot: &Spot) -> Option<Value> {
        let parse = |side| {
            let recorded = spot.at(side).as_str().filter(|_| spot.key() == Some(last_applied::KEY))?;
            Some(kmend_manifest::parse_json(recorded.as_bytes()).ok()?.value).filter(Value::is_object)
        };
        let merged = revert([&parse(Before)?, &parse(After)?, &parse(LIVE)?], self.ty, &FieldSet::default());
        Some(last_applied::to_text(&merged.ok()?).into())
    }

    fn clash(&mut self, spot: &Spot) -> Option<Value> {
        self.clashes.push(Clash { label: spot.label(), path: spot.path() });
        None
    }
}

/// The fields or the items of a value, if they can be merged one by one.
fn parts<'v>(spot: &Rc<Spot<'v>>) -> Option<Vec<Rc<Spot<'v>>>> {
    let versions = [Before, After, LIVE].map(|side| spot.get_or_null(side));
    let are = |shape: fn(&Value) -> bool| versions.into_iter().flatten().all(shape);
    // A map or a list may come and go with its entries. Half of an item, or of a struct that has gone, means nothing.
    let may_be_partial = match versions {
        [Some(_), Some(_), Some(_)] => true,
        _ if spot.key().is_none() => false,
        [None, Some(_), Some(_)] => true,
        _ => spot.is_collection() || matches!(spot.ty.shape(), Shape::Any { .. }),
    };
    let parts = (may_be_partial && (are(Value::is_object) || are(Value::is_array))).then(|| spot.children())?;
    parts.iter().all(|part| !part.in_atom && !part.in_atom_list()).then_some(parts)
}

/// Whether the items that two lists share stand in another order.
fn is_reordered(a: &[usize], b: &[usize]) -> bool {
    let [in_a, in_b] = [a, b].map(|list| list.iter().collect::<HashSet<_>>());
    !a.iter().filter(|row| in_b.contains(row)).eq(b.iter().filter(|row| in_a.contains(row)))
}

/// The items of `base`, and each further one of `other` after the item that it follows there.
fn weave(base: &[usize], other: &[usize]) -> Vec<usize> {
    let mut followers: HashMap<_, Vec<usize>> = base.iter().map(|&row| (Some(row), vec![row])).collect();
    let mut leader = None;
    for &row in other {
        match followers.contains_key(&Some(row)) {
            true => leader = Some(row),
            false => followers.entry(leader).or_default().push(row),
        }
    }
    let leaders = [None].into_iter().chain(base.iter().copied().map(Some));
    leaders.filter_map(|leader| followers.remove(&leader)).flatten().collect()
}
