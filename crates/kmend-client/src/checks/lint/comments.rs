//! `# kmend: ignore ID`, which silences findings on its own line or, if it stands alone, on the next.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kmend_manifest::decode;

use super::rules::Rule;
use crate::checks::finding::Finding;
use crate::source::{Place, Source};

const OPENER: &str = "kmend:";

/// The ids that comments silence in each file, with their lines.
#[derive(Default)]
pub(super) struct Comments(HashMap<String, HashSet<(usize, &'static str)>>);

impl Comments {
    /// Whether a comment silences a finding.
    pub(super) fn silence(&mut self, finding: &Finding) -> bool {
        let Some(Place { source, line, .. }) = &finding.place else { return false };
        if !self.0.contains_key(source.name()) {
            self.read(source);
        }
        self.0[source.name()].contains(&(*line, finding.id))
    }

    /// Reads a file's comments. Gives a finding for each id that does not exist.
    pub(super) fn read(&mut self, source: &Arc<Source>) -> Vec<Finding> {
        let (silenced, mut findings) = (self.0.entry(source.name().to_owned()).or_default(), Vec::new());
        let Some(text) = decode(source.bytes()).ok().filter(|text| text.contains(OPENER)) else { return findings };
        let mut waiting = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            if let Some((start, list)) = comment(line) {
                // Words after an id are the reason, and end the list.
                let count = list.split(',').take_while(|part| part.split_whitespace().count() < 2).count() + 1;
                for id in list.split(',').take(count).map(|part| part.split_whitespace().next().unwrap_or_default()) {
                    match Rule::named(id) {
                        Ok(rule) => waiting.push(rule.id),
                        Err(error) => {
                            let place = Place::new(source, number, line[..start].chars().count() + 1);
                            let finding = Finding::warning("unknown-id", error.message()).at(place);
                            findings.push(Finding { fix: error.hints().first().cloned(), ..finding });
                        }
                    }
                }
            }
            if !matches!(line.trim_start().bytes().next(), None | Some(b'#')) && line.trim_end() != "---" {
                silenced.extend(waiting.drain(..).map(|id| (number, id)));
            }
        }
        findings
    }
}

/// Where a line's comment to kmend starts, and what follows its `ignore`.
fn comment(line: &str) -> Option<(usize, &str)> {
    line.match_indices('#').find_map(|(start, _)| {
        let rest = line[start + 1..].trim_start().strip_prefix(OPENER)?.trim_start().strip_prefix("ignore")?;
        let is_apart = |c: Option<char>| c.is_none_or(char::is_whitespace);
        (is_apart(line[..start].chars().next_back()) && is_apart(rest.chars().next())).then_some((start, rest))
    })
}
