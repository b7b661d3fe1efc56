//! Gathers the traces of an object's writes, and reads from them which stage changed a field.

use std::sync::Mutex;
use std::time::Duration;

use kmend_api::trace::{Stage, Step, Trace};
use kmend_api::{Capabilities, Cluster, ClusterError, Method, Request, Response};

use crate::fields::spot::{Side, Spot};
use crate::session::lock;

/// A cluster whose stored writes are traced.
pub(super) struct Tracing<'a> {
    cluster: &'a dyn Cluster,
    traces: Mutex<Vec<Trace>>,
}

/// The traces of one object's writes, in order.
#[derive(Default)]
pub(super) struct Causes(Vec<Trace>);

impl<'a> Tracing<'a> {
    pub(super) fn of(cluster: &'a dyn Cluster) -> Tracing<'a> {
        Tracing { cluster, traces: Mutex::default() }
    }

    /// The writes since it was last asked.
    pub(super) fn take(&self) -> Causes {
        Causes(std::mem::take(&mut *lock(&self.traces)))
    }
}

impl Cluster for Tracing<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        if matches!(request.method, Method::Get | Method::Delete) || request.param("dryRun").is_some() {
            return self.cluster.call(request);
        }
        let mut answer = self.cluster.call(request.with_trace())?;
        lock(&self.traces).extend(answer.trace.take().filter(|_| answer.is_success()).map(|trace| *trace));
        Ok(answer)
    }

    fn capabilities(&self) -> Capabilities {
        self.cluster.capabilities()
    }

    fn concurrency(&self) -> usize {
        self.cluster.concurrency()
    }

    fn pause(&self, _: Duration) {}
}

impl Causes {
    /// The last stage that changed the spot.
    pub(super) fn of(&self, spot: &Spot) -> Option<&Stage> {
        let (path, pointer) = (spot.path(), spot.pointer(Side::After).filter(|_| spot.in_atom));
        // A path ends at what is owned whole. Within that, only the values tell the stages apart.
        let moves = |earlier: Option<&Step>, step: &Step| match (earlier, &pointer) {
            (Some(earlier), Some(at)) if step.stage != Stage::Pruning => {
                earlier.object.pointer(at) != step.object.pointer(at)
            }
            _ => true,
        };
        self.0.iter().rev().find_map(|Trace { steps, .. }| {
            let changes = |at: &usize| steps[*at].touches(&path) && moves(steps[..*at].last(), &steps[*at]);
            (0..steps.len()).rfind(changes).map(|at| &steps[at].stage)
        })
    }

    /// Whether server-side apply pruned the spot only once it had taken over from client-side apply.
    pub(super) fn is_pruned_by_hand_over(&self, spot: &Spot) -> bool {
        let path = spot.path();
        self.0.iter().skip(1).any(|trace| trace.steps_at(&path).any(|step| step.stage == Stage::Pruning))
    }
}
