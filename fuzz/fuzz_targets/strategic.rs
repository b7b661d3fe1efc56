//! Any strategic patch is applied or refused, and so is any that is made from two or three objects.

#![no_main]

use arbitrary::{Result, Unstructured};
use kmend_fuzz::{pod, typed, with_directives};
use kmend_merge::strategic::{apply, three_way, two_way};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});

fn run(bytes: &mut Unstructured) -> Result<()> {
    let (live, mut new, last) = (typed(bytes, pod(), 6)?, typed(bytes, pod(), 6)?, typed(bytes, pod(), 6)?);
    let made = [two_way(&live, &new, pod()), three_way(&last, &new, &live, pod(), bytes.arbitrary()?)];
    with_directives(bytes, &mut new)?;
    for patch in made.into_iter().flatten().chain([new]) {
        let _ = apply(&mut live.clone(), &patch, pod());
    }
    Ok(())
}
