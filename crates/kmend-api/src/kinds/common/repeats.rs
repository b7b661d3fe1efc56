//! What comes twice: the items of a list, and the faults of an update.

use std::collections::HashSet;
use std::hash::Hash;

use crate::validation::At;

/// The items of a list whose key an earlier item has too.
pub(crate) fn repeats<'a, Key: Eq + Hash>(list: At<'a>, key: impl Fn(At<'a>) -> Key) -> impl Iterator<Item = At<'a>> {
    let mut seen = HashSet::new();
    list.items().filter(move |item| list.len() > 1 && !seen.insert(key(*item)))
}

/// No string may be in a list twice.
pub(crate) fn distinct(list: At) {
    repeats(list, At::str).for_each(At::duplicate);
}

/// No two items of a list may agree in a field.
pub(crate) fn distinct_in(list: At, name: &'static str) {
    repeats(list, |item| item.field(name).str()).for_each(|item| item.field(name).duplicate());
}

/// Runs a rule, which an update of many kinds meets twice. The server then lists each of its faults twice.
pub(crate) fn twice_on_update(field: At, rule: impl Fn(At)) {
    let before = field.faults();
    rule(field);
    if field.is_update() && field.faults() > before {
        rule(field);
    }
}
