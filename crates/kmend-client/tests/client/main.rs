//! The client's verbs, on an API in memory.

mod advice;
mod causes;
mod cluster;
mod imperative;
mod inspect;
mod lint;
mod order;
mod rehearsal;
mod safety;
mod verbs;
