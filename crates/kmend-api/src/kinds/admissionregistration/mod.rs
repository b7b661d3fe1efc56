//! The kinds that configure admission. What acts on them is in `admission`.

mod matching;
pub(super) mod mutating_policy;
pub(super) mod policy;
pub(super) mod webhook;

/// Whether a resource, named with its group, only answers a question about a user and stores nothing.
pub(crate) fn is_review(resource: &str) -> bool {
    matches!(
        resource,
        "selfsubjectreviews.authentication.k8s.io"
            | "tokenreviews.authentication.k8s.io"
            | "localsubjectaccessreviews.authorization.k8s.io"
            | "selfsubjectaccessreviews.authorization.k8s.io"
            | "selfsubjectrulesreviews.authorization.k8s.io"
            | "subjectaccessreviews.authorization.k8s.io"
    )
}
