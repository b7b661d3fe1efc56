//! Finding a field by its name, which every walk of an object does for every key.

use crate::field::Field;
use crate::link::Link;

const SLOTS: usize = 64;
/// More fields than this would crowd the slots, and are searched by halves.
const MOST_FIELDS: usize = 48;

/// A hash table of a struct's fields, small enough to be built at compile time. A slot holds a position plus one.
#[derive(Clone, Debug)]
pub(crate) struct Index([u8; SLOTS]);

impl Index {
    pub(crate) const fn of_static(fields: &[Field]) -> Index {
        let (mut index, mut at) = (Index([0; SLOTS]), 0);
        while at < fields.len() && fields.len() <= MOST_FIELDS {
            let Link::Static(name) = fields[at].name else { panic!("the table's names are static") };
            index.add(name, at);
            at += 1;
        }
        index
    }

    pub(crate) fn of(fields: &[Field]) -> Index {
        let mut index = Index([0; SLOTS]);
        if fields.len() <= MOST_FIELDS {
            fields.iter().enumerate().for_each(|(at, field)| index.add(field.name(), at));
        }
        index
    }

    const fn add(&mut self, name: &str, at: usize) {
        let mut slot = first_slot(name);
        while self.0[slot] != 0 {
            slot = (slot + 1) % SLOTS;
        }
        self.0[slot] = at as u8 + 1;
    }

    /// `fields` are those that it was made of, sorted by name.
    #[inline]
    pub(crate) fn find<'a>(&self, fields: &'a [Field], name: &str) -> Option<&'a Field> {
        if fields.len() > MOST_FIELDS {
            return fields.binary_search_by(|field| field.name().cmp(name)).ok().map(|at| &fields[at]);
        }
        let mut slot = first_slot(name);
        loop {
            let field = fields.get(usize::from(self.0[slot]).wrapping_sub(1))?;
            if field.name() == name {
                return Some(field);
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}

#[inline]
const fn first_slot(name: &str) -> usize {
    match name.as_bytes() {
        [first, .., last] => (name.len() * 11 + *first as usize * 5 + *last as usize) % SLOTS,
        _ => 0,
    }
}
