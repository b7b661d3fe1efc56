//! Sets of paths, and their algebra.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::path::{Path, Step};

/// Room on a stack of nodes for the walk of an ordinary object.
pub(super) const STACK: usize = 64;

/// A set of paths, such as the fields that one manager owns. It serializes as `fieldsV1`.
///
/// Sets share their parts, so cloning one is cheap, and an operation costs no more than the overlap of its two sides.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FieldSet(Option<Arc<[Node]>>);

/// The paths that begin with one step. A set's nodes are sorted by step, and none is empty.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Node {
    pub(crate) step: Step,
    /// Whether the path that ends here is in the set.
    pub(crate) member: bool,
    pub(crate) below: FieldSet,
}

impl Node {
    fn is_empty(&self) -> bool {
        !self.member && self.below.is_empty()
    }
}

impl FieldSet {
    /// Whether it holds no path.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether it holds this very path.
    pub fn contains(&self, path: &Path) -> bool {
        self.node_at(path).is_some_and(|node| node.member)
    }

    /// Whether it holds this path, or one below it.
    pub fn reaches(&self, path: &Path) -> bool {
        self.node_at(path).is_some()
    }

    /// Whether it holds this path, and none below it.
    pub fn ends_at(&self, path: &Path) -> bool {
        self.node_at(path).is_some_and(|node| node.member && node.below.is_empty())
    }

    /// Its paths, in the order in which a server lists them.
    pub fn paths(&self) -> Vec<Path> {
        let mut paths = Vec::new();
        self.list(&Path::default(), &mut paths);
        paths
    }

    /// The paths that are in either set.
    #[must_use]
    pub fn union(&self, other: &FieldSet) -> FieldSet {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self }.clone();
        }
        let (mut left, mut right) = (self.nodes(), other.nodes());
        let mut nodes = Vec::with_capacity(left.len().max(right.len()));
        while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right) {
            let node;
            (node, left, right) = match a.step.cmp(&b.step) {
                Ordering::Less => (a.clone(), after_a, right),
                Ordering::Greater => (b.clone(), left, after_b),
                Ordering::Equal => {
                    let (member, below) = (a.member || b.member, a.below.union(&b.below));
                    (Node { step: a.step.clone(), member, below }, after_a, after_b)
                }
            };
            nodes.push(node);
        }
        nodes.extend(left.iter().chain(right).cloned());
        FieldSet(Some(nodes.into()))
    }

    /// The paths that are in both sets.
    #[must_use]
    pub fn intersection(&self, other: &FieldSet) -> FieldSet {
        let mut twin_of = other.twins();
        self.map(|node| {
            let twin = twin_of(node)?;
            Some((node.member && twin.member, node.below.intersection(&twin.below)))
        })
    }

    /// The paths that are not in `other`.
    #[must_use]
    pub fn difference(&self, other: &FieldSet) -> FieldSet {
        if other.is_empty() {
            return self.clone();
        }
        let mut twin_of = other.twins();
        self.map(|node| match twin_of(node) {
            Some(twin) => Some((node.member && !twin.member, node.below.difference(&twin.below))),
            None => Some((node.member, node.below.clone())),
        })
    }

    pub(crate) fn is_subset(&self, other: &FieldSet) -> bool {
        let mut twin_of = other.twins();
        self.nodes().iter().all(|node| {
            twin_of(node).is_some_and(|twin| (twin.member || !node.member) && node.below.is_subset(&twin.below))
        })
    }

    /// The paths that are neither in `roots` nor below one that is.
    pub(crate) fn outside(&self, roots: &FieldSet) -> FieldSet {
        if roots.is_empty() {
            return self.clone();
        }
        self.map(|node| match roots.node(&node.step) {
            Some(root) => (!root.member).then(|| (node.member, node.below.outside(&root.below))),
            None => Some((node.member, node.below.clone())),
        })
    }

    /// Gives each first step a new membership and a new set below it, or drops it.
    pub(crate) fn map(&self, mut change: impl FnMut(&Node) -> Option<(bool, FieldSet)>) -> FieldSet {
        let changed = self.nodes().iter().filter_map(|node| {
            let (member, below) = change(node)?;
            (member || !below.is_empty()).then(|| Node { step: node.step.clone(), member, below })
        });
        FieldSet::from_sorted(changed.collect())
    }

    /// From nodes in any order. Those with one step are united.
    pub(crate) fn from_nodes(mut nodes: Vec<Node>) -> FieldSet {
        nodes.retain(|node| !node.is_empty());
        if !nodes.is_sorted_by(|a, b| a.step < b.step) {
            nodes.sort_unstable_by(|a, b| a.step.cmp(&b.step));
            nodes.dedup_by(|twin, kept| {
                let is_twin = twin.step == kept.step;
                if is_twin {
                    kept.member |= twin.member;
                    kept.below = kept.below.union(&twin.below);
                }
                is_twin
            });
        }
        FieldSet::from_sorted(nodes)
    }

    /// From the nodes on `stack` above `base`, none of which is empty. A walk that gathers each level on one stack
    /// allocates once for each set.
    pub(crate) fn from_stack(stack: &mut Vec<Node>, base: usize) -> FieldSet {
        match &stack[base..] {
            [] => FieldSet::default(),
            nodes if nodes.is_sorted_by(|a, b| a.step < b.step) => FieldSet(Some(stack.drain(base..).collect())),
            _ => FieldSet::from_nodes(stack.split_off(base)),
        }
    }

    fn from_sorted(nodes: Vec<Node>) -> FieldSet {
        FieldSet((!nodes.is_empty()).then(|| nodes.into()))
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        self.0.as_deref().unwrap_or_default()
    }

    pub(crate) fn node(&self, step: &Step) -> Option<&Node> {
        let nodes = self.nodes();
        nodes.binary_search_by(|node| node.step.cmp(step)).ok().map(|at| &nodes[at])
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Node> {
        let nodes = self.nodes();
        let order = |node: &Node| node.step.name().map_or(Ordering::Greater, |known| known.cmp(name));
        nodes.binary_search_by(order).ok().map(|at| &nodes[at])
    }

    /// Finds the nodes that have the steps of another set's, asked for in order. The next is most often the one.
    fn twins<'a>(&'a self) -> impl FnMut(&Node) -> Option<&'a Node> {
        let mut rest = self.nodes();
        move |node| {
            if rest.first()?.step != node.step {
                rest = &rest[rest.partition_point(|known| known.step < node.step)..];
                rest.first().filter(|next| next.step == node.step)?;
            }
            rest.split_off_first()
        }
    }

    fn node_at(&self, path: &Path) -> Option<&Node> {
        let (last, way) = path.steps().split_last()?;
        way.iter().try_fold(self, |set, step| Some(&set.node(step)?.below))?.node(last)
    }

    fn list(&self, above: &Path, paths: &mut Vec<Path>) {
        let mut nodes: Vec<_> = self.nodes().iter().collect();
        nodes.sort_by(|a, b| a.step.by_meaning(&b.step));
        paths.extend(nodes.iter().filter(|node| node.member).map(|node| above.join(node.step.clone())));
        for node in nodes.iter().filter(|node| !node.below.is_empty()) {
            node.below.list(&above.join(node.step.clone()), paths);
        }
    }

    fn from_tails(tails: &[&[Step]]) -> FieldSet {
        let nodes = tails.chunk_by(|a, b| a.first() == b.first()).filter_map(|alike| {
            let step = alike[0].first()?.clone();
            let rests: Vec<_> = alike.iter().map(|tail| &tail[1..]).collect();
            Some(Node { step, member: rests[0].is_empty(), below: FieldSet::from_tails(&rests) })
        });
        FieldSet::from_sorted(nodes.collect())
    }
}

impl FromIterator<Path> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Path>>(paths: I) -> FieldSet {
        let mut paths: Vec<_> = paths.into_iter().collect();
        paths.sort_unstable();
        FieldSet::from_tails(&paths.iter().map(Path::steps).collect::<Vec<_>>())
    }
}

impl fmt::Debug for FieldSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.paths().iter().map(Path::to_string)).finish()
    }
}
