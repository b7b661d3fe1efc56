//! A module for each of kubectl's verbs, and for those that kmend adds.

pub mod apply;
pub mod auth;
pub(crate) mod blame;
pub(crate) mod compare;
pub mod create;
pub mod delete;
pub mod diff;
pub(crate) mod disown;
pub mod edit;
pub mod imperative;
pub mod inspect;
pub mod last_applied;
pub(crate) mod make_patch;
pub mod patch;
pub(crate) mod recreate;
pub mod replace;
pub mod scale;
