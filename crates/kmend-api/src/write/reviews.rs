//! Questions about access. There is one user, who may do everything.

use serde_json::{Value, json};

use super::writer::Answer;
use crate::fields::Read;

pub(super) fn answer(mut review: Value) -> Answer {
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
