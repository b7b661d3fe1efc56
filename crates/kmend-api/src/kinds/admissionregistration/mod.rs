//! The kinds that configure admission. What acts on them is in `admission`.

mod matching;
pub(super) mod policy;
pub(super) mod webhook;
