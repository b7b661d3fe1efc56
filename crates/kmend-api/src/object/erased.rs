//! What decoding takes out of an object, and a real server still tells apart.
//!
//! kmend normalises an object as it decodes it. A real server holds it in Go's structs until it is stored, where `[]`
//! is not nothing and `1024Mi` is not `1Gi`. Ownership, a few strategies and the commit ask here for that difference.

use kmend_merge::fields::{FieldSet, Path, Step};
use kmend_merge::tree::Value;
use kmend_schema::{ListKind, Shape, Type};

#[derive(Default)]
pub(crate) struct Erased {
    /// The paths of the fields that the type lacks.
    pub(crate) unknown: Vec<String>,
    /// Whether the object had labels before it got its defaults.
    pub(crate) had_labels: bool,
    /// The parts of a custom object's metadata that were written otherwise than they read, as they were written.
    pub(crate) written_metadata: Vec<(&'static str, Value)>,
    /// How a ControllerRevision's `data` is spelt, and whether this update spells it otherwise than it is stored.
    pub(crate) raw_data: Option<RawData>,
    pub(crate) respells_raw_data: bool,
    pub(super) losses: Vec<(Vec<Token>, Loss)>,
}

/// The sorts of JSON text that the real server's updates treat differently.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RawData {
    /// As Go writes what it has parsed.
    Canonical,
    /// As Go copies it, but not as it would write it: its keys are unsorted, say.
    Compact,
    /// Go does not even copy it unchanged.
    Loose,
}

impl RawData {
    /// Its part of a record's spelling.
    pub(crate) fn note(self) -> &'static str {
        match self {
            RawData::Canonical => "",
            RawData::Compact => "data=compact ",
            RawData::Loose => "data=loose ",
        }
    }
}

/// One step of the way to a value.
pub(super) enum Token {
    Name(String),
    Index(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    /// An empty list or map.
    Empty,
    /// A null in a map of bytes, which reads as `""`.
    NullBytes,
    /// A quantity that is stored in other words.
    Spelling,
}

impl Erased {
    /// Whether the field at this dotted path was sent empty, or with an empty list or map or null bytes inside.
    pub(crate) fn has_empty(&self, dotted: &str) -> bool {
        let lies_within = |tokens: &[Token]| {
            let mut tokens = tokens.iter();
            dotted.split('.').all(|name| tokens.next().and_then(Token::name) == Some(name))
        };
        self.losses.iter().any(|(tokens, loss)| *loss != Loss::Spelling && lies_within(tokens))
    }

    /// Whether any list or map was sent empty.
    pub(crate) fn has_any_empty(&self) -> bool {
        self.losses.iter().any(|(_, loss)| *loss == Loss::Empty)
    }

    /// The same as [`has_empty`](Self::has_empty) for the items of the list at this path: the index of each, with the
    /// name of such a field in it.
    pub(crate) fn empty_in_items(&self, dotted: &str) -> impl Iterator<Item = (usize, &str)> {
        self.losses.iter().filter(|(_, loss)| *loss == Loss::Empty).filter_map(move |(tokens, _)| {
            let mut tokens = tokens.iter();
            let lies_within = dotted.split('.').all(|name| tokens.next().and_then(Token::name) == Some(name));
            match (tokens.next(), tokens.next()) {
                (Some(Token::Index(index)), Some(Token::Name(name))) if lies_within => Some((*index, name.as_str())),
                _ => None,
            }
        })
    }

    /// Whether `managedFields` was sent as `[]`, which clears the managers.
    pub(crate) fn clears_managers(&self) -> bool {
        let is_list = |tokens: &[Token]| tokens.iter().map(Token::name).eq([Some("metadata"), Some("managedFields")]);
        self.losses.iter().any(|(tokens, _)| is_list(tokens))
    }

    /// The keys whose bytes were sent as null.
    pub(crate) fn null_bytes(&self) -> impl Iterator<Item = &str> {
        let nulls = self.losses.iter().filter(|(_, loss)| *loss == Loss::NullBytes);
        nulls.filter_map(|(tokens, _)| tokens.last()?.name())
    }

    /// Forgets the null bytes under each key that is in `strings`: a Secret's `stringData` overrides them.
    pub(crate) fn override_bytes(&mut self, strings: &Value) {
        let is_overridden =
            |tokens: &[Token]| tokens.last().and_then(Token::name).is_some_and(|key| strings.get(key).is_some());
        self.losses.retain(|(tokens, loss)| *loss != Loss::NullBytes || !is_overridden(tokens));
    }

    /// The fields of the decoded object that a real server takes for changed, however like the stored ones they look:
    /// null bytes, and atomic lists from which something was erased (case `lists-that-only-look-the-same`).
    pub(crate) fn changed_fields(&self, object: &Value, ty: &Type) -> FieldSet {
        self.losses.iter().filter_map(|(tokens, loss)| changed_field(tokens, *loss, object, ty)).collect()
    }
}

fn changed_field(tokens: &[Token], loss: Loss, mut value: &Value, mut ty: &Type) -> Option<Path> {
    // An atomic struct is owned whole, so the path ends at the first.
    let (mut steps, mut is_whole) = (Vec::new(), false);
    for token in tokens {
        let step = match (ty.shape(), token) {
            (Shape::List(list), _) if list.kind() == ListKind::Atomic => {
                return value.is_array().then(|| steps.into_iter().collect());
            }
            (Shape::List(list), Token::Index(index)) => {
                let step = value[index].step_in(ty)?;
                (value, ty) = (&value[index], list.item());
                step
            }
            (Shape::Object(object), Token::Name(name)) => {
                is_whole |= object.is_atomic();
                (value, ty) = (value.get(name)?, ty.child(name)?);
                Step::field(name)
            }
            _ => return None,
        };
        steps.extend((!is_whole).then_some(step));
    }
    (loss == Loss::NullBytes).then(|| steps.into_iter().collect())
}

impl Token {
    fn name(&self) -> Option<&str> {
        if let Token::Name(name) = self { Some(name) } else { None }
    }
}
