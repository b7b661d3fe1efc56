//! Any text is linted and mended, and mending never makes it unreadable.

#![no_main]

use kmend_client::{Source, lint};
use kmend_manifest::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mended, _) = lint::fix(&[Source::new("a.yaml", bytes)], &lint::Options::default());
    let is_readable = |bytes: &[u8]| read(bytes).iter().all(Result::is_ok);
    assert!(is_readable(mended[0].bytes()) || !is_readable(bytes));
});
