//! `--ignore`: paths whose changes are noise.

use std::str::FromStr;

use glob::Pattern;

use super::schema::InSchema;
use crate::error::Error;
use crate::fields::change::{Change, short_path};
use crate::fields::path::steps;
use crate::plan::{Action, Plan};

/// A path as a plan prints it, which stands for that field and all in it. `*` stands for any text, and a key may
/// follow a dot as well as stand in brackets.
#[derive(Clone, Debug)]
pub struct Ignored(Pattern);

impl FromStr for Ignored {
    type Err = Error;

    fn from_str(path: &str) -> Result<Ignored, Error> {
        let dotted = steps(path.strip_prefix('.').unwrap_or(path)).join(".");
        if dotted.is_empty() || path.starts_with(['/', '$', '{']) {
            return Err(Error::new("a path is written as a plan prints it, such as metadata.labels[helm.sh/chart]"));
        }
        let mut pattern = dotted.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        Pattern::new(&pattern).map(Ignored).map_err(Error::new)
    }
}

impl Ignored {
    fn covers(&self, path: &str) -> bool {
        let mut outer = String::new();
        steps(path).into_iter().any(|step| {
            outer.extend([if outer.is_empty() { "" } else { "." }, step]);
            self.0.matches(&outer)
        })
    }
}

fn is_ignored(change: &Change, paths: &[Ignored]) -> bool {
    let in_schema = InSchema::of(&change.path).map(|place| [place.label(), place.field]);
    if change.trap.is_some() && in_schema.is_none() {
        return false;
    }
    let mut spellings =
        [&change.path, short_path(&change.path)].into_iter().chain(in_schema.iter().flatten().map(String::as_str));
    spellings.any(|spelling| paths.iter().any(|path| path.covers(spelling)))
}

impl Plan {
    /// Drops the changes and the drift at these paths, but for those at which a finding points. What would be stored
    /// stays the same, and so do the objects' actions and the opening of a [`Summary`](super::Summary).
    pub fn ignore(&mut self, paths: &[Ignored]) {
        let objects = self.objects.iter_mut().filter(|_| !paths.is_empty());
        for object in objects.filter(|object| object.action != Action::Create) {
            let count = object.changes.len();
            object.changes.retain(|change| !is_ignored(change, paths));
            object.effects.ignored += count - object.changes.len();
        }
    }
}
