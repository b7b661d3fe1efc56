//! What a write will do, and why.
//!
//! | question | answer |
//! | --- | --- |
//! | What would this apply do? | [`plan`], on a cluster or on a [`Snapshot`] |
//! | What does this change of the manifests do? | [`plan_from`] |
//! | What must a reviewer see of it? | its [`Summary`] |
//! | Is this write about to meet a known trap? | a [`Reviewer`] in the session |
//! | What did a traced write do? | its [`changes_made`], or its [`changes_by_step`] |
//! | Who owns each field? | [`blame`], or [`blame_within`] a [`Focus`] |
//! | Who owns what in a namespace? | the [`holdings`] of [`everything`] |
//! | How do I stop owning one? | [`disown`] |
//! | What would this patch do as each type? | [`compare`] |
//! | Which patch turns this into that? | [`make_patch`] |

pub use crate::checks::review::Reviewer;
pub use crate::fields::change::{Change, Op, short_path};
pub use crate::fields::options::{Options, Results};
pub use crate::plan::comparison::{Comparison, plan_from};
pub use crate::plan::traced::{Traced, changes_by_step, changes_made};
pub use crate::plan::{Action, Plan, Planned, Snapshot, plan};
pub use crate::plan::{Group, Ignored, Remark, Right, Summary, Topic};
pub use crate::verbs::blame::{Blame, Focus, Holding, Line, blame, blame_within, everything, holdings};
pub use crate::verbs::compare::{Trial, compare};
pub use crate::verbs::disown::{Disowning, disown};
pub use crate::verbs::make_patch::{MadePatch, make_patch};
