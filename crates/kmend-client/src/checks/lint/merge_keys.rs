//! A `<<` that comes after a key that it also brings. YAML lets the key win, and kubectl does not.

use std::collections::HashSet;

use kmend_manifest::Node;

use super::keys::differ;
use crate::checks::finding::Finding;
use crate::source::Origin;

/// The keys of one map whose values are lost in that way.
pub(super) fn overwritten(origin: &Origin, map: Node) -> Vec<Finding> {
    let written = map.written_entries();
    let own: HashSet<usize> = written.iter().map(|(_, value)| value.position().offset).collect();
    let finding = |name: &str, value: Node| {
        let kept = map.get(name).filter(|kept| !own.contains(&kept.position().offset) && differ(value, *kept))?;
        let line = kept.position().line;
        let message =
            format!("the `<<` after `{name}` brings that key from line {line}, so this value is silently lost");
        let finding = Finding::warning("merge-key-overwrites", message).with_fix("put `<<` first");
        Some(Finding { loses_text: true, ..finding.at(origin.source.place(value.position())) })
    };
    written.iter().filter_map(|(name, value)| finding(name, *value)).collect()
}
