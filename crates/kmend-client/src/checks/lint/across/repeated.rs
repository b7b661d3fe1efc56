//! Objects that a build holds twice.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Index, name_of};
use crate::checks::finding::Finding;
use crate::checks::lint::file::group_kind;
use crate::checks::lint::unknown::is_unknown;
use crate::input::manifest::Manifest;

pub(super) fn find(manifests: &[&Manifest], index: &Index) -> Vec<Finding> {
    let mut seen = HashMap::new();
    let repeated = manifests.iter().filter_map(|&manifest| {
        let Manifest { object, origin } = manifest;
        let ((group, kind), name) = (group_kind(object), Some(name_of(object)).filter(|name| !name.is_empty())?);
        let namespace = index.namespace_of(object);
        let earlier = seen.insert((group, kind, namespace, name), manifest)?;
        let place = earlier.origin.place_of("metadata.name");
        let there = if Arc::ptr_eq(&place.source, &origin.source) {
            format!("on line {}", place.line)
        } else if earlier.object == *object || is_unknown(name) || is_unknown(namespace) {
            // Files that can each be applied alone often repeat their Namespace, and nothing is lost by that.
            return None;
        } else {
            format!("at {}:{}", place.source.name(), place.line)
        };
        let message = format!("the {kind} `{name}` is already {there}, and this one overwrites it");
        let finding = Finding::warning("repeated-object", message).with_fix("rename one, or join the two");
        Some(finding.at(origin.place_of("metadata.name")))
    });
    repeated.collect()
}
