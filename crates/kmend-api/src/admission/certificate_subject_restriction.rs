//! CertificateSubjectRestriction: no client certificate may make its holder a member of `system:masters`.

use super::Operation::Create;
use super::{Attributes, Plugin};
use crate::kinds::common::pem_blocks;
use crate::request::Status;

const SIGNER: &str = "kubernetes.io/kube-apiserver-client";
// In DER: the identifier of an organisation's name, a byte for the type of string, and the name after its length.
const ORGANISATION: &[u8] = b"\x06\x03\x55\x04\x0a";
const MASTERS: &[u8] = b"\x0esystem:masters";

pub(super) struct CertificateSubjectRestriction;

impl Plugin for CertificateSubjectRestriction {
    fn name(&self) -> &str {
        "CertificateSubjectRestriction"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let spec = &attributes.new["spec"];
        if !attributes.is(&[Create], "certificatesigningrequests.certificates.k8s.io") || spec["signerName"] != SIGNER {
            return Ok(());
        }
        let blocks = pem_blocks::decode(&spec["request"]);
        let mut windows =
            blocks.iter().take(1).flat_map(|block| block.contents().windows(ORGANISATION.len() + 1 + MASTERS.len()));
        if windows.any(|bytes| bytes.starts_with(ORGANISATION) && bytes.ends_with(MASTERS)) {
            let cause = format!("use of {SIGNER} signer with system:masters group is not allowed");
            return Err(attributes.forbidden(cause));
        }
        Ok(())
    }
}
