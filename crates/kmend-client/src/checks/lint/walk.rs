//! A walk through an object, beside its type and its text.

use kmend_manifest::{Node, Step, Style};
use kmend_schema::{Field, Type};
use serde_json::Value;

use super::unknown::Unknown;
use crate::object::resource::schemaless;
use crate::source::{Origin, Place};

/// A message quotes no more of a value than this many characters.
const LONGEST_QUOTE: usize = 40;

/// An object under examination.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub object: &'a Value,
    pub ty: &'a Type,
    pub origin: Option<&'a Origin>,
    /// Whether its values must stay out of messages.
    pub masked: bool,
    /// Which of its values are only stand-ins.
    pub unknown: Option<&'a Unknown>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(object: &'a Value, ty: Option<&'a Type>, origin: Option<&'a Origin>) -> Self {
        Subject { object, ty: ty.unwrap_or(schemaless()), origin, masked: object["kind"] == "Secret", unknown: None }
    }

    /// Whether what the server says of a field may be due to a value that is not known yet. `""` is the whole object.
    pub(super) fn is_in_doubt(&self, field: &str) -> bool {
        self.unknown.is_some_and(|unknown| unknown.bears_on(field))
    }

    /// Whether it is of a built-in kind with this name.
    pub(super) fn is(&self, kind: &str) -> bool {
        self.ty.short_name() == kind && self.object["kind"] == kind
    }

    /// The key of a field such as `metadata.name`, or of the nearest thing that was written.
    pub(super) fn place_of(&self, field: &str) -> Option<Place> {
        self.origin.map(|origin| origin.source.place(origin.written.root().locate(field).position()))
    }

    /// Visits every value, parents first. It does not enter one that has no type.
    pub(super) fn walk(&self, visit: &mut dyn FnMut(&Spot)) {
        Spot { subject: self, value: self.object, ty: Some(self.ty), field: None, parent: None, key: "", index: None }
            .walk(visit);
    }
}

/// A value within a [`Subject`].
pub(super) struct Spot<'a> {
    pub subject: &'a Subject<'a>,
    pub value: &'a Value,
    /// `None` if its parent's type has no such field.
    pub ty: Option<&'a Type>,
    pub field: Option<&'a Field>,
    pub parent: Option<&'a Spot<'a>>,
    /// Its key. An item has that of its list.
    pub key: &'a str,
    pub index: Option<usize>,
}

impl<'a> Spot<'a> {
    fn walk(&self, visit: &mut dyn FnMut(&Spot)) {
        visit(self);
        let (Some(ty), parent) = (self.ty, Some(self)) else { return };
        match (self.value, ty.item()) {
            (Value::Object(map), _) if super::shape::fits(ty, self.value) => {
                for (key, value) in map {
                    let field = ty.field(key);
                    let ty = field.map(Field::ty).or_else(|| ty.child(key));
                    Spot { subject: self.subject, value, ty, field, parent, key, index: None }.walk(visit);
                }
            }
            (Value::Array(items), ty @ Some(_)) => {
                for (index, value) in items.iter().enumerate() {
                    Spot { value, ty, field: None, parent, index: Some(index), ..*self }.walk(visit);
                }
            }
            _ => {}
        }
    }

    /// Itself, its parent, and so on up to the object.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Spot<'a>> {
        std::iter::successors(Some(self), |spot| spot.parent)
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        let step = |spot: &Spot| spot.index.map_or_else(|| spot.key.into(), Step::Index);
        let mut steps: Vec<Step> = self.lineage().filter(|spot| spot.parent.is_some()).map(step).collect();
        steps.reverse();
        steps
    }

    pub(super) fn path(&self) -> String {
        Step::join(&self.steps())
    }

    /// The name of the built-in type that it lies in, such as `ObjectMeta`. Empty in a custom resource's own fields.
    pub(super) fn owner(&self) -> &'a str {
        self.lineage()
            .skip(1)
            .filter_map(|spot| spot.ty)
            .map(Type::short_name)
            .find(|name| !name.is_empty())
            .unwrap_or("")
    }

    pub(super) fn node(&self) -> Option<Node<'a>> {
        self.subject.origin?.written.root().at(&self.steps())
    }

    /// Its text, if that has neither quotes nor a tag.
    pub(super) fn bare_text(&self) -> Option<&'a str> {
        self.node().filter(|node| node.style() == Style::Plain && !node.is_tagged())?.scalar()
    }

    /// Whether it was written in JSON's manner, where octal and bare words are not to be had.
    pub(super) fn is_in_json(&self) -> bool {
        self.node().and_then(Node::key).is_some_and(|key| key.style() == Style::DoubleQuoted)
    }

    /// Where its value is.
    pub(super) fn place(&self) -> Option<Place> {
        self.subject.origin.map(|origin| origin.place(origin.written.root().nearest(&self.steps())))
    }

    /// Where its key is.
    pub(super) fn key_place(&self) -> Option<Place> {
        self.subject.origin.map(|origin| origin.source.place(origin.written.root().nearest(&self.steps()).position()))
    }

    /// Text from its value, in backticks for a message. It is `None` if it is long or secret.
    pub(super) fn quote(&self, text: &str) -> Option<String> {
        let is_secret = self.subject.masked
            && match &self.steps()[..] {
                [Step::Key(top), Step::Key(key), ..] if top == "metadata" => key != "labels" && key != "name",
                _ => true,
            };
        (!is_secret && text.len() <= LONGEST_QUOTE && !text.contains('\n')).then(|| format!("`{text}`"))
    }
}
