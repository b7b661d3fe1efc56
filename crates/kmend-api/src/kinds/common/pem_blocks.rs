//! Keys and certificates in PEM.

use kmend_merge::tree::Value;

use crate::go::x509::{Certificate, PrivateKey};
use crate::object::Read;
use crate::object::normalize::decode_base64;

pub(crate) struct Block {
    pub(crate) tag: String,
    pub(crate) has_headers: bool,
    pub(crate) bytes: Vec<u8>,
}

/// The blocks in a text. Unlike the `pem` crate, Go passes over a broken block, and over one whose markers do not have
/// a line to themselves, as after YAML has folded or indented it.
pub(crate) fn parse(text: &str) -> Vec<Block> {
    let (mut blocks, mut open, mut body) = (Vec::new(), None, String::new());
    for line in text.lines().map(|line| line.trim_end_matches([' ', '\t', '\r'])) {
        let marker = |start| line.strip_prefix(start).map(|rest: &str| rest.strip_suffix("-----"));
        if let Some(tag) = marker("-----BEGIN ") {
            open = tag.map(|tag| Block { tag: tag.to_owned(), has_headers: false, bytes: Vec::new() });
            body.clear();
        } else if let Some(tag) = marker("-----END ") {
            let block = open.take().filter(|block| tag == Some(&block.tag));
            blocks.extend(block.and_then(|block| Some(Block { bytes: decode_base64(&body).ok()?, ..block })));
        } else if let Some(block) = &mut open {
            if body.is_empty() && line.contains(':') {
                block.has_headers = true;
            } else {
                body.extend(line.split([' ', '\t']));
            }
        }
    }
    blocks
}

/// The blocks in a field of bytes.
pub(crate) fn decode(encoded: &Value) -> Vec<Block> {
    parse(&String::from_utf8_lossy(&decode_base64(encoded.text()).unwrap_or_default()))
}

/// Why a certificate and a key cannot be a pair.
pub(crate) fn pair_problem(certificate: &Value, key: &Value) -> Option<String> {
    let (certificates, keys) = (decode(certificate), decode(key));
    let is_certificate = |block: &Block| block.tag == "CERTIFICATE";
    let is_key = |block: &Block| block.tag == "PRIVATE KEY" || block.tag.ends_with(" PRIVATE KEY");
    let skipping = |blocks: &[Block]| {
        let tags: Vec<&str> = blocks.iter().map(|block| block.tag.as_str()).collect();
        format!("input after skipping PEM blocks of the following types: [{}]", tags.join(" "))
    };
    let Some(leaf) = certificates.iter().find(|block| is_certificate(block)) else {
        return Some(match certificates.as_slice() {
            [] => "tls: failed to find any PEM data in certificate input".to_owned(),
            [only] if is_key(only) => "tls: failed to find certificate PEM data in certificate input, but did find a \
                private key; PEM inputs may have been switched"
                .to_owned(),
            others => format!("tls: failed to find \"CERTIFICATE\" PEM block in certificate {}", skipping(others)),
        });
    };
    let Some(key) = keys.iter().find(|block| is_key(block)) else {
        return Some(match keys.as_slice() {
            [] => "tls: failed to find any PEM data in key input".to_owned(),
            [only] if is_certificate(only) => {
                "tls: found a certificate rather than a key in the PEM for the private key".to_owned()
            }
            others => {
                format!("tls: failed to find PEM block with type ending in \"PRIVATE KEY\" in key {}", skipping(others))
            }
        });
    };
    let fit = Certificate::parse(&leaf.bytes).and_then(|leaf| PrivateKey::parse(&key.bytes)?.check_fit(leaf.key));
    fit.err().map(String::from)
}
