//! The door between clients and whatever answers them.

use std::error::Error;
use std::ops::ControlFlow;
use std::time::Duration;

use kmend_schema::{Gate, Release, ReleaseError};

use crate::request::{Request, Response};

/// Whatever answers Kubernetes requests: an [`Api`](crate::Api) in this process, or a connection to a real cluster.
pub trait Cluster: Send + Sync {
    /// Sends a request. A refusal is an answer, not an error.
    fn call(&self, request: Request) -> Result<Response, ClusterError>;

    /// Sends a watch, and gives `hear` the bytes of its events as they come, until that breaks or the watch ends.
    /// Nothing is locked while `hear` runs. The answer is a refusal, or has no body.
    fn watch(
        &self,
        _request: Request,
        _hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Response, ClusterError> {
        Err(ClusterError::new("this target cannot be watched"))
    }

    /// Runs `work`, and lets the writes that it makes on this thread share one commit. They are durable once this
    /// returns `Ok`, and none may be reported before. Other processes cannot write to a local store meanwhile, so
    /// `work` must not wait for a person or for a pipe.
    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        work();
        Ok(())
    }

    /// What a client may count on here, and could not on a real cluster.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// How many requests are worth sending at once.
    fn concurrency(&self) -> usize {
        1
    }

    /// Waits before a request is tried again, or an object is looked at once more.
    fn pause(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

/// The ways in which a [`Cluster`] may differ from a real one, which has none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Its release, if that is known without asking it. See [`release_of`].
    pub release: Option<Release>,
    /// Its built-in resources and types are those of `release`, so it need not be asked for them.
    pub has_built_in_types: bool,
    /// It has kmend's own write path, so a write has the same outcome on a copy of it.
    pub answers_like_a_copy: bool,
    /// All that a request brings about has happened when it is answered. No controller or kubelet is worth waiting for.
    pub settles_at_once: bool,
    /// No other process writes during a [batch](Cluster::batch), so a conflict there would come again.
    pub has_exclusive_batches: bool,
    /// A request costs no round trip, so it gains nothing to page a list or to read ahead.
    pub has_free_requests: bool,
    /// Nothing runs on it, so a write that loses data only shows what would happen.
    pub is_rehearsal: bool,
}

impl Capabilities {
    /// Those of an [`Api`](crate::Api) of the newest release.
    pub const OF_API: Capabilities = Capabilities {
        release: Some(Release::NEWEST),
        has_built_in_types: true,
        answers_like_a_copy: true,
        settles_at_once: true,
        has_exclusive_batches: true,
        has_free_requests: true,
        is_rehearsal: true,
    };
}

/// No answer came: the cluster is out of reach, or the store cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ClusterError(Box<dyn Error + Send + Sync>);

impl ClusterError {
    /// Wraps the cause, whose message is shown as it is.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> ClusterError {
        ClusterError(cause.into())
    }
}

/// The release of a cluster, by its `/version`, with that release's own gates, and with MutatingAdmissionPolicy if it
/// serves the beta of that. For one that is older or newer than all that kmend knows, the error has the nearest.
pub fn release_of(cluster: &dyn Cluster) -> Result<Release, ReleaseError> {
    if let Some(known) = cluster.capabilities().release {
        return Ok(known);
    }
    let ask = |path| cluster.call(Request::get(path)).ok().and_then(|answer| answer.into_result().ok());
    let said = ask("/version").unwrap_or_default();
    let text = |name: &str| said[name].as_str().unwrap_or_default();
    // A server may emulate a release that is older than its program.
    let release: Release = match text("emulationMinor") {
        minor if minor.is_empty() || minor == text("minor").trim_end_matches('+') => text("gitVersion").parse(),
        minor => format!("{}.{minor}", text("emulationMajor")).parse(),
    }?;
    let gate = Gate::MutatingAdmissionPolicy;
    let beta =
        (!release.has(gate)).then(|| ask("/apis/admissionregistration.k8s.io/v1beta1")).flatten().unwrap_or_default();
    let mut resources = beta["resources"].as_array().into_iter().flatten();
    if resources.any(|resource| resource["name"] == "mutatingadmissionpolicies") {
        release.with_gate(gate, true)
    } else {
        Ok(release)
    }
}
