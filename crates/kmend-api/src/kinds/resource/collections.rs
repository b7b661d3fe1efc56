//! How this group checks its lists and maps, and where it reports their faults.

use std::borrow::Cow;

use crate::kinds::common::forms::at_most;
use crate::kinds::common::repeats::repeats;
use crate::validation::At;

/// Checks a list's length and its items. From 1.35, a list that is too long has that fault alone.
pub(super) fn bounded<'a>(list: At<'a>, limit: usize, rule: impl FnMut(At<'a>)) -> At<'a> {
    if list.release().minor() >= 35 { at_most(list, limit).each(rule) } else { list.each(rule).max_items(limit) }
}

/// No two items may agree in a field. From 1.35, the fault is the item's rather than the field's.
pub(super) fn distinct_by(list: At, name: &'static str) {
    for item in repeats(list, |item| item.field(name).str()) {
        let key = item.field(name);
        if list.release().minor() >= 35 { key.reported_at(item) } else { key }.duplicate();
    }
}

/// Checks the keys and values of a map. A path shows at most `width` bytes of a key, and from 1.36 a key's own fault is
/// the map's.
pub(super) fn entries<'a>(map: At<'a>, width: usize, key_rule: fn(At, &str), rule: impl Fn(At<'a>)) {
    for (key, value) in map.entries() {
        let at_map = value.reported_at(map);
        let value = at_map.under_key(&shortened(key, width));
        key_rule(if map.release().minor() >= 36 { at_map } else { value }, key);
        rule(value);
    }
}

/// Both ends of a text that is too long, with an ellipsis between them.
fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width {
        return text.into();
    }
    let (bytes, tail) = (text.as_bytes(), (width - 3) / 2);
    let ends = [&bytes[..width - 3 - tail], &bytes[bytes.len() - tail..]];
    ends.map(String::from_utf8_lossy).join("...").into()
}
