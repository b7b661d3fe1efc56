//! A limit on work that cost does not show.
//!
//! Comparing two lists costs by their length, whatever is inside them. Computed lists share their items, so each link
//! of a chain such as `.map(x, [x, x])` doubles the work for a few units of cost. The server just takes longer.

use super::expression::Failure;
use super::library::Cost;
use super::value::Val;

const MOST_VALUES: u64 = 20_000_000;
/// So many bytes of a string count as one value.
const BYTES_A_VALUE: u64 = 64;

/// How many values the rules of one object have looked at inside computed lists and maps.
#[derive(Default)]
pub(crate) struct Effort(u64);

impl Effort {
    /// Counts all that a call may look at, before it starts.
    pub(super) fn spend(&mut self, cost: Cost, args: &[Val]) -> Result<(), Failure> {
        for (at, arg) in args.iter().enumerate().filter(|(_, arg)| arg.is_computed()) {
            let times = match cost {
                Cost::Unit => continue,
                Cost::Pairs(times) => times * args[1 - at].weight().max(1),
                _ => 1,
            };
            if !self.count(arg, times) {
                return Err(Failure::Beyond("its lists and maps hold too much".to_owned()));
            }
        }
        Ok(())
    }

    /// Counts work that the server does not charge for.
    pub(super) fn add(&mut self, work: u64) -> Result<(), Failure> {
        self.0 = self.0.saturating_add(work);
        if self.0 > MOST_VALUES { Err(Failure::Beyond("it goes through too many values".to_owned())) } else { Ok(()) }
    }

    /// Tells whether the limit still holds, and stops as soon as it does not.
    fn count(&mut self, value: &Val, times: u64) -> bool {
        let bytes = if matches!(value.type_name(), "string" | "bytes") { value.weight() } else { 0 };
        self.0 = self.0.saturating_add(times.saturating_mul(1 + bytes / BYTES_A_VALUE));
        self.0 <= MOST_VALUES
            && match value {
                Val::Optional(Some(inner)) => self.count(inner, times),
                Val::List(_) | Val::Map(_) | Val::StoredMap(..) | Val::Object(..) => {
                    let mut inside = value.pairs().into_iter().flatten().filter_map(|(_, inner)| inner.ok());
                    inside.all(|inner| self.count(&inner, times))
                }
                Val::Struct(made) => made.fields.values().all(|inner| self.count(inner, times)),
                _ => true,
            }
    }
}
