//! The RFC's merge agrees with the `json-patch` crate, and a patch that is made leads where it should.

#![no_main]

use arbitrary::{Result, Unstructured};
use kmend_fuzz::any;
use kmend_merge::merge_patch::{apply, apply_rfc7386, three_way, two_way};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});

fn run(bytes: &mut Unstructured) -> Result<()> {
    let [old, new, live] = [any(bytes, 3)?, any(bytes, 3)?, any(bytes, 3)?].map(|value| json!({"a": value}));
    apply(&mut live.clone(), &three_way(&old, &new, &live));

    let (mut ours, mut theirs) = (old.clone(), old.clone());
    apply_rfc7386(&mut ours, &new);
    json_patch::merge(&mut theirs, &new);
    assert_eq!(ours, theirs);

    if !new.to_string().contains("null") {
        let mut patched = old.clone();
        apply_rfc7386(&mut patched, &two_way(&old, &new));
        assert_eq!(patched, new);
    }
    Ok(())
}
