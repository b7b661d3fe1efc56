//! What a write will do, and why.
//!
//! | question | answer |
//! | --- | --- |
//! | What would this apply do? | [`plan`], on a cluster or on a [`Snapshot`] |
//! | Is this write about to meet a known trap? | a [`Reviewer`] in the session |
//! | Who owns each field? | [`blame`] |
//! | How do I stop owning one? | [`disown`] |
//! | What would this patch do as each type? | [`compare`] |
//! | Which patch turns this into that? | [`make_patch`] |

pub use crate::checks::review::Reviewer;
pub use crate::fields::change::{Change, Op, short_path};
pub use crate::fields::options::Options;
pub use crate::plan::{Action, Plan, Planned, Snapshot, plan};
pub use crate::verbs::blame::{Blame, Line, blame};
pub use crate::verbs::compare::{Trial, compare};
pub use crate::verbs::disown::{Disowning, disown};
pub use crate::verbs::make_patch::{MadePatch, make_patch};
