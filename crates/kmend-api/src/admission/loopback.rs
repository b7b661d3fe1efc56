//! What a plug-in asks of the server in which it runs: the loopback client of Kubernetes.

use std::cell::Cell;

use jiff::Timestamp;

use crate::request::{Request, Status};

pub(crate) trait Loopback {
    /// Makes a write of the server's own, as `system:apiserver`. It passes admission, and is committed at once.
    fn write(&self, request: Request) -> Result<(), Status>;

    fn now(&self) -> Timestamp;

    /// Whether a quota has been charged for the present request. It stays set when the request starts again.
    fn has_paid_quota(&self) -> &Cell<bool>;
}
