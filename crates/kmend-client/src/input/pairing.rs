//! From a spot in what a program printed to the spot in the user's files that it came from.

use std::collections::{HashMap, HashSet};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use kmend_manifest::{Document, Node, Position};

use crate::source::{Locator, Place, Source};

/// The keys by which an item of a list is known again.
const IDENTITIES: [&str; 5] = ["name", "mountPath", "containerPort", "port", "host"];

/// Knows which files an object was made of.
pub(super) trait Provenance: Send + Sync + UnwindSafe + RefUnwindSafe + 'static {
    fn of(&self, object: &Document) -> Option<Ingredients>;
}

/// What went into one object.
#[derive(Default)]
pub(super) struct Ingredients {
    /// The documents that have the object's own shape: the one that it began as, and then its patches.
    pub(super) drafts: Vec<Draft>,
    /// Values that are set from elsewhere, by a field's key, or by its `/path/without/indexes`.
    pub(super) settings: HashMap<String, Vec<Setting>>,
    /// Where the object comes from if it has no draft.
    pub(super) home: Option<Place>,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub(super) file: Arc<Source>,
    /// Its lines and columns are those of the file.
    pub(super) written: kmend_manifest::Origin,
}

pub(super) struct Setting {
    pub(super) value: Wanted,
    pub(super) place: Place,
}

/// The values that a setting explains.
pub(super) enum Wanted {
    Any,
    Exactly(String),
    /// As an image has its tag.
    Containing(String),
}

/// Each spot of a document by its offset, in order, with the place that it came from.
type Pairs = Vec<(usize, Place)>;

/// Looks places up as they are asked for, so that a command which points at nothing pays nothing.
pub(super) fn locator(provenance: impl Provenance) -> Locator {
    let documents: OnceLock<Vec<(Document, OnceLock<Pairs>)>> = OnceLock::new();
    Box::new(move |output: &Source, position: Position| {
        let read = || kmend_manifest::read(output.bytes()).into_iter().flatten().map(|one| (one, OnceLock::new()));
        let documents = documents.get_or_init(|| read().collect());
        let next = documents.partition_point(|(one, _)| one.origin().root().position().offset <= position.offset);
        let (document, pairs) = &documents[next.checked_sub(1)?];
        if position.offset > document.origin().root().span().end.offset {
            return None;
        }
        let pairs = pairs.get_or_init(|| provenance.of(document).map_or(Vec::new(), |from| from.pair(document)));
        let next = pairs.partition_point(|(offset, _)| *offset <= position.offset);
        Some(pairs[next.checked_sub(1)?].1.clone())
    })
}

/// A draft's counterpart of a node.
type Twin<'a> = (&'a Arc<Source>, Node<'a>);

impl Ingredients {
    fn pair(&self, document: &Document) -> Pairs {
        let twins: Vec<_> = self.drafts.iter().map(|draft| (&draft.file, draft.written.root())).collect();
        let first = || twins.first().map(|(file, node)| file.place(node.position()));
        let mut pairs = Vec::new();
        if let Some(home) = self.home.clone().or_else(first) {
            self.walk(document.origin().root(), &twins, ("", ""), &home, &mut pairs);
        }
        pairs.sort_by_key(|(offset, _)| *offset);
        pairs
    }

    /// The first draft that has the very value wins, then a setting, then any draft, and last the node's parent.
    fn walk(&self, node: Node, twins: &[Twin], (path, key): (&str, &str), outer: &Place, pairs: &mut Pairs) {
        let of_twin = |(file, twin): &Twin| {
            let value = if twin.text().is_empty() { twin.position() } else { twin.span().start };
            (file.place(twin.position()), file.place(value))
        };
        let set = || self.setting(path, node).or_else(|| self.setting(key, node)).map(|at| (at.clone(), at.clone()));
        let same = twins.iter().find(|(_, twin)| twin.scalar() == node.scalar()).map(of_twin);
        let found = same.or_else(set).or_else(|| twins.first().map(of_twin));
        let (here, value) = found.unwrap_or_else(|| (outer.clone(), outer.clone()));
        pairs.push((node.position().offset, here.clone()));
        if node.scalar().is_some() && !node.text().is_empty() {
            pairs.push((node.span().start.offset, value));
        }
        // An alias would repeat what has been paired where its anchor is, and might do so without end.
        let is_in_place = |child: &Node| child.span().start.offset >= child.position().offset && !child.is_anchored();
        for (name, child) in node.written_entries().into_iter().filter(|(_, child)| is_in_place(child)) {
            let twins: Vec<_> = twins.iter().filter_map(|&(file, twin)| Some((file, twin.get(&name)?))).collect();
            self.walk(child, &twins, (&format!("{path}/{name}"), &name), &here, pairs);
        }
        for (item, twins) in items(node, twins).into_iter().filter(|(item, _)| is_in_place(item)) {
            self.walk(item, &twins, (path, ""), &here, pairs);
        }
    }

    fn setting(&self, name: &str, node: Node) -> Option<&Place> {
        let explains = |setting: &&Setting| match (&setting.value, node.scalar()) {
            (Wanted::Any, _) => true,
            (Wanted::Exactly(wanted), value) => value == Some(wanted),
            (Wanted::Containing(part), value) => value.is_some_and(|value| value.contains(part)),
        };
        self.settings.get(name)?.iter().find(explains).map(|setting| &setting.place)
    }

    pub(super) fn set(&mut self, name: impl Into<String>, value: Wanted, place: Place) {
        self.settings.entry(name.into()).or_default().push(Setting { value, place });
    }
}

/// A list's items, each with the items of the same name in its twins, or else the one at the same index.
fn items<'a, 'b>(list: Node<'a>, twins: &[Twin<'b>]) -> Vec<(Node<'a>, Vec<Twin<'b>>)> {
    let own: HashSet<_> = list.items().filter_map(identity).collect();
    let mut named: HashMap<_, Vec<Twin>> = HashMap::new();
    for &(file, twin) in twins.iter().filter(|_| !own.is_empty()) {
        let mut seen = HashSet::new();
        for (name, item) in twin.items().filter_map(|item| Some((identity(item)?, item))) {
            if seen.insert(name) {
                named.entry(name).or_default().push((file, item));
            }
        }
    }
    let at = |index: usize| {
        let in_line = twins.iter().filter_map(|&(file, twin)| Some((file, twin.item(index)?)));
        in_line.filter(|&(_, item)| identity(item).is_none_or(|name| !own.contains(name))).collect()
    };
    let paired =
        |(index, item)| (item, identity(item).and_then(|name| named.remove(name)).unwrap_or_else(|| at(index)));
    list.items().enumerate().map(paired).collect()
}

fn identity(item: Node<'_>) -> Option<&str> {
    item.scalar().or_else(|| IDENTITIES.iter().find_map(|key| item.get(key)?.scalar()))
}

/// The scalar under some keys, or nothing.
pub(super) fn scalar_at<'a>(node: Node<'a>, keys: &[&str]) -> &'a str {
    keys.iter().try_fold(node, |node, key| node.get(key)).and_then(Node::scalar).unwrap_or_default()
}
