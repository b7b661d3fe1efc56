//! PodCertificateRequest.

use super::issuance;
use crate::go::x509::{PublicKey, SigningRequest};
use crate::kinds::common::signers::{longest_lifetime, signer_name, user_annotations};
use crate::kinds::common::status::STATUS_ALONE;
use crate::kinds::common::{forms, go_form};
use crate::object::Read;
use crate::object::normalize::decode_base64;
use crate::strategy::{Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(crate) const REQUEST: Strategy = Strategy {
    rechecks_meta: false,
    validate,
    subresources: &[Subresource { validate: issuance::validate, ..STATUS_ALONE }],
    put_needs_version: true,
    selectable: &[
        ("spec.nodeName", |request| request.at("spec.nodeName").text().to_owned()),
        ("spec.podName", |request| request.at("spec.podName").text().to_owned()),
        ("spec.signerName", |request| request.at("spec.signerName").text().to_owned()),
    ],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.certificates.v1.PodCertificateRequestSpec", |spec| spec.default("maxExpirationSeconds", 86400))];

const MOST_STUB_BYTES: usize = 10 * 1024;

fn validate(request: At) {
    let spec = request.field("spec");
    if request.is_update() {
        return go_form::immutable(spec);
    }
    let signer = spec.field("signerName").required().check(signer_name);
    spec.field("unverifiedUserAnnotations").check(user_annotations);
    for [name, uid] in [["podName", "podUID"], ["serviceAccountName", "serviceAccountUID"], ["nodeName", "nodeUID"]] {
        forms::even_if_empty(spec.field(name), names::dns_subdomain);
        if spec.field(uid).max_bytes(128).is_empty() {
            spec.field(uid).invalid("must not be empty");
        }
    }
    let (seconds, most) = (spec.field("maxExpirationSeconds"), longest_lifetime(signer.str()));
    if !(3600..=most).contains(&seconds.int()) {
        seconds.invalid(format_args!("must be in the range [3600, {most}]"));
    }
    match spec.field("stubPKCS10Request") {
        // The other two fields are those of the older versions.
        stub if stub.is_empty() => {
            spec.invalid_unshown(
                "exactly one of (stubPKCS10Request) or (pkixPublicKey, proofOfPossession) must be set",
            );
        }
        stub => validate_stub(stub),
    }
}

/// Only the key and the signature count. It is DER, without PEM around it.
fn validate_stub(stub: At) {
    let bytes = decode_base64(stub.str()).unwrap_or_default();
    if bytes.len() > MOST_STUB_BYTES {
        return stub.too_long(MOST_STUB_BYTES);
    }
    let Ok(request) = SigningRequest::parse(&bytes) else { return stub.invalid_unshown("must be a valid PKCS#10 CSR") };
    match request.key {
        PublicKey::Ecdsa { curve: 224, .. } => {
            stub.fault_showing(
                Fault::Invalid,
                "curve P-224",
                "elliptic public keys must use curve P256, P384, or P521",
            );
        }
        PublicKey::Rsa { modulus, .. } if !matches!(modulus.len() * 8, 3072 | 4096) => {
            let size = format!("{}-bit modulus", modulus.len() * 8);
            stub.fault_showing(Fault::Invalid, size, "RSA keys must have modulus size 3072 or 4096");
        }
        PublicKey::Unknown => {
            stub.invalid_unshown("unknown public key type; supported types are Ed25519, ECDSA, and RSA")
        }
        _ if request.check_signature().is_err() => stub.invalid_unshown("invalid signature"),
        _ => {}
    }
}
