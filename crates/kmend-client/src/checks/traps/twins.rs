//! A strategic patch is to keep one of two variables with the same name, and deletes both.

use std::collections::HashSet;

use kmend_api::PatchType;
use serde_json::Value;

use super::{Loss, Trap, Write, listed};
use crate::checks::workloads::{Workload, containers};
use crate::json::{entries, text};
use crate::session::Verb;

/// `set env` makes such a patch where a variable is set to the value of its last twin: the patch lists the name in its
/// order, and only deletes it (case commands/set-env-and-repeated-names).
pub(super) fn find(write: &Write) -> Vec<Trap> {
    let live = Workload::of(write.live, "", None).filter(|_| write.verb == Verb::Patch(PatchType::Strategic));
    let Some(live) = live else { return Vec::new() };
    let of = |object| containers(&Workload { object, ..live }.template()["spec"]);
    let trap = |sent: &Value| {
        let deletes = |entry: &&Value| entry["$patch"] == "delete";
        let (deleted, set): (Vec<_>, Vec<_>) = entries(&sent["env"]).iter().partition(deletes);
        let [deleted, set] = [deleted, set].map(|all| all.into_iter().map(name).collect::<HashSet<_>>());
        let wanted = entries(&sent["$setElementOrder/env"]).iter().map(name);
        let lost = listed(wanted.filter(|name| deleted.contains(name) && !set.contains(name)).map(str::to_owned))?;
        let message =
            format!("the container {} has {lost} more than once, and this patch deletes them all", name(sent));
        let fix = "first remove the variable, with `set env NAME-`, and then set it";
        Some(Trap::new("duplicate-removal-deletes-all", message, fix).losing(Loss::Unasked))
    };
    of(&write.sent).filter_map(trap).collect()
}

fn name(named: &Value) -> &str {
    text(&named["name"])
}
