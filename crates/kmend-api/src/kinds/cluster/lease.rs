//! Lease.

use crate::check::At;
use crate::context::Context;
use crate::fields::Fields;
use crate::message::Status;
use crate::rules::Rules;

pub(super) const LEASE: Rules = Rules {
    prepare,
    strict_finalizers: false,
    rechecks_meta: false,
    validate,
    put_creates: true,
    put_needs_version: true,
    ..Rules::PLAIN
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
