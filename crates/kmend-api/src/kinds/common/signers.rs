//! The names of certificate signers and of their trust bundles, and what a Pod may ask of a signer.

use super::forms;
use crate::go::Quoted;
use crate::object::Read;
use crate::validation::{At, Fault, names};

const MOST_ANNOTATION_BYTES: usize = 256 * 1024;

pub(crate) fn signer_name(name: At) {
    let Some((domain, path)) = name.str().split_once('/').filter(|(_, path)| !path.contains('/')) else {
        return name.invalid("must be a fully qualified domain and path of the form 'example.com/signer-name'");
    };
    if domain.len() > 253 {
        name.too_long(253);
    }
    let first_bad_label = |part: &str, rule: names::Rule| {
        if let Some((label, problems)) =
            part.split('.').map(|label| (label, rule(label))).find(|(_, problems)| !problems.is_empty())
        {
            forms::part(name, part, |_| {
                problems.iter().map(|problem| format!("validating label {}: {problem}", Quoted(label))).collect()
            });
        }
    };
    first_bad_label(domain, names::dns_label);
    if !domain.contains('.') {
        name.fault_showing(Fault::Invalid, domain, "should be a domain with at least two segments separated by dots");
    }
    first_bad_label(path, names::dns_subdomain);
    name.max_bytes(571);
}

/// A bundle's name starts with its signer's, if it has one, with colons for slashes.
pub(crate) fn bundle_name(name: &str, signer: &str) -> Vec<String> {
    if signer.is_empty() && name.contains(':') {
        return vec![r#"ClusterTrustBundle without signer name must not have ":" in its name"#.to_owned()];
    }
    let prefix = if signer.is_empty() { String::new() } else { format!("{}:", signer.replace('/', ":")) };
    match name.strip_prefix(&prefix) {
        Some(rest) => names::dns_subdomain(rest),
        None => vec![format!("ClusterTrustBundle for signerName {signer} must be named with prefix {prefix}")],
    }
}

/// In seconds. Kubernetes' own signers sign for a day at most, and others for 91.
pub(crate) fn longest_lifetime(signer: &str) -> i64 {
    let domain = signer.split('/').next().unwrap_or_default();
    let days = if domain == "kubernetes.io" || domain.ends_with(".kubernetes.io") { 1 } else { 91 };
    days * 24 * 3600
}

/// These are annotations whose keys all have a domain.
pub(crate) fn user_annotations(annotations: At) {
    for key in annotations.value().entries().map(|(key, _)| key.to_lowercase()) {
        if key.is_empty() {
            annotations.missing("");
        } else if !names::qualified(&key).is_empty() {
            forms::part(annotations, &key, names::qualified);
        } else if !key.contains('/') {
            annotations.fault_showing(Fault::Invalid, key, r#"must be a domain-prefixed key (such as "acme.io/foo")"#);
        }
    }
    let bytes: usize = annotations.value().entries().map(|(key, value)| key.len() + value.text().len()).sum();
    if bytes > MOST_ANNOTATION_BYTES {
        annotations.too_long(MOST_ANNOTATION_BYTES);
    }
}
