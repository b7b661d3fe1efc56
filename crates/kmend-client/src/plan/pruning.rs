//! Replaying the deletions of `--prune`.

use serde_json::Value;

use super::replay::Run;
use super::{Action, Planned};
use crate::error::Error;
use crate::session::Session;
use crate::verbs::apply::prune::Leftovers;
use crate::verbs::delete;

impl<'a> Run<'a> {
    /// The session that searches for what to prune.
    pub(super) fn pruner(&self) -> &'a Session<'a> {
        self.rehearsal.map_or(self.session, |(_, asking)| asking)
    }

    /// Adds the deletions, and gives the error at which the search for them stops.
    pub(super) fn prune_all(
        &self,
        leftovers: Leftovers,
        is_blocked: bool,
        plans: &mut Vec<Planned>,
    ) -> Result<Option<Error>, Error> {
        let reader = self.pruner();
        if self.rehearsal.is_some() {
            let how = delete::Options { policy: self.options.deletion, ..Default::default() };
            reader.each(leftovers.items.iter().collect(), |item| delete::remove(reader, item, &how).is_ok());
        }
        for item in &leftovers.items {
            let delete = |_: &Value| leftovers.delete(self.session, item, self.options).map(|_| Value::Null);
            let mut plan = self.step(item.clone(), || Ok(item.object.clone()), delete)?;
            let is_refused = plan.action == Action::Refused;
            if is_blocked && !is_refused {
                plan.held_back = Some("since nothing is pruned unless every object is applied".into());
            }
            plans.push(plan);
            if is_refused {
                return Ok(None);
            }
        }
        Ok(leftovers.failure)
    }
}
