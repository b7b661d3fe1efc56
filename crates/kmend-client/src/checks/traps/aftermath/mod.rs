//! The traps that show only when a whole plan has been played: between its objects, and in what it leaves alone.

mod configs;
mod definitions;
mod pods;
mod pruning;
mod step;

use std::collections::HashMap;

use kmend_api::Api;
use serde_json::Value;

pub(crate) use self::pruning::left_behind;
use self::step::Step;
use super::removals::all_of;
use crate::checks::finding::Finding;
use crate::checks::workloads::Kind;
use crate::checks::workloads::autoscalers::{self, Autoscalers, is_autoscaler};
use crate::error::Error;
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::session::Session;

/// An object's group, kind, namespace and name.
pub(crate) type Address = [String; 4];

pub(crate) fn address(resource: &Resource, namespace: &str, name: &str) -> Address {
    [&resource.group, &resource.kind, namespace, name].map(str::to_owned)
}

/// What a plan has done to the objects that bear on others.
#[derive(Default)]
pub(crate) struct Aftermath {
    steps: Vec<Step>,
    known: HashMap<Address, usize>,
}

/// Where a plan was played.
pub(crate) struct Setting<'a> {
    /// The cluster as it is.
    pub(crate) target: &'a Session<'a>,
    /// Reads the objects that the plan leaves alone. On a real cluster, its writes are that cluster's dry runs.
    pub(crate) reader: &'a Session<'a>,
    /// A copy of the cluster as the plan leaves it.
    pub(crate) left: &'a Api,
    /// Whether the target is made of files, so that what it lacks may well exist.
    pub(crate) is_partial: bool,
    /// Whether two sets of files are compared. What is wrong in both is then for lint to say.
    pub(crate) is_comparison: bool,
    /// The field managers that the apply names: its own, and those that it takes over.
    pub(crate) appliers: Vec<&'a String>,
}

/// A finding, and the object that it is about.
type Found<'a> = (&'a Step, Finding);

impl Aftermath {
    /// Takes note of what became of an object.
    pub(crate) fn note(&mut self, item: &Item, before: &Value, after: &Result<Value, Error>, is_held_back: bool) {
        let object = after.as_ref().unwrap_or(before);
        let bears_on_others = match item.resource.compiled_type().is_some() {
            true if configs::is_config(&item.resource) => before.is_object() && configs::differ(before, object),
            true if item.is_definition() => before.is_object() && (after.is_err() || before["spec"] != object["spec"]),
            true => pods::is_gate(&item.resource) || [before, object].into_iter().any(runs_or_scales),
            false => true,
        };
        if !bears_on_others {
            return;
        }
        match *self.known.entry(address(&item.resource, &item.namespace, &item.name)).or_insert(self.steps.len()) {
            at if at == self.steps.len() => {
                self.steps.push(Step::new(item, [before, object], after.is_err(), is_held_back))
            }
            at => {
                let first = self.steps[at].before.value();
                self.steps[at] = Step::new(item, [&first, object], after.is_err(), is_held_back);
            }
        }
    }

    /// Each trap, with the address of the object that it is about.
    pub(crate) fn findings(&self, setting: &Setting) -> Vec<(Address, Finding)> {
        let rules = [definitions::find, pods::find, configs::find, contested_replicas];
        let found = rules.into_iter().flat_map(|rule| rule(self, setting));
        found
            .map(|(Step { item, .. }, finding)| (address(&item.resource, &item.namespace, &item.name), finding))
            .collect()
    }

    fn step(&self, resource: &Resource, namespace: &str, name: &str) -> Option<&Step> {
        self.known.get(&address(resource, namespace, name)).map(|&at| &self.steps[at])
    }

    /// The steps whose writes are made.
    fn made(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !step.is_refused && !step.is_held_back)
    }

    /// Those of them that have a file.
    fn applied(&self) -> impl Iterator<Item = &Step> {
        self.made().filter(|step| step.item.origin.is_some())
    }

    /// The objects of these kinds in a namespace that the plan does not write, as far as they may be listed.
    fn bystanders(&self, setting: &Setting, kinds: &[(&str, &str)], namespace: &str) -> Vec<Item> {
        let listed =
            |&(version, kind): &(&str, &str)| all_of(setting.reader, Resource::guess(version, kind), namespace);
        let is_written = |item: &Item| {
            self.step(&item.resource, namespace, &item.name).is_some_and(|step| !step.is_refused && !step.is_held_back)
        };
        kinds.iter().flat_map(listed).flatten().filter(|item| !is_written(item)).collect()
    }
}

fn runs_or_scales(object: &Value) -> bool {
    Kind::of(object).is_some() || is_autoscaler(object)
}

fn contested_replicas<'a>(aftermath: &'a Aftermath, setting: &Setting) -> Vec<Found<'a>> {
    let scalers = aftermath.made().filter(|step| step.is_autoscaler);
    let scalers: Vec<_> = scalers.map(|step| (step, step.after.value())).collect();
    let (mut all, mut changed) = (Autoscalers::default(), Autoscalers::default());
    for (step, object) in &scalers {
        all.add(object, &step.item.namespace);
        if step.is_change {
            changed.add(object, &step.item.namespace);
        }
    }
    let contested = |step: &'a Step| {
        let (scalers, object) =
            (if setting.is_comparison && !step.is_change { &changed } else { &all }, step.after.value());
        let autoscaler = scalers.of(&object, &step.item.namespace)?;
        let mut finding = autoscalers::contest(&step.replicas, autoscaler, step.item.origin.as_ref())?;
        let flags: Vec<_> = setting.appliers.iter().map(|name| format!("--field-manager={name}")).collect();
        let words: Vec<_> = ["spec.replicas"].into_iter().chain(flags.iter().map(String::as_str)).collect();
        let disown = setting.target.command_on(&step.item, "disown", &words);
        finding.command = disown.filter(|_| !step.before.is_null());
        Some((step, finding))
    };
    aftermath.applied().filter(|step| !scalers.is_empty() && !step.replicas.is_null()).filter_map(contested).collect()
}
