//! Questions about users and access, which are answered and not stored.

use kmend_merge::server_side::Managers;
use kmend_merge::tree::json;

use super::decode::Decoded;
use super::writer::{Answer, Proposal, Writer};
use super::{admit, metadata, ownership};
use crate::access::validate_access_review;
use crate::object::Read;
use crate::request::Status;

pub(super) fn answer(writer: &mut Writer, mut sent: Decoded) -> Result<Answer, Status> {
    metadata::place(&mut sent.object, writer.target)?;
    metadata::wipe(&mut sent.object);
    let mut proposal = ownership::record(writer, None, sent, Managers::default())?;
    admit::mutate(writer, &mut proposal, None)?;
    let (state, user, carried) = (writer.state, writer.user, writer.carried());
    let spec = &proposal.object["spec"];
    match carried.kind {
        "TokenReview" if spec["token"].is_blank() => {
            Err(Status::bad_request("token is required for TokenReview in authentication"))
        }
        "SelfSubjectRulesReview" if spec["namespace"].is_blank() => Err(Status::bad_request("no namespace on request")),
        kind if kind.ends_with("AccessReview") => validate_access_review(&proposal.object, carried.ty),
        _ => Ok(()),
    }?;
    admit::validate(writer, &mut proposal, None)?;

    let Proposal { object: mut review, managers, .. } = proposal;
    if !managers.is_empty() {
        review["metadata"]["managedFields"] = (&managers).into();
    }
    review["status"] = match carried.kind {
        "SelfSubjectReview" => {
            review["metadata"] = json!({"creationTimestamp": state.sources.now_text()});
            json!({"userInfo": user})
        }
        "SelfSubjectRulesReview" => {
            let status = state.authorizer().review_rules(user, review["spec"]["namespace"].text())?;
            (review["metadata"], review["spec"]) = (json!({}), json!({}));
            status
        }
        "TokenReview" => state.authenticator().review(&review["spec"])?,
        "SelfSubjectAccessReview" => state.authorizer().review_access(&review["spec"], Some(user))?,
        _ => state.authorizer().review_access(&review["spec"], None)?,
    };
    Ok(Answer::Document(review))
}
