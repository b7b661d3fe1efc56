//! ClusterTrustBundle.

use std::collections::BTreeMap;

use crate::go::x509::Certificate;
use crate::kinds::common::pem_blocks::{self, Block};
use crate::kinds::common::signers::{bundle_name, signer_name};
use crate::object::Read;
use crate::strategy::Strategy;
use crate::validation::{At, Fault};

pub(crate) const BUNDLE: Strategy = Strategy {
    // The name depends on the signer, so `validate` checks it.
    name: |_| Vec::new(),
    validate,
    put_needs_version: true,
    selectable: &[("spec.signerName", |bundle| bundle.at("spec.signerName").text().to_owned())],
    ..Strategy::PLAIN
};

const MOST_BYTES: usize = 1024 * 1024;

fn validate(bundle: At) {
    let (metadata, spec) = (bundle.field("metadata"), bundle.field("spec"));
    let signer = spec.field("signerName").check(signer_name);
    metadata.field("generateName").format(|prefix| match prefix.strip_suffix('-') {
        Some(stem) => bundle_name(&format!("{stem}a"), signer.str()),
        None => bundle_name(prefix, signer.str()),
    });
    metadata.field("name").format(|name| bundle_name(name, signer.str()));
    let text = spec.field("trustBundle");
    if (!bundle.is_update() || text.changed()) && text.max_bytes(MOST_BYTES).str().len() <= MOST_BYTES {
        for problem in problems(&pem_blocks::parse(text.str())) {
            text.fault_showing(Fault::Invalid, "<value omitted>", problem);
        }
    }
    signer.immutable();
}

/// Repeats are reported only where every block is sound.
fn problems(blocks: &[Block]) -> Vec<String> {
    if blocks.is_empty() {
        return vec!["at least one trust anchor must be provided".to_owned()];
    }
    let unsound = |(index, block)| Some(format!("entry {index} {}", anchor_problem(block)?));
    let unsound: Vec<String> = blocks.iter().enumerate().filter_map(unsound).collect();
    if !unsound.is_empty() {
        return unsound;
    }
    let mut places: BTreeMap<&[u8], Vec<String>> = BTreeMap::new();
    for (index, block) in blocks.iter().enumerate() {
        places.entry(&block.bytes).or_default().push(index.to_string());
    }
    let repeated = places.values().filter(|indices| indices.len() > 1);
    repeated.map(|indices| format!("duplicate trust anchor (indices [{}])", indices.join(" "))).collect()
}

fn anchor_problem(block: &Block) -> Option<String> {
    Some(match Certificate::parse(&block.bytes) {
        _ if block.tag != "CERTIFICATE" => format!("has bad block type: {}", block.tag),
        _ if block.has_headers => "has PEM block headers".to_owned(),
        Err(_) => "does not parse as X.509".to_owned(),
        Ok(certificate) if certificate.is_authority => return None,
        Ok(_) => "does not have the CA bit set".to_owned(),
    })
}
