//! JSON, as Go reads and writes it.

pub(crate) mod read;
pub(crate) mod write;

/// How many bytes at the start of `bytes` are neither control characters nor in `stops`, eight at a time.
#[inline]
fn ordinary_run<const N: usize>(bytes: &[u8], stops: [u8; N]) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // Sets the top bit of the first byte that is less than `limit`, and of none before it.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let (words, tail) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let found =
            stops.iter().fold(below(word, b' '), |found, &stop| found | below(word ^ (ONES * u64::from(stop)), 1));
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| **byte >= b' ' && !stops.contains(byte)).count()
}
