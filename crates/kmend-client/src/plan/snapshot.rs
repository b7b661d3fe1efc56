//! A cluster made of saved `get -o yaml` output, for a plan with no cluster.

use std::collections::BTreeSet;

use kmend_api::{Api, Request};
use serde_json::{Value, json};

use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::input::selection::Selection;
use crate::json::text;
use crate::object::resource::Resource;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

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
        let mut live = live.manifests()?.into_iter().collect::<Result<Vec<_>, _>>()?;
        live.sort_by_key(|manifest| !is_definition(&manifest.object));
        let files: Vec<Value> = files.manifests()?.into_iter().flatten().map(|manifest| manifest.object).collect();
        let theirs = live.iter().find_map(|manifest| namespace_of(&manifest.object));
        let namespace = namespace.or(theirs).unwrap_or("default").to_owned();
        let mut saved = Snapshot { api: Api::in_memory(), namespace, warnings: Vec::new() };

        let unowned = live.iter().filter(|manifest| manifest.object["metadata"]["managedFields"][0].is_null()).count();
        if unowned > 0 {
            saved.warnings.push(format!(
            "{unowned} of {} live objects have no managedFields, so the plan cannot tell who owns what, or foresee a \
             server-side apply; save them with --show-managed-fields",
            live.len()
        ));
        }
        for Manifest { mut object, origin } in live {
            let resource = Resource::of(&object);
            if resource.compiled_type().is_some()
                && resource.namespaced
                && namespace_of(&object).is_none()
                && object["metadata"].is_object()
            {
                object["metadata"]["namespace"] = saved.namespace.as_str().into();
            }
            let mut loaded = saved.api.load(object.clone());
            if loaded.is_err() && resource.compiled_type().is_none() && saved.define(&object, &files) {
                loaded = saved.api.load(object);
            }
            loaded.map_err(|status| {
                Error::new(format!("this live object cannot be used: {}", status.message))
                    .with_place(origin.place_of("kind"))
            })?;
        }
        let mut used: BTreeSet<_> = files.iter().filter_map(namespace_of).chain([saved.namespace.as_str()]).collect();
        for made in files.iter().filter(|object| object["kind"] == "Namespace") {
            used.remove(text(&made["metadata"]["name"]));
        }
        for name in used {
            saved.api.call(Request::post("/api/v1/namespaces", json!({"metadata": {"name": name}})));
        }
        Ok(saved)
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

fn is_definition(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition"
}

fn namespace_of(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty())
}
