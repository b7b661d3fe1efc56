//! What serde_json reads, we read, into either tree; and what we read can be written and read again.

#![no_main]

use kmend_manifest::{parse_json, to_json, to_json_pretty};
use kmend_merge::tree;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let picked = kmend_manifest::pick_fields(bytes, |key| key.len() > 1, |_| true);
    let Ok(parsed) = parse_json(bytes) else {
        return assert!(serde_json::from_slice::<serde_json::Value>(bytes).is_err());
    };
    let [compact, pretty] = [to_json(&parsed.value), to_json_pretty(&parsed.value)]
        .map(|text| parse_json(text.as_bytes()).expect("it is JSON"));
    assert_eq!(compact, pretty);
    let mut wanted = parsed.value.as_object().cloned();
    wanted.iter_mut().for_each(|fields| fields.retain(|key, _| key.len() > 1));
    assert_eq!(picked, wanted.map(Into::into));
    let ours = tree::parse_json(bytes).expect("it is JSON");
    assert_eq!((tree::to_json(&ours.value), ours.duplicates), (to_json(&parsed.value), parsed.duplicates));
    if let Ok(serde_json::Value::String(text)) = serde_json::from_slice(bytes) {
        assert_eq!(parsed.value, text);
    }
});
