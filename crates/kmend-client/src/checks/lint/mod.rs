//! Finding what is wrong with manifests, with no cluster.
//!
//! [`check`] reads files, looks for known traps, and has an API server in memory judge each object. [`fix`] also mends
//! what has one right answer. An [`Input`] does both for the folders and kustomizations of a whole repository.

mod across;
mod answers;
mod builds;
mod cluster;
mod comments;
mod file;
mod folded;
mod folders;
mod identity;
mod input;
mod keys;
mod kinds;
mod kustomizations;
mod linter;
mod mend;
mod merge_keys;
mod misfit;
mod optional;
mod policies;
mod rehearsed;
mod report;
mod rules;
mod run;
mod server;
mod settings;
mod settling;
mod shape;
mod stray;
mod syntax;
mod traps;
mod unknown;
mod verdict;
mod walk;

use kmend_schema::Type;

pub use self::input::Input;
pub use self::report::{PassedOver, Report};
pub use self::rules::Rule;
pub use self::run::{Options, check, fix};
pub use self::settings::Settings;
pub(crate) use self::traps::Write;
use self::walk::Subject;
pub use super::finding::{Finding, Severity};
use crate::object::item::Item;

/// The traps that a write of this kind would meet, of those that show without the live object.
pub(crate) fn traps(item: &Item, ty: Option<&Type>, write: Write) -> Vec<Finding> {
    let mut findings = item.origin.as_ref().map(keys::find).unwrap_or_default();
    findings.extend(traps::find(&Subject::new(&item.object, ty, item.origin.as_ref()), write));
    findings
}

/// Why the server cannot decode an object: values of the wrong type, and fields that are unknown or misplaced.
pub(crate) fn misfits(item: &Item, ty: &Type) -> Vec<Finding> {
    let mut subject = Subject::new(&item.object, Some(ty), item.origin.as_ref());
    // A patch does not name its kind.
    subject.masked |= item.resource.kind == "Secret";
    misfit::find(&subject).into_iter().map(|misfit| misfit.finding).collect()
}
