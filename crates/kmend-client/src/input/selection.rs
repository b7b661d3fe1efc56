//! Which objects a command is about: those in files, or those that its arguments name.

use std::sync::Arc;

use kmend_api::{LabelSelector, Release, Request};

use super::files::END_THE_LINES;
use super::manifest::Manifest;
use crate::error::Error;
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::options::Validation;
use crate::source::Source;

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
        self.local_under(None)
    }

    /// The same, with the types of one release. With none, each kind has those of the newest release that has it.
    pub fn local_under(&self, release: Option<Release>) -> Result<Vec<Result<Item, Error>>, Error> {
        if !self.arguments.is_empty() || self.sources.is_empty() {
            return Err(Error::new("--local works on files, and takes no resource or name").with_hint("give -f FILE"));
        }
        let guess = |Manifest { object, origin }| {
            let resource = release.into_iter().fold(Resource::of(&object), Resource::under);
            Item { origin: Some(origin), ..Item::new(Arc::new(resource), object) }
        };
        Ok(self.manifests()?.into_iter().map(|manifest| manifest.map(guess)).collect())
    }

    /// A warning for each file whose lines end in a bare CR, and which so loses all after its first `---`. A reviewed
    /// write, a plan and lint say this themselves.
    pub fn hidden_documents(&self) -> impl Iterator<Item = Error> {
        let may_hide = |source: &&Arc<Source>| source.text().is_ok_and(|text| text.contains("\r---"));
        self.sources.iter().flatten().filter(may_hide).filter_map(|source| {
            let position = source.documents().flatten().find_map(|(_, origin)| origin.written.unread())?;
            let warning = Error::new("kubectl ignores everything from here on, and so does kmend [ignored-text]");
            Some(warning.with_place(source.place(position)).with_hint(END_THE_LINES))
        })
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
