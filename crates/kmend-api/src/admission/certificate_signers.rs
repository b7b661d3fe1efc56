//! CertificateApproval and CertificateSigning: approving or signing a request needs a permission on its signer.

use super::{Attributes, Operation, Plugin};
use crate::access::{self, Resource};
use crate::go::Quoted;
use crate::object::Read;
use crate::request::Status;

pub(super) struct CertificateApproval;
pub(super) struct CertificateSigning;

impl Plugin for CertificateApproval {
    fn name(&self) -> &str {
        "CertificateApproval"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        if updates(attributes, "approval") { require(attributes, "approve") } else { Ok(()) }
    }
}

impl Plugin for CertificateSigning {
    fn name(&self) -> &str {
        "CertificateSigning"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let changes = |path| attributes.old.is_some_and(|old| old.at(path) != attributes.new.at(path));
        let signs = updates(attributes, "status") && (changes("status.certificate") || changes("status.conditions"));
        if signs { require(attributes, "sign") } else { Ok(()) }
    }
}

fn updates(attributes: &Attributes, subresource: &str) -> bool {
    attributes.subresource() == subresource
        && attributes.operation == Operation::Update
        && &*attributes.target.served.group_resource == "certificatesigningrequests.certificates.k8s.io"
}

/// A rule may name the signer, or all signers of its domain as `example.com/*`.
fn require(attributes: &Attributes, verb: &str) -> Result<(), Status> {
    let signer = attributes.old.map_or("", |old| old["spec"]["signerName"].text());
    for name in [signer.to_owned(), format!("{}/*", signer.split('/').next().unwrap_or_default())] {
        let resource =
            Resource { group: "certificates.k8s.io", resource: "signers", name: name.into(), ..Resource::default() };
        if attributes.authorizer.authorize(&access::Attributes::resource(attributes.user, verb, resource))?.allowed {
            return Ok(());
        }
    }
    Err(attributes.forbidden(format_args!("user not permitted to {verb} requests with signerName {}", Quoted(signer))))
}
