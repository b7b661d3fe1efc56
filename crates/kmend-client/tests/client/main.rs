//! The client's verbs, on an API in memory.

mod advice;
mod imperative;
mod inspect;
mod lint;
mod verbs;
