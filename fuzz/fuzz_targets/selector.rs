//! Any selector is refused or evaluated, and a label selector means the same once it is written.

#![no_main]

use kmend_api::{FieldSelector, LabelSelector};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(fields) = text.parse::<FieldSelector>() {
        fields.matches(str::to_owned);
    }
    if let Ok(selector) = text.parse::<LabelSelector>() {
        let again: LabelSelector = selector.to_string().parse().expect("it can be read");
        let labels = json!({"a": "b", "b": "", "c": "3"});
        assert_eq!(selector.matches(&labels), again.matches(&labels));
    }
});
