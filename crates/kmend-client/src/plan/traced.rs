//! The trace of a write, field by field, with the paths that a plan prints.

use kmend_api::trace::{Stage, Trace};
use serde_json::{Value, json};

use super::causes::Causes;
use crate::fields::change::Change;
use crate::fields::options::Options;
use crate::fields::spot::Side::{After, Before, Modelled};
use crate::fields::spot::{Spot, type_of};
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::session::Session;

/// A change that a write has made, and its cause.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Traced {
    /// The change. It has no reason and no place.
    pub change: Change,
    /// The last stage that changed the field. The trace of a subresource may not show one.
    pub stage: Option<Stage>,
    /// Whether the field's value is gone, or has given way to one that the request did not hold, such as a default.
    pub is_loss: bool,
}

/// What each step of a trace has changed: a list for each of [`Trace::steps`]. `item` is the object that was written.
pub fn changes_by_step(session: &Session, item: &Item, trace: &Trace, options: &Options) -> Vec<Vec<Change>> {
    let nothing = json!({"metadata": {}});
    // A subresource may have a kind of its own.
    let other_kind = trace.requested().filter(|object| object["kind"] != item.resource.kind);
    let ty = other_kind.and_then(|object| Resource::of(object).compiled_type().cloned());
    let ty = ty.unwrap_or_else(|| type_of(Some(session), item));
    let (mut lists, mut earlier) = (vec![Vec::new(); trace.steps.len()], trace.before.as_ref().unwrap_or(&nothing));
    for (at, step) in trace.steps.iter().enumerate() {
        // The object of an apply's first step has been pruned already.
        let pruning = trace.steps.get(at + 1).filter(|next| next.stage == Stage::Pruning);
        for spot in Spot::root(&ty, [(Before, earlier), (After, &step.object)]).differences() {
            let is_pruned = !spot.has(After) && pruning.is_some_and(|pruning| pruning.touches(&spot.path()));
            lists[at + usize::from(is_pruned)].push(Change::at(&spot, options.hides(&item.object)));
        }
        earlier = &step.object;
    }
    lists
}

/// How the stored `item` differs from what it was `before` the writes with these traces. `before` is null if they
/// created it.
///
/// ```
/// use kmend_api::{Api, PatchType, Request, trace::Stage};
/// use kmend_client::{Selection, Session, advice};
/// use serde_json::json;
///
/// let (api, path) = (Api::in_memory(), "/api/v1/namespaces/default/services");
/// let service = json!({"metadata": {"name": "dns"}, "spec": {"ports": [{"port": 53, "targetPort": 1053}]}});
/// let before = api.call(Request::post(path, service)).into_result()?;
/// let patch = Request::patch(format!("{path}/dns"), PatchType::Merge, json!({"spec": {"ports": [{"port": 53}]}}));
/// let trace = *api.call(patch.with_trace()).trace.unwrap();
///
/// let session = Session::new(&api);
/// let item = session.fetch(&Selection::named(["service/dns"]), None)?.remove(0)?;
/// let traced = advice::changes_made(&session, &item, &before, vec![trace], &Default::default()).remove(0);
/// assert_eq!(traced.change.path, "spec.ports[53/TCP].targetPort");
/// assert!(traced.is_loss && traced.stage == Some(Stage::Defaults));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn changes_made(
    session: &Session,
    item: &Item,
    before: &Value,
    traces: Vec<Trace>,
    options: &Options,
) -> Vec<Traced> {
    let (ty, nothing) = (type_of(Some(session), item), json!({"metadata": {}}));
    let requested = traces.last().and_then(Trace::requested).filter(|object| object["kind"] == item.resource.kind);
    let requested = requested.unwrap_or(&item.object).clone();
    let before = if before.is_null() { &nothing } else { before };
    let spots = Spot::root(&ty, [(Before, before), (After, &item.object), (Modelled, &requested)]).differences();
    let causes = Causes::from_traces(traces);
    let traced = |spot: &Spot| Traced {
        change: Change::at(spot, options.hides(&item.object)),
        // A map or a list that the request has added is the request's, even if the server has filled in a part.
        stage: match !spot.has(Before) && spot.has(Modelled) && spot.has_parts() {
            true => Some(Stage::Request),
            false => causes.of(spot).cloned(),
        },
        is_loss: spot.has(Before) && !(spot.has(After) && spot.has(Modelled)),
    };
    spots.iter().map(|spot| traced(spot)).collect()
}
