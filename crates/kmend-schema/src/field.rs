//! A struct's fields.

use serde_json::Value;

use crate::link::{Link, Text};
use crate::name::Name;
use crate::types::Type;

/// One declared field of an object.
///
/// The facts that come from Go (pointer, `omitempty`, `omitzero`, position, protobuf) and the allowed values are known
/// for the built-in table alone.
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) name: Name,
    pub(crate) ty: Link<Type>,
    pub(crate) flags: u8,
    pub(crate) position: u8,
    pub(crate) merge_key: Option<Text>,
    pub(crate) default: Option<Text>,
    pub(crate) protobuf: Box<[u32]>,
    pub(crate) allowed: Box<[&'static str]>,
    pub(crate) gates: &'static str,
}

pub(crate) const REQUIRED: u8 = 1;
pub(crate) const POINTER: u8 = 1 << 1;
pub(crate) const OMIT_EMPTY: u8 = 1 << 2;
pub(crate) const OMIT_ZERO: u8 = 1 << 3;
pub(crate) const MERGE: u8 = 1 << 4;
pub(crate) const RETAIN_KEYS: u8 = 1 << 5;
pub(crate) const REPLACE: u8 = 1 << 6;

impl Field {
    /// The name in JSON.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name as a key of the write path's trees.
    #[doc(hidden)]
    #[inline]
    pub fn key(&self) -> &Name {
        &self.name
    }

    /// The type of the value.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Whether the schema lists the field as required.
    pub fn is_required(&self) -> bool {
        self.flags & REQUIRED != 0
    }

    /// The schema's default. Server-side apply fills a list item's missing key with it.
    /// Most defaults of built-in types are applied by the server's code, and are not found here.
    pub fn default(&self) -> Option<Value> {
        serde_json::from_str(self.default.as_deref()?).ok()
    }

    /// The values that the field may take, if the schema lists them.
    pub fn allowed_values(&self) -> &[&str] {
        &self.allowed
    }

    /// Whether a strategic patch merges this list instead of replacing it.
    pub fn patch_merges(&self) -> bool {
        self.flags & MERGE != 0
    }

    /// The field by which a strategic patch tells this list's items apart.
    pub fn merge_key(&self) -> Option<&str> {
        self.merge_key.as_deref()
    }

    /// Whether a strategic patch that changes this object, or an item of this list, carries `$retainKeys`.
    pub fn patch_retains_keys(&self) -> bool {
        self.flags & RETAIN_KEYS != 0
    }

    /// Whether a strategic patch replaces this object instead of merging it.
    pub fn patch_replaces(&self) -> bool {
        self.flags & REPLACE != 0
    }

    /// Whether Go holds the value behind a pointer, and so tells a zero from no value.
    #[inline]
    pub fn is_pointer(&self) -> bool {
        self.flags & POINTER != 0
    }

    /// Whether Go leaves out an empty value. A struct never counts as empty.
    #[inline]
    pub fn omits_empty(&self) -> bool {
        self.flags & OMIT_EMPTY != 0
    }

    /// Whether Go leaves out a zero value, even a struct.
    #[inline]
    pub fn omits_zero(&self) -> bool {
        self.flags & OMIT_ZERO != 0
    }

    /// The field's place in its Go struct, which is the order in which Go writes JSON.
    pub fn position(&self) -> usize {
        self.position.into()
    }

    /// The protobuf field number, after those of the messages that JSON inlines. Empty if protobuf lacks the field.
    pub fn protobuf_numbers(&self) -> &[u32] {
        &self.protobuf
    }

    /// The names of the feature gates that Kubernetes' source gives for the field. Some have long been on for good.
    pub fn feature_gates(&self) -> impl Iterator<Item = &str> {
        self.gates.split_terminator(',')
    }

    pub(crate) fn plain(name: &str, ty: Link<Type>) -> Field {
        let (name, (protobuf, allowed)) = (Name::new(name), Default::default());
        Field { name, ty, flags: 0, position: 0, merge_key: None, default: None, protobuf, allowed, gates: "" }
    }
}
