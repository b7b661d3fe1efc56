//! Which objects a command is about: those in files, or those that its arguments name.

use std::sync::Arc;

use kmend_api::{LabelSelector, Request};
use serde_json::Value;

use crate::error::Error;
use crate::item::Item;
use crate::json::{remove_metadata, text};
use crate::manifest::Manifest;
use crate::resource::Resource;
use crate::session::Session;
use crate::source::Source;
use crate::write::Validation;

/// Files, or kubectl's arguments and selectors.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The files. One that could not be read is an error in its place, and the others go on.
    pub sources: Vec<Result<Arc<Source>, Error>>,
    /// `TYPE[,TYPE…] [NAME…]` or `TYPE/NAME…`.
    pub arguments: Vec<String>,
    /// A label selector. It also filters the objects in files.
    pub labels: Option<String>,
    /// A field selector.
    pub fields: Option<String>,
    /// Whether a type without a name or a selector means all its objects. Otherwise that is an error.
    pub all: bool,
    /// Whether lists cover every namespace.
    pub all_namespaces: bool,
}

/// One thing that a [`Selection`] asks for.
#[derive(Clone, Debug)]
pub(crate) enum Wanted {
    /// An object by its name. If a file named it, the item holds the file's object.
    One(Item),
    /// A resource's objects, and the request that lists them, selectors included.
    Many(Arc<Resource>, Request),
}

impl Selection {
    /// The objects in some files.
    pub fn of(sources: impl IntoIterator<Item = Arc<Source>>) -> Selection {
        Selection { sources: sources.into_iter().map(Ok).collect(), ..Selection::default() }
    }

    /// The objects that arguments such as `deployment/web` name.
    pub fn named<S: Into<String>>(arguments: impl IntoIterator<Item = S>) -> Selection {
        Selection { arguments: arguments.into_iter().map(Into::into).collect(), ..Selection::default() }
    }

    /// The objects in the files that the label selector lets through, as they are written.
    pub fn manifests(&self) -> Result<Vec<Result<Manifest, Error>>, Error> {
        self.validated(None)
    }

    /// The objects that a verb is to write, after kubectl's own validation. To find none at all is an error.
    pub(crate) fn to_write(&self, validation: Option<Validation>) -> Result<Vec<Result<Manifest, Error>>, Error> {
        let manifests = self.validated(validation)?;
        match &self.labels {
            _ if !manifests.is_empty() => Ok(manifests),
            Some(labels) => Err(Error::new(format!("no object in the files matches {labels:?}"))),
            None => Err(Error::new("there is no object in the files")),
        }
    }

    pub(crate) fn validated(&self, validation: Option<Validation>) -> Result<Vec<Result<Manifest, Error>>, Error> {
        if !self.sources.is_empty() && !self.arguments.is_empty() {
            return Err(Error::new("objects are given either by -f or by arguments, not both"));
        }
        let labels: LabelSelector = self.labels.as_deref().unwrap_or_default().parse().map_err(Error::new)?;
        let read = |source: &Result<Arc<Source>, Error>| match source {
            Ok(source) => source.validated(validation),
            Err(error) => vec![Err(error.clone())],
        };
        let is_selected = |manifest: &Result<Manifest, Error>| {
            manifest.as_ref().map_or(true, |manifest| labels.matches(&manifest.object["metadata"]["labels"]))
        };
        Ok(self.sources.iter().flat_map(read).filter(is_selected).collect())
    }

    /// The objects in the files, with no cluster asked and no namespace added: kubectl's `--local`.
    pub fn local(&self) -> Result<Vec<Result<Item, Error>>, Error> {
        if !self.arguments.is_empty() || self.sources.is_empty() {
            return Err(Error::new("--local works on files, and takes no resource or name").with_hint("give -f FILE"));
        }
        let guess = |Manifest { object, origin }| {
            let resource = Resource::of(&object);
            Item { origin: Some(origin), ..Item::new(Arc::new(resource), object) }
        };
        Ok(self.manifests()?.into_iter().map(|manifest| manifest.map(guess)).collect())
    }

    /// Whether it has a label or a field selector.
    pub fn has_selector(&self) -> bool {
        [&self.labels, &self.fields].into_iter().flatten().any(|selector| !selector.is_empty())
    }

    /// The request that lists a resource's selected objects in a namespace.
    pub(crate) fn list_request(&self, resource: &Resource, namespace: &str) -> Request {
        let mut request = Request::get(resource.collection_path(if self.all_namespaces { "" } else { namespace }));
        for (name, selector) in [("labelSelector", &self.labels), ("fieldSelector", &self.fields)] {
            if let Some(selector) = selector.as_ref().filter(|selector| !selector.is_empty()) {
                request = request.with_param(name, selector);
            }
        }
        request
    }
}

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
            _ => Err(Error::new(format!("{argument:?} is not of the form TYPE/NAME"))
                .with_hint("give either TYPE NAME… or TYPE/NAME…, and do not mix them")),
        }
    }
}
