//! The RFC's dialect agrees with the `json-patch` crate, Kubernetes' own gives an answer, and a patch
//! that is made leads where it should.

#![no_main]

use arbitrary::{Result, Unstructured};
use kmend_fuzz::{any, operations};
use kmend_merge::json_patch::{Dialect, apply, two_way};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});

fn run(bytes: &mut Unstructured) -> Result<()> {
    let (document, patch) = (any(bytes, 3)?, operations(bytes)?);
    let _ = apply(&mut document.clone(), &patch, Dialect::Kubernetes);

    let (mut old, new) = (document.clone(), any(bytes, 3)?);
    apply(&mut old, &two_way(&document, &new), Dialect::Rfc6902).expect("it applies");
    assert_eq!(old, new);

    let (mut ours, mut theirs) = (document.clone(), document);
    let steps: json_patch::Patch = serde_json::from_value(patch.clone()).expect("it is a patch");
    let ours = apply(&mut ours, &patch, Dialect::Rfc6902).map(|()| ours);
    // The crate refuses to move or remove the whole document.
    if json_patch::patch(&mut theirs, &steps).is_ok() {
        assert_eq!(ours.ok(), Some(theirs));
    }
    Ok(())
}
