//! Making findings' edits in a file.

use kmend_manifest::decode;

use crate::checks::finding::{Edit, Finding};

/// The file with the findings' edits made, in its own encoding. Of edits that overlap, only the first is made.
pub(super) fn edited<'a>(bytes: &[u8], findings: impl Iterator<Item = &'a Finding>) -> Option<Vec<u8>> {
    let mut edits: Vec<&Edit> = findings.flat_map(|finding| &finding.edits).collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits.dedup();
    edits.first()?;
    let text = decode(bytes).ok()?;
    let (mut mended, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        if let Some(kept) = text.get(copied..edit.range.start) {
            mended.extend([kept, &edit.text]);
            copied = edit.range.end;
        }
    }
    mended.push_str(text.get(copied..)?);
    let units = "\u{FEFF}".encode_utf16().chain(mended.encode_utf16());
    Some(match bytes {
        [0xFF, 0xFE, ..] => units.flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => units.flat_map(u16::to_be_bytes).collect(),
        [0xEF, 0xBB, 0xBF, ..] => format!("\u{FEFF}{mended}").into_bytes(),
        _ => mended.into_bytes(),
    })
}
