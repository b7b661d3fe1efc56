//! Why each field changes or stays, by the trace of its write, the file, the last file and its owners.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use kmend_api::trace::Stage;
use kmend_merge::fields::{Path, Step};
use kmend_merge::server_side::{Entry, Managers, Operation};
use serde_json::{Value, json};

use super::Action;
use super::replay::Replay;
use crate::checks::traps::is_controller;
use crate::fields::change::{Change, Op, short_path};
use crate::fields::defaults::{self, Asked};
use crate::fields::spot::Side::{After, Before, File, Last, Modelled};
use crate::fields::spot::Spot;
use crate::json::text;
use crate::object::last_applied;
use crate::secret::is_secret;
use crate::verbs::apply::{Mode, Options, client_side};

static NOTHING: LazyLock<Value> = LazyLock::new(|| json!({"metadata": {}}));

pub(super) struct Reasons<'a> {
    replay: &'a Replay,
    after: &'a Value,
    action: Action,
    file: Cow<'a, Value>,
    /// Null unless the apply is client-side.
    last: Value,
    managers: Managers,
    applier: (&'a str, Operation),
    mode: &'a Mode,
}

impl<'a> Reasons<'a> {
    pub(super) fn new(replay: &'a Replay, after: &'a Value, action: Action, options: &'a Options) -> Self {
        let Replay { item, before, manager, .. } = replay;
        let name = manager.as_deref().or(options.write.field_manager.as_deref()).unwrap_or(client_side::MANAGER);
        let (operation, last) = match options.is_server_side() {
            true => (Operation::Apply, Value::Null),
            false => (Operation::Update, last_applied::parsed(item, before).unwrap_or_default()),
        };
        Reasons {
            replay,
            after,
            action,
            file: with_string_data(Cow::Borrowed(&item.object)),
            last: with_string_data(Cow::Owned(last)).into_owned(),
            managers: Managers::from_value(&before["metadata"]["managedFields"]).unwrap_or_default(),
            applier: (name, operation),
            mode: &options.mode,
        }
    }

    pub(super) fn changes(&self, masked: bool) -> Vec<Change> {
        let Replay { item, ty, before, modelled, .. } = self.replay;
        let before = if before.is_null() { &NOTHING } else { before };
        let sides =
            [(Before, before), (After, self.after), (File, &self.file), (Last, &self.last), (Modelled, modelled)];
        let (mut changes, mut unfiled) = (Vec::new(), Vec::new());
        Spot::root(ty, sides).walk(&mut |spot| {
            let mut tell = |op: Option<Op>, reason: String| {
                let change = Change::at(spot, masked);
                let is_written = spot.has(File) && self.action != Action::Create;
                let place = is_written.then(|| spot.place(item.origin.as_ref())).flatten();
                changes.push(Change { op: op.unwrap_or(change.op), reason, place, ..change });
            };
            let is_same = spot.get(Before) == spot.get(After);
            if spot.is_status() && (is_same || self.action != Action::Update) {
                return false;
            }
            if !is_same && !spot.is_divisible() {
                tell(None, self.why_changed(spot));
            } else if is_same && !spot.is_divisible() && self.is_overruled(spot) {
                tell(None, "changed back by the server".into());
            } else if let Some(policies) = self.undoing_policies(spot).filter(|_| is_same) {
                tell(None, format!("changed back by {policies}"));
            } else if !spot.has(After) && spot.key().is_none() && spot.has(File) {
                tell(None, "not added: client-side apply takes it for another entry".into());
            } else if spot.has(File) || !is_same || self.is_told_in_parts(spot) {
                changes.extend(reordering(spot));
                return spot.is_divisible();
            } else if spot.has(After) && self.was_applied(spot) {
                tell(None, self.why_kept(spot));
            } else if spot.has(After) && !spot.in_atom_list() && self.may_be_drift(spot) {
                unfiled.push(Rc::clone(spot));
            }
            false
        });
        for spot in defaults::split(item, After, unfiled, Asked::Together).1 {
            let reason =
                self.others(&spot).map_or("in no file".into(), |others| format!("in no file; set by {others}"));
            changes.push(Change { op: Op::Drift, reason, ..Change::at(&spot, masked) });
        }
        changes
    }

    /// The fields of a new object in which a real cluster's dry run disagrees with kmend's rules.
    pub(super) fn overruled_at_birth(&self) -> Vec<String> {
        if self.action != Action::Create || self.replay.modelled.is_null() {
            return Vec::new();
        }
        let spots = Spot::root(&self.replay.ty, [(Before, &self.replay.modelled), (After, self.after)]).differences();
        let told = spots.iter().filter(|spot| !is_generated(spot) && !spot.lineage().any(Spot::is_status));
        told.map(|spot| short_path(&spot.label()).to_owned()).collect()
    }

    /// A note for each mutating policy that makes a new object differ from its file, with the fields.
    pub(super) fn mutated_at_birth(&self) -> Vec<String> {
        let mutations = (self.action == Action::Create).then(|| self.replay.causes.mutations()).into_iter().flatten();
        let notes = mutations.map(|(policy, before, after)| {
            let spots = Spot::root(&self.replay.ty, [(Before, before), (After, after)]).differences();
            let fields: Vec<String> = spots.iter().map(|spot| short_path(&spot.label()).to_owned()).collect();
            format!("changed by the policy {policy}: {}", fields.join(", "))
        });
        notes.collect()
    }

    fn why_changed(&self, spot: &Spot) -> String {
        let others = self.others(spot);
        let by_others =
            |words: &str| others.as_ref().map_or(words.to_owned(), |others| format!("{words}; set by {others}"));
        let (cause, is_set) = (self.replay.causes.of(spot), spot.has(After));
        let is_default = is_set && matches!(cause, Some(Stage::Defaults | Stage::Decoding | Stage::Storage));
        // What the file has as a whole is the file's, even if the server has filled in a part.
        let is_own = spot.at(File).is_object() || spot.at(File).is_array();
        let policies = self.replay.causes.policies(spot);
        match (cause, spot.has(File)) {
            _ if self.is_overruled(spot) => "changed by the server".into(),
            (Some(Stage::Admission { plugin, .. }), _) if !is_own => {
                format!("{} by {plugin}, in admission", if is_set { "set" } else { "removed" })
            }
            _ if policies.is_some() => {
                let verb = if is_set && is_own {
                    "changed"
                } else if is_set {
                    "set"
                } else {
                    "removed"
                };
                format!("{verb} by {}", policies.unwrap_or_default())
            }
            (_, true) if is_set => match others {
                Some(others) if self.is_server_side() => format!("taken from {others}"),
                Some(others) if spot.get(Last) == spot.get(File) => format!("undoes a change by {others}"),
                None if spot.has(Last) && spot.get(Last) == spot.get(File) && !spot.has(Before) => {
                    "puts back what was removed".into()
                }
                _ => String::new(),
            },
            (Some(Stage::Strategy | Stage::Defaults), true) => "cleared by the server".into(),
            (_, true) if spot.key().is_none() => "deleted with another entry that has its key".into(),
            (_, true) => "empty in the file".into(),
            _ if self.action == Action::Recreate && spot.has(Before) => {
                by_others("not in the file, and the object is new")
            }
            _ if !is_set && spot.is_null_in_file() => "null in the file".into(),
            _ if is_default && self.was_applied(spot) => "left the file, so the default applies".into(),
            _ if is_default && !spot.has(Before) => "default".into(),
            _ if !is_set && self.was_applied(spot) => "left the file".into(),
            (Some(Stage::Strategy) | None, _) if is_set && is_generated(spot) => "allocated by the server".into(),
            (Some(Stage::Strategy) | None, _) => {
                if is_set { "set by the server" } else { "cleared by the server" }.into()
            }
            _ if self.replay.causes.is_pruned_by_hand_over(spot) => {
                let former = names(spot.owners(&self.managers).into_iter().filter(|owner| self.is_former(owner)));
                format!("{} owned it, and the file omits it", former.as_deref().unwrap_or("client-side apply"))
            }
            _ => by_others(self.how_the_request_took(spot)),
        }
    }

    /// Why a field goes that neither the file nor the last one names.
    fn how_the_request_took(&self, spot: &Spot) -> &'static str {
        if spot.in_atom_list() || self.lies_in_custom_list(spot) {
            "its list is replaced whole"
        } else if spot.lineage().skip(1).any(|outer| !outer.has(File) && outer.has(Last)) {
            "goes with its parent, which left the file"
        } else if spot.in_atom && self.is_server_side() {
            "its parent is replaced whole"
        } else if !spot.has(After) && spot.parent.as_deref().is_some_and(retains_keys) {
            "cleared, since the file chooses another"
        } else {
            "follows from another change"
        }
    }

    /// The mutating policies that have overridden what the file asks for here.
    fn undoing_policies(&self, spot: &Spot) -> Option<String> {
        let is_overridden = spot.has(File) && !spot.is_divisible() && spot.get(File) != spot.get(After);
        is_overridden.then(|| self.replay.causes.policies(spot)).flatten()
    }

    fn why_kept(&self, spot: &Spot) -> String {
        match self.others(spot).filter(|_| self.is_server_side()) {
            Some(others) => format!("also owned by {others}"),
            None if self.is_secret_value(spot) => "left stringData, which removes nothing".into(),
            None => "left the file, but the server sets it again".into(),
        }
    }

    fn is_secret_value(&self, spot: &Spot) -> bool {
        is_secret(self.after) && matches!(spot.keys()[..], ["data", _])
    }

    fn is_server_side(&self) -> bool {
        self.applier.1 == Operation::Apply
    }

    fn is_applier(&self, Entry { manager, .. }: &Entry) -> bool {
        (manager.name.as_str(), manager.operation) == self.applier && manager.subresource.is_empty()
    }

    /// Whether the last apply had it.
    fn was_applied(&self, spot: &Spot) -> bool {
        let owns = || {
            let in_clear = spot
                .key()
                .filter(|_| self.is_secret_value(spot))
                .map(|key| Path::dotted("stringData").join(Step::field(key)));
            let mut own = self.managers.iter().filter(|entry| self.is_applier(entry));
            own.any(|own| in_clear.iter().chain([&spot.path()]).any(|path| own.fields.reaches(path)))
        };
        if self.is_server_side() {
            owns() && (!spot.in_atom || spot.get(Before) != spot.get(After))
        } else {
            spot.has(Last)
        }
    }

    fn lies_in_custom_list(&self, spot: &Spot) -> bool {
        let is_replaced = !self.is_server_side() && !self.replay.ty.is_built_in();
        is_replaced && spot.lineage().skip(1).any(|outer| outer.at(File).is_array())
    }

    /// Whether a real cluster's dry run disagrees with kmend's rules here. What it generates is no disagreement.
    fn is_overruled(&self, spot: &Spot) -> bool {
        self.replay.modelled.is_object()
            && self.action != Action::Create
            && !is_generated(spot)
            && spot.get(Modelled) != spot.get(After)
    }

    /// The names of its other owners.
    fn others(&self, spot: &Spot) -> Option<String> {
        names(spot.owners(&self.managers).into_iter().filter(|owner| !self.is_applier(owner)))
    }

    /// Whether the apply takes this entry over.
    fn is_former(&self, Entry { manager, .. }: &Entry) -> bool {
        matches!(self.mode, Mode::ServerSide(mode) if mode.takes_over(&manager.name, &manager.subresource))
    }

    /// Of what is in no file: whether to look inside, because no one writer made it as a whole.
    fn is_told_in_parts(&self, spot: &Spot) -> bool {
        let is_made_whole = || {
            let (owners, path) = (spot.owners(&self.managers), spot.path());
            spot.has(Last)
                || spot.key().is_none()
                || owners.len() < 2 && owners.iter().all(|one| one.fields.contains(&path))
        };
        spot.is_divisible() && (spot.is_collection() || spot.at(After).is_object() && !is_made_whole())
    }

    fn may_be_drift(&self, spot: &Spot) -> bool {
        let is_foreign = |owner: &&Entry| !self.is_applier(owner) && !self.is_former(owner) && !is_controller(owner);
        self.action != Action::Recreate
            && (self.managers.is_empty() || spot.owners(&self.managers).iter().any(is_foreign))
    }
}

fn names<'e>(entries: impl Iterator<Item = &'e Entry>) -> Option<String> {
    let mut names: Vec<_> = entries
        .map(|Entry { manager, .. }| match manager.subresource.as_str() {
            "" => manager.name.clone(),
            subresource => format!("{} ({subresource})", manager.name),
        })
        .collect();
    names.dedup();
    Some(names.join(", ")).filter(|names| !names.is_empty())
}

/// A Secret as it is stored, as far as its keys go.
fn with_string_data(mut file: Cow<Value>) -> Cow<Value> {
    if is_secret(&file)
        && let Some(written) = file["stringData"].as_object().cloned()
        && (file["data"].is_object() || file["data"].is_null())
    {
        written.into_iter().for_each(|(key, value)| file.to_mut()["data"][key] = value);
    }
    file
}

/// Whether a server draws its value anew each time.
pub(super) fn is_generated(spot: &Spot) -> bool {
    let is_token =
        |item: &Spot| [Before, After].iter().any(|&side| text(&item.at(side)["name"]).starts_with("kube-api-access-"));
    let key = spot.key().unwrap_or_default();
    matches!(key, "clusterIP" | "clusterIPs" | "nodePort" | "healthCheckNodePort")
        || key.ends_with("controller-uid")
        || spot.lineage().any(is_token)
}

fn retains_keys(spot: &Spot) -> bool {
    spot.lineage().take(2).find_map(Spot::field).is_some_and(|field| field.patch_retains_keys())
}

/// The order of containers and of variables matters, so a new one is a change.
fn reordering(list: &Rc<Spot>) -> Option<Change> {
    if !list.at(After).is_array() || list.get(Before) == list.get(After) {
        return None;
    }
    let mut shared = list.items();
    shared.retain(|item| item.has(Before) && item.has(After));
    let [before, after] = [Before, After].map(|side| {
        shared.sort_by_key(|item| item.index(side));
        shared.iter().map(|item| item.item_name()).collect::<Value>()
    });
    let reason = "its items change places".to_owned();
    (before != after).then(|| Change {
        path: list.label(),
        op: Op::Reorder,
        before,
        after,
        reason,
        place: None,
        trap: None,
    })
}
