//! Why a write was refused, for programs. Kubernetes says this only in the words of a message.

use kmend_merge::server_side::{Conflict, Misfit};

use super::Cause;

/// The step of the write path that refused a request, and what it found. See
/// [`Status::refusal`](super::Status::refusal).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The user may not do this.
    #[non_exhaustive]
    Authorization {
        /// The aggregated ClusterRoles that they are bound to, and that have no rules because no controller runs.
        unfilled_roles: Vec<String>,
    },
    /// A role or a binding would grant more than its writer holds.
    Escalation,
    /// The object cannot be read as its kind, as when a field has a value of the wrong type.
    Undecodable,
    /// `fieldValidation=Strict` met unknown or repeated fields.
    #[non_exhaustive]
    StrictDecoding {
        /// The paths of the unknown ones, such as `spec.containers[0].imag`.
        unknown_fields: Vec<String>,
    },
    /// What a server-side apply sent or met does not fit the kind's type.
    Misfits(Vec<Misfit>),
    /// A server-side apply would change fields that other managers own.
    Conflicts(Vec<Conflict>),
    /// The object names another namespace than the URL.
    NamespaceMismatch,
    /// Validation found faults.
    #[non_exhaustive]
    Invalid {
        /// The faults. The answer's own causes may also have a notice that these kept CEL rules from being checked.
        faults: Vec<Cause>,
    },
    /// A Service asks for an address or an IP family that this cluster is not configured for. Another may be.
    #[non_exhaustive]
    ServiceRange {
        /// The faults that say so.
        faults: Vec<Cause>,
    },
    /// A Pod names a PriorityClass that does not exist.
    PriorityClassNotFound,
    /// A Pod names a RuntimeClass that does not exist.
    RuntimeClassNotFound,
    /// The object's namespace does not exist.
    NamespaceNotFound,
    /// An admission plug-in refused it.
    #[non_exhaustive]
    Admission {
        /// The plug-in's name, such as `PodSecurity`.
        plugin: String,
    },
    /// A webhook denied it, or could not be called, or gave an answer that cannot be used.
    Webhook(super::Webhook),
    /// It needs a conversion by a webhook that kmend does not call.
    WebhookNotCalled(super::Uncalled),
    /// A ValidatingAdmissionPolicy denied it, or that or a MutatingAdmissionPolicy failed.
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
