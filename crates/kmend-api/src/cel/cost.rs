//! What a call costs as it runs, where that differs from the estimate's rule in [`Cost::of`].

use cel::common::ast::operators;

use super::library::{Cost, NEW_LIST, tenths};
use super::tree::{Kind, Node};
use super::value::Val;

const CONVERSIONS: [&str; 10] =
    ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"];

/// The cost of a call with these arguments.
pub(super) fn of_call(name: &str, cost: Cost, args: &[Val]) -> u64 {
    let size = |at: usize| args.get(at).map_or(0, Val::weight);
    let count = |at: usize| args.get(at).and_then(|arg| arg.int().ok()).map(|count| count.max(0).unsigned_abs());
    match cost {
        Cost::Slice => count(2).unwrap_or(0).min(size(0)).saturating_sub(count(1).unwrap_or(0)) + NEW_LIST,
        Cost::Range => count(0).unwrap_or(0) + NEW_LIST,
        Cost::Rebuild => size(0).saturating_mul(count(1).unwrap_or(1)).saturating_add(NEW_LIST),
        Cost::Square(_) => of_comparing(&args[0]),
        Cost::Affix => tenths(size(0), 1),
        Cost::Each => traversal(&args[0]),
        Cost::Scan(_) if matches!(name, "indexOf" | "lastIndexOf") => traversal(&args[0]),
        Cost::Join => {
            let items = args[0].pairs().into_iter().flatten().filter_map(|(_, item)| item.ok());
            tenths(items.map(|item| item.weight()).sum::<u64>() + size(1) * size(0).saturating_sub(1), 2)
        }
        Cost::Validate => tenths(size(1) + 1, 1) * pattern_length(&args[0]).div_ceil(4),
        _ => cost.of(size),
    }
}

/// The cost of `sort` and `distinct`, for which the server takes each item to be compared with each.
pub(super) fn of_comparing(list: &Val) -> u64 {
    let first = list.list().ok().and_then(|list| list.get(0)?.ok());
    let each = if first.is_some_and(|first| matches!(first.type_name(), "string" | "bytes")) { 2.1 } else { 2.0 };
    ((list.weight().saturating_mul(list.weight()) as f64 * each) as u64).saturating_add(NEW_LIST)
}

/// Whether the server prices this function by its overload. It then takes one unit for a call whose overload the
/// checker could not tell, as when an argument is a field of an admission request's object.
pub(super) fn goes_by_overload(name: &str) -> bool {
    name.starts_with(['_', '@']) || CONVERSIONS.contains(&name)
}

/// Whether a call is free, since the server has prepared it: it converts a constant, or looks into a constant list.
pub(super) fn is_prepared(name: &str, args: &[Node]) -> bool {
    match args {
        [only] => is_constant(only) && CONVERSIONS.contains(&name),
        [_, Node { kind: Kind::List(items), .. }] if name == operators::IN => {
            items.iter().all(|item| matches!(item.value.kind, Kind::Literal(_)))
        }
        _ => false,
    }
}

/// Whether the server works this out once, as it compiles.
pub(super) fn is_constant(node: &Node) -> bool {
    match &node.kind {
        Kind::Literal(_) | Kind::Pattern(_) | Kind::TypeName(_) => true,
        Kind::List(items) => items.iter().all(|item| is_constant(&item.value)),
        Kind::Map(entries) => entries.iter().all(|(key, entry)| is_constant(key) && is_constant(&entry.value)),
        Kind::Call { name, args, .. } => CONVERSIONS.contains(name) && is_constant(&args[0]),
        _ => false,
    }
}

/// A tenth of each string's bytes, and one for any other value. A list in a list counts by its length.
fn traversal(value: &Val) -> u64 {
    let own = |value: &Val| {
        if matches!(value.type_name(), "string" | "bytes") { value.weight() / 10 } else { value.weight() }
    };
    match value {
        Val::List(list) => list.iter().flatten().map(|item| own(&item)).sum(),
        other => own(other),
    }
}

/// How long the server takes the regular expression of a named format to be.
fn pattern_length(format: &Val) -> u64 {
    match format {
        Val::Format("dns1123Subdomain" | "dns1123SubdomainPrefix" | "qualifiedName") => 60,
        Val::Format("labelValue") => 40,
        Val::Format("uri") => 1103,
        Val::Format("uuid") => 70,
        Val::Format("byte") => 84,
        Val::Format("date" | "datetime") => 71,
        _ => 30,
    }
}
