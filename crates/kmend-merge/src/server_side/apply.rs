//! Server-side apply, from top to bottom.

use std::borrow::Cow;

use serde_json::Value;

use super::client_side::{self, KUBECTL};
use super::entry::{Entry, Operation};
use super::error::{Conflict, Error, Role};
use super::manager::{Claim, FieldManager};
use super::managers::Managers;
use super::merge::merge_into;
use crate::fields::FieldSet;
use crate::json::Json;
use crate::value::equal;

/// The outcome of a server-side apply, with its reasons.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Applied<V = Value> {
    /// The merged object, before defaults. Where pruning has emptied a map or a list, a null is left.
    pub object: V,
    /// Who owns what now.
    pub managers: Managers,
    /// Whether the object differs from the live one.
    pub changed: bool,
    /// The fields that went because the applier dropped them and nobody else owns them.
    pub pruned: FieldSet,
    /// The fields that the applier took from others, by force or from client-side apply.
    pub taken: Vec<Conflict>,
}

impl<V: Json> FieldManager<'_, V> {
    /// Applies `config` as the manager `name`, to `live` or to nothing. `force` takes the fields that conflict.
    /// See the [module's example](super).
    pub fn apply(
        &self,
        live: Option<&V>,
        config: V,
        mut managers: Managers,
        name: &str,
        force: bool,
    ) -> Result<Applied<V>, Error> {
        self.check_config(&config)?;
        if let Some(live) = live {
            self.check_stored(live, Role::Target)?;
            if managers.is_empty() {
                let adopted = self.update(None, live, managers, "before-first-apply");
                managers = adopted.map_err(|error| error.during("failed to create manager for existing fields"))?;
            }
        }
        let live = live.map_or_else(|| Cow::Owned(self.blank(&config)), Cow::Borrowed);
        self.reconcile(&mut managers);
        let applier = self.manager(name, Operation::Apply);
        let last = managers.take(&applier);
        let fields = self.claimable(&FieldSet::set_by(&config, self.ty));
        let annotation = (name == KUBECTL).then(|| client_side::annotation_for(&config, &*live)).flatten();

        let mut object = V::clone(&live);
        merge_into(&mut object, config, self.ty);
        let pruned = last.as_ref().map(|last| self.prune(&mut object, last, &fields, &managers));
        let pruned = pruned.transpose()?.unwrap_or_default();

        let changed = !equal(&*live, &object);
        let claims = if changed { self.dispossess(&live, &object, &mut managers)?.1 } else { Vec::new() };
        if !force && !claims.is_empty() {
            let excused = if name == KUBECTL { self.left_by_client_side(&live) } else { FieldSet::default() };
            let conflicts = conflicts(&claims, &excused);
            if !conflicts.is_empty() {
                return Err(Error::Conflicts(conflicts));
            }
        }

        let time = if changed { self.time.map(Into::into) } else { last.and_then(|last| last.time) };
        managers.0.push(Entry { manager: applier, time, fields: Self::recorded(&fields) });
        managers.0.retain(|entry| !entry.fields.is_empty());
        managers.sort();
        let changed = annotation.is_some_and(|annotation| client_side::keep_up(&mut object, annotation)) || changed;
        Ok(Applied { object, managers, changed, pruned, taken: conflicts(&claims, &FieldSet::default()) })
    }

    fn check_config(&self, config: &V) -> Result<(), Error> {
        let version = config["apiVersion"].as_str().unwrap_or_default();
        if version != self.api_version {
            return Err(Error::Config(format!(
                "Incorrect version specified in apply patch. Specified patch version: {version}, expected: {}",
                self.api_version
            )));
        }
        if config["metadata"]["managedFields"].as_array().is_some() {
            return Err(Error::Config("metadata.managedFields must be nil".into()));
        }
        self.check(config, Role::Config)
    }
}

fn conflicts(claims: &[Claim], excused: &FieldSet) -> Vec<Conflict> {
    let mut claims: Vec<_> = claims.iter().collect();
    claims.sort_by_cached_key(|(owner, _)| owner.rank());
    let each = claims.into_iter().flat_map(|(owner, fields)| {
        fields.difference(excused).paths().into_iter().map(|path| Conflict { owner: owner.clone(), path })
    });
    each.collect()
}
