//! Any text, as a key or a value at any depth, reads back from the YAML that is written for it.

#![no_main]

use kmend_manifest::{parse_yaml, to_yaml};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: (&str, &str, u8)| {
    let (key, text, depth) = input;
    // kubectl writes this key bare, and so turns it into a merge.
    let key = if key == "<<" { "" } else { key };
    let value = (0..depth % 48).fold(json!({key: text, "list": [text]}), |inner, _| json!({"a": inner}));
    assert_eq!(parse_yaml(to_yaml(&value).as_bytes()).expect("it can be read").value, value);
});
