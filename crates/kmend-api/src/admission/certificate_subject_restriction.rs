//! CertificateSubjectRestriction: no client certificate may make its holder a member of `system:masters`.

use super::Operation::Create;
use super::{Attributes, Plugin};
use crate::go::x509::SigningRequest;
use crate::kinds::common::pem_blocks;
use crate::request::Status;

const SIGNER: &str = "kubernetes.io/kube-apiserver-client";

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
        let request = blocks.first().and_then(|block| SigningRequest::parse(&block.bytes).ok());
        if request.is_some_and(|request| request.organizations.iter().any(|group| group == "system:masters")) {
            let cause = format!("use of {SIGNER} signer with system:masters group is not allowed");
            return Err(attributes.forbidden(cause));
        }
        Ok(())
    }
}
