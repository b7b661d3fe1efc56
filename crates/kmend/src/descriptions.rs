//! The descriptions of built-in types and their fields, which `build.rs` takes from `k8s-openapi`.

use std::cmp::Ordering;

use kmend_api::{Describe, Release};

/// Each is sorted records of a name, a tab, the text and a NUL. The oldest release has only what differs.
const OLDEST: &str = include_str!(concat!(env!("OUT_DIR"), "/oldest"));
const NEWEST: &str = include_str!(concat!(env!("OUT_DIR"), "/newest"));

/// The releases between the oldest and the newest have the newest's words.
pub(crate) fn describe(release: Release) -> Describe {
    match release.minor() == Release::ALL[0].minor() {
        true => |ty, field| first_of([OLDEST, NEWEST], ty, field),
        false => |ty, field| first_of([NEWEST, OLDEST], ty, field),
    }
}

fn first_of(tables: [&'static str; 2], ty: &str, field: Option<&str>) -> Option<&'static str> {
    let name = field.map_or_else(|| ty.to_owned(), |field| format!("{ty} {field}"));
    tables.into_iter().find_map(|records| find(records, &name))
}

/// Searches by halves, so that only a few pages of the binary are read.
fn find(mut records: &'static str, wanted: &str) -> Option<&'static str> {
    while !records.is_empty() {
        let start = records[..records.floor_char_boundary(records.len() / 2)].rfind('\0').map_or(0, |end| end + 1);
        let (record, later) = records[start..].split_once('\0')?;
        let (name, text) = record.split_once('\t')?;
        records = match wanted.cmp(name) {
            Ordering::Equal => return Some(text),
            Ordering::Less => &records[..start],
            Ordering::Greater => later,
        };
    }
    None
}
