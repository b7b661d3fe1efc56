//! A new definition no longer takes objects that the old one did. Each is written under both, on a copy.

use std::collections::{BTreeSet, HashMap};

use kmend_api::{Api, Cause, Refusal, Request};
use serde_json::{Value, json};

use super::{Aftermath, Found, Setting, Step, all_of};
use crate::checks::finding::{Finding, faults_told, listed};
use crate::error::is_about_the_whole;
use crate::json::{entries, remove_metadata, text};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::resource::Resource;

pub(super) fn find<'a>(aftermath: &'a Aftermath, setting: &Setting) -> Vec<Found<'a>> {
    let mut planned: HashMap<[&str; 3], Vec<&Step>> = HashMap::new();
    for step in &aftermath.steps {
        let Resource { group, version, kind, .. } = &*step.item.resource;
        planned.entry([group, version, kind]).or_default().push(step);
    }
    let survey = Survey { aftermath, setting, planned };
    let definitions = aftermath.steps.iter().filter(|step| step.item.is_definition() && !step.after.is_null());
    definitions.flat_map(|step| survey.findings(step).into_iter().map(move |finding| (step, finding))).collect()
}

struct Survey<'a> {
    aftermath: &'a Aftermath,
    setting: &'a Setting<'a>,
    /// The plan's objects, by group, version and kind.
    planned: HashMap<[&'a str; 3], Vec<&'a Step>>,
}

impl Survey<'_> {
    /// A finding for each version that breaks objects.
    fn findings(&self, step: &Step) -> Vec<Finding> {
        let (before, after) = (step.before.value(), step.after.value());
        // The server refuses to forget a version in which it may have stored objects, and does not say whose it is.
        let new = if step.is_refused { &step.item.object } else { &after };
        let versions = entries(&new["spec"]["versions"]);
        let finding = |was: &Value| {
            let name = text(&was["name"]);
            let at = versions.iter().position(|version| version["name"] == name);
            let (message, fix, field) = match at.map(|at| &versions[at]).filter(|is| is["served"] == true) {
                None if !versions.is_empty() => {
                    let names = listed(self.written_in(&before, name, false).iter().map(named))?;
                    let message = format!("the new definition does not serve {name}, which is the version of {names}");
                    (message, "move them to a version that stays, before this one goes", "served")
                }
                Some(is) if is["schema"] != was["schema"] && !step.is_refused => {
                    let (names, faults) = self.broken(&before, &after, name)?;
                    let message = format!("the new definition no longer accepts {names}: {faults}");
                    (message, "change them first, or let the schema go on taking what they have", "schema")
                }
                _ => return None,
            };
            let field = at.map_or_else(|| "spec.versions".to_owned(), |at| format!("spec.versions[{at}].{field}"));
            Some(Finding::warning("definition-breaks-objects", message).with_fix(fix).at(step.place_of(&field)))
        };
        served(&before).filter_map(finding).collect()
    }

    /// The objects that are written in a version: as the new files have them, or else as they are stored.
    /// Their fields are that version's only if they are `converted`.
    fn written_in(&self, definition: &Value, version: &str, converted: bool) -> Vec<Item> {
        let storage =
            served(definition).max_by_key(|one| one["storage"] == true).map_or(version, |one| text(&one["name"]));
        let resource = Resource::defined_by(&definition["spec"], version);
        let readable = Resource::defined_by(&definition["spec"], if converted { version } else { storage });
        let mut objects = all_of(&self.setting.target.quiet(), readable, "").unwrap_or_default();
        objects.retain(|item| {
            let step = self.aftermath.step(&resource, &item.namespace, &item.name);
            let versions = versions_of(item);
            step.is_none_or(|step| step.is_deleted())
                && (versions.contains(&resource.api_version()) || versions.is_empty() && version == storage)
        });
        let planned = self.planned.get(&[&*resource.group, version, &resource.kind]).into_iter().flatten();
        objects.extend(planned.filter(|step| !step.is_deleted()).map(|step| match step.is_refused {
            true => step.item.clone(),
            false => Item { object: step.after.value(), ..step.item.clone() },
        }));
        objects
    }

    /// The objects of a version that have faults only under the new definition, and those faults.
    fn broken(&self, before: &Value, after: &Value, version: &str) -> Option<(String, String)> {
        let objects = Some(self.written_in(before, version, true)).filter(|objects| !objects.is_empty())?;
        let (copy, resource) =
            (self.setting.left.impersonating(None).fork(), Resource::defined_by(&before["spec"], version));
        define(&copy, after)?;
        let mut refused: Vec<_> = objects.iter().map(|item| (item, faults(&copy, &resource, item))).collect();
        refused.retain(|(_, faults)| !faults.is_empty());
        define(&copy, refused.first().map(|_| before)?)?;
        refused.retain_mut(|(item, new)| {
            let old = faults(&copy, &resource, item);
            new.retain(|fault| !old.iter().any(|had| had.field == fault.field && had.reason == fault.reason));
            !new.is_empty()
        });
        let told = |fault: &Cause| match is_about_the_whole(fault) {
            true => fault.message.clone(),
            false => format!("{}: {}", fault.field, fault.message),
        };
        let told = BTreeSet::from_iter(refused.iter().flat_map(|(_, all)| all).map(told));
        Some((listed(refused.iter().map(|(item, _)| named(item)))?, faults_told(told.into_iter())))
    }
}

impl Step {
    fn is_deleted(&self) -> bool {
        self.after.is_null() && !self.is_refused
    }
}

fn served(definition: &Value) -> impl Iterator<Item = &Value> {
    entries(&definition["spec"]["versions"]).iter().filter(|version| version["served"] == true)
}

/// The `apiVersion`s in which a stored object is applied, or failing that, written.
fn versions_of(item: &Item) -> Vec<String> {
    let last = last_applied::parsed(item, &item.object).unwrap_or_default();
    let writers =
        entries(&item.object["metadata"]["managedFields"]).iter().filter(|entry| entry["subresource"].is_null());
    let (appliers, updaters): (Vec<_>, Vec<_>) = writers.partition(|entry| entry["operation"] == "Apply");
    let sources = [appliers, Vec::from_iter(last.is_object().then_some(&last)), updaters];
    let first = sources.into_iter().find(|source| !source.is_empty()).unwrap_or_default();
    first.iter().map(|typed| text(&typed["apiVersion"]).to_owned()).collect()
}

/// Makes a copy serve a definition. The objects come in their own version, so no webhook need convert them.
fn define(copy: &Api, definition: &Value) -> Option<()> {
    let mut definition = definition.clone();
    definition.get_mut("spec")?.as_object_mut()?.insert("conversion".into(), json!({"strategy": "None"}));
    copy.load(definition).ok()
}

/// What validation finds in an object, were it new.
fn faults(copy: &Api, resource: &Resource, item: &Item) -> Vec<Cause> {
    let mut object = item.object.clone();
    remove_metadata(&mut object, &["resourceVersion", "uid", "managedFields"]);
    // The copy is not to ask its cluster whether the name is taken.
    _ = copy.unload(object.clone());
    let request = Request::post(resource.collection_path(&item.namespace), object).with_param("dryRun", "All");
    match copy.call(request).into_result().as_ref().map_err(|status| status.refusal()) {
        Err(Some(Refusal::Invalid { faults, .. })) => faults.clone(),
        _ => Vec::new(),
    }
}

fn named(item: &Item) -> String {
    let kind = item.resource.kind.to_lowercase();
    match item.namespace.as_str() {
        "" => format!("{kind}/{}", item.name),
        namespace => format!("{kind}/{} in {namespace}", item.name),
    }
}
