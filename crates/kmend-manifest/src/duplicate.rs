//! Keys that a map has more than once.

use crate::path::Step;

/// Kubernetes reports no more strict decoding errors than this.
const MOST: usize = 100;

/// A key that its map already had. The later value is the one that is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Duplicate {
    /// The way from the top of the document to the key, which is the last step.
    pub path: Vec<Step>,
    /// How the YAML parser words it, if the key was in YAML.
    in_yaml: Option<String>,
}

impl Duplicate {
    /// The API server's complaint: `duplicate field "spec.replicas"` of JSON, and
    /// `line 7: key "replicas" already set in map` of YAML.
    pub fn wire_message(&self) -> String {
        self.in_yaml.clone().unwrap_or_else(|| format!("duplicate field {:?}", Step::join(&self.path)))
    }
}

/// Gathers duplicates during a descent. Paths are filled in on the way back up, so a clean text pays nothing.
#[derive(Default)]
pub(crate) struct Duplicates(Vec<Duplicate>);

impl Duplicates {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Notes a repeat. Its path, its own key included, comes from [`Self::lie_under`].
    pub(crate) fn note(&mut self, in_yaml: impl FnOnce() -> Option<String>) {
        if self.0.len() < MOST {
            self.0.push(Duplicate { path: Vec::new(), in_yaml: in_yaml() });
        }
    }

    /// Puts `step` before the paths of all but the first `known` duplicates.
    #[inline]
    pub(crate) fn lie_under(&mut self, known: usize, step: impl Fn() -> Step) {
        for duplicate in &mut self.0[known..] {
            duplicate.path.insert(0, step());
        }
    }

    pub(crate) fn finish(self) -> Vec<Duplicate> {
        let mut distinct = Vec::new();
        for duplicate in self.0 {
            if duplicate.in_yaml.is_some() || !distinct.contains(&duplicate) {
                distinct.push(duplicate);
            }
        }
        distinct
    }
}
