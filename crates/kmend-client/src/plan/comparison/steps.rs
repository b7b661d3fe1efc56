//! Replaying each new manifest in the light of its old one, and deleting what has left the files.

use std::collections::{HashMap, HashSet};

use kmend_api::Request;
use serde_json::Value;

use super::hook_of;
use super::past::{Fate, Identity, Old, Past, otherwise};
use super::written::{Refusals, gist};
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::json::{Packed, text};
use crate::object::item::Item;
use crate::plan::assumed::{defined_by, goes_first, is_definition, is_service};
use crate::plan::replay::Run;
use crate::plan::{Action, Planned, model};
use crate::session::lookahead::Lookahead;
use crate::session::{Cause, Removal, Session};
use crate::verbs::{apply, delete};

/// The annotations by which an object asks a tool to leave it in the cluster, with a part of their values.
const KEEPERS: [(&str, &str, &str); 3] = [
    ("helm.sh/resource-policy", "keep", "Helm"),
    ("argocd.argoproj.io/sync-options", "Prune=false", "Argo CD"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled", "Flux"),
];

impl Run<'_> {
    /// Plans each new object, in the files' order, and then the deletions. `target` reads the old state.
    pub(in crate::plan) fn compare(
        &self,
        target: &Session,
        past: &Past,
        new: Vec<Manifest>,
    ) -> Result<Vec<Planned>, Error> {
        let mut written: HashMap<Identity, Vec<&Value>> = HashMap::new();
        new.iter().for_each(|one| written.entry(past.identity(&one.object)).or_default().push(&one.object));
        let is_same = |(identity, now): (Identity, Vec<&Value>)| {
            let is_same = past
                .objects
                .get(&identity)
                .is_some_and(|old| old.written.iter().cloned().eq(now.into_iter().map(Packed::of)));
            (identity, is_same)
        };
        let untouched: HashMap<_, _> = written.into_iter().map(is_same).collect();
        let is_selected = |object: &Value| past.labels.matches(&object["metadata"]["labels"]);
        let mut new: Vec<_> = new.into_iter().filter(|one| is_selected(&one.object)).enumerate().collect();
        new.sort_by_cached_key(|(_, manifest)| !goes_first(&manifest.object));

        let (spare, other) = (past.fork(), otherwise(self.options));
        let (before, run_otherwise) = (target.on(&spare), self.with_options(&other));
        let (mut plans, mut defined) = (Vec::new(), HashSet::new());
        for (index, manifest) in new {
            let identity = past.identity(&manifest.object);
            let (old, is_untouched) = (past.objects.get(&identity), untouched[&identity]);
            let defines = is_definition(&manifest.object).then(|| defined_by(&manifest.object));
            let run =
                if matches!(old, Some(Old { fate: Fate::AppliedOtherwise(_), .. })) { &run_otherwise } else { self };
            let (mut plan, is_stored) = run.object(past, manifest, old, is_untouched.then_some(&before))?;
            if let Some(kind) = defines.filter(|_| is_stored) {
                defined.insert(kind);
                self.session.forget_resources();
                self.onlooker.forget_resources();
            }
            if plan.action != Action::Unchanged && past.has_no_schema(&identity.0, &defined) {
                let why = "no definition of its kind is among the files, so it is merged without a schema";
                plan.unconfirmed.get_or_insert(why.to_owned());
            }
            plans.push((index, plan));
        }
        plans.sort_unstable_by_key(|(index, _)| *index);

        let gone = past.objects.iter().filter(|(identity, _)| !untouched.contains_key(identity)).map(|(_, old)| old);
        let mut gone: Vec<_> = gone.filter(|old| is_selected(&old.last())).collect();
        gone.sort_by_key(|old| old.index);
        let deletions = self.deletions(target, past, &gone)?;
        Ok(plans.into_iter().map(|(_, plan)| plan).chain(deletions).collect())
    }

    /// Plans one object, and says whether the copy holds it. `old_state` is given if its manifest has not changed.
    fn object(
        &self,
        past: &Past,
        manifest: Manifest,
        old: Option<&Old>,
        old_state: Option<&Session>,
    ) -> Result<(Planned, bool), Error> {
        let origin = Some(manifest.origin.clone());
        let (item, unserved) = match self.session.item(manifest.clone()) {
            Ok(item) => (item, None),
            Err(error) => (Item { origin, ..past.item(self.session, manifest.object) }, Some(error)),
        };
        let old_refusal = old.and_then(|old| if let Fate::Refused(refusal) = &old.fate { Some(refusal) } else { None });
        let (mut refusal, hook) = (None, hook_of(&item.object).filter(|_| old_state.is_none()));
        let read = || match unserved {
            None => self.onlooker.find(Request::get(item.path()?)).map(Option::unwrap_or_default),
            Some(_) => Ok(Value::Null),
        };
        let is_idle_repeat = old_state.is_some() && old.is_some_and(|old| old.written.len() > 1);
        let mut plan = self.step(item.clone(), read, |before| {
            let after = match (unserved.clone(), old_state) {
                (Some(error), _) => Err(error),
                (None, _) if is_idle_repeat && before.is_object() => Ok(before.clone()),
                (None, Some(old_state)) if before.is_object() => self.reapply(&item, before, old_state),
                (None, None) if hook.is_some() && before.is_object() => self.recreate(&item, before),
                (None, _) => self.apply(&item, before),
            };
            refusal = after.as_ref().err().cloned();
            after
        })?;
        let is_stored = refusal.is_none();
        // Where both sides repeat an object alike, each document is compared with itself, and not with the last.
        let (written, then) = match is_idle_repeat {
            true => (Some(item.object.clone()), old_refusal.and(refusal.as_ref())),
            false => (old.map(Old::last), old_refusal),
        };
        plan = self.despite(Refusals { then, now: refusal.as_ref() }, past, written.as_ref(), &item, plan);
        if old_state.is_some() && plan.action == Action::Unchanged {
            // What is wrong with an object that nobody has touched is for lint to say.
            plan.findings.clear();
            plan.changes.clear();
            plan.notes.retain(|_| old_refusal.is_some());
        } else if let Some((old, written)) = old.zip(written) {
            if let Some(tool) = hook.filter(|_| plan.action == Action::Recreate) {
                plan.changes.retain(|change| !change.path.contains("controller-uid"));
                plan.notes.retain(|note| !note.starts_with("it cannot change in place"));
                plan.notes.insert(0, format!("it is a hook, which {tool} deletes and creates again"));
            }
            let [then, now] = [&written, &item.object].map(|object| text(&object["apiVersion"]));
            plan.notes.extend((then != now).then(|| format!("its apiVersion goes from {then} to {now}")));
            if let Fate::AppliedOtherwise(refusal) = &old.fate {
                let side = if self.options.is_server_side() { "server" } else { "client" };
                plan.notes.push(format!(
                    "it is planned as a {side}-side apply, the only kind that takes the old one: {}",
                    gist(refusal)
                ));
            }
        }
        if plan.name.is_empty() {
            plan.name = past.identity(&item.object).2;
        }
        Ok((plan, is_stored))
    }

    /// Applies a manifest that has not changed. What every apply of it does is no part of this change.
    fn reapply(&self, item: &Item, before: &Value, old_state: &Session) -> Result<Value, Error> {
        let is_settled = |after: &Result<Value, Error>| {
            after
                .as_ref()
                .is_ok_and(|after| after["metadata"]["resourceVersion"] == before["metadata"]["resourceVersion"])
        };
        let after = self.apply(item, before);
        let again =
            || apply::apply_item(old_state, item.clone(), &Lookahead::default(), self.options).map(|one| one.object);
        if is_settled(&after) || is_settled(&again()) {
            return after;
        }
        model::put(self.copy, item, before)?;
        Ok(before.clone())
    }

    fn recreate(&self, item: &Item, before: &Value) -> Result<Value, Error> {
        if is_service(before) {
            // Only a deletion frees its address and its node ports.
            self.copy.call(Request::delete(item.path()?));
        }
        model::put(self.copy, item, &Value::Null)?;
        self.apply(item, &Value::Null).inspect_err(|_| _ = model::put(self.copy, item, before))
    }

    fn deletions(&self, target: &Session, past: &Past, gone: &[&Old]) -> Result<Vec<Planned>, Error> {
        let stored = |old: &&Old| {
            let item = past.item(target, old.last());
            let live = item.path().ok().and_then(|path| target.find(Request::get(path)).ok().flatten());
            (live.is_some(), Item { object: live.unwrap_or(item.object), ..item })
        };
        let items: Vec<_> = gone.iter().map(stored).collect();
        let uids = items.iter().map(|(_, item)| text(&item.object["metadata"]["uid"]).to_owned()).collect();
        let how = delete::Options { policy: self.options.deletion, ..Default::default() };
        let planned = |(is_stored, item): &(bool, Item)| {
            let mut refusal = None;
            let delete = |live: &Value| {
                if *is_stored {
                    self.session.review_removal(&Removal { item, live, cause: Cause::Prune(&uids) })?;
                    refusal = delete::remove(self.session, item, &how).err().filter(|error| !error.is_not_found());
                }
                Ok(Value::Null)
            };
            let mut plan = self.step(item.clone(), || Ok(item.object.clone()), delete)?;
            for finding in plan.findings.iter_mut().filter(|finding| finding.id == "prune-takes-contents") {
                finding.fix = Some("keep it in the files, or move what it holds".to_owned());
            }
            let annotations = &item.object["metadata"]["annotations"];
            let keepers = KEEPERS.iter().filter(|(key, value, _)| text(&annotations[key]).contains(value));
            plan.notes.extend(keepers.map(|(key, _, tool)| format!("{tool} leaves it in the cluster, for its {key}")));
            plan.notes.extend(refusal.map(|refusal| format!("the server refuses to delete it: {}", gist(&refusal))));
            plan.unconfirmed = (!past.is_whole).then(|| "it may be in a new file that cannot be read".to_owned());
            Ok(plan)
        };
        items.iter().map(planned).collect()
    }
}

impl Old {
    fn last(&self) -> Value {
        self.written.last().map(Packed::value).unwrap_or_default()
    }
}
