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

mod blame;
mod change;
mod compare;
mod defaults;
mod disown;
mod make_patch;
mod merge;
mod options;
mod plan;
mod review;
mod snapshot;
mod spot;
mod traps;

pub use self::blame::{Blame, Line, blame};
pub use self::change::{Change, Op, short_path};
pub use self::compare::{Trial, compare};
pub use self::disown::{Disowning, disown};
pub use self::make_patch::{MadePatch, make_patch};
pub use self::options::Options;
pub use self::plan::{Action, Plan, Planned, plan};
pub use self::review::Reviewer;
pub use self::snapshot::Snapshot;
