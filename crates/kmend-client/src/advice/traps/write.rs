//! A write that is about to meet the live object, and what the merge would make of the two.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use kmend_api::{Body, PatchType, Request};
use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::server_side::{Applied, Entry, FieldManager, Managers, Operation};
use kmend_merge::{merge_patch, strategic};
use kmend_schema::Type;
use serde_json::Value;

use crate::advice::defaults::{Asked, Defaults};
use crate::advice::spot::{Side, Spot};
use crate::item::Item;
use crate::json::{remove_metadata, text};
use crate::last_applied;
use crate::session::Verb;
use crate::source::Origin;

pub(in crate::advice) struct Write<'a> {
    pub(super) verb: Verb,
    pub(super) item: &'a Item,
    pub(super) ty: &'a Type,
    /// Null if there is no object yet.
    pub(super) live: &'a Value,
    /// The request's body: a patch, or a whole object. Null if nothing needs to be sent.
    pub(super) sent: Cow<'a, Value>,
    request: Option<&'a Request>,
    defaults: &'a Defaults,
    last: OnceCell<Value>,
    managers: OnceCell<Managers>,
    applied: OnceCell<Option<Applied>>,
    merged: OnceCell<Value>,
}

impl<'a> Write<'a> {
    pub(in crate::advice) fn new(
        verb: Verb,
        item: &'a Item,
        ty: &'a Type,
        live: &'a Value,
        request: Option<&'a Request>,
        defaults: &'a Defaults,
    ) -> Write<'a> {
        let sent = match request.map(|request| &request.body) {
            Some(Body::Json(value)) => Cow::Borrowed(value),
            Some(Body::Bytes(json)) => Cow::Owned(serde_json::from_slice(json).unwrap_or_default()),
            _ => Cow::Owned(Value::Null),
        };
        let (last, managers, applied, merged) = Default::default();
        Write { verb, item, ty, live, sent, request, defaults, last, managers, applied, merged }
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

    /// The file's name, for a command that the user may copy.
    pub(super) fn file_name(&self) -> &str {
        let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
        self.origin().map(|origin| origin.source.name()).filter(is_plain).unwrap_or("FILE")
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

    /// The outcome of a server-side apply's first request, were it forced.
    pub(super) fn applied(&self) -> Option<&Applied> {
        self.applied.get_or_init(|| self.apply(self.live, self.managers().clone())).as_ref()
    }

    fn apply(&self, live: &Value, managers: Managers) -> Option<Applied> {
        let mut live = live.clone();
        remove_metadata(&mut live, &["managedFields"]);
        let server = FieldManager::new(self.ty, text(&self.live["apiVersion"]));
        server.apply(Some(&live), self.item.object.clone(), managers, self.manager(), true).ok()
    }

    /// The object after the merge, and before defaults. If the merge fails, the object stays as it is.
    pub(super) fn merged(&self) -> &Value {
        self.merged.get_or_init(|| self.merge().unwrap_or_else(|| self.live.clone()))
    }

    fn merge(&self) -> Option<Value> {
        let content_type = &self.request?.content_type;
        let mut object = match self.verb {
            Verb::Replace { .. } => return Some(self.item.object.clone()),
            Verb::ServerSideApply => {
                let Applied { object, mut managers, .. } = self.applied()?.clone();
                let is_handed_over =
                    last_applied::of(&object).is_some() && managers.hand_over_client_side(self.manager());
                return if is_handed_over { Some(self.apply(&object, managers)?.object) } else { Some(object) };
            }
            _ => self.live.clone(),
        };
        if content_type == PatchType::Strategic.media_type() {
            strategic::apply(&mut object, &self.sent, self.ty).ok()?;
        } else if content_type == PatchType::Json.media_type() {
            json_patch::apply(&mut object, &self.sent, Dialect::Kubernetes).ok()?;
        } else {
            merge_patch::apply(&mut object, &self.sent);
        }
        Some(object).filter(Value::is_object)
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

    /// Leaves out the spots at which the live object holds a default.
    pub(super) fn without_defaults<'v>(&self, spots: Vec<Rc<Spot<'v>>>) -> Vec<Rc<Spot<'v>>> {
        self.defaults.split(self.item, Side::Before, spots, Asked::Together).1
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
pub(in crate::advice) fn is_controller(Entry { manager, .. }: &Entry) -> bool {
    let is_own =
        ["kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"].contains(&manager.name.as_str());
    manager.subresource == "status" || is_own && manager.subresource != "scale"
}
