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
    /// A ValidatingAdmissionPolicy denied it, or failed and has the `failurePolicy` `Fail`.
    #[non_exhaustive]
    Policy {
        /// The policy's name.
        policy: String,
        /// The binding's name, unless the policy failed before any binding was tried.
        binding: Option<String>,
        /// What the policy says, without those names.
        message: String,
        /// The validation or audit annotation that was false or failed.
        expression: Option<String>,
        /// The field that decided the expression, if there is one, such as `spec.containers[1].image` or
        /// `metadata.labels[example.com/team]`. The object may lack it.
        field: Option<String>,
    },
}
