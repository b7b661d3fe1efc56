//! TokenRequest.

use crate::strategy::TypeDefaults;

pub(super) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.authentication.v1.TokenRequestSpec", |spec| spec.default("expirationSeconds", 3600))];
