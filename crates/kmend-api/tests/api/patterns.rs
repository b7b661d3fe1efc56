//! Patterns with large classes of characters, for which the matcher uses stand-ins.

use kmend_api::Api;
use regex::Regex;
use serde_json::{Value, json};

use crate::create;
use crate::custom::{definition, messages, thing};

/// Go and the `regex` crate read these alike.
const PATTERNS: [&str; 10] = [
    r"^[\p{L}\p{Z}\p{N}_.:/=+\-@]{0,5}$",
    r"\p{Lu}\p{Ll}+",
    r"\P{L}{2}",
    r"[\p{L}]é|ß\p{N}",
    r"(?i)\p{Greek}k",
    r"[^\p{Han}\p{N}]+?大",
    r"[à-ö]\p{L}.",
    r"(?m)^\p{L}*$",
    r"\p{Han}\p{So}|\p{Han}{2}",
    r"[\x{d7ff}-\x{e000}\p{Nd}][^\x{10ffff}]",
];
const LETTERS: &str = "aZk7 -\néèßÖöøΩω٣\u{a0}\u{7ff}\u{800}\u{212a}大小𠀀𝟘😀\u{d7ff}\u{e000}\u{10ffff}";

fn texts() -> Vec<String> {
    let (letters, mut dice) = (Vec::from_iter(LETTERS.chars()), fastrand::Rng::with_seed(1));
    (0..400).map(|at| (0..at % 8).map(|_| letters[dice.usize(..letters.len())]).collect()).collect()
}

/// The faults in a list of these items.
fn faults_of(schema: Value, items: Vec<Value>) -> Vec<String> {
    let api = Api::in_memory();
    create(&api, definition(json!({"type": "array", "maxItems": 400, "items": schema}))).unwrap();
    messages(create(&api, thing(items.into())))
}

#[test]
fn a_pattern_takes_the_texts_that_it_would_without_stand_ins() {
    for pattern in PATTERNS {
        let regex = Regex::new(pattern).unwrap();
        let (taken, refused): (Vec<_>, Vec<_>) = texts().into_iter().partition(|text| regex.is_match(text));
        assert!(!taken.is_empty() && !refused.is_empty(), "{pattern}");
        let count = |texts: &[String]| {
            faults_of(json!({"type": "string", "pattern": pattern}), texts.iter().map(|text| json!(text)).collect())
                .len()
        };
        assert_eq!((count(&taken), count(&refused)), (0, refused.len()), "{pattern}");
    }
}

#[cfg(feature = "cel")]
#[test]
fn a_rule_finds_the_real_characters_and_not_their_stand_ins() {
    let text = json!({"type": "string", "maxLength": 20});
    for pattern in PATTERNS {
        let regex = Regex::new(pattern).unwrap();
        let rule = format!("self.text.findAll(r'{pattern}') == self.found");
        let properties = json!({"text": text, "found": {"type": "array", "maxItems": 10, "items": text}});
        let schema = json!({"type": "object", "properties": properties, "x-kubernetes-validations": [{"rule": rule}]});
        let item = |text: &String| json!({"text": text, "found": Vec::from_iter(regex.find_iter(text).map(|found| found.as_str()))});
        let mut items: Vec<_> = texts().iter().map(item).collect();
        items[0]["found"] = json!(["what is not there"]);
        assert_eq!(faults_of(schema, items).len(), 1, "{pattern}");
    }
}

/// Without stand-ins it would pass the limit on a compiled pattern's size, and so check nothing.
#[test]
fn a_large_class_may_be_repeated_thousands_of_times() {
    let schema = json!({"type": "string", "pattern": format!("^{}$", r"\pL{0,1000}-".repeat(12))});
    let [right, wrong] = ["ö大-", "ö7-"].map(|part| json!(part.repeat(12)));
    assert_eq!(faults_of(schema, vec![right, wrong]).len(), 1);
}
