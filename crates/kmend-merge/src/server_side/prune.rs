//! Removing what an applier has dropped.

use kmend_schema::Type;

use super::entry::Entry;
use super::error::Error;
use super::manager::FieldManager;
use super::managers::Managers;
use crate::fields::form::{Form, child};
use crate::fields::{FieldSet, Node, Step};
use crate::json::{Entries, Json, Parts};

impl<V: Json> FieldManager<'_, V> {
    /// Removes each field that the applier had `last`, unless it is still `applied` or one of the `others` owns it.
    /// What lies inside such a field goes with it, whoever owns it. Returns the fields removed.
    pub(super) fn prune(
        &self,
        object: &mut V,
        last: &Entry,
        applied: &FieldSet,
        others: &Managers,
    ) -> Result<FieldSet, Error> {
        let home = last.manager.api_version.as_str();
        let Some(home_type) = self.schema(home) else { return Ok(FieldSet::default()) };
        if home == self.api_version && last.fields.is_subset(applied) {
            return Ok(FieldSet::default());
        }
        let mut owned = vec![(self.api_version, applied.clone())];
        for Entry { manager, fields, .. } in others {
            match owned.iter_mut().find(|(version, _)| *version == manager.api_version) {
                Some((_, all)) => *all = all.union(fields),
                None => owned.push((&manager.api_version, fields.clone())),
            }
        }
        owned.sort_by_key(|(version, _)| *version != home);

        let present = |object: &V, ty| FieldSet::set_by(object, ty).with_parents(ty);
        let dropped = last.fields.with_parents(home_type);
        let mut merged = self.convert(object, self.api_version, home, "merged")?.into_owned();
        // First all that the applier had is taken out. Then each version's owners put theirs back.
        let (mut rest, mut version_of_rest) = (merged.clone(), home);
        remove(&mut rest, &dropped, home_type);
        for (version, fields) in &owned {
            let ty = self.schema(version).unwrap_or(self.ty);
            let kept =
                present(&*self.convert(&rest, version_of_rest, version, "merged")?, ty).union(&fields.with_parents(ty));
            (rest, version_of_rest) = (self.convert(&merged, home, version, "merged")?.into_owned(), version);
            let unowned = present(&rest, ty).difference(&kept);
            remove(&mut rest, &unowned, ty);
        }
        // What is missing now, but was never the applier's, is a default or has no owner, and stays.
        let kept = present(&*self.convert(&rest, version_of_rest, home, "merged")?, home_type);
        let pruned = present(&merged, home_type).difference(&kept).intersection(&dropped);
        remove(&mut merged, &pruned, home_type);
        *object = if home == self.api_version {
            merged
        } else {
            self.convert(&merged, home, self.api_version, "merged")?.into_owned()
        };
        Ok(pruned)
    }
}

/// A map or list that loses all that it held becomes null.
fn remove<V: Json>(value: &mut V, fields: &FieldSet, ty: &Type) {
    if fields.is_empty() {
        return;
    }
    let stays = |node: Option<&Node>, value: &mut V, ty| match node {
        Some(node) if node.member => false,
        Some(node) => {
            remove(value, &node.below, ty);
            true
        }
        None => true,
    };
    let left = match (Form::of(ty, value), value.parts()) {
        (Form::Keys, Parts::Object(map)) => {
            map.retain(|key, value| stays(fields.field(key), value, child(ty, key)));
            map.len()
        }
        (Form::Items(list), Parts::Array(items)) => {
            items.retain_mut(|item| {
                let node = Step::to_item(item, list).ok().and_then(|step| fields.node(&step));
                stays(node, item, list.item())
            });
            items.len()
        }
        (_, Parts::Object(_) | Parts::Array(_)) => 0,
        _ => return,
    };
    if left == 0 {
        *value = V::default();
    }
}
