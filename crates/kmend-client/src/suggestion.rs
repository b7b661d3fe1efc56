//! Suggests the name that a misspelt one was meant to be.

/// The name that `written` is most likely a slip for.
pub(crate) fn nearest<'a>(written: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = Some(folded(written)).filter(|written| written.len() < 64)?;
    let most = (written.len() / 4).clamp(1, 3);
    let slips = names.into_iter().map(|name| (strsim::osa_distance(&written, &folded(name)), name));
    slips.filter(|(count, _)| *count <= most).min().map(|(_, name)| name)
}

/// A name without what people most often get wrong: case, `-` and `_`.
pub(crate) fn folded(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}
