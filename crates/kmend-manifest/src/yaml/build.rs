//! From a [`Tree`] to a value: types scalars, expands aliases and merge keys.

use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::problem::line_index;
use super::typing::{Typed, is_merge_key};
use crate::duplicate::Duplicates;
use crate::error::{Error, ErrorKind, MAX_DEPTH};
use crate::number::through_json;
use crate::path::Step;
use crate::tree::{Content, Id, Tag, Tree, Written};

/// How many bytes aliases may add to a document.
pub(crate) const MAX_EXPANSION: usize = 16 << 20;

/// What a copied node counts for, beyond its text. A map takes far more room than it does to write.
const NODE_WEIGHT: usize = 8;
const MAP_WEIGHT: usize = 64;

pub(crate) struct Builder<'a> {
    text: &'a str,
    tree: &'a Tree,
    /// Keeps what Kubernetes would change: keys stay as written, and numbers keep their types.
    pub faithful: bool,
    /// How many bytes aliases may still add.
    pub allowance: usize,
    /// Where to note repeated keys, if anyone asks.
    pub duplicates: Option<Duplicates>,
    /// Whether a key was repeated, or was not read as a string.
    pub altered_keys: bool,
    /// The outermost alias that is being expanded.
    expanding: Option<Id>,
    visited: usize,
    copied: usize,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(text: &'a str, tree: &'a Tree) -> Self {
        let allowance = MAX_EXPANSION;
        Self {
            text,
            tree,
            faithful: false,
            allowance,
            duplicates: None,
            altered_keys: false,
            expanding: None,
            visited: 1,
            copied: 0,
        }
    }

    pub(crate) fn build(&mut self) -> Result<Value, Error> {
        self.value(self.tree.root(), 0)
    }

    fn value(&mut self, id: Id, depth: usize) -> Result<Value, Error> {
        let node = self.visit(id, depth)?;
        match node.content {
            Content::Alias(target) => self.expand(id, |builder| builder.value(target, depth)),
            Content::Children(_) if node.style.is_list() => self.list(id, depth),
            Content::Children(_) => {
                let mut map = Map::new();
                self.fill(&mut map, id, depth)?;
                Ok(Value::Object(map))
            }
            Content::Verbatim | Content::Text(_) => self.scalar(node),
        }
    }

    fn list(&mut self, id: Id, depth: usize) -> Result<Value, Error> {
        let mut items = Vec::with_capacity(self.tree.children(id).count());
        for item in self.tree.children(id) {
            let known = self.duplicates_so_far();
            items.push(self.value(item, depth + 1)?);
            self.place_duplicates(known, || Step::Index(items.len() - 1));
        }
        Ok(Value::Array(items))
    }

    /// Writes a map's entries in their order, so a `<<` overwrites the keys before it (case yaml/merge-keys).
    fn fill(&mut self, map: &mut Map<String, Value>, id: Id, depth: usize) -> Result<(), Error> {
        for (key, value) in self.tree.pairs(id) {
            if is_merge_key(&self.tree.nodes[key], self.text) {
                self.merge(map, value, depth)?;
                continue;
            }
            let entry = map.entry(self.key(key, value)?);
            let known = self.duplicates_so_far();
            let built = self.value(value, depth + 1)?;
            if matches!(entry, Entry::Occupied(_)) {
                self.note_duplicate(key, value);
            }
            self.place_duplicates(known, || Step::Key(entry.key().clone()));
            *entry.or_insert(Value::Null) = built;
        }
        Ok(())
    }

    fn merge(&mut self, map: &mut Map<String, Value>, sources: Id, depth: usize) -> Result<(), Error> {
        for source in merge_sources(self.tree, sources) {
            let target = self.tree.target(source);
            if !self.tree.nodes[target].style.is_map() {
                return Err(self
                    .fault(&self.tree.nodes[source], "`<<` copies a map or a list of maps, and this is neither")
                    .with_hint("give it an alias of a map, or write the key as \"<<\"")
                    .with_wire("yaml: map merge requires map or sequence of maps as the value"));
            }
            self.visit(source, depth + 1)?;
            if source == target {
                self.fill(map, target, depth + 1)?;
            } else {
                self.expand(source, |builder| {
                    builder.visit(target, depth + 1)?;
                    builder.fill(map, target, depth + 1)
                })?;
            }
        }
        Ok(())
    }

    fn key(&mut self, id: Id, value: Id) -> Result<String, Error> {
        let node = self.visit(id, 0)?;
        if let Content::Alias(target) = node.content {
            return self.expand(id, |builder| builder.key(target, value));
        }
        match node.scalar(self.text) {
            None => Err(self.collection_as_key(id)),
            Some(text) if self.faithful => Ok(text.to_owned()),
            Some(_) => {
                let typed = self.typed(node)?;
                self.altered_keys |= !matches!(typed, Typed::Str(_));
                typed.into_key().map(String::from).ok_or_else(|| self.unfit_key(node, value))
            }
        }
    }

    fn scalar(&self, node: &'a Written) -> Result<Value, Error> {
        Ok(match self.typed(node)? {
            Typed::Null => Value::Null,
            Typed::Bool(truth) => truth.into(),
            Typed::Int(int) => int.into(),
            Typed::Str(text) => text.into(),
            Typed::Float(float) if !float.is_finite() => return Err(self.not_finite(node, float)),
            Typed::Unsigned(int) if self.faithful => int.into(),
            Typed::Float(float) if self.faithful => float.into(),
            Typed::Unsigned(int) => (int as f64).into(),
            Typed::Float(float) => through_json(float),
        })
    }

    #[inline]
    fn typed(&self, node: &'a Written) -> Result<Typed<'a>, Error> {
        let text = node.scalar(self.text).unwrap_or_default();
        Typed::of(node, text).ok_or_else(|| self.unfit_tag(node, text))
    }

    fn expand<T>(&mut self, alias: Id, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let outer = self.expanding;
        self.expanding = outer.or(Some(alias));
        let result = read(self);
        self.expanding = outer;
        result
    }

    /// Counts a node against the limits.
    #[inline]
    fn visit(&mut self, id: Id, depth: usize) -> Result<&'a Written, Error> {
        let node = &self.tree.nodes[id];
        self.visited += 1;
        if depth >= MAX_DEPTH && matches!(node.content, Content::Children(_)) {
            return Err(Error::too_deep(self.text, self.tree.nodes[self.expanding.unwrap_or(id)].span.start));
        }
        if let Some(alias) = self.expanding {
            self.count_copy(node, &self.tree.nodes[alias])?;
        }
        Ok(node)
    }

    fn count_copy(&mut self, node: &Written, alias: &Written) -> Result<(), Error> {
        self.copied += 1;
        let weight = if node.style.is_map() { MAP_WEIGHT } else { NODE_WEIGHT };
        let left = self.allowance.checked_sub(weight + node.scalar(self.text).map_or(0, str::len));
        self.allowance = left.unwrap_or(0);
        // Kubernetes' own rule: copies may be 99% of a small document's nodes, falling to 10% of a huge one's.
        let largeness = (self.visited.clamp(400_000, 4_000_000) - 400_000) as f64 / 3_600_000.0;
        let cause = if self.visited > 1000 && self.copied as f64 / self.visited as f64 > 0.99 - 0.89 * largeness {
            "aliases make up too much of this document"
        } else if left.is_none() {
            "aliases expand the text by more than 16 MiB"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Limit, self.text, alias.span.start, cause)
            .with_hint("use fewer aliases of large or aliased values")
            .with_wire("yaml: document contains excessive aliasing"))
    }

    fn duplicates_so_far(&self) -> usize {
        self.duplicates.as_ref().map_or(0, Duplicates::len)
    }

    #[inline]
    fn place_duplicates(&mut self, known: usize, step: impl Fn() -> Step) {
        if let Some(duplicates) = &mut self.duplicates {
            duplicates.lie_under(known, step);
        }
    }

    fn note_duplicate(&mut self, key: Id, value: Id) {
        let (text, tree) = (self.text, self.tree);
        self.altered_keys = true;
        if let Some(duplicates) = &mut self.duplicates {
            duplicates.note(|| {
                let line = line_index(text, tree.nodes[value].span.start) + 1;
                Some(format!("line {line}: key {} already set in map", go_syntax(text, tree, key, 0)))
            });
        }
    }

    fn fault(&self, node: &Written, cause: &'static str) -> Error {
        Error::new(ErrorKind::Value, self.text, node.span.start, cause)
    }

    fn collection_as_key(&self, id: Id) -> Error {
        let node = &self.tree.nodes[id];
        let error = if node.style.is_map() && self.text[..node.span.start].ends_with('{') {
            Error::new(ErrorKind::Value, self.text, node.span.start - 1, "`{{` starts a map whose key is a map")
                .with_hint("render the template first, or put the value in quotes")
        } else {
            self.fault(node, "a list or a map cannot be a key").with_hint("put the key in quotes")
        };
        error.with_wire(format!("yaml: invalid map key: {}", go_syntax(self.text, self.tree, id, 0)))
    }

    fn unfit_key(&self, node: &'a Written, value: Id) -> Error {
        let (cause, key) = match self.typed(node) {
            Ok(Typed::Unsigned(int)) => {
                ("this key is read as a number, and is too large", format!("uint64, key: {int:#x}"))
            }
            _ => ("this key is read as null", "%!s(<nil>), key: <nil>".to_owned()),
        };
        let wire = format!("unsupported map key of type: {key}, value: {}", go_syntax(self.text, self.tree, value, 0));
        self.fault(node, cause).with_hint("put the key in quotes").with_wire(wire)
    }

    fn unfit_tag(&self, node: &Written, text: &str) -> Error {
        let error = self.fault(node, "this value does not fit its tag").with_hint("correct the value, or drop the tag");
        let found = match Typed::guess(text) {
            Typed::Null => "null",
            Typed::Bool(_) => "bool",
            Typed::Int(_) | Typed::Unsigned(_) => "int",
            Typed::Float(_) => "float",
            Typed::Str(_) => "str",
        };
        error.with_wire(match node.tag.unwrap_or(Tag::Str) {
            Tag::Binary => "yaml: !!binary value contains invalid base64 data".to_owned(),
            tag => format!("yaml: cannot decode !!{found} `{text}` as a !!{}", format!("{tag:?}").to_lowercase()),
        })
    }

    fn not_finite(&self, node: &Written, float: f64) -> Error {
        let name = if float.is_nan() { "NaN".to_owned() } else { format!("{float:+}").replace('i', "I") };
        self.fault(node, "this is read as infinity or not-a-number, which JSON cannot hold")
            .with_hint("put the value in quotes")
            .with_wire(format!("json: unsupported value: {name}"))
    }
}

/// The maps that a `<<` copies, in the order of copying: the first of a list comes last, and so wins.
pub(crate) fn merge_sources(tree: &Tree, value: Id) -> Vec<Id> {
    let mut sources = if tree.nodes[value].style.is_list() { tree.children(value).collect() } else { vec![value] };
    sources.reverse();
    sources
}

/// A node as Go's `%#v` shows it in a message, cut short where it is large.
fn go_syntax(text: &str, tree: &Tree, id: Id, depth: usize) -> String {
    const WIDEST: usize = 8;
    let id = tree.target(id);
    let node = &tree.nodes[id];
    let inner = |id| go_syntax(text, tree, id, depth + 1);
    match node.scalar(text).map(|text| Typed::of(node, text).unwrap_or(Typed::Str(text.into()))) {
        Some(Typed::Null) => if depth == 0 { "<nil>" } else { "interface {}(nil)" }.to_owned(),
        Some(Typed::Str(text)) => format!("{:?}", text.chars().take(256).collect::<String>()),
        Some(Typed::Unsigned(int)) => format!("{int:#x}"),
        Some(other) => other.into_key().unwrap_or_default().into_owned(),
        None if depth > 2 => "...".to_owned(),
        None if node.style.is_list() => {
            format!("[]interface {{}}{{{}}}", tree.children(id).take(WIDEST).map(inner).collect::<Vec<_>>().join(", "))
        }
        None => {
            let entries = tree.pairs(id).take(WIDEST).map(|(key, value)| format!("{}:{}", inner(key), inner(value)));
            format!("map[interface {{}}]interface {{}}{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}
