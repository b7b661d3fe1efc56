//! The field manager's settings, and the steps that an update and an apply share.

use std::borrow::Cow;
use std::sync::LazyLock;

use kmend_schema::Type;
use serde_json::Value;

use super::entry::{Manager, Operation};
use super::error::{Error, Role};
use super::managers::Managers;
use crate::fields::check::{Duplicates, faults};
use crate::fields::{Comparison, FieldSet, Path};
use crate::json::Json;

/// What identifies an object, or is the server's to set.
static UNOWNED: LazyLock<FieldSet> = LazyLock::new(|| {
    let metadata = "name namespace creationTimestamp selfLink uid generation managedFields resourceVersion".split(' ');
    let paths =
        metadata.map(|name| format!("metadata.{name}")).chain(["apiVersion", "kind", "metadata"].map(Into::into));
    dotted(paths)
});

/// Shows an object in the other versions of its kind. Each manager's fields are named in the version that it wrote in.
pub trait Converter<V = Value> {
    /// The kind's type in this version. `None` if there is no such version.
    fn schema(&self, api_version: &str) -> Option<&Type>;

    /// The object in this version. Its own `apiVersion` says which version it is in now.
    /// A failure becomes an [`Error::Conversion`].
    fn convert(&self, object: &V, api_version: &str) -> Result<V, Box<dyn std::error::Error + Send + Sync>>;
}

/// Works out ownership for the objects of one kind. See the [module's example](super).
#[derive(Clone)]
#[must_use]
pub struct FieldManager<'a, V = Value> {
    pub(super) ty: &'a Type,
    pub(super) api_version: &'a str,
    pub(super) subresource: &'a str,
    pub(super) time: Option<&'a str>,
    never: FieldSet,
    also_changed: FieldSet,
    converter: Option<&'a dyn Converter<V>>,
}

/// Fields that a write changes, and the manager that owned them.
pub(super) type Claim = (Manager, FieldSet);

impl<'a> FieldManager<'a> {
    /// For objects of type `ty`, written in `api_version`.
    pub fn new(ty: &'a Type, api_version: &'a str) -> Self {
        FieldManager::over(ty, api_version)
    }
}

impl<'a, V: Json> FieldManager<'a, V> {
    /// As [`FieldManager::new`], for any kind of tree.
    #[doc(hidden)]
    pub fn over(ty: &'a Type, api_version: &'a str) -> Self {
        let (never, also_changed) = Default::default();
        FieldManager { ty, api_version, subresource: "", time: None, never, also_changed, converter: None }
    }

    /// Records writes as made through this subresource, such as `status`.
    pub fn subresource(self, subresource: &'a str) -> Self {
        FieldManager { subresource, ..self }
    }

    /// Records this RFC 3339 time, in UTC and to the second, for a manager that changes the object.
    pub fn at(self, time: &'a str) -> Self {
        FieldManager { time: Some(time), ..self }
    }

    /// Lets writes claim nothing at or below these dotted paths, such as `status` for the main resource.
    pub fn never_owning(self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        FieldManager { never: dotted(paths), ..self }
    }

    /// Counts these fields as changed, though they equal the live ones. A server compares an atomic list as it was
    /// sent, before `1024Mi` in it has become `1Gi`.
    pub fn also_changing(self, fields: FieldSet) -> Self {
        FieldManager { also_changed: fields, ..self }
    }

    /// Tells of the kind's other versions. An entry in a version that is not known is dropped, as on a server.
    pub fn converter(self, converter: &'a dyn Converter<V>) -> Self {
        FieldManager { converter: Some(converter), ..self }
    }

    pub(super) fn manager(&self, name: &str, operation: Operation) -> Manager {
        let (api_version, subresource) = (self.api_version.into(), self.subresource.into());
        Manager { name: name.into(), operation, api_version, subresource }
    }

    pub(super) fn schema(&self, api_version: &str) -> Option<&'a Type> {
        if api_version == self.api_version { Some(self.ty) } else { self.converter?.schema(api_version) }
    }

    /// A custom resource that is only renamed may not fit its other version.
    pub(super) fn convert<'v>(
        &self,
        object: &'v V,
        from: &str,
        to: &str,
        role: &'static str,
    ) -> Result<Cow<'v, V>, Error> {
        let Some(converter) = self.converter.filter(|_| from != to) else { return Ok(Cow::Borrowed(object)) };
        let step = || format!("failed to convert {role} object");
        let failed = |cause: Box<dyn std::error::Error + Send + Sync>| Error::Conversion {
            step: step(),
            cause: cause.to_string(),
        };
        let converted = converter.convert(object, to).map_err(failed)?;
        let custom = self.schema(to).filter(|ty| !ty.is_built_in());
        match custom.map(|ty| faults(&converted, ty, Duplicates::Allowed)).filter(|faults| !faults.is_empty()) {
            Some(faults) => Err(Error::Misfit { step: step(), faults }),
            None => Ok(Cow::Owned(converted)),
        }
    }

    /// An object of the same kind as `like`, before it is created. A built-in one is Go's zero value, which is why
    /// nobody ever owns a Deployment's `spec` itself. A custom one starts with nothing.
    pub(super) fn blank(&self, like: &V) -> V {
        let mut blank = if self.ty.is_built_in() { V::zero(self.ty) } else { V::from(V::Map::default()) };
        blank["apiVersion"] = V::from(self.api_version.to_owned());
        if let Some(kind) = like.get("kind") {
            blank["kind"] = kind.clone();
        }
        blank
    }

    /// Those of `fields` that a write of this kind may claim.
    pub(super) fn claimable(&self, fields: &FieldSet) -> FieldSet {
        fields.outside(&self.never)
    }

    /// Those of a writer's fields that its entry records.
    pub(super) fn recorded(fields: &FieldSet) -> FieldSet {
        fields.difference(&UNOWNED)
    }

    pub(super) fn check(&self, object: &V, role: Role) -> Result<(), Error> {
        let duplicates = if role == Role::Config { Duplicates::Refused } else { Duplicates::Allowed };
        let faults = faults(object, self.ty, duplicates);
        if faults.is_empty() {
            return Ok(());
        }
        let [namespace, name, kind] = [&object["metadata"]["namespace"], &object["metadata"]["name"], &object["kind"]]
            .map(|text| text.as_str().unwrap_or_default());
        let slash = if self.api_version.contains('/') { "" } else { "/" };
        let object = format!("{namespace}/{name}; {slash}{}, Kind={kind}", self.api_version);
        Err(Error::Misfit { step: role.step(&object), faults })
    }

    /// Checks an object that has been through the server. One of a built-in type fits, but for its lists' keys.
    pub(super) fn check_stored(&self, object: &V, role: Role) -> Result<(), Error> {
        if self.ty.is_built_in() { Ok(()) } else { self.check(object, role) }
    }

    /// Brings the entries in line with today's versions and schemas.
    pub(super) fn reconcile(&self, managers: &mut Managers) {
        managers.drop_repeats();
        managers
            .0
            .retain_mut(|entry| self.schema(&entry.manager.api_version).map(|ty| entry.fields.fit_to(ty)).is_some());
    }

    /// Takes from `managers` the fields that change or go between `old` and `new`.
    /// Returns the fields that are added or modified, and who had owned some of them.
    pub(super) fn dispossess(
        &self,
        old: &V,
        new: &V,
        managers: &mut Managers,
    ) -> Result<(FieldSet, Vec<Claim>), Error> {
        let compare = |version: &str| {
            let (old, new) = (
                self.convert(old, self.api_version, version, "old")?,
                self.convert(new, self.api_version, version, "new")?,
            );
            let Comparison { added, modified, removed, met_nameless } =
                Comparison::between(&*old, &*new, self.schema(version).unwrap_or(self.ty));
            if met_nameless && version == self.api_version {
                self.check(&new, Role::New).and(self.check(&old, Role::Old))?;
            }
            let modified = if version == self.api_version { modified.union(&self.also_changed) } else { modified };
            Ok((self.claimable(&added.union(&modified)), self.claimable(&removed)))
        };
        let (own, mut others, mut claims) = (compare(self.api_version)?, Vec::new(), Vec::new());
        for entry in &mut managers.0 {
            let version = &entry.manager.api_version;
            if version != self.api_version && others.iter().all(|(known, _)| known != version) {
                others.push((version.clone(), compare(version)?));
            }
            let (written, removed) = others.iter().find(|(known, _)| known == version).map_or(&own, |(_, sets)| sets);
            let lost = written.intersection(&entry.fields);
            entry.fields = entry.fields.difference(&lost).difference(removed);
            if !lost.is_empty() {
                claims.push((entry.manager.clone(), lost));
            }
        }
        managers.0.retain(|entry| !entry.fields.is_empty());
        Ok((own.0, claims))
    }
}

fn dotted(paths: impl IntoIterator<Item = impl AsRef<str>>) -> FieldSet {
    paths.into_iter().map(|path| Path::dotted(path.as_ref())).collect()
}
