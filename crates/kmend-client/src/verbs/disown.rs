//! `disown`: gives up fields, and keeps their values.

use std::rc::Rc;

use kmend_api::{PatchType, Request};
use kmend_merge::fields::{FieldSet, Path, Step};
use kmend_merge::server_side::{Entry, Managers, Operation};
use serde_json::{Value, json};

use super::apply::{client_side, server_side};
use crate::error::Error;
use crate::fields::spot::Side::{Before, Last};
use crate::fields::spot::{Spot, type_of};
use crate::input::selection::Selection;
use crate::json::from_token;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;

/// How often an object is read again when somebody else writes first.
const RETRIES: usize = 5;

/// What to give up, and for whom.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Disowning {
    /// The fields, as a plan names them: `spec.replicas`, `containers[web].env[OLD]`.
    pub paths: Vec<String>,
    /// The field managers that give them up. If none is named, those of client-side and server-side apply.
    pub managers: Vec<String>,
    /// How far the write goes.
    pub dry_run: DryRun,
}

/// Takes fields out of the last-applied annotation and out of managers' entries, so that an apply which omits them
/// leaves them as they are.
///
/// ```
/// use kmend_client::{Selection, Session, Source, advice, apply};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let file = |data| Source::new("a.yaml", format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}{data}}}"));
/// apply::apply(&session, &Selection::of([file(", data: {size: small}")]), &Default::default())?;
/// let mut size = advice::Disowning::default();
/// size.paths.push("data.size".into());
/// advice::disown(&session, &Selection::named(["configmap/a"]), &size)?.remove(0)?;
/// let applied = apply::apply(&session, &Selection::of([file("")]), &Default::default())?.remove(0)?;
/// assert_eq!(applied.object["data"]["size"], "small");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn disown(
    session: &Session,
    selection: &Selection,
    what: &Disowning,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let until_stored = |mut item: Item| {
        for _ in 0..RETRIES {
            match give_up(session, &item, what) {
                Err(error) if error.has_code(409) => item.object = session.send(Request::get(item.path()?))?,
                result => return result,
            }
        }
        give_up(session, &item, what)
    };
    session.commit(what.dry_run, || Ok(session.each_item(session.fetch(selection, None)?, what.dry_run, until_stored)))
}

fn give_up(session: &Session, item: &Item, what: &Disowning) -> Result<Outcome, Error> {
    let (live, ty, last) = (&item.object, type_of(Some(session), item), last_applied::parsed(item, &item.object)?);
    let managers = Managers::from_value(&live["metadata"]["managedFields"]).map_err(Error::new)?;
    let annotation = Path::dotted("metadata.annotations").join(Step::field(last_applied::KEY));
    let annotator = managers.owners(&annotation).find(|entry| entry.manager.operation == Operation::Update);
    let annotator = annotator.map(|entry| entry.manager.name.as_str());
    let appliers = [client_side::MANAGER, server_side::MANAGER].into_iter().chain(annotator);
    let givers: Vec<&str> = match what.managers.is_empty() {
        true => appliers.clone().collect(),
        false => what.managers.iter().map(String::as_str).collect(),
    };
    let gives = |entry: &Entry| givers.contains(&entry.manager.name.as_str());
    let edits_last = appliers.clone().any(|applier| givers.contains(&applier));

    let (mut kept, mut entries) = (last.clone(), managers.iter().cloned().collect::<Vec<_>>());
    for path in &what.paths {
        // An item's index changes as others go, so each path is looked up in what is left.
        let so_far = kept.clone();
        let spot = find(item, &Spot::root(&ty, [(Before, live), (Last, &so_far)]), path)?;
        let pointer = spot.pointer(Last).filter(|pointer| edits_last && so_far.pointer(pointer).is_some());
        let owners = spot.owners(&managers);
        if pointer.is_none() && !owners.is_empty() && !owners.iter().copied().any(gives) {
            let names: Vec<_> = owners.iter().map(|entry| entry.manager.name.as_str()).collect();
            session
                .warn(&format!("{item}: {path} stays with {}; --field-manager says who gives it up", names.join(", ")));
        }
        pointer.inspect(|pointer| remove(&mut kept, pointer));
        entries.iter_mut().filter(|entry| gives(entry)).for_each(|entry| entry.fields = without(&entry.fields, &spot));
    }
    entries.retain(|entry| !entry.fields.is_empty());
    if kept == last && managers.iter().eq(&entries) {
        return Ok(Outcome::new(live.clone(), Action::Unchanged));
    }

    let owned = if entries.is_empty() { json!([{}]) } else { json!(entries) };
    let mut patch =
        json!({"metadata": {"managedFields": owned, "resourceVersion": live["metadata"]["resourceVersion"]}});
    if kept != last {
        patch["metadata"]["annotations"] = json!({last_applied::KEY: last_applied::to_text(&kept)});
    }
    if what.dry_run == DryRun::Client {
        let mut object = live.clone();
        kmend_merge::merge_patch::apply(&mut object, &patch);
        return Ok(Outcome::new(object, Action::Disowned));
    }
    // Whoever changes the annotation comes to own it, and a later server-side apply takes over from that manager.
    let write = WriteOptions { dry_run: what.dry_run, ..WriteOptions::default() };
    let send = |patch| {
        let request = Request::patch(item.path()?, PatchType::Merge, patch);
        session.send(write.on(request, annotator.unwrap_or(client_side::MANAGER)))
    };
    let mut object = send(patch)?;
    if kept != last && annotator.is_none() && !entries.is_empty() && what.dry_run == DryRun::None {
        let version = &object["metadata"]["resourceVersion"];
        object = send(json!({"metadata": {"managedFields": owned, "resourceVersion": version}}))?;
    }
    Ok(Outcome::new(object, Action::Disowned))
}

/// The field at a path, if it can be owned by itself.
fn find<'v>(item: &Item, root: &Rc<Spot<'v>>, path: &str) -> Result<Rc<Spot<'v>>, Error> {
    let spot = root.find(path).ok_or_else(|| {
        Error::new(format!("{item} has no field {path}")).with_hint("write a path as `kmend plan` prints it")
    })?;
    let is_key = |outer: &Spot| outer.list_keys().is_some_and(|keys| spot.key().is_some_and(|key| keys.contains(&key)));
    let whole = spot.lineage().find(|outer| !outer.in_atom).filter(|_| spot.in_atom);
    if let Some(whole) = whole.or(spot.parent.as_deref().filter(|outer| is_key(outer))) {
        let error = Error::new(format!("{path} cannot be given up alone, since {} is owned whole", whole.label()));
        return Err(error.with_hint(format!("give up {}", whole.label())));
    }
    match spot.label().as_str() {
        "apiVersion" | "kind" | "metadata" | "metadata.name" | "metadata.namespace" => {
            Err(Error::new(format!("{path} names the object, and cannot be given up")))
        }
        _ => Ok(spot),
    }
}

/// Removes a value, and each map or list that this empties: a later apply would delete that with all that is in it.
pub(super) fn remove(last: &mut Value, pointer: &str) {
    let Some((outer, token)) = pointer.rsplit_once('/') else { return };
    let is_emptied = match last.pointer_mut(outer) {
        Some(Value::Object(map)) => map.remove(&from_token(token)).is_some() && map.is_empty(),
        Some(Value::Array(items)) => token.parse().map(|at| items.remove(at)).is_ok() && items.is_empty(),
        _ => false,
    };
    if is_emptied && outer != "/metadata/annotations" {
        remove(last, outer);
    }
}

/// The set without the spot and what lies in it, and without each map or list of which it then owns no part.
fn without(fields: &FieldSet, spot: &Spot) -> FieldSet {
    let path = spot.path();
    let within = |outer: &Path| -> FieldSet {
        fields.paths().into_iter().filter(|owned| owned.steps().starts_with(outer.steps())).collect()
    };
    let mut left = fields.difference(&within(&path));
    for outer in spot.lineage().skip(1).map(Spot::path).filter(|_| fields.reaches(&path)) {
        let without_it = left.difference(&FieldSet::from_iter([outer.clone()]));
        if !without_it.reaches(&outer) {
            left = without_it;
        }
    }
    left
}
