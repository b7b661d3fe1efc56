//! The kinds that configure admission. kmend stores them, and neither calls a webhook nor enforces a policy.

mod matching;
pub(super) mod policy;
pub(super) mod webhook;
