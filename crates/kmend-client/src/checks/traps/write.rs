//! A write that is about to meet the live object, and what the write path's trace shows of the two.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use kmend_api::{PatchType, Request, Status, preview};
use kmend_merge::fields::{Path, Step};
use kmend_merge::server_side::{Entry, Managers, Operation};
use kmend_schema::Type;
use serde_json::Value;

use crate::error::Error;
use crate::fields::change::short_path;
use crate::fields::defaults::{self, Asked};
use crate::fields::spot::{Side, Spot};
use crate::json::{body, remove_metadata};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::session::{Session, Verb};
use crate::source::Origin;
use crate::verbs::apply::{client_side, server_side, take_over};
use crate::verbs::patch;

pub(crate) struct Write<'a> {
    pub(super) verb: Verb,
    pub(super) item: &'a Item,
    pub(super) ty: &'a Type,
    /// Null if there is no object yet.
    pub(super) live: &'a Value,
    /// The request's body: a patch, or a whole object. Null if nothing needs to be sent.
    pub(super) sent: Cow<'a, Value>,
    /// Whom to ask what the write alone does not tell.
    pub(super) session: Option<&'a Session<'a>>,
    /// The entries that it takes over. In `live`, the applier has their fields already.
    pub(super) former: &'a [Entry],
    request: Option<&'a Request>,
    last: OnceCell<Value>,
    managers: OnceCell<Managers>,
    applied: OnceCell<Option<(Value, Value)>>,
    merged: OnceCell<Value>,
    foreseen: OnceCell<Option<Result<Value, Error>>>,
}

impl<'a> Write<'a> {
    pub(crate) fn new(
        verb: Verb,
        item: &'a Item,
        ty: &'a Type,
        live: &'a Value,
        request: Option<&'a Request>,
    ) -> Write<'a> {
        let sent = request.map_or(Cow::Owned(Value::Null), body);
        let (last, managers, applied, merged, foreseen) = Default::default();
        Write {
            verb,
            item,
            ty,
            live,
            sent,
            session: None,
            former: &[],
            request,
            last,
            managers,
            applied,
            merged,
            foreseen,
        }
    }

    /// Lets the rules ask the target, and suggest commands for it.
    pub(crate) fn on(self, session: &'a Session<'a>) -> Write<'a> {
        Write { session: Some(session), ..self }
    }

    pub(crate) fn taking_over(self, former: &'a [Entry]) -> Write<'a> {
        Write { former, ..self }
    }

    /// The target's answer to a dry run of a request, if there is a target to ask.
    pub(super) fn dry_run(&self, request: Request) -> Option<Result<Value, Error>> {
        let request = if request.param("dryRun").is_some() { request } else { request.with_param("dryRun", "All") };
        Some(self.session?.quiet().send(request))
    }

    /// What the target would store, if it says so.
    pub(super) fn foreseen(&self) -> Option<&Value> {
        self.answer()?.as_ref().ok()
    }

    /// Why the target would refuse the write, if it says so.
    pub(super) fn refusal(&self) -> Option<&Status> {
        self.answer()?.as_ref().err()?.status()
    }

    fn answer(&self) -> Option<&Result<Value, Error>> {
        // The target knows nothing yet of what the applier inherits.
        let merged = || {
            let patch = take_over::as_patch(self.live, self.applied()?);
            Some(Request::patch(&self.request?.path, PatchType::Json, patch))
        };
        let request = || if self.former.is_empty() { self.request.cloned() } else { merged() };
        self.foreseen.get_or_init(|| self.dry_run(request()?)).as_ref()
    }

    /// Whether it changes an object that exists, in more than its labels and its owners.
    pub(super) fn is_update(&self) -> bool {
        let differs = |key: &String| match key.as_str() {
            "metadata" => self.live[key]["annotations"] != self.merged()[key]["annotations"],
            _ => self.live[key] != self.merged()[key],
        };
        let keys = || [self.live, self.merged()].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
        self.live.is_object() && !self.sent.is_null() && keys().any(differs)
    }

    /// An object with the defaults that it would get in place of the live one, which lends it only what is allocated.
    pub(super) fn defaulted(&self, object: &Value) -> Option<Value> {
        let mut object = object.clone();
        remove_metadata(&mut object, &["managedFields", "resourceVersion", "uid"]);
        let release = self.item.resource.release.unwrap_or_default();
        preview(release, self.live, self.ty, &Request::put(self.item.path().ok()?, object)).into_result().ok()
    }

    /// Whether a change of its selector has a finding of its own.
    pub(super) fn has_immutable_selector(&self) -> bool {
        self.is("apps", &["Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"])
    }

    /// Leaves out the spots that the target's dry run shows to stay, as they do where a webhook puts them back.
    pub(super) fn unless_kept<'v>(&self, mut spots: Vec<Rc<Spot<'v>>>) -> Vec<Rc<Spot<'v>>> {
        if let Some(stored) = spots.first().and_then(|_| self.foreseen()) {
            let changed = Spot::root(self.ty, [(Side::Before, self.live), (Side::After, stored)]).differences();
            let holders: HashSet<_> = changed.iter().flat_map(|spot| spot.lineage().map(Spot::label)).collect();
            let changed: HashSet<_> = changed.iter().map(|spot| spot.label()).collect();
            spots.retain(|spot| {
                holders.contains(&spot.label()) || spot.lineage().any(|outer| changed.contains(&outer.label()))
            });
        }
        spots
    }

    pub(super) fn command(&self, verb: &str, rest: &[&str]) -> Option<String> {
        self.session?.command_on(self.item, verb, rest)
    }

    /// A field's path for a command. In a custom resource, the short one might be that of another field.
    fn path_of(&self, spot: &Spot) -> String {
        if self.is_custom() { spot.label() } else { short_path(&spot.label()).to_owned() }
    }

    /// The command that removes these fields from the live object.
    pub(super) fn unset(&self, spots: &[Rc<Spot>]) -> Option<String> {
        let flags: Vec<_> = spots.iter().map(|spot| format!("--unset={}", self.path_of(spot))).collect();
        self.command("patch", &flags.iter().map(String::as_str).collect::<Vec<_>>()).filter(|_| !spots.is_empty())
    }

    /// The command that gives a field the file's value, and removes another in the same write. Before a server-side
    /// apply the patch also gives the field up, since it would else stay when it leaves the file.
    pub(super) fn set(&self, new: &Spot, old: Option<&Spot>) -> Option<String> {
        let (label, value) = (self.path_of(new), new.at(Side::File));
        let value = value.as_str().map_or_else(|| kmend_manifest::to_json(value), str::to_owned);
        let unset = old.map(|old| format!("--unset={}", self.path_of(old)));
        let flags: Vec<_> = unset.into_iter().chain([format!("--set={label}={value}")]).collect();
        let patch = self.command("patch", &flags.iter().map(String::as_str).collect::<Vec<_>>())?;
        if self.verb != Verb::ServerSideApply || new.in_atom {
            return Some(patch);
        }
        let disown = self.command("disown", &[&label, &format!("--field-manager={}", patch::MANAGER)])?;
        Some(format!("{patch} && {disown}"))
    }

    /// The command by which this applier gives up a field.
    pub(super) fn disown(&self, path: &str) -> Option<String> {
        let usual = [client_side::MANAGER, server_side::MANAGER];
        let mut managers = Vec::new();
        if self.verb == Verb::ServerSideApply && (!usual.contains(&self.manager()) || !self.former.is_empty()) {
            let annotation = Path::dotted("metadata.annotations").join(Step::field(last_applied::KEY));
            let others =
                self.managers().owners(&annotation).chain(self.former).map(|entry| entry.manager.name.as_str());
            managers.extend([self.manager()].into_iter().chain(others).map(|name| format!("--field-manager={name}")));
            managers.dedup();
        }
        self.command("disown", &[path].into_iter().chain(managers.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    pub(super) fn is_patch(&self) -> bool {
        matches!(self.verb, Verb::Patch(_))
    }

    pub(super) fn is_custom(&self) -> bool {
        self.item.resource.compiled_type().is_none()
    }

    pub(super) fn is(&self, group: &str, kinds: &[&str]) -> bool {
        self.item.resource.group == group && kinds.contains(&self.item.resource.kind.as_str())
    }

    /// What the user wrote. A JSON Patch has not the shape of an object, so its result stands in for it.
    pub(super) fn file(&self) -> &Value {
        match self.verb {
            Verb::Patch(PatchType::Json) => self.merged(),
            Verb::Patch(_) => &self.sent,
            _ => &self.item.object,
        }
    }

    pub(super) fn origin(&self) -> Option<&Origin> {
        self.item.origin.as_ref().filter(|_| !self.is_patch())
    }

    pub(super) fn last(&self) -> &Value {
        self.last.get_or_init(|| last_applied::parsed(self.item, self.live).unwrap_or_default())
    }

    pub(super) fn managers(&self) -> &Managers {
        self.managers.get_or_init(|| Managers::from_value(&self.live["metadata"]["managedFields"]).unwrap_or_default())
    }

    /// The applier's entry, as it is before a server-side apply.
    pub(super) fn applier(&self) -> Option<&Entry> {
        self.managers().iter().find(|Entry { manager, .. }| {
            manager.name == self.manager() && manager.operation == Operation::Apply && manager.subresource.is_empty()
        })
    }

    pub(super) fn manager(&self) -> &str {
        self.request.and_then(|request| request.param("fieldManager")).unwrap_or_default()
    }

    /// The object after the merge of the first request, were it forced.
    pub(super) fn applied(&self) -> Option<&Value> {
        self.first().map(|(object, _)| object)
    }

    fn first(&self) -> Option<&(Value, Value)> {
        self.applied.get_or_init(|| self.traced(self.live)).as_ref()
    }

    /// What the request would make of `live` before any default, and the `managedFields` after it.
    fn traced(&self, live: &Value) -> Option<(Value, Value)> {
        let mut request = self.request?.clone().with_trace();
        request.query.retain(|(name, _)| name == "fieldManager");
        if self.verb == Verb::ServerSideApply {
            request = request.with_param("force", "true");
        }
        let mut answer = preview(self.item.resource.release.unwrap_or_default(), live, self.ty, &request);
        let requested = answer.trace.take()?.requested()?.clone();
        let owners =
            answer.into_result().ok().and_then(|mut new| new.pointer_mut("/metadata/managedFields").map(Value::take));
        Some((requested, owners.unwrap_or_default()))
    }

    /// The object after the merge, and before defaults. If the merge fails, the object stays as it is.
    pub(super) fn merged(&self) -> &Value {
        self.merged.get_or_init(|| self.merge().unwrap_or_else(|| self.live.clone()))
    }

    fn merge(&self) -> Option<Value> {
        if let Verb::Replace { .. } = self.verb {
            return self.request.map(|_| self.item.object.clone());
        }
        let (mut object, owners) = self.first().map(|(object, owners)| (object.clone(), owners))?;
        if self.verb == Verb::ServerSideApply
            && last_applied::of(&object).is_some()
            && let Ok(mut managers) = Managers::from_value(owners)
            && managers.hand_over_client_side(self.manager())
        {
            object["metadata"]["managedFields"] = managers.to_value();
            return Some(self.traced(&object)?.0);
        }
        Some(object)
    }

    /// The live object beside the merged one, the file and, for client-side apply, the last file.
    pub(super) fn root(&self) -> Rc<Spot<'_>> {
        let last = if self.verb == Verb::Apply { self.last() } else { &Value::Null };
        let sides =
            [(Side::Before, self.live), (Side::After, self.merged()), (Side::File, self.file()), (Side::Last, last)];
        Spot::root(self.ty, sides)
    }

    /// The spot behind these keys.
    pub(super) fn spot<'w>(&'w self, keys: &[&'w str]) -> Rc<Spot<'w>> {
        keys.iter().fold(self.root(), |spot, key| spot.child(key))
    }

    /// Whether the spot is a key of a Secret's `data` that the file fills by `stringData`.
    pub(super) fn is_string_data(&self, spot: &Spot) -> bool {
        matches!(spot.keys()[..], ["data", key] if !self.file()["stringData"][key].is_null())
    }

    /// The largest spots that stay although the file omits them, but for those in the status.
    pub(super) fn omitted(&self) -> Vec<Rc<Spot<'_>>> {
        let mut omitted = Vec::new();
        self.root().walk(&mut |spot| {
            let stays = spot.has(Side::Before) && spot.has(Side::After) && !spot.is_status();
            let is_whole = !(spot.has(Side::File) || spot.is_collection() && spot.is_divisible());
            omitted.extend((stays && is_whole && !self.is_string_data(spot)).then(|| Rc::clone(spot)));
            stays && !is_whole
        });
        omitted
    }

    /// Leaves out the spots at which the live object holds a default.
    pub(super) fn without_defaults<'v>(&self, spots: Vec<Rc<Spot<'v>>>) -> Vec<Rc<Spot<'v>>> {
        defaults::split(self.item, Side::Before, spots, Asked::Together).1
    }

    /// Whether the request deletes something, by a null or by a directive.
    pub(super) fn sends_deletion(&self) -> bool {
        fn deletes(patch: &Value) -> bool {
            match patch {
                Value::Object(map) => map.iter().any(|(key, value)| key == "$patch" || deletes(value)),
                Value::Array(items) => items.iter().any(deletes),
                _ => patch.is_null(),
            }
        }
        self.sent.is_object() && deletes(&self.sent)
    }
}

/// Whether an entry is that of the cluster's own machinery, whose fields no file is expected to have.
/// An autoscaler does not count.
pub(crate) fn is_controller(Entry { manager, .. }: &Entry) -> bool {
    let is_own =
        ["kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"].contains(&manager.name.as_str());
    manager.subresource == "status" || is_own && manager.subresource != "scale"
}
