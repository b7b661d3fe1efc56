//! The keys in a patch that are instructions rather than fields.

use super::error::Error;
use crate::json::{Entries, Json, View};

pub(super) const PATCH: &str = "$patch";
pub(super) const RETAIN_KEYS: &str = "$retainKeys";
pub(super) const SET_ORDER: &str = "$setElementOrder";
pub(super) const DELETE_FROM: &str = "$deleteFromPrimitiveList";

/// What a key of a patch's object asks for.
#[derive(Clone, Copy)]
pub(super) enum Key<'a> {
    Field,
    RetainKeys,
    /// The order of the list of this name.
    SetOrder(&'a str),
    /// Values to take out of the list of this name.
    DeleteFrom(&'a str),
}

impl Key<'_> {
    pub(super) fn read(key: &str) -> Result<Key<'_>, Error> {
        Ok(if key == RETAIN_KEYS {
            Key::RetainKeys
        } else if let Some(rest) = key.strip_prefix(SET_ORDER) {
            Key::SetOrder(rest.strip_prefix('/').ok_or(Error::Directive("setElementOrder list"))?)
        } else if let Some(rest) = key.strip_prefix(DELETE_FROM) {
            Key::DeleteFrom(rest.strip_prefix('/').ok_or(Error::Directive("primitive list"))?)
        } else {
            Key::Field
        })
    }
}

pub(super) fn is_deletion<V: Json>(item: &V) -> bool {
    item[PATCH].as_str() == Some("delete")
}

/// A part of a patch that has nothing to merge into. Every object in it that has a `$patch` is left out whole,
/// even for `replace` (case patch/directive-on-a-map).
pub(super) fn stripped<V: Json>(value: &V) -> Option<V> {
    match value.view() {
        View::Object(map) if map.get(PATCH).is_some() => None,
        View::Object(map) => {
            let kept = map.iter().filter_map(|(key, value)| Some((key.clone(), stripped(value)?)));
            Some(V::from(kept.collect::<V::Map>()))
        }
        View::Array(items) => Some(V::from(items.iter().filter_map(stripped).collect::<Vec<V>>())),
        _ => Some(value.clone()),
    }
}
