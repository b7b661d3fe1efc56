//! Lease.

use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Strategy};
use crate::validation::At;

pub(super) const LEASE: Strategy = Strategy {
    prepare,
    strict_finalizers: false,
    rechecks_meta: false,
    validate,
    put_creates: true,
    put_needs_version: true,
    ..Strategy::PLAIN
};

/// Coordinated leader election is switched off.
fn prepare(lease: &mut Fields, _: &mut Context) -> Result<(), Status> {
    let mut spec = lease.object("spec");
    spec.remove("strategy");
    spec.remove("preferredHolder");
    Ok(())
}

fn validate(lease: At) {
    let spec = lease.field("spec");
    let duration = spec.field("leaseDurationSeconds");
    if duration.exists() && duration.int() <= 0 {
        duration.invalid("must be greater than 0");
    }
    spec.field("leaseTransitions").at_least(0);
}
