//! The client's verbs, on an API in memory.

mod advice;
mod aftermath;
mod causes;
mod cluster;
mod comparison;
mod history;
mod imperative;
mod inspect;
mod kustomize;
mod lint;
mod order;
mod rehearsal;
mod rehearsed;
mod safety;
mod set;
mod take_over;
mod verbs;
