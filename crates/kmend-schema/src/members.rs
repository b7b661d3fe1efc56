//! A struct's fields, and finding one by its name, which every walk of an object does for every key.

use std::sync::{Arc, OnceLock};

use crate::field::Field;
use crate::name::Name;
use crate::table;

const SLOTS: usize = 64;
/// More fields than this would crowd the slots, and are searched by halves.
const MOST_FIELDS: usize = 48;

/// The declared fields of an object. Those of a built-in type are read from the table when they are first needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Members {
    sorted: OnceLock<Arc<Sorted>>,
    /// The minor version, and the type's place in the table.
    row: Option<(u8, u16)>,
}

#[derive(Debug)]
struct Sorted {
    fields: Box<[Field]>,
    /// A hash table by a name's text. A slot holds a place in `fields`, plus one.
    slots: [u8; SLOTS],
    /// The same by a name's index.
    indexed: [u8; SLOTS],
    /// The places of the fields that Go always writes.
    written: Box<[usize]>,
}

impl Members {
    pub(crate) fn of(fields: Vec<Field>) -> Members {
        Members { sorted: Sorted::of(fields).into(), row: None }
    }

    pub(crate) fn of_table(minor: u8, index: usize) -> Members {
        Members { sorted: OnceLock::new(), row: Some((minor, index as u16)) }
    }

    #[inline]
    fn sorted(&self) -> &Sorted {
        let fields = || self.row.map(|(minor, index)| table::fields(minor, index.into())).unwrap_or_default();
        self.sorted.get_or_init(|| Sorted::of(fields()))
    }

    /// Sorted by name.
    #[inline]
    pub(crate) fn all(&self) -> &[Field] {
        &self.sorted().fields
    }

    #[inline]
    pub(crate) fn always_written(&self) -> impl ExactSizeIterator<Item = &Field> {
        let Sorted { fields, written, .. } = self.sorted();
        written.iter().map(|at| &fields[*at])
    }

    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<&Field> {
        let Sorted { fields, slots, .. } = self.sorted();
        if fields.len() > MOST_FIELDS {
            return fields.binary_search_by(|field| field.name().cmp(name)).ok().map(|at| &fields[at]);
        }
        probe(fields, slots, first_slot(name), |known| known == name)
    }

    #[inline]
    pub(crate) fn find_at(&self, name: &Name) -> Option<&Field> {
        let Sorted { fields, indexed, .. } = self.sorted();
        match name.index().filter(|_| fields.len() <= MOST_FIELDS) {
            Some(index) => probe(fields, indexed, index % SLOTS, |known| known.index() == Some(index)),
            None if fields.is_empty() => None,
            None => self.find_text(name),
        }
    }

    #[inline(never)]
    fn find_text(&self, name: &str) -> Option<&Field> {
        self.find(name)
    }
}

#[inline]
fn probe<'a>(
    fields: &'a [Field],
    slots: &[u8; SLOTS],
    mut slot: usize,
    is_wanted: impl Fn(&Name) -> bool,
) -> Option<&'a Field> {
    loop {
        let field = fields.get(usize::from(slots[slot]).wrapping_sub(1))?;
        if is_wanted(field.key()) {
            return Some(field);
        }
        slot = (slot + 1) % SLOTS;
    }
}

impl Sorted {
    fn of(mut fields: Vec<Field>) -> Arc<Sorted> {
        fields.sort_unstable_by(|a, b| a.key().cmp(b.key()));
        let [slots, indexed] = [|name: &Name| Some(first_slot(name)), Name::index].map(|hash| {
            let mut slots = [0; SLOTS];
            for (at, field) in fields.iter().enumerate().filter(|_| fields.len() <= MOST_FIELDS) {
                let free = |first: usize| (first..).map(|slot| slot % SLOTS).find(|slot| slots[*slot] == 0);
                if let Some(slot) = hash(field.key()).and_then(free) {
                    slots[slot] = at as u8 + 1;
                }
            }
            slots
        });
        let written = (0..fields.len()).filter(|at| fields[*at].is_always_written()).collect();
        Arc::new(Sorted { fields: fields.into(), slots, indexed, written })
    }
}

#[inline]
fn first_slot(name: &str) -> usize {
    match name.as_bytes() {
        [first, .., last] => (name.len() * 11 + usize::from(*first) * 5 + usize::from(*last)) % SLOTS,
        _ => 0,
    }
}
