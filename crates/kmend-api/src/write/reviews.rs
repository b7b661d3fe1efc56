//! Questions about access. Every user may do everything.

use kmend_merge::server_side::Managers;
use serde_json::json;

use super::decode::Decoded;
use super::writer::{Answer, Proposal, Writer};
use super::{admit, ownership};
use crate::object::Read;
use crate::request::Status;

pub(super) fn answer(writer: &mut Writer, sent: Decoded) -> Result<Answer, Status> {
    let mut proposal = ownership::record(writer, None, sent, Managers::default());
    admit::unstored(writer, &mut proposal)?;
    let Proposal { object: mut review, managers, .. } = proposal;
    if review["kind"] == "SelfSubjectRulesReview" {
        (review["metadata"], review["spec"]) = (json!({}), json!({}));
    } else if !managers.is_empty() {
        review["metadata"]["managedFields"] = managers.to_value();
    }
    review["status"] = match review["kind"].text() {
        "SelfSubjectReview" => json!({"userInfo": writer.user}),
        "TokenReview" => json!({"user": {}, "error": "invalid bearer token"}),
        "SelfSubjectRulesReview" => json!({
            "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
            "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
            "incomplete": false,
        }),
        _ => json!({"allowed": true}),
    };
    Ok(Answer::Document(review))
}
