//! What follows from a write, as far as only the whole object before and after it can tell.

use std::rc::Rc;

use serde_json::Value;

use super::Topic;
use super::rights::{self, Right};
use super::schema::is_definition;
use crate::checks::traps::Safety;
use crate::fields::spot::{Side, Spot};
use crate::json::{entries, text};
use crate::object::resource::Resource;
use crate::plan::Action;
use crate::plan::replay::Replay;
use crate::secret::is_secret;

/// What a summary needs to know of an object beside its changes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effects {
    pub(super) gains: Vec<Right>,
    pub(super) loses: Vec<Right>,
    /// Each image that comes into use, after the one that it replaces.
    pub(super) images: Vec<(Option<String>, String)>,
    /// What becomes of its Pods.
    pub(super) pods: Option<(Topic, &'static str)>,
    /// The ids of its findings that tell of lost data.
    pub(super) losses: Vec<&'static str>,
    /// Its note on what the write sets off. The opening says that in its own way.
    pub(in crate::plan) told: Option<&'static str>,
    /// How many of its changes are ignored.
    pub(super) ignored: usize,
}

impl Effects {
    pub(in crate::plan) fn of(replay: &Replay, action: Action) -> Effects {
        let Replay { item, ty, before, traps, .. } = replay;
        let losses = traps.iter().filter(|trap| Safety::Strict.holds_back(trap)).map(|trap| trap.finding.id);
        let mut effects = Effects { losses: losses.collect(), ..Effects::default() };
        match (action, &replay.after) {
            (Action::Delete, _) if item.origin.is_none() => {
                effects.told = Some("it was applied before, and is in none of the files");
            }
            (Action::Create | Action::Update | Action::Recreate, Ok(after)) => {
                (effects.gains, effects.loses) = rights::compare(&item.resource, before, after);
                if !is_definition(&item.resource) && !is_secret(after) && item.resource.label() != "configmap" {
                    effects.images = images(&Spot::root(ty, [(Side::Before, before), (Side::After, after)]));
                }
                (effects.told, effects.pods) = consequence(&item.resource, before, after, action).unwrap_or_default();
            }
            _ => {}
        }
        effects
    }
}

/// The new values of all fields named `image`, which custom resources have too.
fn images(root: &Rc<Spot>) -> Vec<(Option<String>, String)> {
    let mut found = Vec::new();
    root.walk(&mut |spot| {
        if spot.get(Side::Before) == spot.get(Side::After) || spot.is_status() || spot.key() == Some("metadata") {
            return false;
        }
        let is_image = matches!(spot.key(), Some("image" | "imageName"));
        let Some(after) = is_image.then(|| reference(spot.at(Side::After))).flatten() else {
            return spot.has(Side::After);
        };
        let before = reference(spot.at(Side::Before));
        found.extend((before.as_ref() != Some(&after)).then_some((before, after)));
        false
    });
    found
}

/// An image's name, which an image volume and the values of most charts give in parts.
fn reference(image: &Value) -> Option<String> {
    let part = |before: &str, key: &str, after: &str| match &image[key] {
        Value::String(part) if !part.is_empty() => format!("{before}{part}{after}"),
        Value::Number(part) => format!("{before}{part}{after}"),
        _ => String::new(),
    };
    let name = [text(image), text(&image["reference"]), text(&image["repository"])].concat();
    let whole = [part("", "registry", "/"), name, part(":", "tag", ""), part("@", "digest", "")].concat();
    Some(whole).filter(|whole| !whole.is_empty())
}

/// A note on what the write sets off, and what the opening says of the object's Pods.
type Consequence = (Option<&'static str>, Option<(Topic, &'static str)>);

fn consequence(resource: &Resource, before: &Value, after: &Value, action: Action) -> Option<Consequence> {
    let kind = if resource.compiled_type().is_some() { resource.kind.as_str() } else { "" };
    let runs_pods =
        ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"].contains(&kind);
    let (old, new) = (&before["spec"], &after["spec"]);
    let images = |spec: &Value| {
        let containers = ["containers", "initContainers"].iter().flat_map(|list| entries(&spec[list]));
        containers.map(|container| container["image"].clone()).collect::<Vec<_>>()
    };
    let restart = |note, how| Some((Some(note), Some((Topic::Restarts, how))));
    let stay = |note, how| Some((Some(note), Some((Topic::MissedRestarts, how))));
    match (action, kind) {
        (Action::Recreate, _) if runs_pods => restart(
            "it cannot change in place, so it is deleted with its Pods and created again",
            "with the workload, which is created again",
        ),
        (Action::Recreate, _) => Some((Some("it cannot change in place, so it is deleted and created again"), None)),
        (Action::Create, _) => None,
        (_, "Pod") if images(old) != images(new) => {
            restart("its containers restart with their new images", "in place, with their new images")
        }
        _ if !runs_pods => None,
        _ if new["replicas"] == 0 && old["replicas"] != 0 => {
            restart("its Pods stop, since it is scaled to 0", "all stop, and none starts: the replicas go to 0")
        }
        (_, "Deployment") if new["paused"] == true && old["template"] != new["template"] && new["replicas"] != 0 => {
            stay("its Pods restart once the Deployment is resumed", "until the Deployment is resumed")
        }
        _ if old["template"] == new["template"] || new["replicas"] == 0 => None,
        (_, "Deployment") if new["strategy"]["type"] == "Recreate" => {
            restart("its Pods restart: all stop before the new ones start", "all stop before the new ones start")
        }
        (_, "StatefulSet" | "DaemonSet") if new["updateStrategy"]["type"] == "OnDelete" => {
            stay("its Pods keep the old template until each is deleted", "until each is deleted")
        }
        (_, "Deployment" | "StatefulSet" | "DaemonSet") => {
            restart("its Pods restart, in a rolling update", "in a rolling update")
        }
        _ => stay("running Pods keep the old template; only new ones get this one", "only new Pods get the template"),
    }
}
