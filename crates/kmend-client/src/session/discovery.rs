//! Maps names and kinds to resources, as client-go's RESTMapper does: by the static table on kmend's own write path, and
//! else by discovery.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kmend_api::Request;
use kmend_schema::Release;
use serde_json::Value;

use super::{Session, lock};
use crate::error::{Error, ErrorKind};
use crate::json::{entries, text};
use crate::object::resource::{Resource, is_segment, root_of, split_api_version};
use crate::suggestion::nearest;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

type Resources = Arc<[Arc<Resource>]>;

/// What a session has learnt of the resources that its cluster serves.
#[derive(Default)]
pub(super) struct Catalog {
    all: Mutex<Option<Resources>>,
    by_api_version: Mutex<HashMap<String, Resources>>,
}

impl Session<'_> {
    /// Every resource that the cluster serves, with groups and versions in order of preference.
    pub fn resources(&self) -> Result<Arc<[Arc<Resource>]>, Error> {
        let mut all = lock(&self.catalog.all);
        if let Some(all) = &*all {
            return Ok(Arc::clone(all));
        }
        let mut found = Vec::new();
        for root in self.each(vec!["/api", "/apis"], |root| self.send(Request::get(root).with_accept(AGGREGATED))) {
            let root = root?;
            found.extend(entries(&root["items"]).iter().flat_map(aggregated_group));
            for served in self.each(plain_api_versions(&root), |api_version| self.discover(api_version)) {
                // As with kubectl, one broken extension does not hide the other groups.
                found.extend(served.unwrap_or_default().iter().cloned());
            }
        }
        Ok(Arc::clone(all.insert(found.into())))
    }

    /// The resource of the objects with this `apiVersion` and `kind`.
    pub fn resource_for(&self, api_version: &str, kind: &str) -> Result<Arc<Resource>, Error> {
        self.served_kind(api_version, kind)?.ok_or_else(|| self.no_such_kind(api_version, kind))
    }

    pub(crate) fn served_kind(&self, api_version: &str, kind: &str) -> Result<Option<Arc<Resource>>, Error> {
        Ok(self.served_in(api_version)?.iter().find(|resource| resource.kind == kind).cloned())
    }

    /// The resource that a user means by `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`.
    pub fn resource_named(&self, name: &str) -> Result<Arc<Resource>, Error> {
        let wanted = name.to_lowercase();
        let table: Vec<_> = self.table().collect();
        if let Some(found) = best_match(&table, &wanted, |known| Names::of_builtin(known), false) {
            return Ok(self.of_table(found));
        }
        let all = self.resources()?;
        if let Some(found) = best_match(&all, &wanted, |resource| Names::of(resource), true) {
            return Ok(Arc::clone(found));
        }
        let message = format!("the server doesn't have a resource type {name:?}");
        let names = all.iter().flat_map(|resource| [resource.plural.as_str(), resource.singular.as_str()]);
        Err(Error::of(ErrorKind::UnknownResource, message).with_hint(match nearest(&wanted, names) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`kmend api-resources` lists them".to_owned(),
        }))
    }

    /// The resources that a user means by a list such as `deploy,svc`, or by a category such as `all`.
    pub(crate) fn resources_named(&self, names: &str) -> Result<Vec<Arc<Resource>>, Error> {
        let mut found: Vec<Arc<Resource>> = Vec::new();
        for name in names.split(',').filter(|name| !name.is_empty()) {
            let meant = self.resource_named(name).map(|one| vec![one]).or_else(|error| {
                let members = self.category(name)?;
                if members.is_empty() { Err(error) } else { Ok(members) }
            })?;
            for resource in meant {
                if !found.iter().any(|seen| seen.plural == resource.plural && seen.group == resource.group) {
                    found.push(resource);
                }
            }
        }
        Ok(found)
    }

    /// Forgets what was discovered, because a CustomResourceDefinition has changed.
    pub fn forget_resources(&self) {
        *lock(&self.catalog.all) = None;
        lock(&self.catalog.by_api_version).clear();
    }

    fn category(&self, name: &str) -> Result<Vec<Arc<Resource>>, Error> {
        let all = self.resources()?;
        Ok(all.iter().filter(|resource| resource.categories.iter().any(|own| own == name)).cloned().collect())
    }

    fn served_in(&self, api_version: &str) -> Result<Resources, Error> {
        let mut known = lock(&self.catalog.by_api_version);
        if let Some(served) = known.get(api_version) {
            return Ok(Arc::clone(served));
        }
        let built_in = self.table().filter(|known| known.api_version == api_version);
        let mut served: Resources = built_in.map(|known| self.of_table(known)).collect();
        if served.is_empty() && is_api_version(api_version) {
            served = self.discover(api_version)?;
        }
        known.insert(api_version.to_owned(), Arc::clone(&served));
        Ok(served)
    }

    /// The built-in resources, if the cluster need not be asked for them.
    fn table(&self) -> impl Iterator<Item = &'static kmend_schema::Resource> {
        let release = self.cluster().capabilities().has_built_in_types.then(|| self.release());
        release.into_iter().flat_map(|release| release.resources())
    }

    fn of_table(&self, known: &kmend_schema::Resource) -> Arc<Resource> {
        Arc::new(Resource::from(known).under(self.release()))
    }

    fn discover(&self, api_version: &str) -> Result<Resources, Error> {
        let list = self.find(Request::get(format!("/{}", root_of(api_version))))?.unwrap_or_default();
        let listed = entries(&list["resources"]);
        let whole = listed.iter().filter(|entry| !text(&entry["name"]).contains('/'));
        Ok(whole.map(|entry| Arc::new(plain_resource(api_version, entry, listed))).collect())
    }

    fn no_such_kind(&self, api_version: &str, kind: &str) -> Error {
        let message = format!("no matches for kind {kind:?} in version {api_version:?}");
        let all = self.resources().unwrap_or_default();
        let beside = all.iter().filter(|resource| resource.api_version() == api_version);
        let hint = if let Some(moved) = all.iter().find(|resource| resource.kind == kind) {
            format!("{kind} is served as `apiVersion: {}`", moved.api_version())
        } else if let Some(first) = Release::ALL.iter().find(|release| release.resource(api_version, kind).is_some()) {
            format!("Kubernetes serves it from {first} on, unless its feature gate is off")
        } else if let Some(near) = nearest(kind, beside.map(|resource| resource.kind.as_str())) {
            format!("did you mean `kind: {near}`?")
        } else {
            "if it is a custom resource, apply its CustomResourceDefinition first".to_owned()
        };
        Error::of(ErrorKind::UnknownResource, message).with_hint(hint)
    }
}

/// Whether the text can stand in a URL as a group and a version.
fn is_api_version(text: &str) -> bool {
    text.split('/').count() <= 2 && text.split('/').all(is_segment)
}

/// All that a resource answers to.
struct Names<'a> {
    group: &'a str,
    version: &'a str,
    long: [&'a str; 3],
    short: Vec<&'a str>,
}

impl<'a> Names<'a> {
    fn of(resource: &'a Resource) -> Names<'a> {
        let Resource { group, version, plural, singular, kind, short_names, .. } = resource;
        Names {
            group,
            version,
            long: [plural, singular, kind],
            short: short_names.iter().map(String::as_str).collect(),
        }
    }

    fn of_builtin(known: &'a kmend_schema::Resource) -> Names<'a> {
        let long = [known.plural, known.singular, known.kind];
        Names { group: known.group, version: known.version, long, short: known.short_names.to_vec() }
    }

    /// How far this is from `name` within `scope`, which is empty, a group, a version and group, or a group's start.
    fn distance(&self, name: &str, scope: &str, by_prefix: bool) -> Option<(bool, bool)> {
        let is_long = self.long.iter().any(|long| long.eq_ignore_ascii_case(name));
        let exact =
            scope.is_empty() || scope == self.group || scope.split_once('.') == Some((self.version, self.group));
        let in_scope = exact || by_prefix && self.group.starts_with(scope);
        (in_scope && (is_long || self.short.contains(&name))).then_some((!exact, !is_long))
    }
}

fn best_match<'a, T>(all: &'a [T], wanted: &str, names: fn(&'a T) -> Names<'a>, by_prefix: bool) -> Option<&'a T> {
    let (name, scope) = wanted.split_once('.').unwrap_or((wanted, ""));
    let matches = all.iter().filter_map(|resource| Some((names(resource).distance(name, scope, by_prefix)?, resource)));
    matches.min_by_key(|&(distance, _)| distance).map(|(_, resource)| resource)
}

fn texts(list: &Value) -> Vec<String> {
    entries(list).iter().map(|entry| text(entry).to_owned()).collect()
}

/// What both forms of discovery spell alike.
fn common_parts(entry: &Value) -> Resource {
    let [short_names, categories, verbs] = ["shortNames", "categories", "verbs"].map(|key| texts(&entry[key]));
    Resource { short_names, categories, verbs, ..Resource::default() }
}

fn aggregated_group(group: &Value) -> impl Iterator<Item = Arc<Resource>> {
    entries(&group["versions"]).iter().flat_map(move |version| {
        entries(&version["resources"]).iter().filter(|entry| entry["responseKind"]["kind"] != "").map(move |entry| {
            Arc::new(Resource {
                group: text(&group["metadata"]["name"]).into(),
                version: text(&version["version"]).into(),
                kind: text(&entry["responseKind"]["kind"]).into(),
                plural: text(&entry["resource"]).into(),
                singular: text(&entry["singularResource"]).into(),
                namespaced: entry["scope"] == "Namespaced",
                subresources: entries(&entry["subresources"]).iter().map(|s| text(&s["subresource"]).into()).collect(),
                ..common_parts(entry)
            })
        })
    })
}

/// The group versions in a plain answer from `/api` or `/apis`.
fn plain_api_versions(root: &Value) -> Vec<&str> {
    let named = entries(&root["groups"]).iter().flat_map(|group| entries(&group["versions"]));
    entries(&root["versions"]).iter().chain(named.map(|version| &version["groupVersion"])).map(text).collect()
}

fn plain_resource(api_version: &str, entry: &Value, listed: &[Value]) -> Resource {
    let (group, version) = split_api_version(api_version);
    let plural = text(&entry["name"]);
    let parts = listed.iter().filter_map(|other| text(&other["name"]).strip_prefix(plural)?.strip_prefix('/'));
    Resource {
        group: group.into(),
        version: version.into(),
        kind: text(&entry["kind"]).into(),
        plural: plural.into(),
        singular: text(&entry["singularName"]).into(),
        namespaced: entry["namespaced"] == true,
        subresources: parts.map(str::to_owned).collect(),
        ..common_parts(entry)
    }
}
