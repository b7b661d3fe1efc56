//! Decides which writes are held back, by `--safe` and by the target.

use super::Trap;
use crate::session::Session;

/// What a write that meets a trap would destroy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    Nothing,
    /// What `replace` or a merge patch leaves out, which is what they are for.
    Replaced,
    /// What the user did not ask to remove.
    Unasked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Safety {
    /// As kubectl.
    Off,
    /// The default on a real cluster.
    Usual,
    /// `--safe`.
    Strict,
}

impl Safety {
    /// Unless the user says otherwise, a rehearsal shows what Kubernetes does.
    pub(crate) fn of(safe: Option<bool>, target: &Session) -> Safety {
        match safe {
            Some(true) => Safety::Strict,
            None if !target.cluster().capabilities().is_rehearsal => Safety::Usual,
            _ => Safety::Off,
        }
    }

    pub(crate) fn holds_back(self, trap: &Trap) -> bool {
        matches!((self, trap.loss), (Safety::Strict, Loss::Replaced) | (Safety::Strict | Safety::Usual, Loss::Unasked))
    }

    /// The end of a sentence that says that a write is held back.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Safety::Strict => "because of --safe",
            _ => "because data would be lost; --safe=false does as kubectl does",
        }
    }
}
