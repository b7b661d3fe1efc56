//! A write's trace, told in the page's five stages.

use kmend_api::trace::{self, Trace};
use kmend_api::{Body, Refusal};
use kmend_client::advice::{self, Change, Op};
use kmend_client::{Item, Session};

use crate::answer::{Phase, Progress, Row, Sent, Stage};
use crate::command::Command;
use crate::listing::{self, Line};
use crate::recorder::Exchange;
use crate::scenario::PatchKind;

/// What one command has done to one object.
pub(crate) struct Story<'a> {
    pub(crate) session: Session<'a>,
    pub(crate) command: &'a Command,
    /// The object as it was named.
    pub(crate) target: &'a Item,
    pub(crate) before: Option<&'a Item>,
    pub(crate) after: Option<Item>,
    pub(crate) exchanges: Vec<Exchange>,
    /// Whether the command has failed, for this object or for another.
    pub(crate) has_failed: bool,
}

impl Story<'_> {
    pub(crate) fn requests(&self) -> Vec<Sent> {
        let sent = |Exchange { request, .. }: &Exchange| Sent {
            method: request.method.as_str(),
            url: request.url(),
            content_type: request.content_type.to_string(),
            body: match &request.body {
                Body::Json(value) => kmend_manifest::to_yaml(value),
                body => String::from_utf8_lossy(&body.clone().into_bytes()).into_owned(),
            },
        };
        self.exchanges.iter().map(sent).collect()
    }

    /// How the stored object has changed. `planned` are a plan's changes: their reasons say more than a stage does,
    /// and they have the fields that stay although the file might suggest otherwise.
    pub(crate) fn changes(&self, planned: &[Change]) -> Vec<Row> {
        let Some(after) = &self.after else { return Vec::new() };
        let stored = self.exchanges.iter().filter(|exchange| exchange.refusal.is_none());
        let traces = stored.map(|exchange| exchange.trace.clone()).collect();
        let before = self.before.map_or(&serde_json::Value::Null, |item| &item.object);
        let row = |traced: advice::Traced| {
            let same = planned.iter().find(|one| one.path == traced.change.path && one.op == traced.change.op);
            let reason = same.map(|one| one.reason.clone()).filter(|reason| !reason.is_empty());
            let cause = reason.unwrap_or_else(|| self.cause(traced.stage.as_ref(), &traced.change));
            Row::of(&traced.change, cause, traced.is_loss)
        };
        let made = advice::changes_made(&self.session, after, before, traces, &listing::showing());
        let others = planned.iter().filter(|one| matches!(one.op, Op::Keep | Op::Drift | Op::Reorder));
        made.into_iter().map(row).chain(others.map(|one| Row::of(one, one.reason.clone(), false))).collect()
    }

    /// The middle stages are those of the first request. `before` has the live object's lines.
    pub(crate) fn stages(&self, before: &[Line], changes: &[Row]) -> Vec<Stage> {
        let lost = Vec::from_iter(changes.iter().filter(|row| row.is_lost).map(|row| row.full_path.as_str()));
        let untraced = Trace::default();
        let trace = self.exchanges.first().map_or(&untraced, |exchange| &exchange.trace);
        let by_step = advice::changes_by_step(&self.session, self.target, trace, &listing::showing());
        let (phases, refused_at) = (phases(trace), self.refused_at());
        // A write to `scale` is a write of a Scale.
        let mut earlier = match trace.before.as_ref().filter(|object| object["kind"] != self.target.resource.kind) {
            Some(scale) => listing::plain(scale),
            None => before.to_vec(),
        };
        let stage = |name: Phase| {
            let progress = match refused_at {
                Some(phase) if phase == name => Progress::Refused,
                Some(phase) if phase < name => Progress::Unreached,
                None if self.exchanges.is_empty() && !matches!(name, Phase::Sent | Phase::Stored) => {
                    Progress::Unreached
                }
                _ => Progress::Passed,
            };
            if name == Phase::Stored {
                let after = self.after.as_ref().map(|item| listing::blamed(&self.session, item)).unwrap_or_default();
                let lines = listing::compared(before, &after, &lost);
                return Stage { name, progress, changes: changes.to_vec(), lines };
            }
            let steps = Vec::from_iter((0..phases.len()).filter(|&at| phases[at] == name));
            let lines = match steps.last() {
                Some(&at) => listing::compared(&earlier, &listing::plain(&trace.steps[at].object), &lost),
                None if name == Phase::Sent => {
                    return Stage { name, progress, changes: Vec::new(), lines: before.into() };
                }
                None => listing::compared(&earlier, &earlier, &lost),
            };
            earlier = listing::remaining(&lines);
            let row = |at: usize, change: &Change| {
                let is_lost = change.op == Op::Remove && lost.contains(&change.path.as_str());
                Row::of(change, self.cause(Some(&trace.steps[at].stage), change), is_lost)
            };
            let changes = steps.iter().flat_map(|&at| by_step[at].iter().map(move |change| (at, change)));
            Stage { name, progress, changes: changes.map(|(at, change)| row(at, change)).collect(), lines }
        };
        [Phase::Sent, Phase::Merged, Phase::Defaulted, Phase::Admitted, Phase::Stored].into_iter().map(stage).collect()
    }

    fn refused_at(&self) -> Option<Phase> {
        let Some(Exchange { trace, refusal, .. }) = self.exchanges.first() else {
            return self.has_failed.then_some(Phase::Sent);
        };
        let (refusal, reached) = (refusal.as_ref()?.refusal(), phases(trace).pop());
        Some(match (refusal, reached) {
            (_, None) => Phase::Merged,
            (None | Some(Refusal::Undecodable | Refusal::StrictDecoding { .. }), Some(reached)) => reached,
            (Some(Refusal::Misfits(_) | Refusal::Conflicts(_) | Refusal::NamespaceMismatch), Some(reached)) => reached,
            (_, Some(reached)) => reached.max(Phase::Admitted),
        })
    }

    fn cause(&self, stage: Option<&trace::Stage>, change: &Change) -> String {
        let verb = if change.op == Op::Remove { "removed" } else { "set" };
        match stage {
            Some(trace::Stage::Request) => format!("{verb} by {}", self.sender()),
            Some(trace::Stage::Pruning) => "pruned: its manager no longer sends it, and nobody else owns it".to_owned(),
            Some(trace::Stage::Decoding) => format!("{verb} as the server reads the object into its own types"),
            Some(trace::Stage::Defaults) if self.target.resource.kind == "Secret" && change.path != "type" => {
                "the server moves stringData into data".to_owned()
            }
            Some(trace::Stage::Defaults) if change.op != Op::Remove => "filled in by a default".to_owned(),
            Some(trace::Stage::Admission { plugin, .. }) => format!("{verb} by the admission plug-in {plugin}"),
            Some(trace::Stage::Policy { policy, .. }) => format!("{verb} by the MutatingAdmissionPolicy {policy}"),
            Some(trace::Stage::Strategy) => format!("{verb} by the server's own rules for this kind"),
            _ => format!("{verb} by the server"),
        }
    }

    fn sender(&self) -> &'static str {
        match self.command {
            Command::Patch { kind: PatchKind::Strategic, .. } => "the strategic merge patch",
            Command::Patch { kind: PatchKind::Merge, .. } => "the merge patch",
            Command::Patch { kind: PatchKind::Json, .. } => "the JSON Patch",
            Command::Apply(_) if self.before.is_some() => "kubectl's three-way patch",
            Command::Scale { .. } => "the patch of the scale subresource",
            _ => "the manifest",
        }
    }
}

/// The stage that each step is shown in. Defaults that follow admission are shown with that.
fn phases(trace: &Trace) -> Vec<Phase> {
    let mut reached = Phase::Merged;
    let phase = |step: &trace::Step| {
        reached = reached.max(match step.stage {
            trace::Stage::Request | trace::Stage::Pruning => Phase::Merged,
            trace::Stage::Decoding | trace::Stage::Defaults => Phase::Defaulted,
            trace::Stage::Storage => Phase::Stored,
            _ => Phase::Admitted,
        });
        reached
    };
    trace.steps.iter().map(phase).collect()
}
