//! Which entries of `managedFields` are taken over, and which of their fields pass to the applier.

use std::collections::{BTreeSet, HashSet};

use kmend_api::Request;
use kmend_merge::fields::{FieldSet, Path, Step};
use kmend_merge::server_side::{Entry, FieldManager, Managers, Operation};
use kmend_schema::Type;
use serde_json::{Value, json};

use crate::error::Error;
use crate::fields::spot::Side::{Before, File};
use crate::fields::spot::{Spot, type_of};
use crate::json::{entries, remove_metadata, text};
use crate::object::item::Item;
use crate::object::resource::{Resource, schemaless, split_api_version};
use crate::secret::is_secret;
use crate::session::Session;
use crate::verbs::apply::ServerSide;
use crate::verbs::disown;

/// The manager to whom a server credits the fields of an object that has no `managedFields`, at its first apply.
pub(super) const UNTRACKED: &str = "before-first-apply";

const FIRST_AUTOSCALING: &str = "autoscaling/v1";

pub(super) struct Heritage<'a> {
    item: &'a Item,
    mode: &'a ServerSide,
    applier: &'a str,
    pub(super) ty: Type,
    /// The entries' versions in which the object looks otherwise than in the file's.
    pub(super) unlike: BTreeSet<String>,
}

impl<'a> Heritage<'a> {
    pub(super) fn of(
        session: &Session,
        item: &'a Item,
        live: &Value,
        mode: &'a ServerSide,
        applier: &'a str,
    ) -> Result<Heritage<'a>, Error> {
        let mut heritage = Heritage { item, mode, applier, ty: schemaless().clone(), unlike: BTreeSet::new() };
        if mode.take_over.is_empty() {
            return Ok(heritage);
        }
        heritage.ty = type_of(Some(session), item);
        let all = entries(&live["metadata"]["managedFields"]);
        let versions: BTreeSet<_> = all.iter().map(|entry| text(&entry["apiVersion"])).collect();
        for version in versions.into_iter().filter(|version| *version != item.resource.api_version()) {
            if !is_translated(all, version) && !looks_the_same(session, item, live, version)? {
                heritage.unlike.insert(version.to_owned());
            }
        }
        for entry in all {
            let [name, subresource] = ["manager", "subresource"].map(|key| text(&entry[key]));
            if mode.take_over.iter().any(|named| named == name) && !mode.takes_over(name, subresource) {
                let way =
                    if subresource.is_empty() { "to the object itself" } else { &format!("through {subresource}") };
                session.warn(&format!("{item}: {name} keeps what it wrote {way}, which this apply cannot write"));
            }
        }
        Ok(heritage)
    }

    pub(super) fn version_count(&self) -> usize {
        self.unlike.len() + 1
    }

    /// The entries that are taken over.
    pub(super) fn former(&self, live: &Value) -> Result<Vec<Entry>, Error> {
        Ok(self.managers(live)?.iter().filter(|entry| self.is_former(entry)).cloned().collect())
    }

    /// The `managedFields` in which the applier has inherited the entries of one version, if there are any.
    ///
    /// Until it `has_applied`, its own entry may hold fields that have left the file, so that version goes first.
    pub(super) fn next(&self, live: &Value, has_applied: bool) -> Result<Option<Value>, Error> {
        let (managers, file_version) = (self.managers(live)?, self.item.resource.api_version());
        let version_of = |entry: &Entry| self.unlike.get(&entry.manager.api_version).unwrap_or(&file_version).as_str();
        let former_versions = managers.iter().filter(|entry| self.is_former(entry)).map(version_of);
        let own_version = managers.iter().find(|entry| self.is_applier(entry) && !has_applied).map(version_of);
        let Some(version) = own_version.or(former_versions.min_by_key(|version| *version != file_version)) else {
            return Ok(None);
        };
        let is_taken = |entry: &Entry| self.is_former(entry) && version_of(entry) == version;
        let Some(mut heir) = managers.iter().filter(|entry| is_taken(entry)).max_by_key(|entry| &entry.time).cloned()
        else {
            return Ok(None);
        };
        let fields_of = |managers: &Managers, counts: &dyn Fn(&Entry) -> bool| {
            let alike = managers.iter().filter(|entry| counts(entry) && version_of(entry) == version);
            alike.fold(FieldSet::default(), |all, entry| all.union(&translated(entry, version)))
        };
        // Every server-side apply takes over from client-side apply, which is thus not among the others.
        let mut afterwards = managers.clone();
        afterwards.hand_over_client_side(self.applier);
        let others = fields_of(&afterwards, &|entry| !self.is_former(entry) && !self.is_applier(entry));
        let inherited = self.inherited(fields_of(&managers, &is_taken), &others);

        heir.fields = inherited.union(&fields_of(&managers, &|entry| self.is_applier(entry)));
        (heir.manager.name, heir.manager.operation) = (self.applier.to_owned(), Operation::Apply);
        heir.manager.api_version = version.to_owned();
        heir.manager.subresource = self.mode.subresource.clone().unwrap_or_default();
        let staying = managers.iter().filter(|entry| !is_taken(entry) && !self.is_applier(entry));
        Ok(Some(json!([&heir].into_iter().chain(staying).collect::<Vec<_>>())))
    }

    /// Those of the `taken` fields that the apply may prune with no loss to the `others`.
    ///
    /// A server prunes a field with all that is in it, whoever owns that. So a map in which others own a key is not
    /// inherited itself, and such an item of a list is left whole, since a part of one would seldom be valid.
    fn inherited(&self, mut taken: FieldSet, others: &FieldSet) -> FieldSet {
        if is_secret(&self.item.object) {
            // An applier of `stringData` owns keys that no stored Secret has, and stand for those of `data`.
            taken = taken.union(&as_data(&taken)).difference(&as_data(others));
        }
        let (file, paths) = (FieldSet::of(&self.item.object, &self.ty), taken.paths());
        let holds_others = |path: &&Path| others.reaches(path) && !others.contains(path) && !file.reaches(path);
        let spared: HashSet<&[Step]> = paths.iter().filter(holds_others).map(Path::steps).collect();
        let is_spared = |path: &&Path| {
            let steps = path.steps();
            let is_in_an_item = |end: usize| steps[end].name().is_none() && spared.contains(&steps[..=end]);
            spared.contains(steps) || (0..steps.len()).any(is_in_an_item)
        };
        taken.difference(&paths.iter().filter(is_spared).cloned().collect())
    }

    /// The file without its empty maps and lists, if the apply is about to prune within any in a custom resource.
    /// A server would leave a null there, which the schema refuses (case reports/emptied-map-becomes-null).
    pub(super) fn without_emptied(&self, live: &Value) -> Option<Item> {
        let (former, mut emptied) = (self.former(live).ok().filter(|_| !self.ty.is_built_in())?, Vec::new());
        let is_inherited = |part: &Spot| !part.in_atom && former.iter().any(|entry| entry.fields.reaches(&part.path()));
        Spot::root(&self.ty, [(Before, live), (File, &self.item.object)]).walk(&mut |spot| {
            let is_empty = |side| [json!({}), json!([])].contains(spot.at(side));
            let has_owned_parts = || spot.children().iter().any(|part| is_inherited(part));
            if spot.key().is_some() && is_empty(File) && spot.has(Before) && has_owned_parts() {
                emptied.extend(spot.pointer(File));
            }
            spot.has(File) && spot.has(Before) && spot.keys() != ["metadata"]
        });
        emptied.first()?;
        let mut item = self.item.clone();
        emptied.iter().for_each(|pointer| disown::remove(&mut item.object, pointer));
        Some(item)
    }

    fn managers(&self, live: &Value) -> Result<Managers, Error> {
        let managers = Managers::from_value(&live["metadata"]["managedFields"]).map_err(Error::new)?;
        if !managers.is_empty() || !self.mode.takes_over(UNTRACKED, "") {
            return Ok(managers);
        }
        let version = self.item.resource.api_version();
        let server = FieldManager::new(&self.ty, &version).never_owning(["status"]);
        server.update(None, live, managers, UNTRACKED).map_err(|cause| self.item.merge_error(cause, &[live]))
    }

    fn is_applier(&self, Entry { manager, .. }: &Entry) -> bool {
        let subresource = self.mode.subresource.as_deref().unwrap_or_default();
        manager.name == self.applier && manager.operation == Operation::Apply && manager.subresource == subresource
    }

    fn is_former(&self, entry: &Entry) -> bool {
        self.mode.takes_over(&entry.manager.name, &entry.manager.subresource) && !self.is_applier(entry)
    }
}

/// Whether a version's entries can be [`translated`]. In `autoscaling/v1`, newer fields hide in annotations.
fn is_translated(entries: &[Value], version: &str) -> bool {
    let mut written = entries.iter().filter(|entry| entry["apiVersion"] == version && entry["subresource"] != "status");
    version == FIRST_AUTOSCALING && !written.any(|entry| entry["fieldsV1"].to_string().contains("autoscaling.alpha."))
}

/// An entry's fields under their names in a version. A server would not prune an autoscaler's CPU target from the one
/// version to the other, since `metrics` has a default.
fn translated(entry: &Entry, version: &str) -> FieldSet {
    let target = Path::dotted("spec.targetCPUUtilizationPercentage");
    if entry.manager.api_version != FIRST_AUTOSCALING || version == FIRST_AUTOSCALING || !entry.fields.contains(&target)
    {
        return entry.fields.clone();
    }
    entry.fields.difference(&FieldSet::from_iter([target])).union(&FieldSet::from_iter([Path::dotted("spec.metrics")]))
}

/// Whether the object has the same fields in another version. One that is no longer served is taken to.
fn looks_the_same(session: &Session, item: &Item, live: &Value, api_version: &str) -> Result<bool, Error> {
    let (group, version) = split_api_version(api_version);
    if group != item.resource.group || !version.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-') {
        return Ok(true);
    }
    let resource = Resource { version: version.to_owned(), ..Resource::clone(&item.resource) };
    let found = session.quiet().find(Request::get(resource.object_path(&item.namespace, &item.name)))?;
    let content = |mut object: Value| {
        remove_metadata(&mut object, &["managedFields", "resourceVersion"]);
        object["apiVersion"] = Value::Null;
        object
    };
    Ok(found.is_none_or(|other| content(other) == content(live.clone())))
}

/// The keys of `data` that stand for a set's keys of `stringData`.
fn as_data(fields: &FieldSet) -> FieldSet {
    let in_data = |path: Path| match path.steps() {
        [map, key] if map.name() == Some("stringData") => Some(Path::dotted("data").join(key.clone())),
        _ => None,
    };
    fields.paths().into_iter().filter_map(in_data).collect()
}
