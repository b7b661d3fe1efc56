//! Text that cannot be read at all.

use std::sync::Arc;

use kmend_manifest::{Error, ErrorKind, decode};

use crate::checks::finding::Finding;
use crate::source::Source;

pub(super) fn unreadable(source: &Arc<Source>, fault: &Error) -> Finding {
    let id = if fault.kind() == ErrorKind::Tab { "tab-indentation" } else { "syntax" };
    let mut finding = Finding::error(id, fault.cause()).at(source.place(fault.position()));
    finding.fix = fault.hint().map(str::to_owned);
    finding
}

/// Adds the edits that rid a file of its tabs, where they cannot change its meaning.
pub(super) fn mend_tabs(source: &Source, findings: &mut [Finding]) {
    let mut tabs = findings.iter_mut().filter(|finding| finding.id == "tab-indentation").peekable();
    let Some(text) = tabs.peek().and_then(|_| decode(source.bytes()).ok()) else { return };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let starts: Vec<usize> =
        lines.iter().scan(0, |next, line| Some(std::mem::replace(next, *next + line.len()))).collect();
    // Beside spaces, a tab's width is a guess. In a block of text, some tabs may be meant.
    let opens_block = |line: &&str| line.split_whitespace().any(|word| word.len() <= 3 && word.starts_with(['|', '>']));
    let only_tabs = !lines.iter().any(|line| line.starts_with(' ') || opens_block(line));
    let spaced = |at: usize| {
        let line = *lines.get(at)?;
        let margin = &line[..line.len() - line.trim_start_matches(['\t', ' ', '-']).len()];
        let is_empty = matches!(line.trim_start().bytes().next(), None | Some(b'#'));
        let is_sure = margin.contains('\t') && (only_tabs || is_empty);
        is_sure.then(|| (starts[at]..starts[at] + margin.len(), margin.replace("-\t", "- ").replace('\t', "  ")))
    };
    let mut everywhere = true;
    for finding in tabs {
        let line = finding.place.as_ref().map_or(0, |place| place.line - 1);
        let Some(own) = spaced(line) else { continue };
        // The parser stops at a document's first tab. Mending the like of it at once saves a pass for each.
        let alike = (0..lines.len()).filter(|&at| only_tabs || lines[at].starts_with('\t'));
        let others = std::mem::take(&mut everywhere).then(|| alike.filter_map(spaced)).into_iter().flatten();
        *finding = others.chain([own]).fold(finding.clone(), |finding, (range, text)| finding.with_edit(range, text));
    }
}
