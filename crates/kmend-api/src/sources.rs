//! The clock and the dice: all that makes one run differ from the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use jiff::Timestamp;

pub(crate) type Clock = Arc<dyn Fn() -> SystemTime + Send + Sync>;

#[derive(Default)]
pub(crate) struct Sources {
    /// `None` for the system's.
    clock: Option<Clock>,
    dice: Mutex<fastrand::Rng>,
}

impl Sources {
    pub(crate) fn new(clock: Option<Clock>, seed: Option<u64>) -> Sources {
        Sources { clock, dice: Mutex::new(seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed)) }
    }

    /// The same clock, and dice of their own that start where these are.
    pub(crate) fn fork(&self) -> Sources {
        Sources { clock: self.clock.clone(), dice: Mutex::new(self.dice().clone()) }
    }

    pub(crate) fn dice(&self) -> MutexGuard<'_, fastrand::Rng> {
        self.dice.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A time beyond the years that an object can hold counts as the start of 1970. So does the system's time on
    /// bare WebAssembly, where asking for it would panic.
    pub(crate) fn now(&self) -> Timestamp {
        let system = || if cfg!(target_os = "unknown") { Timestamp::default() } else { Timestamp::now() };
        self.clock.as_ref().map_or_else(system, |clock| clock().try_into().unwrap_or_default())
    }

    /// The time as objects hold it.
    pub(crate) fn now_text(&self) -> String {
        crate::go::time::text(self.now())
    }

    /// A random UUID of version 4.
    pub(crate) fn uid(&self) -> String {
        uuid(self.dice().u128(..))
    }

    /// A name made from a `generateName`: at most 58 bytes of it, and five characters that spell no word.
    pub(crate) fn name(&self, prefix: &str) -> String {
        const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
        let suffix = std::iter::repeat_with(|| ALPHABET[self.dice().usize(..ALPHABET.len())] as char).take(5);
        prefix[..prefix.floor_char_boundary(58)].chars().chain(suffix).collect()
    }
}

/// Random bits as a UUID of version 4.
pub(crate) fn uuid(bits: u128) -> String {
    let hex = format!("{:032x}", bits & !(0xf << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62));
    format!("{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}
