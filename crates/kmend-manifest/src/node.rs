//! How and where each part of a document was written.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::json::read::{Numbers, Reader};
use crate::path::Step;
use crate::position::{Position, Source, Span};
use crate::tree::{Id, Style, Tree, Written};
use crate::yaml::build::merge_sources;
use crate::yaml::parser;
use crate::yaml::typing::{Typed, is_merge_key};

/// The children of a list or map with more than this are indexed, so that many look-ups stay linear.
const FEW: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Json,
    Yaml,
}

/// The part of a file that is one document. It has been read once already, so it is sound.
pub(crate) struct Excerpt {
    source: Arc<Source>,
    range: Range<usize>,
    syntax: Syntax,
    tree: OnceLock<Tree>,
    indexes: OnceLock<HashMap<Id, OnceLock<Index>>>,
}

/// The children of a large list or map.
#[derive(Default)]
struct Index {
    items: Vec<Id>,
    entries: HashMap<String, (Id, Id)>,
}

impl Excerpt {
    pub(crate) fn new(source: Arc<Source>, range: Range<usize>, syntax: Syntax) -> Self {
        Self { source, range, syntax, tree: OnceLock::new(), indexes: OnceLock::new() }
    }

    pub(crate) fn unparsed(&self) -> Self {
        Self::new(Arc::clone(&self.source), self.range.clone(), self.syntax)
    }

    pub(crate) fn source(&self) -> &str {
        &self.source.text
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node { excerpt: self, id: self.tree().root(), key: None }
    }

    pub(crate) fn unread(&self) -> Option<Position> {
        self.tree().unread.map(|offset| self.position(offset))
    }

    fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    fn position(&self, offset: usize) -> Position {
        self.source.position(self.range.start + offset)
    }

    fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            let mut outline = Tree::default();
            let tree = match self.syntax {
                Syntax::Yaml => parser::parse(self.text()),
                Syntax::Json => Reader::new(self.text(), Numbers::Floats).outline(&mut outline).map(|_| outline),
            };
            tree.unwrap_or_else(|_| Tree::blank())
        })
    }
}

/// A value as it was written. Aliases are followed, so a value's place is that of its anchor.
///
/// ```
/// use kmend_manifest::Style;
///
/// let document = kmend_manifest::read(b"env:\n- name: PORT\n  value: 0x50\n").remove(0)?;
/// let value = document.origin().root().locate("env[0].value");
/// assert_eq!((value.text(), value.style()), ("0x50", Style::Plain));
/// assert_eq!((value.position().column, value.span().start.column), (3, 10));
/// # Ok::<(), kmend_manifest::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Node<'a> {
    excerpt: &'a Excerpt,
    id: Id,
    key: Option<Id>,
}

impl<'a> Node<'a> {
    /// Where the value is, without its anchor and tag. A value that was left out has an empty span.
    pub fn span(self) -> Span {
        let span = &self.written().span;
        Span { start: self.excerpt.position(span.start), end: self.excerpt.position(span.end) }
    }

    /// The place to name in a message: that of its key, or its own if it has none.
    pub fn position(self) -> Position {
        self.excerpt.position(self.key().unwrap_or(self).written().span.start)
    }

    /// The text of [`Self::span`], quotes and all.
    pub fn text(self) -> &'a str {
        &self.excerpt.text()[self.written().span.clone()]
    }

    /// A scalar's value before YAML gave it a type: `no`, not `false`.
    pub fn scalar(self) -> Option<&'a str> {
        self.written().scalar(self.excerpt.text())
    }

    /// How it was written.
    pub fn style(self) -> Style {
        self.written().style
    }

    /// Whether it has a tag, such as `!!str`.
    pub fn is_tagged(self) -> bool {
        self.written().tag.is_some()
    }

    /// Whether it has an anchor, so that other places may share it.
    pub fn is_anchored(self) -> bool {
        self.written().anchored
    }

    /// Its key, if it is the value of a map's entry.
    pub fn key(self) -> Option<Self> {
        self.key.map(|key| self.child(None, key))
    }

    /// The entry of a map that counts for `key`: the last, wherever `<<` copied it from.
    pub fn get(self, key: &str) -> Option<Self> {
        match self.index() {
            Some(index) => index.entries.get(key).map(|&(key, value)| self.child(Some(key), value)),
            None => self.all_entries(true).into_iter().rfind(|(name, _)| name == key).map(|(_, node)| node),
        }
    }

    /// An item of a list.
    pub fn item(self, index: usize) -> Option<Self> {
        match self.index() {
            Some(known) => known.items.get(index).map(|&item| self.child(None, item)),
            None => self.items().nth(index),
        }
    }

    /// The items of a list. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let children = self.excerpt.tree().children(self.id).take_while(move |_| self.style().is_list());
        children.map(move |item| self.child(None, item))
    }

    /// The entries that count, those copied by `<<` included, each under the key that Kubernetes reads.
    pub fn entries(self) -> Vec<(Cow<'a, str>, Self)> {
        let mut seen = HashSet::new();
        let mut entries = self.all_entries(true);
        entries.reverse();
        entries.retain(|(key, _)| seen.insert(key.clone()));
        entries.reverse();
        entries
    }

    /// The entries that stand in the map itself, in order: repeated keys each time, and no `<<`.
    pub fn written_entries(self) -> Vec<(Cow<'a, str>, Self)> {
        self.all_entries(false)
    }

    /// The node at the end of `path`, if all of that exists.
    pub fn at(self, path: &[Step]) -> Option<Self> {
        path.iter().try_fold(self, Self::step)
    }

    /// The last node on `path` that exists.
    #[must_use]
    pub fn nearest(self, path: &[Step]) -> Self {
        path.iter().try_fold(self, |node, step| node.step(step).ok_or(node)).unwrap_or_else(|node| node)
    }

    /// The last node that exists on the way to a field, as Kubernetes names one in a message.
    ///
    /// It takes `containers[0].image`, `labels.example.com/tier`, `labels[example.com/tier]`, and the keyed
    /// `.containers[name="web"].image`.
    #[must_use]
    pub fn locate(self, field: &str) -> Self {
        let (mut node, mut rest) = (self, field);
        while let Some(next) = node.first_step(rest.strip_prefix('.').unwrap_or(rest)) {
            (node, rest) = next;
        }
        node
    }

    /// Takes the first step of a field's name. Gives the node there, and the rest of the name.
    fn first_step(self, field: &str) -> Option<(Self, &str)> {
        if let Some(bracketed) = field.strip_prefix('[') {
            let (inside, rest) = bracketed.split_once(']')?;
            let node = match inside.parse() {
                _ if self.style().is_map() => self.get(inside),
                Ok(index) => self.item(index),
                Err(_) => self.items().find(|item| item.is_selected_by(inside)),
            };
            return Some((node?, rest));
        }
        // A key may hold dots, so the longest that the map has is the one.
        let ends = std::iter::once(field.len()).chain(field.rmatch_indices(['.', '[']).map(|(at, _)| at));
        ends.filter(|&end| end > 0).find_map(|end| Some((self.get(&field[..end])?, &field[end..])))
    }

    /// Whether an item fits `name="web"`, `port=80,protocol="TCP"` or `="value"`. A key that it lacks may be a default.
    fn is_selected_by(self, selector: &str) -> bool {
        let verdicts = selector.split(',').filter_map(|condition| {
            let (key, value) = condition.split_once('=').unwrap_or(("name", condition));
            let node = if key.is_empty() { self } else { self.get(key)? };
            Some(node.scalar() == Some(value.trim_matches('"')))
        });
        verdicts.reduce(|all, this| all && this).unwrap_or(false)
    }

    fn step(self, step: &Step) -> Option<Self> {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.item(*index),
        }
    }

    fn written(self) -> &'a Written {
        &self.excerpt.tree().nodes[self.id]
    }

    fn child(self, key: Option<Id>, id: Id) -> Self {
        Self { excerpt: self.excerpt, id: self.excerpt.tree().target(id), key }
    }

    fn all_entries(self, with_merged: bool) -> Vec<(Cow<'a, str>, Self)> {
        let (tree, text) = (self.excerpt.tree(), self.excerpt.text());
        let mut entries = Vec::new();
        for (key, value) in tree.pairs(self.id).take_while(|_| self.style().is_map()) {
            if !is_merge_key(&tree.nodes[key], text) {
                let name = self.child(None, key);
                let name = name.scalar().and_then(|scalar| Typed::of(name.written(), scalar)?.into_key());
                entries.push((name.unwrap_or_default(), self.child(Some(key), value)));
            } else if with_merged {
                let sources = merge_sources(tree, value).into_iter();
                entries.extend(sources.flat_map(|source| self.child(None, source).all_entries(true)));
            }
        }
        entries
    }

    /// The index of its children, if it has many.
    fn index(self) -> Option<&'a Index> {
        let tree = self.excerpt.tree();
        let is_large = |&id: &Id| tree.children(id).nth(FEW).is_some();
        Some(self.id).filter(is_large)?;
        let slots = || (0..tree.nodes.len()).filter(is_large).map(|id| (id, OnceLock::new())).collect();
        Some(self.excerpt.indexes.get_or_init(slots).get(&self.id)?.get_or_init(|| {
            let entries = self.all_entries(true).into_iter();
            Index {
                items: self.items().map(|item| item.id).collect(),
                entries: entries.filter_map(|(name, node)| Some((name.into_owned(), (node.key?, node.id)))).collect(),
            }
        }))
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node({:?} at {})", self.style(), self.span().start)
    }
}
