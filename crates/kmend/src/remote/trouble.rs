//! Why a cluster gave no answer, in plain words that hold no secret.

use super::address::Address;

pub(super) enum Trouble {
    /// Nothing was sent. `route` names any proxy or redirect on the way.
    Unreachable {
        route: String,
        cause: String,
    },
    /// The connection broke after the request may have been sent.
    Dropped,
    TimedOut,
    Unauthorized,
    /// The cluster redirects in a way that is not followed, or leads nowhere.
    Misdirected(String),
    /// The request or its credentials could not be put together, for this reason.
    Unsendable(String),
}

impl Trouble {
    pub(super) fn told(&self, server: &Address, writes: bool) -> String {
        let doubt = if writes { "; the write may or may not have been made" } else { "" };
        match self {
            Trouble::Unreachable { route, cause } => format!("cannot reach the cluster at {server}{route}: {cause}"),
            Trouble::Dropped => format!("the cluster at {server} dropped the connection before it had answered{doubt}"),
            Trouble::TimedOut => format!("the cluster at {server} did not answer within --request-timeout{doubt}"),
            Trouble::Unauthorized => {
                format!("the cluster at {server} refuses the kubeconfig's credentials; they may have expired")
            }
            Trouble::Misdirected(how) => format!("the cluster at {server} redirects {how}"),
            Trouble::Unsendable(cause) => cause.clone(),
        }
    }
}
