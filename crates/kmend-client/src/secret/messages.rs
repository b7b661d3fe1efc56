//! Masks a Secret's values in a message that others have worded: an API server, a webhook, a policy or a merge.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use kmend_api::{Method, Request};
use serde_json::Value;

use super::STARS;
use super::objects::{copied, each_value};
use crate::json::{entries, from_token, text};

/// A shorter value is masked only as a word of its own.
const DISTINCT: usize = 8;

/// A shorter one is not even masked as a word in a sentence, but only where it is quoted or follows its key.
const WORDLIKE: usize = 4;

/// So many spellings are looked for one by one, which is quicker than to build a finder.
const FEW: usize = 64;

/// In a message of up to this length, that goes for their places too.
const SHORT: usize = 256;

/// Whether a request writes a Secret.
pub(crate) fn is_written_by(request: &Request) -> bool {
    let below_namespace = request.path.strip_prefix("/api/v1/namespaces/").and_then(|rest| rest.split('/').nth(1));
    request.method != Method::Get && below_namespace == Some("secrets")
}

/// The values of one Secret, in each spelling in which a message may hold them.
#[derive(Default)]
pub(crate) struct Values {
    /// `None` if there is no Secret.
    spellings: Option<HashSet<String>>,
    finder: OnceLock<AhoCorasick>,
}

impl Values {
    /// Those in some versions of a Secret, and in patches of any type for it.
    pub(crate) fn of<'v>(versions: impl IntoIterator<Item = &'v Value>) -> Values {
        let (mut found, mut public) = (HashSet::new(), HashSet::new());
        for version in versions {
            gather(version.clone(), &mut found);
            entries(version).iter().for_each(|operation| gather(as_merge_patch(operation), &mut found));
            // Stars in place of the object's name would tell more of a value than the name does.
            public.extend(["name", "namespace"].map(|key| text(&version["metadata"][key])));
        }
        let spellings =
            found.iter().filter(|value| !public.contains(value.as_str())).flat_map(|value| spellings(value));
        let spellings = spellings.filter(|spelling| !spelling.trim().is_empty()).collect();
        Values { spellings: Some(spellings), finder: OnceLock::new() }
    }

    /// The message with stars in place of each value.
    pub(crate) fn mask(&self, message: &str) -> String {
        let Some(spellings) = &self.spellings else { return message.to_owned() };
        // Server-side apply ends with a value of the wrong type, spelt as Go spells it.
        let end = message.find(", got &").map_or(message.len(), |at| at + ", got ".len());
        let mut ranges = self.places(spellings, &message[..end]);
        ranges.retain(|range| stands_alone(message, range));
        ranges.extend((end < message.len()).then_some(end..message.len()));
        ranges.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in ranges {
            if range.start > done || masked.is_empty() {
                masked.extend([&message[done..range.start], STARS]);
            }
            done = done.max(range.end);
        }
        masked + &message[done..]
    }

    /// Wherever a message holds one of the spellings. The places may overlap.
    fn places(&self, spellings: &HashSet<String>, message: &str) -> Vec<Range<usize>> {
        if spellings.len() <= FEW {
            let mut quoted = spellings.iter().filter(|spelling| message.contains(*spelling)).peekable();
            if message.len() <= SHORT || quoted.peek().is_none() {
                let all =
                    quoted.flat_map(|spelling| (0..message.len()).map(move |at| (at..at + spelling.len(), spelling)));
                let found = all.filter(|(range, spelling)| message.get(range.clone()) == Some(spelling));
                return found.map(|(range, _)| range).collect();
            }
        }
        // It searches a few short messages, so this takes the kind that is quickest to build.
        let finder = self.finder.get_or_init(|| {
            let mut builder = AhoCorasick::builder();
            let built = builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false).build(spellings);
            built.expect("an object is too small to exhaust the states")
        });
        finder.find_overlapping_iter(message).map(|found| found.range()).collect()
    }
}

fn gather(mut secret: Value, found: &mut HashSet<String>) {
    each_value(&mut secret, &mut |value, shown| match copied(text(value)).filter(|_| shown != STARS) {
        Some(copy) => gather(copy, found),
        None => gather_scalars(value, found),
    });
}

fn gather_scalars(value: &Value, found: &mut HashSet<String>) {
    match value {
        Value::String(text) => {
            let decoded = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map(String::from_utf8);
            found.extend(decoded.ok().and_then(Result::ok));
            found.extend([text.clone(), BASE64_STANDARD.encode(text)]);
        }
        Value::Number(number) => _ = found.insert(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| gather_scalars(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| gather_scalars(field, found)),
        Value::Bool(_) | Value::Null => {}
    }
}

/// The value of a JSON Patch's operation, below the keys of its path.
fn as_merge_patch(operation: &Value) -> Value {
    let keys: Vec<_> = text(&operation["path"]).split('/').skip(1).map(from_token).collect();
    keys.into_iter().rev().fold(operation["value"].clone(), |inner, key| Value::from_iter([(key, inner)]))
}

/// A value and its longer lines, each as it is, quoted, as JSON, and as JSON that is quoted in turn.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= DISTINCT);
    let inside = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let quoted = move |text: &str| inside(Value::from(text).to_string());
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=-_. ".contains(&byte));
    [value, value.trim()].into_iter().chain(lines).flat_map(move |text| {
        let escaped = (!is_plain(text)).then(|| {
            let json = inside(kmend_manifest::to_json(&text.into()));
            [quoted(text), quoted(&json), json]
        });
        escaped.into_iter().flatten().chain([text.to_owned()])
    })
}

fn stands_alone(message: &str, found: &Range<usize>) -> bool {
    let (before, after) = (message[..found.start].chars().next_back(), message[found.end..].chars().next());
    let is_word = !before.is_some_and(char::is_alphanumeric) && !after.is_some_and(char::is_alphanumeric);
    match found.len() {
        DISTINCT.. => true,
        WORDLIKE.. => is_word,
        _ => is_word && before.is_some_and(|mark| "\"'`:=".contains(mark)),
    }
}
