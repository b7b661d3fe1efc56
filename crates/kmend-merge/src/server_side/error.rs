//! Why an apply is refused.

use super::entry::Manager;
use crate::fields::Path;

/// A field that an apply changes, and that another manager owns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The other manager.
    pub owner: Manager,
    /// The field, named as in the owner's version.
    pub path: Path,
}

/// Why ownership cannot be worked out. It displays in the server's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The apply would change fields that others own, and is not forced.
    #[error("{}", conflicts(.0))]
    Conflicts(Vec<Conflict>),
    /// An object does not fit its type: an unknown field, a wrong type, or two items with one key.
    #[error("failed to create typed {role} object ({object}): {}", listed(.faults))]
    #[non_exhaustive]
    Misfit {
        /// Which object: `patch`, `live` or `new`.
        role: &'static str,
        /// Its namespace, name, version and kind.
        object: String,
        /// Each fault, after its path.
        faults: Vec<String>,
    },
    /// The object does not fit the type of a version in which some manager wrote.
    #[error("failed to convert {role} object: {}", listed(.faults))]
    #[non_exhaustive]
    Conversion {
        /// Which object: `old`, `new` or `merged`.
        role: &'static str,
        /// Each fault, after its path.
        faults: Vec<String>,
    },
    /// What is applied has another `apiVersion` than the field manager, or holds `managedFields`.
    #[error("{0}")]
    Config(String),
    /// `managedFields` cannot be read.
    #[error("failed to decode managed fields: {0}")]
    Managers(String),
}

impl Error {
    /// The HTTP status with which a server answers.
    pub fn status(&self) -> u16 {
        match self {
            Error::Conflicts(_) => 409,
            Error::Config(_) => 400,
            Error::Misfit { .. } | Error::Conversion { .. } | Error::Managers(_) => 500,
        }
    }
}

fn conflicts(all: &[Conflict]) -> String {
    if let [Conflict { owner, path }] = all {
        return format!("Apply failed with 1 conflict: conflict with {owner}: {path}");
    }
    let lines = all.chunk_by(|a, b| a.owner == b.owner).flat_map(|alike| {
        let paths = alike.iter().map(|conflict| format!("- {}", conflict.path));
        [format!("conflicts with {}:", alike[0].owner)].into_iter().chain(paths)
    });
    format!("Apply failed with {} conflicts: {}", all.len(), lines.collect::<Vec<_>>().join("\n"))
}

fn listed(faults: &[String]) -> String {
    match faults {
        [one] => one.clone(),
        _ => format!("errors:\n  {}", faults.join("\n  ")),
    }
}
