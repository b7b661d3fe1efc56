//! The projections that bring certificates into a volume: `clusterTrustBundle` and `podCertificate`.

use super::paths;
use crate::kinds::common::signers::{bundle_name, longest_lifetime, signer_name, user_annotations};
use crate::kinds::common::{forms, go_form};
use crate::validation::{At, meta};

const HOUR: i64 = 3600;

/// Bundles are chosen by a name, or by a signer and a selector.
pub(super) fn trust_bundle(source: At) {
    let (name, signer, selector) = (source.field("name"), source.field("signerName"), source.field("labelSelector"));
    match (name.exists(), signer.exists()) {
        (true, true) => go_form::invalid(source, "only one of name and signerName may be used"),
        (true, false) => {
            forms::needed(name, "must be a valid object name");
            let signer = name.str().rsplit_once(':').map_or(String::new(), |(signer, _)| signer.replace(':', "/"));
            for problem in bundle_name(name.str(), &signer) {
                name.invalid(format_args!("not a valid clustertrustbundlename: {problem}"));
            }
            selector.check(|selector| go_form::invalid(selector, "labelSelector must be unset if name is specified"));
        }
        (false, true) => {
            forms::needed(signer, "must be a valid signer name");
            signer.required().check(signer_name);
            selector.check(meta::label_selector);
        }
        (false, false) => source.missing("either name or signerName must be specified"),
    }
    source.field("path").required().check(paths::of_file);
}

/// `take` is told of each file that the projection makes.
pub(super) fn pod_certificate(source: At, mut take: impl FnMut(&str)) {
    let signer = source.field("signerName").required().check(signer_name);
    source.field("userAnnotations").check(user_annotations);
    forms::word(source.field("keyType"), &["RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519"]);
    source.field("maxExpirationSeconds").check(|seconds| lifetime(seconds, longest_lifetime(signer.str())));
    let files = ["credentialBundlePath", "keyPath", "certificateChainPath"].map(|name| source.field(name));
    for path in files.into_iter().filter(|path| path.exists()) {
        take(path.check(paths::of_file).str());
    }
    if !files.into_iter().any(At::exists) {
        source.missing("specify at least one of credentialBundlePath, keyPath, and certificateChainPath");
    }
}

fn lifetime(seconds: At, most: i64) {
    if seconds.int() < HOUR {
        seconds.invalid(format_args!("if provided, maxExpirationSeconds must be >= {HOUR}"));
    } else if seconds.int() > most {
        seconds.invalid(format_args!("if provided, maxExpirationSeconds must be <= {most}"));
    }
}
