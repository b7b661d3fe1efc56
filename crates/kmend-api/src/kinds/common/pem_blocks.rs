//! Keys and certificates, as far as their PEM wrapping tells.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pem::Pem;
use serde_json::Value;

use crate::object::Read;

/// The blocks in a field of bytes.
pub(crate) fn decode(encoded: &Value) -> Vec<Pem> {
    BASE64_STANDARD.decode(encoded.text()).ok().and_then(|bytes| pem::parse_many(bytes).ok()).unwrap_or_default()
}

/// Why a certificate and a key cannot be a pair.
pub(crate) fn pair_problem(certificate: &Value, key: &Value) -> Option<String> {
    let (certificates, keys) = (decode(certificate), decode(key));
    let [certificates, keys] = [&certificates, &keys].map(|blocks| blocks.iter().map(Pem::tag).collect::<Vec<_>>());
    let is_key = |tag: &str| tag == "PRIVATE KEY" || tag.ends_with(" PRIVATE KEY");
    let skipping =
        |tags: &[&str]| format!("input after skipping PEM blocks of the following types: [{}]", tags.join(" "));
    Some(match (certificates.as_slice(), keys.as_slice()) {
        ([], _) => "failed to find any PEM data in certificate input".to_owned(),
        ([only], _) if is_key(only) => {
            "failed to find certificate PEM data in certificate input, but did find a private \
            key; PEM inputs may have been switched"
                .to_owned()
        }
        (tags, _) if !tags.contains(&"CERTIFICATE") => {
            format!("failed to find \"CERTIFICATE\" PEM block in certificate {}", skipping(tags))
        }
        (_, []) => "failed to find any PEM data in key input".to_owned(),
        (_, ["CERTIFICATE"]) => "found a certificate rather than a key in the PEM for the private key".to_owned(),
        (_, tags) if !tags.iter().any(|tag| is_key(tag)) => {
            format!("failed to find PEM block with type ending in \"PRIVATE KEY\" in key {}", skipping(tags))
        }
        _ => return None,
    })
}
