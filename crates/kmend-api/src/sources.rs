//! The clock and the dice: all that makes one run differ from the next.

use jiff::Timestamp;

pub(crate) struct Sources {
    pub(crate) dice: fastrand::Rng,
}

impl Sources {
    pub(crate) fn real() -> Sources {
        Sources { dice: fastrand::Rng::new() }
    }

    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    /// The time as objects hold it.
    pub(crate) fn now_text(&self) -> String {
        crate::go::time::text(self.now())
    }

    /// A random UUID of version 4.
    pub(crate) fn uid(&mut self) -> String {
        let bits = self.dice.u128(..) & !(0xf << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62);
        let hex = format!("{bits:032x}");
        format!("{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
    }

    /// A name made from a `generateName`: at most 58 bytes of it, and five characters that spell no word.
    pub(crate) fn name(&mut self, prefix: &str) -> String {
        const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
        let suffix = std::iter::repeat_with(|| ALPHABET[self.dice.usize(..ALPHABET.len())] as char).take(5);
        prefix[..prefix.floor_char_boundary(58)].chars().chain(suffix).collect()
    }
}
