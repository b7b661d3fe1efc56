//! Why a store cannot be used.

use std::path::PathBuf;

use kmend_schema::Release;

use crate::request::Status;

/// Why a store cannot be used. None of these leaves it changed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// A later release of kmend wrote the store.
    #[error("the store {} has format {found}, and this kmend reads up to {known}: upgrade kmend, or use another store", path.display())]
    #[non_exhaustive]
    Newer {
        /// The store's file.
        path: PathBuf,
        /// Its format version.
        found: u32,
        /// The latest format version that this release knows.
        known: u32,
    },
    /// A later release of kmend has made the store for a Kubernetes release that this one does not know.
    #[error("the store {} is of Kubernetes {found}, which this kmend does not know: upgrade kmend, or use another store", path.display())]
    #[non_exhaustive]
    UnknownRelease {
        /// The store's file.
        path: PathBuf,
        /// The version that it records.
        found: String,
    },
    /// The store is of another Kubernetes release than the one that was chosen.
    #[error("the store {} is of Kubernetes {found}, and not of {wanted}", path.display())]
    #[non_exhaustive]
    OtherRelease {
        /// The store's file.
        path: PathBuf,
        /// Its release.
        found: Release,
        /// The one that was chosen.
        wanted: Release,
    },
    /// The file is not a store, or not a whole one.
    #[error("the store {} is damaged ({cause}): restore it from a backup, or move it away to start afresh", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The store's file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The disk is full, the folder is read-only, or the like.
    #[error("cannot use the store {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The store's file or folder.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// An object cannot be read from the store, or from the cluster behind a scratch copy.
    #[error("cannot read a stored object: {0}")]
    Unreadable(String),
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Status {
        Status::new(500, "InternalError", error.to_string())
    }
}
