//! Ownership of the replica count, as the `scale` subresource shows it.

use super::entry::{Entry, Manager};
use super::managers::Managers;
use crate::fields::{FieldSet, Path};

const SCALE_VERSION: &str = "autoscaling/v1";
const SCALE_REPLICAS: &str = "spec.replicas";

impl Managers {
    /// The entries of the object's Scale: one for each owner of the count at the dotted path `replicas`.
    #[must_use]
    pub fn to_scale(&self, replicas: &str) -> Managers {
        let mut current = self.clone();
        current.drop_repeats();
        let mut scale = current.moved(&Path::dotted(replicas), Path::dotted(SCALE_REPLICAS), SCALE_VERSION);
        scale.sort();
        scale
    }

    /// The object's entries after a write to its Scale has left that with the entries `scale`.
    /// The count's new owners are recorded in the object's `api_version`.
    #[must_use]
    pub fn with_scale(mut self, scale: &Managers, replicas: &str, api_version: &str) -> Managers {
        let (path, mut scale) = (Path::dotted(replicas), scale.clone());
        let count = FieldSet::from_iter([path.clone()]);
        self.drop_repeats();
        scale.drop_repeats();
        for entry in &mut self.0 {
            if entry.fields.contains(&path) && scale.take(&entry.manager).is_none() {
                entry.fields = entry.fields.difference(&count);
            }
        }
        // The time of a write to the Scale is lost (case commands/scale-with-preconditions).
        for entry in &mut scale.0 {
            entry.time =
                self.iter().find(|known| known.manager.is(&entry.manager)).and_then(|known| known.time.clone());
        }
        let owners = scale.moved(&Path::dotted(SCALE_REPLICAS), path, api_version);
        self.0.retain(|entry| !entry.fields.is_empty() && !scale.iter().any(|new| new.manager.is(&entry.manager)));
        self.0.extend(owners.0);
        self.sort();
        self
    }

    /// The owners of `from`, each as the owner of nothing but `to`.
    fn moved(&self, from: &Path, to: Path, api_version: &str) -> Managers {
        let fields = FieldSet::from_iter([to]);
        let entries = self.owners(from).map(|entry| {
            let manager = Manager { api_version: api_version.into(), ..entry.manager.clone() };
            Entry { manager, time: entry.time.clone(), fields: fields.clone() }
        });
        Managers(entries.collect())
    }
}
