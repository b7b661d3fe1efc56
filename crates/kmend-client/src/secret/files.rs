//! Tells from a document's text whether it may hold a Secret, since one that cannot be parsed may do so too.

/// Whether these lines may be a Secret, or a patch for one. Text that names no kind, such as a patch or a file of
/// variables, is taken for one unless it `has_other_kind`, or has a key that tells of something else.
pub(crate) fn may_be_in(document: &[&str], has_other_kind: bool) -> bool {
    let words = || {
        let words = document.iter().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
        words.filter(|word| !matches!(*word, "" | "str")).map(str::to_ascii_lowercase)
    };
    let has = |wanted: &[&str]| words().any(|word| wanted.contains(&word.as_str()));
    let is_secret = |(key, value): (String, String)| key == "kind" && value.starts_with("secret");
    let is_anchored = || document.iter().any(|line| line.contains("kind: *") || line.contains("kind: &"));
    if has(&["stringdata"]) || words().zip(words().skip(1)).any(is_secret) || is_anchored() && has(&["secret"]) {
        return true;
    }
    let names_a_kind =
        document.iter().any(|line| ["kind:", "kind\"", "kind'", "kind :"].iter().any(|key| line.contains(key)));
    !has_other_kind && !names_a_kind && (has(&["data"]) || !has(&["apiversion", "metadata", "spec", "status"]))
}
