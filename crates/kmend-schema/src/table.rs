//! The built-in table: one text for each type, shared by all releases, and read when that type is first used.
//!
//! A text has the type's OpenAPI name, then a line for its shape, and then one for each field, in Go's order:
//!
//! ```text
//! io.k8s.api.core.v1.PodSpec
//!  = struct
//!  containers []api.core.v1.Container 2 required merge keys=name mergeKey=name
//!  hostnameOverride string 41 pointer omitempty gates=HostnameOverride
//!  workloadRef api.core.v1.WorkloadReference 42 pointer omitempty gates=GenericWorkload @35-35
//! ```
//!
//! A field has its name, its type, its protobuf numbers, and words for its other facts. `enum=` comes last, since
//! its values may have spaces. A line that ends in `@FROM-TO` holds only in those minor versions; an end may be open.

use std::sync::OnceLock;

use crate::field::{self, Field};
use crate::generated::resources::RESOURCES;
use crate::generated::types::{KINDS, TYPES};
use crate::link::{Link, Text};
use crate::members::Members;
use crate::types::{ANY, List, ListKind, Object, Scalar, Shape, Type};
use crate::{Release, Resource};

/// What has been read of one release.
struct Read {
    types: Box<[OnceLock<Option<Box<Type>>>]>,
    resources: OnceLock<Box<[Resource]>>,
}

fn read(minor: u8) -> &'static Read {
    static READ: [OnceLock<Read>; Release::ALL.len()] = [const { OnceLock::new() }; Release::ALL.len()];
    READ[usize::from(minor - Release::ALL[0].minor())]
        .get_or_init(|| Read { types: TYPES.iter().map(|_| OnceLock::new()).collect(), resources: OnceLock::new() })
}

pub(crate) const COUNT: usize = TYPES.len();
const PREFIX: &str = "io.k8s.";

fn name_at(index: usize) -> &'static str {
    TYPES[index].split('\n').next().unwrap_or_default()
}

pub(crate) fn index_of(name: &str) -> Option<usize> {
    index_of_short(name.strip_prefix(PREFIX)?)
}

fn index_of_short(name: &str) -> Option<usize> {
    // A name ends in a line break, which sorts before every letter.
    let at = TYPES.partition_point(|text| text[PREFIX.len()..] < *name);
    TYPES.get(at)?[PREFIX.len()..].strip_prefix(name)?.starts_with('\n').then_some(at)
}

/// The lines of a type that hold in a release.
fn lines(minor: u8, index: usize) -> impl Iterator<Item = &'static str> {
    TYPES[index].lines().skip(1).filter_map(move |line| {
        let Some((facts, range)) = line.rsplit_once('@') else { return Some(line.trim_start()) };
        let (from, to) = range.split_once('-')?;
        (from.parse().unwrap_or(0)..=to.parse().unwrap_or(u8::MAX)).contains(&minor).then(|| facts.trim())
    })
}

fn at(minor: u8, index: usize) -> Option<&'static Type> {
    let make = || {
        let shape = shape(minor, index, lines(minor, index).next()?);
        Some(Box::new(Type { name: Link::Static(name_at(index)), index: Some(index as u16), shape }))
    };
    read(minor).types[index].get_or_init(make).as_deref()
}

fn shape(minor: u8, index: usize, line: &str) -> Shape {
    let atomic = line.ends_with(" atomic");
    match line.trim_start_matches("= ").trim_end_matches(" atomic") {
        "time" => Shape::Scalar(Scalar::Time),
        "microtime" => Shape::Scalar(Scalar::MicroTime),
        "quantity" => Shape::Scalar(Scalar::Quantity),
        "int-or-string" => Shape::Scalar(Scalar::IntOrString),
        "any" => Shape::Any { atomic },
        "object" => Shape::map(Link::Static(&ANY), atomic),
        _ => Shape::Object(Object { members: Members::of_table(minor, index), others: None, atomic }),
    }
}

/// A struct's fields, in Go's order.
pub(crate) fn fields(minor: u8, index: usize) -> Vec<Field> {
    lines(minor, index).skip(1).enumerate().map(|(position, line)| field(minor, position as u8, line)).collect()
}

/// Whether any release has this field.
pub(crate) fn ever_has(index: usize, field: &str) -> bool {
    TYPES[index].lines().skip(1).any(|line| line.split(' ').nth(1) == Some(field))
}

fn field(minor: u8, position: u8, line: &'static str) -> Field {
    let (line, allowed) = line.split_once(" enum=").map_or((line, None), |(line, values)| (line, Some(values)));
    let mut words = line.split(' ');
    let [name, ty, numbers] = std::array::from_fn(|_| words.next().unwrap_or_default());
    let mut field = Field { position, ..Field::plain(name, Link::Static(&ANY)) };
    field.protobuf = numbers.split('.').filter_map(|number| number.parse().ok()).collect();
    field.allowed = allowed.into_iter().flat_map(|values| values.split(',')).collect();
    let mut owned = Owned::default();
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("required", _) => field.flags |= field::REQUIRED,
            ("pointer", _) => field.flags |= field::POINTER,
            ("omitempty", _) => field.flags |= field::OMIT_EMPTY,
            ("omitzero", _) => field.flags |= field::OMIT_ZERO,
            ("merge", _) => field.flags |= field::MERGE,
            ("retainKeys", _) => field.flags |= field::RETAIN_KEYS,
            ("replace", _) => field.flags |= field::REPLACE,
            ("mergeKey", key) => field.merge_key = Some(Link::Static(key)),
            ("default", json) => field.default = Some(Link::Static(json)),
            ("gates", names) => field.gates = names,
            ("set", _) => owned.is_set = true,
            ("keys", keys) => owned.keys = keys,
            ("atomic" | "granular", _) => owned.atomic = Some(word == "atomic"),
            _ => debug_assert!(false, "the table has the word {word}"),
        }
    }
    Field { ty: link(minor, ty, owned), ..field }
}

/// What a field says of how its value is owned.
#[derive(Default)]
struct Owned {
    is_set: bool,
    keys: &'static str,
    atomic: Option<bool>,
}

fn link(minor: u8, spelt: &'static str, owned: Owned) -> Link<Type> {
    if let Some(item) = spelt.strip_prefix("[]") {
        let keys: Vec<Text> = owned.keys.split_terminator(',').map(Link::Static).collect();
        let kind = match (owned.is_set, keys.is_empty()) {
            (true, _) => ListKind::Set,
            (_, true) => ListKind::Atomic,
            _ => ListKind::Map,
        };
        let list = List { item: link(minor, item, Owned::default()), kind, keys: Link::shared(keys) };
        return Link::shared(Type::unnamed(Shape::List(list)));
    }
    if let Some(values) = spelt.strip_prefix("map[]") {
        let values = link(minor, values, Owned::default());
        return Link::shared(Type::unnamed(Shape::map(values, owned.atomic == Some(true))));
    }
    let ty = scalar(spelt).or_else(|| at(minor, index_of_short(spelt)?));
    debug_assert!(ty.is_some(), "1.{minor} has no type {spelt}");
    let ty = ty.unwrap_or(&ANY);
    match (&ty.shape, owned.atomic) {
        (Shape::Object(object), Some(atomic)) => {
            Link::shared(Type { shape: Shape::Object(Object { atomic, ..object.clone() }), ..ty.clone() })
        }
        _ => Link::Static(ty),
    }
}

fn scalar(name: &str) -> Option<&'static Type> {
    static SCALARS: [(&str, Type); 6] = [
        ("string", Type::unnamed(Shape::Scalar(Scalar::String))),
        ("bool", Type::unnamed(Shape::Scalar(Scalar::Bool))),
        ("int32", Type::unnamed(Shape::Scalar(Scalar::Int32))),
        ("int64", Type::unnamed(Shape::Scalar(Scalar::Int64))),
        ("bytes", Type::unnamed(Shape::Scalar(Scalar::Bytes))),
        ("float", Type::unnamed(Shape::Scalar(Scalar::Float))),
    ];
    SCALARS.iter().find(|(known, _)| *known == name).map(|(_, ty)| ty)
}

pub(crate) fn named(minor: u8, name: &str) -> Option<&'static Type> {
    at(minor, index_of(name)?)
}

pub(crate) fn types(minor: u8) -> impl Iterator<Item = &'static Type> {
    (0..COUNT).filter_map(move |index| at(minor, index))
}

pub(crate) fn kind(minor: u8, api_version: &str, kind: &str) -> Option<&'static Type> {
    let found = KINDS.binary_search_by_key(&(kind, api_version), |&(kind, version, _)| (kind, version)).ok()?;
    at(minor, KINDS[found].2.into())
}

pub(crate) fn kinds(minor: u8) -> impl Iterator<Item = (&'static str, &'static str, &'static Type)> {
    KINDS.iter().filter_map(move |&(kind, api_version, index)| Some((api_version, kind, at(minor, index.into())?)))
}

/// With those that need a gate.
pub(crate) fn resources(minor: u8) -> &'static [Resource] {
    let typed = |row: &Resource| Some(Resource { ty: kind(minor, row.api_version, row.kind)?, ..*row });
    let rows = || RESOURCES.iter().filter(|(minors, _)| minors.contains(&minor));
    read(minor).resources.get_or_init(|| rows().filter_map(|(_, row)| typed(row)).collect())
}
