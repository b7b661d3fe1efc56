//! A merge puts a variable before the one that it refers to.

use std::collections::HashSet;

use serde_json::Value;

use super::{Trap, Write};
use crate::checks::workloads::variables::{EarlyUse, early_uses, refers};
use crate::checks::workloads::{Kind, Workload, containers};
use crate::json::{entries, text};
use crate::session::Verb;

/// The early uses in the result that neither the live object nor a whole file has.
pub(super) fn find(write: &Write) -> Vec<Trap> {
    let Some(live) = Workload::of(write.live, "", None).filter(|_| may_reorder(write)) else { return Vec::new() };
    let uses = |object| {
        let all = containers(&Workload { object, ..live }.template()["spec"]);
        all.flat_map(|container| early_uses(container).into_iter().map(|early| (text(&container["name"]), early)))
    };
    let told = uses(write.live).chain(uses(if write.is_patch() { &Value::Null } else { write.file() }));
    let told: HashSet<_> = told.map(|(container, early)| (container, early.user)).collect();
    let new = uses(write.merged()).filter(|(container, early)| !told.contains(&(container, early.user)));
    let trap = |(container, early): (&str, EarlyUse)| {
        let verb = if write.is_patch() { "patch" } else { "file" };
        let mut finding = early.finding(&format!("name both in the {verb}, with {} first", early.used));
        finding.message = format!("in the container {container}, {}", finding.message);
        Trap::of(finding.at(write.origin().map(|origin| origin.place_of("spec.template"))))
    };
    new.map(trap).collect()
}

/// Whether the result may have variables in an order that no file shows, and one of them refers to another.
fn may_reorder(write: &Write) -> bool {
    let Some(kind) = Kind::of(write.live).filter(|_| !write.sent.is_null()) else { return false };
    let variables = |object| {
        let workload = Workload { kind, object, namespace: "", origin: None };
        containers(&workload.template()["spec"]).flat_map(|container| entries(&container["env"]))
    };
    match write.verb {
        Verb::Patch(_) => write.sent.is_array() || variables(&write.sent).next().is_some(),
        Verb::Replace { .. } => false,
        Verb::Apply | Verb::ServerSideApply => {
            variables(write.live).chain(variables(write.file())).any(refers) && {
                let in_the_file: HashSet<_> = variables(write.file()).map(|variable| &variable["name"]).collect();
                variables(write.live).any(|variable| !in_the_file.contains(&variable["name"]))
            }
        }
    }
}
