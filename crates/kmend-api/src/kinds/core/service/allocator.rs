//! The search for a free node port or cluster IP. Each one that is taken is an object of that name.

use std::ops::Range;

use crate::request::Status;
use crate::store::Key;
use crate::strategy::Context;

/// Reading the names of so many objects costs about as much as looking for one.
const NAMES_FOR_A_LOOK: usize = 16;

/// Picks numbers at random. Only once that has cost as much as a list of all that are taken does it read that list.
pub(super) struct Allocator {
    pub(super) resource: &'static str,
    pub(super) name: fn(u32) -> String,
    pub(super) number: fn(&str) -> Option<u32>,
    pub(super) range: Range<u32>,
    /// The numbers before this one are left for users to choose, until no other is free.
    pub(super) first_allocated: u32,
    /// The numbers that the list has left free, the next one last.
    pub(super) free: Option<Vec<u32>>,
}

impl Allocator {
    /// A number that is free, and that this write has not taken either. `None` if the range is full.
    pub(super) fn next(&mut self, context: &Context, is_own: impl Fn(u32) -> bool) -> Result<Option<u32>, Status> {
        let (resource, name, usual) = (self.resource, self.name, self.first_allocated..self.range.end);
        // The commit checks only the number that is picked: it does not matter what becomes of the others.
        let is_free = |number| {
            let key = Key::new(resource, "", &name(number));
            let is_taken = is_own(number) || context.transaction.unchecked().revision_of(&key)?.is_some();
            Ok::<_, Status>(!is_taken && context.transaction.get(&key)?.is_none())
        };
        if self.free.is_none() {
            for _ in 0..usual.len().div_ceil(NAMES_FOR_A_LOOK) {
                let number = context.sources.dice().u32(usual.clone());
                if is_free(number)? {
                    return Ok(Some(number));
                }
            }
            self.free = Some(self.list_free(context)?);
        }
        while let Some(number) = self.free.as_mut().and_then(Vec::pop) {
            if is_free(number)? {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    fn list_free(&self, context: &Context) -> Result<Vec<u32>, Status> {
        let mut is_taken = vec![false; self.range.len()];
        let place = |number: u32| (number - self.range.start) as usize;
        for key in context.transaction.unchecked().keys(self.resource, "", None)? {
            if let Some(number) = (self.number)(key.name()).filter(|number| self.range.contains(number)) {
                is_taken[place(number)] = true;
            }
        }
        let mut free: Vec<u32> = self.range.clone().rev().filter(|number| !is_taken[place(*number)]).collect();
        let usual = free.partition_point(|number| *number >= self.first_allocated);
        context.sources.dice().shuffle(&mut free[..usual]);
        free.rotate_left(usual);
        Ok(free)
    }
}
