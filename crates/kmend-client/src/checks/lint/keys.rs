//! What is lost between a document's text and its value: repeated keys, keys of other types, text after the end.

use std::collections::HashMap;

use kmend_manifest::{Node, Style, parse_plain};

use crate::checks::finding::Finding;
use crate::input::files::END_THE_LINES;
use crate::source::Origin;

pub(super) fn find(origin: &Origin) -> Vec<Finding> {
    let mut findings = Vec::new();
    if origin.written.is_intact() {
        return findings;
    }
    if let Some(position) = origin.written.unread() {
        let message = "the document has ended, and kubectl silently ignores everything from here to the next `---`";
        let before = &origin.written.source()[..position.offset];
        let fix = if before.trim_end_matches(' ').ends_with('\r') {
            END_THE_LINES
        } else {
            "start a new document with `---`, or indent this as far as the document's first key"
        };
        let finding = Finding::warning("ignored-text", message).with_fix(fix).at(origin.source.place(position));
        findings.push(Finding { loses_text: true, ..finding });
    }
    let root = origin.written.root();
    let glued = missing_separators(origin, root);
    examine(origin, root, glued.is_empty(), &mut findings);
    findings.extend(glued);
    // An anchor's nodes are met again behind each alias.
    let place = |finding: &Finding| (finding.position(), finding.id);
    findings.sort_by_key(place);
    findings.dedup_by_key(|finding| place(finding));
    findings
}

/// Whether the text is one of the words that only YAML 1.1 takes for a boolean, given that it was read as one.
pub(super) fn is_boolean_like(text: &str) -> bool {
    !text.eq_ignore_ascii_case("true") && !text.eq_ignore_ascii_case("false")
}

fn examine(origin: &Origin, node: Node, tell_repeats: bool, findings: &mut Vec<Finding>) {
    let mut seen = HashMap::new();
    for (name, value) in node.written_entries() {
        let Some(key) = value.key() else { continue };
        let place = || origin.source.place(key.position());
        let written = key.scalar().unwrap_or_default();
        if written != name && !key.is_tagged() {
            let is_word = matches!(&*name, "true" | "false") && is_boolean_like(written);
            let id = if is_word { "boolean-like-scalar" } else { "respelled-key" };
            let finding =
                Finding::warning(id, format!("the key `{written}` is not read as text, and is stored as \"{name}\""));
            let quoted = format!("\"{written}\"");
            findings.push(finding.with_fix(format!("write `{quoted}`")).at(place()).rewriting(Some(key), quoted));
        }
        // Two spellings that collide, such as `NO` and `off`, have been told of already.
        if let Some(earlier) = seen.insert(written, value).filter(|_| tell_repeats) {
            let (line, loses_text) = (earlier.key().unwrap_or(earlier).position().line, differ(earlier, value));
            let effect = if loses_text { "whose value is silently lost" } else { "with the same value" };
            let message = format!("`{written}` is already a key on line {line}, {effect}");
            let finding = Finding::warning("repeated-yaml-key", message).with_fix("join the two into one").at(place());
            findings.push(Finding { loses_text, ..finding });
        }
        examine(origin, value, true, findings);
    }
    findings.extend(super::merge_keys::overwritten(origin, node));
    node.items().for_each(|item| examine(origin, item, true, findings));
}

/// Whether two nodes stand for different values.
pub(super) fn differ(a: Node, b: Node) -> bool {
    let read = |node: Node, text: &str| match node.style() {
        Style::Plain => parse_plain(text.as_bytes()).unwrap_or_else(|_| text.into()),
        _ => text.into(),
    };
    let parts = |node| {
        let items = Node::items(node).enumerate().map(|(at, item)| (Err(at), item));
        items.chain(node.entries().into_iter().map(|(key, value)| (Ok(key), value))).collect::<HashMap<_, _>>()
    };
    match (a.scalar(), b.scalar()) {
        (Some(ours), Some(theirs)) => ours != theirs || read(a, ours) != read(b, theirs),
        (None, None) => {
            let (ours, theirs) = (parts(a), parts(b));
            ours.len() != theirs.len() || ours.iter().any(|(key, &a)| theirs.get(key).is_none_or(|&b| differ(a, b)))
        }
        _ => true,
    }
}

/// Finds where one object runs into the next: `kind` comes twice.
fn missing_separators(origin: &Origin, root: Node) -> Vec<Finding> {
    let entries = root.written_entries();
    let kinds = entries.iter().filter(|(name, _)| name == "kind").count();
    if kinds < 2 || root.style() != Style::BlockMap {
        return Vec::new();
    }
    // If the objects all begin with one key, there is no doubt about where to part them.
    let starts: Vec<usize> = (0..entries.len()).filter(|&at| entries[at].0 == entries[0].0).collect();
    let is_sure = starts.len() == kinds && root.position().column == 1;
    let opener = if is_sure { &entries[0].0 } else { "kind" };
    let first_line = root.text().split_inclusive('\n').next().unwrap_or_default();
    let line_end = if first_line.ends_with("\r\n") { "\r\n" } else { "\n" };
    let loses_text = entries.iter().any(|(name, value)| root.get(name).is_some_and(|kept| differ(*value, kept)));
    let separator = |(_, value): &(_, Node)| {
        let message =
            "a second object begins here with no `---` before it, so the two are read as one, and the first is lost";
        let position = value.position();
        let finding = Finding::warning("repeated-yaml-key", message)
            .with_fix("put a `---` line between the objects")
            .at(origin.source.place(position));
        let finding = Finding { loses_text, ..finding };
        if is_sure { finding.with_edit(position.offset..position.offset, format!("---{line_end}")) } else { finding }
    };
    entries.iter().filter(|(name, _)| name == opener).skip(1).map(separator).collect()
}
