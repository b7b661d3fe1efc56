//! JSON, as Go reads and writes it.

pub(crate) mod pick;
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

/// Copies `bytes` up to a control character or one of `stops`, and gives the rest. But it goes on past each `passed`,
/// for which it writes `instead`. It may stop sooner, in the last sixteen bytes.
///
/// Most strings with escapes are JSON themselves, with a quote every few bytes. To copy a whole block and take some of
/// it back is quicker than to copy those few.
#[inline]
fn copy_run<'a, const N: usize, const P: usize, const I: usize>(
    out: &mut Vec<u8>,
    mut bytes: &'a [u8],
    stops: [u8; N],
    (passed, instead): (&[u8; P], &[u8; I]),
) -> &'a [u8] {
    while let Some(block) = bytes.first_chunk::<16>() {
        let run = (stops_in(*block, stops) | 1 << 16).trailing_zeros() as usize;
        let end = out.len() + run;
        out.extend_from_slice(block);
        out.truncate(end);
        bytes = &bytes[run..];
        match bytes.split_first_chunk() {
            Some((next, after)) if next == passed => {
                out.extend_from_slice(instead);
                bytes = after;
            }
            _ if run < 16 => break,
            _ => {}
        }
    }
    bytes
}

/// A bit for each byte that is a control character or in `stops`.
#[inline]
fn stops_in<const N: usize>(block: [u8; 16], stops: [u8; N]) -> u32 {
    let block = u8x16::from_array(block);
    let controls = block.min(u8x16::splat(b' ' - 1)).simd_eq(block);
    stops.iter().fold(controls, |found, stop| found | block.simd_eq(u8x16::splat(*stop))).to_bitmask()
}
