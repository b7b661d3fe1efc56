//! The flags that say how an object is removed, by `delete` or on the way of another command.

use std::time::Duration;

use clap::Args;
use kmend_client::delete::{Cascade, Policy};

use crate::syntax::{boolean, duration};

/// `--cascade`, `--grace-period` and `--timeout`.
#[derive(Args)]
pub(crate) struct Deletion {
    /// What becomes of the objects that a deleted one owns
    #[arg(long, value_name = "background|foreground|orphan", value_parser = cascade)]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "background", default_missing_value = "background")]
    cascade: Cascade,

    /// The seconds that a deleted Pod is given to end [default: its own]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    grace_period: Option<i32>,

    /// How long to wait for a deleted object to go, such as 30s [default: for ever]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
}

impl Deletion {
    /// Each flag, and whether it asks for anything.
    pub(crate) fn given(&self) -> [(&'static str, bool); 3] {
        let Policy { cascade, grace_period, timeout, .. } = self.policy();
        [
            ("--cascade", cascade != Cascade::default()),
            ("--grace-period", grace_period.is_some()),
            ("--timeout", timeout.is_some()),
        ]
    }

    pub(crate) fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        policy.cascade = self.cascade;
        policy.grace_period = self.grace_period.and_then(|seconds| seconds.try_into().ok());
        policy.timeout = self.timeout.filter(|timeout| !timeout.is_zero());
        policy
    }
}

fn cascade(text: &str) -> Result<Cascade, &'static str> {
    match (text, boolean(text)) {
        ("background", _) | (_, Ok(true)) => Ok(Cascade::Background),
        ("orphan", _) | (_, Ok(false)) => Ok(Cascade::Orphan),
        ("foreground", _) => Ok(Cascade::Foreground),
        _ => Err("must be background, foreground or orphan"),
    }
}
