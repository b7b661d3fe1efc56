//! The traps that show only when the objects of one build are tried together on a server.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kmend_api::{Api, Refusal, Request};
use serde_json::json;

use super::kinds::Kinds;
use super::walk::Subject;
use super::{settling, unknown};
use crate::checks::finding::Finding;
use crate::checks::workloads::autoscalers::{self, Autoscalers};
use crate::checks::workloads::{Admission, Refused, Workload};
use crate::input::manifest::Manifest;
use crate::json::{remove_metadata, text};
use crate::object::item::Item;
use crate::object::resource::{Resource, is_segment};
use crate::session::Session;
use crate::source::Place;

/// The kinds that the admission of a Pod looks up, beside namespaces and policies. A quota comes after the LimitRanges.
const LOOKED_UP: [&str; 4] = ["PriorityClass", "RuntimeClass", "LimitRange", "ResourceQuota"];

#[derive(Clone, Copy)]
pub(super) struct Build<'a> {
    pub own: &'a [&'a Manifest],
    /// The objects that count for it, and are not checked.
    pub given: &'a [&'a Manifest],
    /// The namespace of objects that name none.
    pub usual: &'a str,
}

/// Adds to the findings of a build. `server` has its definitions, its namespaces' labels and its policies.
pub(super) fn add(server: &Api, kinds: &Kinds, build: Build, findings: &mut Vec<Finding>) {
    let api = server.fork();
    let namespaces: HashSet<&str> = build.own.iter().map(|one| build.namespace_of(one)).collect();
    for name in
        namespaces.iter().filter(|name| !api.call(Request::get(format!("/api/v1/namespaces/{name}"))).is_success())
    {
        let metadata = json!({"name": name, "labels": {"kubernetes.io/metadata.name": name}});
        _ = api.load(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    }
    let session = Session::new(&api);
    let with_empty_values = build.own.iter().filter(|one| settling::holds_an_empty_value(&one.object));
    findings.extend(with_empty_values.filter_map(|one| settling::always_configured(&session, build.item(kinds, one)?)));

    let mut scalers = Autoscalers::default();
    build.all().for_each(|one| scalers.add(&one.object, build.namespace_of(one)));
    findings.extend(build.own.iter().filter_map(|one| {
        let autoscaler = scalers.of(&one.object, build.namespace_of(one))?;
        autoscalers::contest(&one.object["spec"]["replicas"], autoscaler, Some(&one.origin))
    }));

    let workloads =
        build.own.iter().filter_map(|one| Workload::of(&one.object, build.namespace_of(one), Some(&one.origin)));
    let workloads = Vec::from_iter(workloads);
    if !workloads.is_empty() {
        build.store_looked_up(&api);
        add_refusals(refused_pods(&api, workloads), findings);
    }
}

impl<'a> Build<'a> {
    fn all(self) -> impl Iterator<Item = &'a Manifest> {
        self.own.iter().chain(self.given).copied()
    }

    fn namespace_of(self, manifest: &'a Manifest) -> &'a str {
        Some(text(&manifest.object["metadata"]["namespace"])).filter(|name| is_segment(name)).unwrap_or(self.usual)
    }

    /// An object as `apply` would send it, if its kind is known.
    fn item(self, kinds: &Kinds, manifest: &'a Manifest) -> Option<Item> {
        let (resource, mut object) = (Arc::new(kinds.of(&manifest.object)?.resource.clone()), manifest.object.clone());
        let metadata = object.get_mut("metadata")?.as_object_mut()?;
        metadata.remove("namespace");
        metadata.extend(resource.namespaced.then(|| ("namespace".to_owned(), self.namespace_of(manifest).into())));
        Some(Item { origin: Some(manifest.origin.clone()), ..Item::new(resource, object) })
    }

    /// A quota is left out beside a LimitRange that cannot be stored, since that may fill in what the quota asks for.
    fn store_looked_up(self, api: &Api) {
        let mut unsure = HashSet::new();
        for kind in LOOKED_UP {
            for one in self.all().filter(|one| one.object["kind"] == kind) {
                let (namespace, mut object) = (self.namespace_of(one), one.object.clone());
                remove_metadata(&mut object, &["resourceVersion", "uid", "managedFields"]);
                let request = Request::post(Resource::of(&object).collection_path(namespace), object);
                if kind != "ResourceQuota" || !unsure.contains(namespace) {
                    let is_stored = matches!(api.call(request).code, 201 | 409);
                    unsure.extend((kind == "LimitRange" && !is_stored).then_some(namespace));
                }
            }
        }
    }
}

fn refused_pods<'a>(api: &Api, workloads: Vec<Workload<'a>>) -> Vec<(Workload<'a>, Refused)> {
    let (mut admission, mut found) = (Admission::on(api, &|_, _| false), Vec::new());
    let (mut running, mut last) = (Vec::new(), HashMap::new());
    for workload in workloads {
        let Some(refused) = admission.refusal(&workload) else {
            // Of two documents for one object, the second is what runs.
            let at = *last.entry((workload.kind, workload.namespace, workload.name())).or_insert(running.len());
            if at == running.len() {
                running.push(workload)
            } else {
                running[at] = workload
            }
            continue;
        };
        // A policy may be content with what a `${VAR}` becomes.
        let is_open = matches!(refused.status.refusal(), Some(Refusal::Policy { .. }))
            && unknown::holds_unknown(workload.template());
        found.extend((!is_open && admission.accepts(&workload)).then_some((workload, refused)));
    }
    found.extend(
        running.into_iter().filter_map(|workload| Some((workload, admission.charge(&workload, workload.replicas())?))),
    );
    found
}

/// Where Pod security refuses the Pods, its warning about their template says nothing more, and goes.
fn add_refusals(refused: Vec<(Workload, Refused)>, findings: &mut Vec<Finding>) {
    let key = |place: &Place| (place.source.name().to_owned(), place.line, place.column);
    let insecure = refused.iter().filter(|(_, refused)| refused.is_by("PodSecurity"));
    let warned = insecure.filter_map(|(one, _)| Subject::new(one.object, None, one.origin).place_of("apiVersion"));
    let warned: HashSet<_> = warned.map(|place| key(&place)).collect();
    findings.retain(|one| {
        !(one.message.starts_with("would violate PodSecurity")
            && one.place.as_ref().is_some_and(|at| warned.contains(&key(at))))
    });
    findings.extend(refused.iter().map(|(workload, refused)| refused.finding(workload)));
}
