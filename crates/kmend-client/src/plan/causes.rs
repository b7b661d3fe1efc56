//! Gathers the traces of an object's writes, and reads from them which stage changed a field.

use std::sync::Mutex;
use std::time::Duration;

use kmend_api::trace::{Stage, Step, Trace};
use kmend_api::{Capabilities, Cluster, ClusterError, Method, Request, Response, Uncalled};
use serde_json::Value;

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
    pub(super) fn from_traces(traces: Vec<Trace>) -> Causes {
        Causes { traces, ..Causes::default() }
    }

    /// The last stage that changed the spot.
    pub(super) fn of(&self, spot: &Spot) -> Option<&Stage> {
        self.stages(spot).next()
    }

    /// The stages that changed the spot, from the last to the first.
    fn stages(&self, spot: &Spot) -> impl Iterator<Item = &Stage> + use<'_> {
        let (path, pointer) = (spot.path(), spot.pointer(Side::After).filter(|_| spot.in_atom));
        // A path ends at what is owned whole. Within that, only the values tell the stages apart.
        let moves = move |earlier: Option<&Step>, step: &Step| match (earlier, &pointer) {
            (Some(earlier), Some(at)) if step.stage != Stage::Pruning => {
                earlier.object.pointer(at) != step.object.pointer(at)
            }
            _ => true,
        };
        let steps = self
            .traces
            .iter()
            .flat_map(|Trace { steps, .. }| (0..steps.len()).map(|at| (steps[..at].last(), &steps[at])));
        steps
            .rev()
            .filter(move |(earlier, step)| step.touches(&path) && moves(*earlier, step))
            .map(|(_, step)| &step.stage)
    }

    /// Each change by a mutating policy: its name, and the object before and after it.
    pub(super) fn mutations(&self) -> impl Iterator<Item = (&str, &Value, &Value)> {
        self.traces.iter().flat_map(|trace| trace.steps.windows(2)).filter_map(|pair| match &pair[1].stage {
            Stage::Policy { policy, .. } => Some((policy.as_str(), &pair[0].object, &pair[1].object)),
            _ => None,
        })
    }

    /// The mutating policies that changed the spot or something in it, in the words `the policy NAME`.
    pub(super) fn policies(&self, spot: &Spot) -> Option<String> {
        self.mutations().next()?;
        let mut names: Vec<&str> = Vec::new();
        for stage in self.stages(spot).take_while(|stage| **stage != Stage::Request) {
            match stage {
                Stage::Policy { policy, .. } if !names.contains(&policy.as_str()) => names.insert(0, policy),
                _ => {}
            }
        }
        let noun = if names.len() > 1 { "policies" } else { "policy" };
        (!names.is_empty()).then(|| format!("the {noun} {}", names.join(", ")))
    }

    /// Whether server-side apply pruned the spot only once it had taken over from another manager.
    pub(super) fn is_pruned_by_hand_over(&self, spot: &Spot) -> bool {
        let path = spot.path();
        self.traces.iter().skip(1).any(|trace| trace.steps_at(&path).any(|step| step.stage == Stage::Pruning))
    }
}
