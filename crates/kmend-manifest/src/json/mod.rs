//! JSON, as Go reads and writes it.

pub(crate) mod read;
pub(crate) mod write;

/// How many bytes at the start of `bytes` are neither control characters nor in `stops`, eight at a time.
#[inline]
fn ordinary_run<const N: usize>(bytes: &[u8], stops: [u8; N]) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // Sets the top bit of the first byte that is less than `limit`, and of none before it.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let first_stop = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        let found =
            stops.iter().fold(below(word, b' '), |found, &stop| found | below(word ^ (ONES * u64::from(stop)), 1));
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        if let Some(at) = first_stop(word) {
            return index * 8 + at;
        }
    }
    match bytes.last_chunk() {
        Some(word) => bytes.len() - 8 + first_stop(word).unwrap_or(8),
        None => bytes.iter().take_while(|byte| **byte >= b' ' && !stops.contains(byte)).count(),
    }
}
