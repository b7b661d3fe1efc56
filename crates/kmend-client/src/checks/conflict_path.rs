//! Follows a field's path as a conflict names it: `.spec.containers[name="web"].image`, `.metadata.labels.a.b/c`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

/// Follows paths through one object. It indexes each list that it meets, so many paths take linear time.
pub(super) struct Follower<'v> {
    object: &'v Value,
    /// By a list's address, and the names of the keys by which its items are asked for.
    lists: HashMap<(*const Value, Vec<&'v str>), Items>,
}

/// A list's items, by their keys.
#[derive(Default)]
struct Items {
    /// The index of the first item with these keys, each as JSON. `None` is a key that the item lacks.
    first: HashMap<Vec<Option<String>>, usize>,
    /// Which of the keys an item has, for each way in which some item has them.
    shapes: HashSet<Vec<bool>>,
}

impl<'v> Follower<'v> {
    pub(super) fn of(object: &'v Value) -> Follower<'v> {
        Follower { object, lists: HashMap::new() }
    }

    /// The value at a path, and the path with an index for each item that is there: `.spec.containers[0].image`.
    pub(super) fn follow(&mut self, path: &'v str) -> (Option<&'v Value>, String) {
        self.descend(self.object, path)
    }

    fn descend(&mut self, value: &'v Value, path: &'v str) -> (Option<&'v Value>, String) {
        let mut furthest = None;
        for (child, step, rest) in self.first_steps(value, path) {
            let (found, below) = self.descend(child, rest);
            if found.is_some() {
                return (found, step + &below);
            }
            furthest = Some(step + &below);
        }
        (path.is_empty().then_some(value), furthest.unwrap_or_else(|| path.to_owned()))
    }

    /// Each child that the path may begin with, the step to it, and the rest of the path.
    fn first_steps(&mut self, value: &'v Value, path: &'v str) -> Vec<(&'v Value, String, &'v str)> {
        if let Some(inner) = path.strip_prefix('.') {
            // A key may hold dots and brackets, so it may end at any of them.
            let ends = inner.match_indices(['.', '[']).map(|(at, _)| at).chain([inner.len()]);
            let step = |end| Some((value.get(&inner[..end])?, path[..end + 1].to_owned(), &inner[end..]));
            return ends.filter_map(step).collect();
        }
        let selected = path.strip_prefix('[').and_then(|inner| inner.split_once(']'));
        let step = |(keys, rest)| self.index_of(value, keys).map(|at| (&value[at], format!("[{at}]"), rest));
        Vec::from_iter(selected.and_then(step))
    }

    /// The first item that fits `name="web"`, `port=80,protocol="TCP"` or `="value"`. A key that an item lacks is there
    /// by default.
    fn index_of(&mut self, list: &'v Value, keys: &'v str) -> Option<usize> {
        let (names, wanted): (Vec<_>, Vec<_>) = keys.split(',').filter_map(|key| key.split_once('=')).unzip();
        let all = list.as_array()?;
        let items = self.lists.entry((list, names)).or_insert_with_key(|(_, names)| Items::of(all, names));
        let with_shape = |shape: &Vec<bool>| {
            let keys: Vec<_> = shape.iter().zip(&wanted).map(|(has, &key)| has.then(|| key.to_owned())).collect();
            items.first.get(&keys).copied()
        };
        items.shapes.iter().filter_map(with_shape).min()
    }
}

impl Items {
    fn of(list: &[Value], names: &[&str]) -> Items {
        let mut items = Items::default();
        for (at, item) in list.iter().enumerate() {
            let key = |name: &&str| if name.is_empty() { Some(item) } else { item.get(name) };
            let keys: Vec<_> = names.iter().map(|name| key(name).map(kmend_manifest::to_json)).collect();
            items.shapes.insert(keys.iter().map(Option::is_some).collect());
            items.first.entry(keys).or_insert(at);
        }
        items
    }
}
