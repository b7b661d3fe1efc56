//! JSON, as Go reads and writes it.

pub(crate) mod read;
pub(crate) mod write;

use wide::u8x16;

/// How many bytes at the start of `bytes` are neither control characters nor in `stops`, sixteen at a time.
#[inline]
pub fn ordinary_run<const N: usize>(bytes: &[u8], stops: [u8; N]) -> usize {
    let mut rest = bytes;
    while let Some((block, after)) = rest.split_first_chunk() {
        match stops_in(*block, stops) {
            0 => rest = after,
            found => return bytes.len() - rest.len() + found.trailing_zeros() as usize,
        }
    }
    bytes.len() - rest.len() + rest.iter().take_while(|byte| **byte >= b' ' && !stops.contains(byte)).count()
}

/// A bit for each byte that is a control character or in `stops`.
#[inline]
fn stops_in<const N: usize>(block: [u8; 16], stops: [u8; N]) -> u32 {
    let block = u8x16::from_array(block);
    let controls = block.min(u8x16::splat(b' ' - 1)).simd_eq(block);
    stops.iter().fold(controls, |found, stop| found | block.simd_eq(u8x16::splat(*stop))).to_bitmask()
}
