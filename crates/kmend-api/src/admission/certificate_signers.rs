//! CertificateApproval, CertificateSigning and ClusterTrustBundleAttest: acting in a signer's name needs a permission
//! on that signer.

use super::Operation::{Create, Update};
use super::{Attributes, Plugin};
use crate::access::is_tidying;
use crate::go::Quoted;
use crate::object::Read;
use crate::request::Status;

pub(super) struct CertificateApproval;
pub(super) struct CertificateSigning;
pub(super) struct ClusterTrustBundleAttest;

impl Plugin for CertificateApproval {
    fn name(&self) -> &str {
        "CertificateApproval"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        if updates(attributes, "approval") { require(attributes, "approve", "requests with") } else { Ok(()) }
    }
}

impl Plugin for CertificateSigning {
    fn name(&self) -> &str {
        "CertificateSigning"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let changes = |path| attributes.old.is_some_and(|old| old.at(path) != attributes.new.at(path));
        let signs = updates(attributes, "status") && (changes("status.certificate") || changes("status.conditions"));
        if signs { require(attributes, "sign", "requests with") } else { Ok(()) }
    }
}

impl Plugin for ClusterTrustBundleAttest {
    fn name(&self) -> &str {
        "ClusterTrustBundleAttest"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let attests = attributes.is(&[Create, Update], "clustertrustbundles.certificates.k8s.io")
            && !attributes.new.at("spec.signerName").is_blank()
            && !attributes.old.is_some_and(|old| is_tidying(attributes.new, old));
        if attests { require(attributes, "attest", "for") } else { Ok(()) }
    }
}

fn updates(attributes: &Attributes, subresource: &str) -> bool {
    attributes.subresource() == subresource
        && attributes.operation == Update
        && &*attributes.target.served.group_resource == "certificatesigningrequests.certificates.k8s.io"
}

/// No update changes the signer.
fn require(attributes: &Attributes, verb: &str, link: &str) -> Result<(), Status> {
    let signer = attributes.new.at("spec.signerName").text();
    if attributes.authorizer.may_act_for_signer(attributes.user, verb, signer)? {
        return Ok(());
    }
    Err(attributes.forbidden(format_args!("user not permitted to {verb} {link} signerName {}", Quoted(signer))))
}
