//! Questions about access. There is one user, who may do everything.

use kmend_merge::server_side::Managers;
use serde_json::json;

use super::decode::Sent;
use super::ownership;
use super::writer::{Answer, Proposal, Writer};
use crate::object::Read;

pub(super) fn answer(writer: &Writer, sent: Sent) -> Answer {
    let Proposal { object: mut review, managers } = ownership::record(writer, None, sent, Managers::default());
    if review["kind"] == "SelfSubjectRulesReview" {
        (review["metadata"], review["spec"]) = (json!({}), json!({}));
    } else if !managers.is_empty() {
        review["metadata"]["managedFields"] = managers.to_value();
    }
    review["status"] = match review["kind"].text() {
        "SelfSubjectReview" => {
            json!({"userInfo": {"username": "admin", "uid": "1", "groups": ["system:masters", "system:authenticated"]}})
        }
        "TokenReview" => json!({"user": {}, "error": "invalid bearer token"}),
        "SelfSubjectRulesReview" => json!({
            "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
            "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
            "incomplete": false,
        }),
        _ => json!({"allowed": true}),
    };
    Answer::Document(review)
}
