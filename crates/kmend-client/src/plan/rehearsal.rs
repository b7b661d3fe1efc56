//! A real cluster as an apply would find it and leave it, with nothing written.
//!
//! The apply's own code runs against this, so a plan takes the very steps that the apply will. The cluster's dry run
//! answers each write. Where it cannot, kmend's own rules do, and the step is marked with the reason.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use kmend_api::trace::Trace;
use kmend_api::{Api, Cluster, ClusterError, Method, PatchType, Request, Response, Status};
use kmend_schema::Type;
use serde_json::{Value, json};

use super::dry_runs::{DryRuns, lacks_the_right, refusal_in};
use super::earlier::Earlier;
use super::{allocations, causes, model};
use crate::error::Error;
use crate::fields::spot::type_of;
use crate::json::{entries, remove_metadata, take_entries, text};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::session::{Session, lock};
use crate::verbs::apply::take_over;
use crate::verbs::{create, delete};

pub(super) struct Rehearsal<'a> {
    cluster: &'a DryRuns<'a>,
    /// kmend's copy of the cluster as it is.
    found: &'a Api,
    /// kmend's copy of the cluster as the earlier steps leave it.
    pub(super) left: Api,
    earlier: Mutex<Earlier>,
    step: Mutex<Option<Step>>,
    /// By a resource's URL, whether a webhook converts its objects.
    converted: Mutex<HashMap<String, bool>>,
}

/// The writes of one object.
pub(super) struct Step {
    item: Item,
    ty: Type,
    before: Value,
    /// Null if there is none.
    object: Value,
    /// Whether the copies serve its kind as the cluster does.
    is_modelled: bool,
    /// Whether the cluster has it as the rehearsal does.
    is_as_found: bool,
    /// Whether it differs from the cluster's only by the owners that a take-over has given it.
    has_inherited: bool,
    /// Whether the cluster has accepted the file's object.
    is_accepted: bool,
    /// Why the cluster has not confirmed the outcome.
    pub(super) doubt: Option<String>,
    /// What kmend's rules would store, where the cluster has answered otherwise.
    pub(super) modelled: Value,
    /// The trace of the last write that kmend has predicted. A real cluster gives none.
    trace: Option<Box<Trace>>,
}

/// An answer, and why it is not the cluster's last word.
type Verdict = (Response, Option<String>);

impl<'a> Rehearsal<'a> {
    pub(super) fn new(cluster: &'a DryRuns<'a>, found: &'a Api) -> Rehearsal<'a> {
        let (earlier, step, converted) = Default::default();
        Rehearsal { cluster, found, left: found.fork(), earlier, step, converted }
    }

    /// Turns to the next object, which `read` gets from the cluster. Gives its type, and what the apply would find.
    pub(super) fn begin(
        &self,
        session: &Session,
        item: &Item,
        read: impl FnOnce() -> Result<Value, Error>,
    ) -> Result<(Type, Value), Error> {
        let (resource, path) = (&item.resource, item.path()?);
        let (written, is_redefined) = {
            let earlier = lock(&self.earlier);
            (earlier.object(item).cloned(), earlier.defines(&resource.group, &resource.plural))
        };
        let is_converted = resource.compiled_type().is_none()
            && *lock(&self.converted)
                .entry(resource.collection_path(""))
                .or_insert_with(|| model::is_converted(&self.left, resource));
        let in_the_copy = || Session::new(&self.left).find(Request::get(&path)).map(Option::unwrap_or_default);
        let is_as_found = written.is_none();
        let before = match written {
            Some(object) if object.is_null() || object["apiVersion"] == resource.api_version() => object,
            Some(_) => in_the_copy()?,
            None if is_redefined && !is_converted => in_the_copy()?,
            None => read().inspect(|live| _ = model::put(self.found, item, live))?,
        };
        let ty = match is_redefined {
            true => type_of(Some(&Session::new(&self.left)), item),
            false => type_of(Some(session), item),
        };
        *lock(&self.step) = Some(Step {
            item: item.clone(),
            ty: ty.clone(),
            before: before.clone(),
            object: before.clone(),
            is_modelled: !is_converted && model::put(&self.left, item, &before).is_ok(),
            is_as_found,
            has_inherited: false,
            is_accepted: false,
            doubt: (!is_as_found).then(|| "no dry run sees what an earlier document does to it".to_owned()),
            modelled: Value::Null,
            trace: None,
        });
        Ok((ty, before))
    }

    /// Ends the step. Later ones see its writes only if they are `kept`.
    pub(super) fn end(&self, is_kept: bool) -> Option<Step> {
        let mut step = lock(&self.step).take()?;
        let Step { item, before, object, .. } = &mut step;
        if !is_kept || object == before {
            _ = model::put(&self.left, item, before);
            return Some(step);
        }
        if item.is_definition() && object.is_object() {
            self.establish(item, before, object);
        }
        let policy =
            object["spec"]["policyName"].as_str().filter(|_| item.resource.compiled_type().is_some()).map(|name| {
                let policies = item.resource.collection_path("").replace("policybindings", "policies");
                self.left.call(Request::get(format!("{policies}/{name}"))).into_result().unwrap_or_default()
            });
        lock(&self.earlier).record(item, before, object.take(), &policy.unwrap_or_default());
        Some(step)
    }

    /// A dry run's definition is not established, so the copy is given it by a write of its own.
    fn establish(&self, item: &Item, before: &Value, definition: &Value) {
        let mut definition = definition.clone();
        remove_metadata(&mut definition, &["resourceVersion", "uid"]);
        let write = match before["metadata"].get("resourceVersion").filter(|_| before["metadata"]["uid"].is_string()) {
            Some(version) => {
                definition["metadata"]["resourceVersion"] = version.clone();
                item.path().map(|path| Request::put(path, definition))
            }
            None => create::request_with(item, definition),
        };
        _ = model::put(&self.left, item, before);
        _ = write.map(|write| self.left.call(write));
        lock(&self.converted).clear();
    }

    fn read(&self, request: Request) -> Result<Response, ClusterError> {
        let is_its = |step: &&Step| step.item.path().is_ok_and(|path| path == request.path);
        if let Some(Step { item, object, .. }) = lock(&self.step).as_ref().filter(is_its) {
            return Ok(match object {
                Value::Null => Status::new(404, "NotFound", format!("{item} not found")).into(),
                _ => Response::new(200, object.clone()),
            });
        }
        let answer = self.cluster.call(request.clone())?;
        let (earlier, json) = (lock(&self.earlier), |answer: Response| answer.into_result().unwrap_or_default());
        match request.path.split('/').collect::<Vec<_>>()[..] {
            ["", "apis", group, _] if earlier.defines_in(group) => {
                let is_redefined =
                    |entry: &Value| earlier.defines(group, text(&entry["name"]).split('/').next().unwrap_or_default());
                let ours = take_entries(&mut json(self.left.call(request.clone())), "resources").into_iter();
                let theirs = take_entries(&mut json(answer), "resources").into_iter();
                let served: Value =
                    ours.filter(is_redefined).chain(theirs.filter(|entry| !is_redefined(entry))).collect();
                Ok(Response::new(200, json!({"resources": served})))
            }
            // A list with a selector is for pruning, which passes over all that was written.
            _ if answer.is_success()
                && request.param("limit").is_some()
                && request.param("labelSelector").is_none() =>
            {
                let mut page = json(answer);
                earlier.update_list(&request.path, &mut page, request.param("continue").is_none());
                Ok(Response::new(200, page))
            }
            _ => Ok(answer),
        }
    }

    fn judge(&self, step: &mut Step, request: &Request) -> Result<Verdict, ClusterError> {
        let (answer, doubt) = match step.is_as_found {
            true => self.first_write(step, request)?,
            false if step.has_inherited => self.apply_of_the_heir(step, request)?,
            false => self.follow_up(step, request),
        };
        let Step { item, object, .. } = step;
        let is_stored = answer.is_success() && request.method != Method::Delete && request.param("dryRun").is_none();
        if !is_stored || allocations::newly_named(item, object).is_empty() {
            return Ok((answer, doubt));
        }
        let refusal = lock(&self.earlier).allocations.refusal(&self.left, item, object, request);
        let unchecked = || "a dry run does not check all of a node port or an address that the file names".to_owned();
        Ok((refusal.unwrap_or(answer), doubt.or_else(|| Some(unchecked()))))
    }

    /// A write to the object as the cluster has it, which its dry run can answer.
    fn first_write(&self, step: &mut Step, request: &Request) -> Result<Verdict, ClusterError> {
        let theirs = self.cluster.call(request.clone())?;
        let refusal = refusal_in(&theirs);
        if let Some(why) = refusal.as_ref().and_then(|refusal| self.blindness(step, request, refusal)) {
            return Ok((self.predict(step, request), Some(why)));
        }
        step.is_accepted |= refusal.as_ref().is_none_or(|refusal| refusal.reason == "AlreadyExists");
        let unseen = |what: String| format!("the cluster's dry run does not see {what}, which this run writes first");
        let gate = lock(&self.earlier).gate_before(&step.item, refusal.as_ref()).map(unseen);
        let doubt = gate.or_else(|| self.quota_on(&step.item).filter(|_| refusal.is_none()));
        if !step.is_modelled || request.method == Method::Delete {
            // Only for its trace.
            self.predict(step, request);
            let is_redefined = lock(&self.earlier).defines(&step.item.resource.group, &step.item.resource.plural);
            return Ok((theirs, doubt.or(is_redefined.then(|| unseen("its definition".into())))));
        }
        // If kmend's rules answer alike with the earlier steps and without them, those do not bear on this one.
        let (ours, said) = (self.predict(step, request), theirs.clone().into_result());
        let after = ours.clone().into_result();
        if model::agree(&after, &said, &step.ty) {
            return Ok((theirs, doubt));
        }
        if request.param("dryRun").is_none() {
            step.modelled = after.clone().unwrap_or_default();
        }
        let alone = model::by_copy(self.found, &step.item, &step.ty, &step.object, request).into_result();
        let answer = match (said, alone, after) {
            (_, alone, after) if model::agree(&alone, &after, &step.ty) => return Ok((theirs, doubt)),
            (Ok(said), Ok(alone), Ok(mut after)) => {
                model::carry_over(&mut after, &alone, &said, &step.ty);
                Response::new(theirs.code, after)
            }
            (Ok(_), Ok(_), Err(_)) => ours,
            (Err(said), Err(alone), _) if said.code == alone.code => ours,
            _ => theirs,
        };
        Ok((answer, Some("the cluster's dry run does not see what this run writes first, which bears on it".into())))
    }

    /// Why a refusal of a dry run says nothing about the write.
    fn blindness(&self, Step { item, object, .. }: &Step, request: &Request, refusal: &Status) -> Option<String> {
        if lacks_the_right(refusal) {
            // Whoever may write some of the objects is going to apply them, and so is refused the others.
            let verb = if request.method == Method::Delete { "delete" } else { "write" };
            return (!self.cluster.may_write(item))
                .then(|| format!("this user may not {verb} it, and so gets no dry run"));
        }
        if refusal.code == 400 && refusal.message.contains("does not support dry run") {
            return Some("a webhook allows no dry run".into());
        }
        let earlier = lock(&self.earlier);
        if refusal.message.contains("already allocated") && earlier.allocations.awaits(item, object) {
            return Some("it needs a node port that this run gives back first".into());
        }
        earlier.awaited_by(item, refusal).map(|new| format!("it needs {new}, which this run writes first"))
    }

    /// A dry run charges a quota for one object, and forgets that before the next.
    fn quota_on(&self, item: &Item) -> Option<String> {
        let plural = item.resource.plural.as_str();
        let counts = |limit: &String| match plural {
            "pods" => !limit.starts_with("count/") || limit == "count/pods",
            _ => limit.contains(plural) || plural == "persistentvolumeclaims" && limit.contains("storage"),
        };
        let limits = |quota: &&Value| quota["status"]["hard"].as_object().is_some_and(|hard| hard.keys().any(counts));
        let path = format!("/api/v1/namespaces/{}/resourcequotas", item.namespace);
        let is_shared = item.resource.namespaced && lock(&self.earlier).has_neighbour(item);
        let quotas = is_shared.then(|| self.cluster.call(Request::get(path)))?.ok()?.into_result().ok()?;
        let name = text(&entries(&quotas["items"]).iter().find(limits)?["metadata"]["name"]);
        Some(format!("a dry run does not add up what this run charges to resourcequota/{name}"))
    }

    /// The apply of a take-over. kmend merges, and the cluster's dry run of a patch to the merged object does the rest.
    fn apply_of_the_heir(&self, step: &mut Step, request: &Request) -> Result<Verdict, ClusterError> {
        let (ours, doubt) = self.follow_up(step, request);
        // The cluster has named the conflicts already, and this one is about to be forced.
        if ours.code == 409 {
            return Ok((ours, None));
        }
        let merged = step.trace.as_ref().and_then(|trace| trace.requested());
        let (Ok(mut predicted), Some(merged)) = (ours.clone().into_result(), merged) else { return Ok((ours, doubt)) };
        let mut patch = Request::patch(&request.path, PatchType::Json, take_over::as_patch(&step.before, merged));
        patch.query.extend(request.query.iter().filter(|(name, _)| name != "force").cloned());
        let trace = step.trace.take();
        let (mut answer, doubt) = self.first_write(step, &patch)?;
        (step.trace, answer.trace) = (trace, None);
        if let Ok(mut object) = answer.clone().into_result() {
            object["metadata"]["managedFields"] = predicted["metadata"]["managedFields"].take();
            answer.body = object.into();
        }
        Ok((answer, doubt))
    }

    /// A write that follows another of the same object, which the cluster has not stored.
    fn follow_up(&self, step: &mut Step, request: &Request) -> Verdict {
        let mut answer = self.predict(step, request);
        if step.is_accepted && !answer.is_success() {
            answer = model::by_schema(&step.item, &step.ty, &step.object, request);
        }
        let doubt = match answer.clone().into_result() {
            _ if step.object.is_null() => Some("no dry run shows the new object while the old one is there"),
            Ok(object) if model::content(&object) == model::content(&step.object) => None,
            _ if last_applied::of(&step.before).is_none() => Some("no dry run shows a write that follows another"),
            _ => Some("no dry run shows the hand-over from client-side apply"),
        };
        (answer, doubt.map(str::to_owned))
    }

    fn predict(&self, Step { item, ty, object, is_modelled, trace, .. }: &mut Step, request: &Request) -> Response {
        let mut answer = match is_modelled {
            true => model::by_copy(&self.left, item, ty, object, request),
            false => model::by_schema(item, ty, object, request),
        };
        *trace = answer.trace.take();
        answer
    }

    /// Takes an accepted write for stored.
    fn store(&self, step: &mut Step, request: Request, answer: &mut Response) {
        let mut object = answer.clone().into_result().unwrap_or_default();
        // An apply sends a JSON Patch only to rewrite the owners.
        let is_rewrite = request.content_type == PatchType::Json.media_type();
        if request.method == Method::Delete {
            // A finalizer or a grace period only delays it.
            answer.body = json!({"kind": "Status", "status": "Success"}).into();
            object = Value::Null;
        } else if object["kind"] != *step.item.resource.kind {
            // A subresource such as `scale` answers with a kind of its own.
            self.left.call(request);
            let read = step.item.path().ok().and_then(|path| self.left.call(Request::get(path)).into_result().ok());
            object = read.unwrap_or_else(|| step.object.clone());
        } else if delete::is_released(&object) {
            object = Value::Null;
        } else if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.entry("resourceVersion").or_insert("1".into());
            answer.body = object.clone().into();
        }
        step.has_inherited = step.is_as_found && is_rewrite;
        step.is_as_found &= object == step.object;
        _ = model::put(&self.left, &step.item, &object);
        step.object = object;
    }
}

impl Cluster for Rehearsal<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        if request.method == Method::Get {
            return self.read(request);
        }
        let mut step = lock(&self.step);
        let step = step.as_mut().ok_or_else(|| ClusterError::new("a plan was about to write outside its steps"))?;
        let (mut answer, doubt) = self.judge(step, &request)?;
        // The cluster has called its webhooks for this very object.
        if step.is_accepted {
            causes::take_uncalled(&mut answer);
        }
        answer.trace = answer.trace.or(step.trace.take());
        if request.param("dryRun").is_none() {
            step.doubt = step.doubt.take().or(doubt);
            if answer.is_success() {
                self.store(step, request, &mut answer);
            }
        }
        Ok(answer)
    }

    fn concurrency(&self) -> usize {
        self.cluster.concurrency()
    }

    fn pause(&self, _: Duration) {}
}
