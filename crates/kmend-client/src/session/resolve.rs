//! Finds the objects that a selection means on the session's cluster, as kubectl's resource builder does.

use std::sync::Arc;

use kmend_api::Request;
use serde_json::Value;

use super::Session;
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::input::selection::{Selection, Wanted};
use crate::json::{remove_metadata, text};
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::secret::mask_url;

impl Session<'_> {
    /// Finds a manifest's resource, and gives it the session's namespace or takes away one that it cannot have.
    pub fn item(&self, manifest: Manifest) -> Result<Item, Error> {
        let Manifest { object, origin } = manifest;
        let resource = self.resource_for(text(&object["apiVersion"]), text(&object["kind"]));
        let resource = resource.map_err(|error| error.with_place(origin.place_of("kind")))?;
        let mut item = Item { origin: Some(origin), ..Item::new(resource, object) };
        if !item.resource.namespaced {
            item.namespace.clear();
            remove_metadata(&mut item.object, &["namespace"]);
        } else if item.namespace.is_empty() {
            item.namespace = self.namespace().to_owned();
            if let meta @ (Value::Null | Value::Object(_)) = &mut item.object["metadata"] {
                meta["namespace"] = self.namespace().into();
            }
        } else if self.enforces_namespace() && item.namespace != self.namespace() {
            let (own, given) = (&item.namespace, self.namespace());
            let error = Error::new(format!("{item} is in the namespace {own:?}, but the command is for {given:?}"));
            return Err(item
                .point_at(error, "metadata.namespace")
                .with_hint("leave --namespace out, or give the file's"));
        }
        Ok(item)
    }

    /// What a selection asks for, in order, with nothing fetched.
    pub(crate) fn resolve(&self, selection: &Selection) -> Result<Vec<Result<Wanted, Error>>, Error> {
        if !selection.sources.is_empty() {
            let manifests = selection.manifests()?.into_iter();
            return Ok(manifests.map(|manifest| self.item(manifest?).map(Wanted::One)).collect());
        }
        let named = match selection.arguments.as_slice() {
            [] => return Err(Error::new("no object is named").with_hint("give TYPE NAME, TYPE/NAME or -f FILE")),
            [types] if !types.contains('/') => return self.collections(selection, types),
            [types, names @ ..] if !selection.arguments.iter().any(|argument| argument.contains('/')) => {
                let resources = self.resources_named(types)?.into_iter();
                resources.flat_map(|resource| names.iter().map(move |name| (resource.clone(), name.as_str()))).collect()
            }
            pairs => pairs.iter().map(|pair| self.pair(pair)).collect::<Result<Vec<_>, _>>()?,
        };
        if selection.has_selector() {
            return Err(Error::new("a name cannot be given together with a selector"));
        }
        if selection.all_namespaces && named.iter().any(|(resource, _)| resource.namespaced) {
            return Err(Error::new("an object cannot be found by name across all namespaces"));
        }
        let one = |(resource, name): (Arc<Resource>, &str)| {
            let namespace = if resource.namespaced { self.namespace() } else { "" }.to_owned();
            Ok(Wanted::One(Item { resource, namespace, name: name.to_owned(), object: Value::Null, origin: None }))
        };
        Ok(named.into_iter().map(one).collect())
    }

    /// The selected objects as the cluster has them, or one of their subresources.
    pub fn fetch(&self, selection: &Selection, subresource: Option<&str>) -> Result<Vec<Result<Item, Error>>, Error> {
        let read =
            |item: Item| Ok(Item { object: self.send(Request::get(item.subresource_path(subresource)?))?, ..item });
        let fetched = self.each(self.resolve(selection)?, |wanted| match wanted {
            Ok(Wanted::One(item)) => vec![read(item)],
            Ok(Wanted::Many(resource, request)) if subresource.is_some() => {
                self.listed(&resource, &request).into_iter().map(|item| read(item?)).collect()
            }
            Ok(Wanted::Many(resource, request)) => self.listed(&resource, &request),
            Err(error) => vec![Err(error)],
        });
        Ok(fetched.into_iter().flatten().collect())
    }

    /// The objects in the selection's files as they are written, or else those that it names, from the cluster.
    pub(crate) fn given_or_fetched(
        &self,
        selection: &Selection,
        subresource: Option<&str>,
    ) -> Result<Vec<Result<Item, Error>>, Error> {
        if selection.sources.is_empty() {
            return self.fetch(selection, subresource);
        }
        Ok(selection.manifests()?.into_iter().map(|manifest| self.item(manifest?)).collect())
    }

    pub(crate) fn listed(&self, resource: &Arc<Resource>, request: &Request) -> Vec<Result<Item, Error>> {
        match self.list(resource, request) {
            Ok(objects) => objects.into_iter().map(|object| Ok(Item::new(Arc::clone(resource), object))).collect(),
            Err(error) => vec![Err(error)],
        }
    }

    fn collections(&self, selection: &Selection, types: &str) -> Result<Vec<Result<Wanted, Error>>, Error> {
        let resources = self.resources_named(types)?;
        if !selection.all && !selection.has_selector() {
            return Err(Error::new(format!("no name is given after {types:?}")).with_hint(format!("try {types} NAME")));
        }
        let many = |resource: Arc<Resource>| {
            let request = selection.list_request(&resource, self.namespace());
            Ok(Wanted::Many(resource, request))
        };
        Ok(resources.into_iter().map(many).collect())
    }

    fn pair<'t>(&self, argument: &'t str) -> Result<(Arc<Resource>, &'t str), Error> {
        match argument.split('/').collect::<Vec<_>>()[..] {
            [ty, name] if !ty.is_empty() && !name.is_empty() && !ty.contains(',') => {
                Ok((self.resource_named(ty)?, name))
            }
            _ => Err(Error::new(format!("{:?} is not of the form TYPE/NAME", mask_url(argument)))
                .with_hint("give either TYPE NAME… or TYPE/NAME…, and do not mix them")),
        }
    }
}
