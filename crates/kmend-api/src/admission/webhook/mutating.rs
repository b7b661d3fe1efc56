//! MutatingAdmissionWebhook. Its webhooks are called one after another, each with the work of those before it.

use kmend_merge::tree::{Value, json};

use super::verdict::Patch;
use super::{Configurations, Hook};
use crate::admission::matching::Review;
use crate::admission::patching::{self, Misfit};
use crate::admission::{Attributes, Operation, Plugin};
use crate::go::Quoted;
use crate::object::fields::touches_managers;
use crate::object::{Read, equality};
use crate::request::Status;
use crate::resource::Target;

pub(in crate::admission) struct MutatingAdmissionWebhook(Configurations);

impl Default for MutatingAdmissionWebhook {
    fn default() -> MutatingAdmissionWebhook {
        MutatingAdmissionWebhook(Configurations::new("mutatingwebhookconfigurations.admissionregistration.k8s.io"))
    }
}

impl Plugin for MutatingAdmissionWebhook {
    fn name(&self) -> &str {
        "MutatingAdmissionWebhook"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        let mut round = std::mem::take(&mut attributes.calls.reinvocation);
        round.begin(attributes.new);
        // Between two webhooks on one version, the object is not converted back and forth.
        let mut patched: Option<Value> = None;
        let configurations = self.0.for_request(attributes)?;
        let mut hooks = configurations.iter().flat_map(|hooks| hooks.iter()).peekable();
        while let Some(hook) = hooks.next() {
            let Some((matched, versioned)) = hook.invocation(&Review::new(attributes))? else { continue };
            if !round.is_due(&hook.endpoint.webhook) {
                continue;
            }
            let is_first_patch = patched.is_none() && !round.has_run && !attributes.mutated.is_patched;
            let kept = patched.as_ref().filter(|object| object["apiVersion"] == matched.api_version());
            let shown = kept.unwrap_or(&versioned.object);
            let review = hook.review(attributes.calls.outlet, &versioned, shown);
            let patch = hook.verdict(attributes, &review, attributes.calls.outlet.send(&review))?;
            if let Some(operations) = hook.operations(patch, shown)? {
                let loses_time = is_first_patch && has_fresh_time(attributes);
                let (seen, blamed) = (Target { served: matched, ..attributes.target.clone() }, |why| hook.blamed(why));
                let (object, is_changed) = apply(attributes, &seen, shown, &operations).map_err(blamed)?;
                patched = hooks.peek().map(|_| object.clone());
                patching::adopt(attributes, &seen, object, !touches_managers(&operations)).map_err(blamed)?;
                if is_changed || loses_time {
                    attributes.was_replaced = true;
                    round.note_change();
                }
            }
            if hook.is_reinvocable {
                round.note_invoked(hook.endpoint.webhook.clone());
            }
        }
        attributes.calls.reinvocation = round.end(attributes.new);
        Ok(())
    }
}

impl Hook {
    /// The operations of a patch to `object`, if it has any. One that cannot be read is a failed call.
    fn operations(&self, patch: Option<Patch>, object: &Value) -> Result<Option<Value>, Status> {
        let Some(Patch { text, patch_type }) = patch else { return Ok(None) };
        let undecodable = |cause: &dyn std::fmt::Display| {
            self.failed(&format!("received undecodable patch in webhook response: {cause}")).map(|()| None)
        };
        let operations = match kmend_merge::tree::parse_json(&text) {
            Ok(parsed) => parsed.value,
            Err(cause) => return undecodable(&cause),
        };
        match json!({}).apply_json_patch(&operations) {
            Err(cause) if cause.index().is_none() && cause.status() == 400 => undecodable(&cause),
            _ if operations.items().is_empty() => Ok(None),
            _ if object.is_null() => Err(self.blamed(Status::internal(format_args!(
                "admission webhook {} attempted to modify the object, which is not supported for this operation",
                Quoted(&self.endpoint.webhook.name)
            )))),
            _ if patch_type == "JSONPatch" => Ok(Some(operations)),
            _ => self.failed(&format!("unsupported patch type {}", Quoted(&patch_type))).map(|()| None),
        }
    }
}

/// Patches the object that a webhook was shown, and tells whether it differed before it got its defaults again.
fn apply(attributes: &Attributes, seen: &Target, shown: &Value, patch: &Value) -> Result<(Value, bool), Status> {
    let mut object = patching::patched(shown, patch)
        .map_err(|(Misfit::Test(why) | Misfit::Fatal(why) | Misfit::Other(why))| Status::internal(why))?;
    let (carried, mut is_changed) = (seen.carried(), object != *shown);
    if attributes.operation != Operation::Connect {
        patching::decode(&mut object, carried)?;
        is_changed = is_changed && (carried.custom.is_some() || !equality::same(&object, shown, carried.ty));
        patching::default(&mut object, carried);
    }
    Ok((object, is_changed))
}

/// Whether this request has just given a manager of a built-in object its time. A real server holds that to the
/// nanosecond until the first patch, which so counts as a change: `webhooks/what-counts-as-a-change-for-reinvocation`.
fn has_fresh_time(attributes: &Attributes) -> bool {
    let before = attributes.old_record.and_then(|record| record.owners().ok()).unwrap_or_default();
    let is_written = attributes.old != Some(&*attributes.new) || *attributes.managers != before;
    let now = attributes.calls.outlet.now().as_second();
    let is_now = |time: &str| time.parse::<jiff::Timestamp>().is_ok_and(|time| now - time.as_second() <= 1);
    let is_stamped = attributes.managers.iter().any(|entry| {
        entry.time.as_deref().is_some_and(|time| is_now(time) || before.iter().all(|old| old.time != entry.time))
    });
    attributes.target.carried().custom.is_none() && is_written && is_stamped
}
