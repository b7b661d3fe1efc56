//! Gathers the traces of an object's writes, and reads from them which stage changed a field.

use std::sync::Mutex;
use std::time::Duration;

use kmend_api::trace::{Stage, Step, Trace};
use kmend_api::{Capabilities, Cluster, ClusterError, Method, Request, Response, Uncalled};

use crate::fields::spot::{Side, Spot};
use crate::session::lock;

/// A cluster whose stored writes are traced.
pub(super) struct Tracing<'a> {
    cluster: &'a dyn Cluster,
    seen: Mutex<Causes>,
}

/// What one object's writes have met.
#[derive(Default)]
pub(super) struct Causes {
    traces: Vec<Trace>,
    /// The webhooks that matched a write, and were not called.
    pub(super) uncalled: Vec<Uncalled>,
}

impl<'a> Tracing<'a> {
    pub(super) fn of(cluster: &'a dyn Cluster) -> Tracing<'a> {
        Tracing { cluster, seen: Mutex::default() }
    }

    /// The writes since it was last asked.
    pub(super) fn take(&self) -> Causes {
        std::mem::take(&mut *lock(&self.seen))
    }
}

impl Cluster for Tracing<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        if request.method == Method::Get || request.param("dryRun").is_some() {
            return self.cluster.call(request);
        }
        let mut answer = self.cluster.call(request.with_trace())?;
        let mut seen = lock(&self.seen);
        seen.traces.extend(answer.trace.take().filter(|_| answer.is_success()).map(|trace| *trace));
        for uncalled in take_uncalled(&mut answer) {
            if !seen.uncalled.contains(&uncalled) {
                seen.uncalled.push(uncalled);
            }
        }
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

/// Takes the webhooks that were not called out of an answer, and out of its warnings.
pub(super) fn take_uncalled(answer: &mut Response) -> Vec<Uncalled> {
    let uncalled = std::mem::take(&mut answer.uncalled);
    answer.warnings.retain(|warning| !uncalled.iter().any(|one| one.to_string() == *warning));
    uncalled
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
        self.traces.iter().rev().find_map(|Trace { steps, .. }| {
            let changes = |at: &usize| steps[*at].touches(&path) && moves(steps[..*at].last(), &steps[*at]);
            (0..steps.len()).rfind(changes).map(|at| &steps[at].stage)
        })
    }

    /// Whether server-side apply pruned the spot only once it had taken over from client-side apply.
    pub(super) fn is_pruned_by_hand_over(&self, spot: &Spot) -> bool {
        let path = spot.path();
        self.traces.iter().skip(1).any(|trace| trace.steps_at(&path).any(|step| step.stage == Stage::Pruning))
    }
}
