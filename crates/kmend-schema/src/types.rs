//! Types and their shapes.

use std::fmt;

use crate::field::Field;
use crate::link::{Link, Text};
use crate::members::Members;
use crate::name::Name;

/// A node of the type graph. Cloning one is cheap.
#[derive(Clone)]
pub struct Type {
    pub(crate) name: Text,
    pub(crate) index: Option<u16>,
    pub(crate) shape: Shape,
}

/// What a type's values look like.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A string, number or boolean.
    Scalar(Scalar),
    /// A struct, a map, or both at once.
    Object(Object),
    /// A list.
    List(List),
    /// Any JSON. Its lists are replaced whole.
    Any {
        /// Whether its objects too have a single owner, and are replaced whole by server-side apply.
        atomic: bool,
    },
}

/// The kinds of scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scalar {
    /// Text.
    String,
    /// Bytes, written as base64.
    Bytes,
    /// True or false.
    Bool,
    /// A signed integer of 32 bits.
    Int32,
    /// A signed integer of 64 bits.
    Int64,
    /// A floating-point number.
    Float,
    /// An RFC 3339 time, kept to the second.
    Time,
    /// An RFC 3339 time, kept to the microsecond.
    MicroTime,
    /// An amount such as `500m` or `1Gi`.
    Quantity,
    /// A 32-bit integer or a string, such as a port's number or name.
    IntOrString,
    /// A custom resource's string with a `format`. Server-side apply lets any scalar through for it.
    Formatted,
}

/// An object: declared fields, other keys, or both.
#[derive(Clone, Debug)]
pub struct Object {
    pub(crate) members: Members,
    pub(crate) others: Option<Link<Type>>,
    pub(crate) atomic: bool,
}

/// A list, as server-side apply sees it. What a strategic patch does with it is said by its [`Field`].
#[derive(Clone, Debug)]
pub struct List {
    pub(crate) item: Link<Type>,
    pub(crate) kind: ListKind,
    pub(crate) keys: Link<[Text]>,
}

/// How server-side apply merges a list: its `x-kubernetes-list-type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    /// One owner; replaced whole.
    Atomic,
    /// Each value is owned apart.
    Set,
    /// Items are told apart by [`List::keys`], and merged field by field.
    Map,
}

pub(crate) static ANY: Type = Type::unnamed(Shape::Any { atomic: false });

impl Type {
    /// The type of a value that has no schema: objects merge key by key, and lists are replaced.
    pub fn any() -> &'static Type {
        &ANY
    }

    /// The OpenAPI name, such as `io.k8s.api.core.v1.Pod`. Empty for lists, maps and other types written in place.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The last part of the name, such as `Pod`.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// A number for a built-in type's name, which is the same in every release, and below
    /// [`builtin::COUNT`](crate::builtin::COUNT). It changes with kmend's version.
    #[inline]
    pub fn index(&self) -> Option<usize> {
        self.index.map(usize::from)
    }

    /// Whether this is a named type of the [built-in table](crate::builtin), for which a server has a Go struct.
    /// One that was read from a schema at run time is not.
    #[inline]
    pub fn is_built_in(&self) -> bool {
        self.index.is_some()
    }

    /// What the values look like.
    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The declared fields, sorted by name. Empty unless this is an object.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        match &self.shape {
            Shape::Object(object) => object.fields(),
            _ => &[],
        }
    }

    /// The declared field of this name.
    #[inline]
    pub fn field(&self, name: &str) -> Option<&Field> {
        match &self.shape {
            Shape::Object(object) => object.field(name),
            _ => None,
        }
    }

    /// The type of the value under `key`: a declared field's, or a map's values'. `None` if the key is unknown.
    #[inline]
    pub fn child(&self, key: &str) -> Option<&Type> {
        self.field(key).map(Field::ty).or_else(|| self.undeclared())
    }

    /// As [`Type::field`], by the name's index.
    #[doc(hidden)]
    #[inline]
    pub fn field_at(&self, name: &Name) -> Option<&Field> {
        match &self.shape {
            Shape::Object(object) => object.members.find_at(name),
            _ => None,
        }
    }

    /// As [`Type::child`], by the name's index.
    #[doc(hidden)]
    #[inline]
    pub fn child_at(&self, key: &Name) -> Option<&Type> {
        self.field_at(key).map(Field::ty).or_else(|| self.undeclared())
    }

    /// The type of the values under keys that are no declared fields.
    #[doc(hidden)]
    #[inline]
    pub fn undeclared(&self) -> Option<&Type> {
        match &self.shape {
            Shape::Object(object) => object.others(),
            Shape::Any { .. } => Some(self),
            _ => None,
        }
    }

    /// Whether this is a built-in type that has a field of this name in any release.
    pub fn ever_has(&self, field: &str) -> bool {
        self.index().is_some_and(|index| crate::table::ever_has(index, field))
    }

    /// The type of the items, if this can be a list.
    #[inline]
    pub fn item(&self) -> Option<&Type> {
        match &self.shape {
            Shape::List(list) => Some(list.item()),
            Shape::Any { .. } => Some(self),
            _ => None,
        }
    }

    pub(crate) const fn unnamed(shape: Shape) -> Type {
        Type { name: Link::Static(""), index: None, shape }
    }
}

/// Shows the name alone where there is one, because the graph has cycles.
impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() { self.shape.fmt(f) } else { f.write_str(&self.name) }
    }
}

impl Shape {
    pub(crate) fn map(values: Link<Type>, atomic: bool) -> Shape {
        Shape::Object(Object { members: Members::default(), others: Some(values), atomic })
    }
}

impl Object {
    /// The declared fields, sorted by name.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        self.members.all()
    }

    /// The declared field of this name.
    #[inline]
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.members.find(name)
    }

    /// The fields that are [always written](Field::is_always_written), sorted by name.
    #[inline]
    pub fn always_written(&self) -> impl ExactSizeIterator<Item = &Field> {
        self.members.always_written()
    }

    /// The type of the values under undeclared keys. `None` if there may be none.
    #[inline]
    pub fn others(&self) -> Option<&Type> {
        self.others.as_deref()
    }

    /// Whether the object has a single owner, and is replaced whole by server-side apply.
    #[inline]
    pub fn is_atomic(&self) -> bool {
        self.atomic
    }
}

impl List {
    /// The type of the items.
    #[inline]
    pub fn item(&self) -> &Type {
        &self.item
    }

    /// How server-side apply merges it.
    #[inline]
    pub fn kind(&self) -> ListKind {
        self.kind
    }

    /// The fields that tell the items of a [`ListKind::Map`] apart, in the schema's order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.keys.iter().map(|key| &**key)
    }
}
