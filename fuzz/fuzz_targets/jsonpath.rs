//! Any template is refused or evaluated.

#![no_main]

use kmend_manifest::JsonPath;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|template: &str| {
    let value = json!({"a": [{"a": 1, "b": "é"}, {"a": 2.5, "b": [true, null]}, "c"], "b": {"a": {}}});
    for path in [JsonPath::parse(template), JsonPath::parse_relaxed(template)].into_iter().flatten() {
        let path = path.allow_missing_keys(template.len() % 2 == 0);
        let _ = (path.find(&value), path.render(&value), path.render_json(&value));
    }
});
