//! Replaying an apply with `--applyset`: the parent, the members, the pruning, and the parent again.

use kmend_api::Request;

use super::replay::Run;
use super::{Action, Planned};
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::session::lock;
use crate::verbs::apply::apply_set::{self, ApplySet, Record};
use crate::verbs::apply::{Mode, Options};

impl Run<'_> {
    /// The parent is listed for each write that changes it, and at least once.
    pub(super) fn apply_as_set(
        &self,
        set: &ApplySet,
        manifests: Vec<Result<Manifest, Error>>,
        warn: impl Fn(&str),
    ) -> Result<(Vec<Planned>, Vec<Error>), Error> {
        let first = self.record(set, Record::All)?;
        if first.action == Action::Refused {
            warn("nothing would be applied, because the parent of the ApplySet cannot be written");
            return Ok((vec![first], Vec::new()));
        }
        let recorded = set.parent_item(Record::All).object;
        let (mut plans, mut errors) = self.apply_all(manifests)?;
        let is_refused = |plan: &Planned| plan.action == Action::Refused;
        plans.iter().filter(|plan| !is_refused(plan)).for_each(|plan| set.note(&plan.resource, &plan.namespace));
        let is_held = |plan: &Planned| plan.held_back.is_some();
        if errors.is_empty() && !plans.iter().any(is_refused) {
            let leftovers = set.leftovers(self.pruner(), lock(&self.applied).iter());
            errors.extend(self.prune_all(leftovers, plans.iter().any(is_held), &mut plans)?);
        } else {
            warn("nothing would be pruned, because not every object can be applied");
        }
        let is_whole = errors.is_empty() && !plans.iter().any(|plan| is_refused(plan) || is_held(plan));
        let record = if is_whole { Record::Latest } else { Record::All };
        let is_written_again = set.parent_item(record).object != recorded;
        if is_written_again {
            plans.push(self.record(set, record)?);
        }
        if !is_written_again || first.action != Action::Unchanged {
            plans.insert(0, first);
        }
        Ok((plans, errors))
    }

    fn record(&self, set: &ApplySet, record: Record) -> Result<Planned, Error> {
        let mut options = Options { mode: Mode::ServerSide(Default::default()), ..self.options.clone() };
        options.write.field_manager = Some(apply_set::MANAGER.to_owned());
        let read = || self.reader().find(Request::get(set.parent.path()?)).map(Option::unwrap_or_default);
        let write = |_: &_| set.record(self.session, record, &options.write);
        let mut plan = self.with_options(&options).step(set.parent_item(record), read, write)?;
        if plan.action != Action::Unchanged {
            plan.notes.push("it is the parent of the ApplySet".to_owned());
        }
        Ok(plan)
    }
}
