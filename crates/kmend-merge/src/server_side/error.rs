//! Why an apply is refused.

use super::entry::Manager;
use crate::fields::Path;
use crate::fields::check::Misfit;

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
    /// An object does not fit its type, or that of a version in which some manager wrote: an unknown field, a wrong
    /// type, or two items with one key.
    #[error("{step}: {}", listed(.faults))]
    #[non_exhaustive]
    Misfit {
        /// What was being done, and to which object.
        step: String,
        /// Each fault.
        faults: Vec<Misfit>,
    },
    /// The [`Converter`](super::Converter) has failed.
    #[error("{step}: {cause}")]
    #[non_exhaustive]
    Conversion {
        /// What was being done.
        step: String,
        /// What the converter said.
        cause: String,
    },
    /// What is applied has another `apiVersion` than the field manager, or holds `managedFields`.
    #[error("{0}")]
    Config(String),
    /// `managedFields` cannot be read.
    #[error("failed to decode managed fields: {0}")]
    Managers(String),
}

impl Error {
    /// Says in which larger step a misfit was met.
    pub(super) fn during(self, outer: &str) -> Error {
        match self {
            Error::Misfit { step, faults } => Error::Misfit { step: format!("{outer}: {step}"), faults },
            other => other,
        }
    }

    /// The HTTP status with which a server answers.
    pub fn status(&self) -> u16 {
        match self {
            Error::Conflicts(_) => 409,
            Error::Config(_) => 400,
            Error::Misfit { .. } | Error::Conversion { .. } | Error::Managers(_) => 500,
        }
    }
}

/// Which object is checked against its type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// What is applied. Only here may no two items share a key.
    Config,
    /// What it is applied to.
    Target,
    /// What an update starts from.
    Old,
    /// What an update stores.
    New,
}

impl Role {
    pub(super) fn step(self, object: &str) -> String {
        match self {
            Role::Config => format!("failed to create typed patch object ({object})"),
            Role::Target => format!("failed to create typed live object ({object})"),
            Role::Old => format!("failed to convert live object ({object}) to smd typed"),
            Role::New => format!("failed to convert new object ({object}) to smd typed"),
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

fn listed(faults: &[Misfit]) -> String {
    match faults {
        [one] => one.to_string(),
        _ => format!("errors:\n  {}", faults.iter().map(Misfit::to_string).collect::<Vec<_>>().join("\n  ")),
    }
}
