//! Fields that their parent does not have: misspelt, or at the wrong indentation.

use kmend_schema::{Field, Type};
use serde_json::Value;

use super::shape;
use super::walk::Spot;
use crate::checks::finding::Finding;
use crate::json::entries;
use crate::suggestion::{folded, nearest};

/// How far away a field's home may be. A level counts 1, or 2 if the file does not have it yet.
const FARTHEST: usize = 5;

/// Where a field would be known.
struct Home {
    distance: usize,
    path: String,
    /// Whether the stray lies inside it.
    encloses: bool,
    /// Whether the file has it.
    is_written: bool,
}

/// The finding for a key that its parent's type lacks.
pub(super) fn unknown_field(spot: &Spot) -> Finding {
    let Some(parent) = spot.parent else { return Finding::error("unknown-field", "unknown field") };
    if spot.key.contains('\u{A0}') {
        let message =
            format!("the key `{}` has a no-break space (U+00A0), which YAML takes for a letter", spot.key.trim());
        return Finding::error("unknown-field", message).with_fix("type plain spaces instead").at(spot.key_place());
    }
    let fields = parent.ty.map_or(&[][..], Type::fields);
    let is_free = |field: &&Field| parent.value.get(field.name()).is_none();
    let suits = |field: &&Field| shape::fits(field.ty(), spot.value);
    let likely = nearest(spot.key, fields.iter().filter(is_free).filter(suits).map(Field::name));
    if likely.is_none()
        && let Some(finding) = misplaced(spot, FARTHEST)
    {
        return finding;
    }
    let finding = Finding::error("unknown-field", format!("{} has no field `{}`", describe(&parent.path()), spot.key))
        .at(spot.key_place());
    match likely.or_else(|| nearest(spot.key, fields.iter().map(Field::name))) {
        Some(name) if likely.is_some() && folded(name) == folded(spot.key) => {
            let spelling = if spot.is_in_json() { format!("\"{name}\"") } else { name.to_owned() };
            finding.with_fix(format!("write `{name}`")).rewriting(spot.node().and_then(|node| node.key()), spelling)
        }
        Some(name) => finding.with_fix(format!("did you mean `{name}`?")),
        None if fields.len() <= 8 => finding
            .with_fix(format!("its fields are {}", fields.iter().map(Field::name).collect::<Vec<_>>().join(", "))),
        None => finding.with_fix("drop it; `kmend explain` lists the fields that there are"),
    }
}

/// The finding for a field that was indented into a map of strings, as `annotations` into `labels`.
pub(super) fn swallowed_field(spot: &Spot) -> Option<Finding> {
    let is_entry = spot.field.is_none() && spot.index.is_none();
    (is_entry && (spot.value.is_object() || spot.value.is_array())).then(|| misplaced(spot, 2)).flatten()
}

fn describe(path: &str) -> &str {
    if path.is_empty() { "the top level" } else { path }
}

fn misplaced(spot: &Spot, farthest: usize) -> Option<Finding> {
    let mut homes = Vec::new();
    let parents = spot.lineage().skip(1).filter(|parent| parent.value.is_object());
    for (distance, parent) in parents.enumerate().take(farthest + 1) {
        let start = Home { distance, path: parent.path(), encloses: true, is_written: true };
        search(spot, parent.ty?, Some(parent.value), start, farthest, &mut homes);
    }
    // Of homes that are equally near, the one written last above the field is where it was meant to go.
    let line = |path: &str| spot.subject.place_of(path).map_or(0, |place| place.line);
    let here = spot.key_place().map_or(0, |place| place.line);
    let home = homes.into_iter().min_by_key(|home| (home.distance, here.wrapping_sub(line(&home.path))))?;

    let (key, from, to) = (spot.key, spot.parent?.path(), describe(&home.path));
    let fix = match line(&home.path) {
        _ if home.encloses => "indent it less, to line up with the other keys there".to_owned(),
        0 => "move it there".to_owned(),
        line if home.is_written => format!("move it into the map that starts on line {line}"),
        _ => "add that map, and move it there".to_owned(),
    };
    let message = format!("`{key}` belongs in {to}, not in {}", describe(&from));
    Some(Finding::error("misplaced-field", message).with_fix(fix).at(spot.key_place()))
}

/// Gathers the homes at or below an object of type `ty`, which the file has if there is a `value`.
fn search(stray: &Spot, ty: &Type, value: Option<&Value>, here: Home, farthest: usize, homes: &mut Vec<Home>) {
    let written = |name: &str| value.and_then(|value| value.get(name));
    for field in ty.fields().iter().filter(|field| !matches!(field.name(), "status" | "managedFields")) {
        let (name, below) = (field.name(), written(field.name()));
        let distance = here.distance + if below.is_some() { 1 } else { 2 };
        let inner = field.ty().item().unwrap_or(field.ty());
        if distance > farthest || inner.fields().is_empty() {
            continue;
        }
        let mut path = if here.path.is_empty() { name.to_owned() } else { format!("{}.{name}", here.path) };
        let items = below.map_or(&[][..], entries);
        if field.ty().item().is_some() {
            path += &format!("[{}]", items.len().saturating_sub(1));
        }
        let home = Home { distance, path, encloses: false, is_written: below.is_some() };
        search(stray, inner, items.last().or(below), home, farthest, homes);
    }
    let takes_it = ty.field(stray.key).is_some_and(|field| shape::fits(field.ty(), stray.value));
    if takes_it && written(stray.key).is_none_or(Value::is_null) {
        homes.push(here);
    }
}
