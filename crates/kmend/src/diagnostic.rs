//! How an error or a warning looks.

use std::borrow::Cow;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use kmend_client::{Error, Place};

/// A line that is longer than this, as of JSON without line breaks, is not quoted.
const LONGEST_LINE: usize = 200;

/// No more places than this are shown of one error.
const MOST_PLACES: usize = 20;

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// Escapes what a terminal would obey.
type Escape = fn(&str) -> Cow<'_, str>;

/// The message, the lines that it points at, and what to try, in colour.
pub(crate) fn render(severity: Severity, error: &Error, printable: Escape) -> String {
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(level.secondary_title(printable(error.message())));
    for place in error.places().iter().take(MOST_PLACES) {
        group = show(group, place, printable);
    }
    let more = error.places().len().checked_sub(MOST_PLACES).filter(|&count| count > 0);
    let more = more.map(|count| Level::NOTE.message(format!("and {count} more")));
    let notes = error.notes().iter().map(|note| Level::NOTE.message(printable(note)));
    let hints = error.hints().iter().map(|hint| Level::HELP.message(printable(hint)));
    let hints = hints.chain(error.command().map(|command| Level::HELP.with_name("run").message(printable(command))));
    Renderer::styled()
        .term_width(2 * LONGEST_LINE)
        .render(&[group.elements(more.into_iter().chain(notes).chain(hints))])
}

fn show<'a>(group: Group<'a>, place: &'a Place, printable: Escape) -> Group<'a> {
    let (name, label) = (printable(place.source.name()), printable(&place.label));
    let Some(line) = place.quotable_line().filter(|line| line.len() <= LONGEST_LINE && !line.trim().is_empty()) else {
        let group = group.element(Origin::path(name).line(place.line).char_column(place.column));
        return if label.is_empty() { group } else { group.element(Level::NOTE.no_name().message(label)) };
    };
    let start = line.char_indices().nth(place.column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let (before, rest) = (printable(&line[..start]), printable(&line[start..]));
    let word = rest.split([' ', ',', '}', ']']).next().unwrap_or_default().trim_end_matches(':');
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + word.len());
    let mark = if label.is_empty() { mark } else { mark.label(label) };
    group.element(Snippet::source(format!("{before}{rest}")).path(name).line_start(place.line).annotation(mark))
}
