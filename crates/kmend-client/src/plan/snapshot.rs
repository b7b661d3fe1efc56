//! A cluster made of saved `get -o yaml` output, for a plan with no cluster.

use std::collections::BTreeSet;

use kmend_api::{Api, Request};
use serde_json::{Value, json};

use super::assumed::{DEFINITIONS, bind, is_definition, make_namespace};
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::input::selection::Selection;
use crate::json::{remove_metadata, text};
use crate::object::last_applied;
use crate::object::resource::Resource;
use crate::session::Session;
use crate::session::lookahead::Lookahead;
use crate::verbs::apply;

/// Saved objects, as a cluster.
#[derive(Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// A server that holds them.
    pub api: Api,
    /// The namespace of objects that name none: the one that was given, or else that of the first saved object.
    pub namespace: String,
    /// What they lack, and what follows from that.
    pub warnings: Vec<String>,
}

impl Snapshot {
    /// Loads the objects in `live`, against which those in `files` are to be planned. Such output is never the whole
    /// cluster, so the namespaces that the files only use are taken to exist.
    ///
    /// ```
    /// use kmend_client::{Selection, Source, advice};
    ///
    /// let live = Source::new("live.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}");
    /// let saved = advice::Snapshot::load(&Selection::of([live]), &Selection::default(), None)?;
    /// assert_eq!(saved.namespace, "shop");
    /// assert!(saved.warnings[0].contains("managedFields"));
    /// # Ok::<(), kmend_client::Error>(())
    /// ```
    pub fn load(live: &Selection, files: &Selection, namespace: Option<&str>) -> Result<Snapshot, Error> {
        Snapshot::load_into(Api::in_memory(), live, files, namespace, &apply::Options::default())
    }

    /// As [`Snapshot::load`], into an empty server of your own, which may be of another release. An object in
    /// `live` that no server has stored is a manifest, and is taken to have been applied as `applying` says.
    pub fn load_into(
        api: Api,
        live: &Selection,
        files: &Selection,
        namespace: Option<&str>,
        applying: &apply::Options,
    ) -> Result<Snapshot, Error> {
        let mut live = live.manifests()?.into_iter().collect::<Result<Vec<_>, _>>()?;
        live.sort_by_key(|manifest| !is_definition(&manifest.object));
        let files: Vec<Value> = files.manifests()?.into_iter().flatten().map(|manifest| manifest.object).collect();
        let theirs = live.iter().find_map(|manifest| namespace_of(&manifest.object));
        let namespace = namespace.or(theirs).unwrap_or("default").to_owned();
        let mut saved = Snapshot { api, namespace, warnings: Vec::new() };

        let manifests = live.iter().filter(|manifest| is_manifest(&manifest.object)).count();
        let unowned = live.iter().filter(|manifest| manifest.object["metadata"]["managedFields"][0].is_null()).count();
        if manifests > 0 {
            saved.warnings.push(format!(
                "{manifests} of {} live objects are manifests, with no managedFields or other mark of a server, and \
                 are taken to have just been applied; --from compares manifests",
                live.len()
            ));
        }
        if unowned > manifests {
            saved.warnings.push(format!(
                "{} of {} live objects have no managedFields, so the plan cannot tell who owns what, or foresee a \
                 server-side apply; save them with --show-managed-fields",
                unowned - manifests,
                live.len()
            ));
        }
        for manifest in live {
            saved.take(manifest, &files, applying)?;
        }
        let mut used: BTreeSet<_> = files.iter().filter_map(namespace_of).chain([saved.namespace.as_str()]).collect();
        for made in files.iter().filter(|object| object["kind"] == "Namespace") {
            used.remove(text(&made["metadata"]["name"]));
        }
        for name in used {
            make_namespace(&saved.api, name);
        }
        Ok(saved)
    }

    fn take(&mut self, manifest: Manifest, files: &[Value], applying: &apply::Options) -> Result<(), Error> {
        let (mut object, resource) = (manifest.object.clone(), Resource::of(&manifest.object));
        let is_built_in = resource.compiled_type().is_some();
        if is_built_in && resource.namespaced && namespace_of(&object).is_none() && object["metadata"].is_object() {
            object["metadata"]["namespace"] = self.namespace.as_str().into();
        }
        let mut loaded = self.api.load(object.clone());
        if loaded.is_err() && !is_built_in && self.define(&object, files) {
            loaded = self.api.load(object.clone());
        }
        loaded.map_err(|status| {
            let error = Error::new(format!("this live object cannot be used: {}", status.message));
            error.with_place(manifest.origin.place_of("kind"))
        })?;
        let metadata = &object["metadata"];
        if metadata["uid"].is_null() && metadata["managedFields"][0].is_null() {
            self.api.unload(object.clone())?;
            if self.complete(manifest, applying).is_err() {
                self.api.load(object)?;
            }
        }
        Ok(())
    }

    /// Stores a manifest, or output that has been trimmed, with the defaults and addresses that a server would have
    /// given it. Without those, an apply would seem to change what may not change.
    fn complete(&self, manifest: Manifest, applying: &apply::Options) -> Result<(), Error> {
        let session = Session::new(&self.api).with_namespace(&self.namespace, false);
        let item = session.item(manifest)?;
        make_namespace(&self.api, &item.namespace);
        if is_manifest(&item.object) {
            let options = apply::Options { brief: false, ..applying.of_the_past() };
            bind(&self.api, apply::apply_item(&session, item, &Lookahead::default(), &options)?.object);
            return Ok(());
        }
        let mut fresh = item.object.clone();
        remove_metadata(&mut fresh, &["resourceVersion"]);
        let mut whole = session.send(Request::post(item.collection_path()?, fresh).with_param("dryRun", "All"))?;
        for key in ["metadata", "status"].into_iter().filter(|key| !item.object[key].is_null()) {
            whole[key] = item.object[key].clone();
        }
        Ok(self.api.load(whole)?)
    }

    /// Defines a live object's kind: as the files do, or else as one that may hold anything.
    fn define(&mut self, object: &Value, files: &[Value]) -> bool {
        let Resource { group, version, kind, plural, .. } = Resource::of(object);
        let defines = |file: &&Value| {
            is_definition(file) && file["spec"]["group"] == group && file["spec"]["names"]["kind"] == kind
        };
        let definition = files.iter().find(defines).cloned().unwrap_or_else(|| {
            self.warnings.push(format!(
                "the definition of {kind} is not among the live objects, so its defaults, rules and list keys are unknown"
            ));
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            json!({
                "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
                "spec": {
                    "group": group,
                    "names": {"kind": kind, "plural": plural},
                    "scope": if object["metadata"]["namespace"].is_null() { "Cluster" } else { "Namespaced" },
                    "versions": [{"name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}}],
                },
            })
        });
        self.api.call(Request::post(DEFINITIONS, definition)).is_success()
    }
}

/// Whether an object bears no mark of having been stored.
fn is_manifest(object: &Value) -> bool {
    let marks = ["uid", "resourceVersion", "creationTimestamp", "managedFields"].map(|key| &object["metadata"][key]);
    let has_status = object["status"].as_object().is_some_and(|status| !status.is_empty());
    marks.iter().all(|mark| mark.is_null()) && last_applied::of(object).is_none() && !has_status
}

fn namespace_of(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty())
}
