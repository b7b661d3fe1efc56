//! Why a write was refused, for programs. Kubernetes says this only in the words of a message.

/// The step of the write path that refused a request, and what it found. See [`Status::refusal`](super::Status::refusal).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The user may not do this.
    Authorization,
    /// The object's namespace does not exist.
    NamespaceNotFound,
    /// An admission plug-in refused it.
    #[non_exhaustive]
    Admission {
        /// The plug-in's name, such as `PodSecurity`.
        plugin: String,
    },
}
