//! The columns of what decides who may do what: accounts, bindings, certificates, admission and flow control.

use kmend_merge::tree::Value;

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE, UNSET};
use crate::object::Read;

pub(super) const SERVICE_ACCOUNT: &[Column] =
    &[NAME, Column::new("Secrets", "How many Secrets it lists.", |row| row.items("secrets").len().into()), AGE];

pub(super) const BINDING: &[Column] = &[
    NAME,
    Column::new("Role", "The role that it grants.", |row| {
        format!("{}/{}", row.text("roleRef.kind"), row.text("roleRef.name")).into()
    }),
    AGE,
    Column::new("Users", "The users who get the role.", |row| subjects(row, "User")).wide(),
    Column::new("Groups", "The groups that get the role.", |row| subjects(row, "Group")).wide(),
    Column::new("ServiceAccounts", "The accounts that get the role.", |row| subjects(row, "ServiceAccount")).wide(),
];

pub(super) const SIGNING_REQUEST: &[Column] = &[
    NAME,
    AGE,
    Column::new("SignerName", "Who is asked to sign.", |row| row.text_or("spec.signerName", NONE).into()),
    Column::new("Requestor", "Who asks.", |row| row.text("spec.username").into()),
    Column::new("RequestedDuration", "How long the certificate is to last.", |row| {
        row.at("spec.expirationSeconds").as_i64().map_or(NONE.into(), |seconds| words::duration(seconds).into())
    }),
    Column::new("Condition", "How the request stands.", |row| {
        let has = |condition: &&str| !row.condition(condition).is_null();
        let verdict = ["Denied", "Approved"].into_iter().find(has).unwrap_or("Pending");
        let issued = row.has("status.certificate").then_some("Issued");
        words::joined([Some(verdict), Some("Failed").filter(has), issued].into_iter().flatten(), ",").into()
    }),
];

pub(super) const TRUST_BUNDLE: &[Column] = &[
    NAME,
    Column::new("SignerName", "Whose authorities it holds.", |row| row.text_or("spec.signerName", NONE).into()),
];

pub(super) const POD_REQUEST: &[Column] = &[
    NAME,
    Column::new("PodName", "The Pod that gets the certificate.", |row| row.text("spec.podName").into()),
    Column::new("ServiceAccountName", "The Pod's account.", |row| row.text("spec.serviceAccountName").into()),
    Column::new("NodeName", "The Pod's node.", |row| row.text("spec.nodeName").into()),
    Column::new("SignerName", "Who is asked to sign.", |row| row.text("spec.signerName").into()),
    Column::new("State", "How the request stands.", |row| {
        ["Issued", "Denied", "Failed"].into_iter().find(|verdict| row.holds(verdict)).unwrap_or("Pending").into()
    }),
    Column::new("UnverifiedUserAnnotations", "What the Pod tells the signer.", |row| {
        words::labels(row.at("spec.unverifiedUserAnnotations"))
    }),
];

pub(super) const WEBHOOKS: &[Column] = &[
    NAME,
    Column::new("Webhooks", "How many webhooks it has.", |row| row.items("webhooks").len().into()).typed("integer"),
    AGE,
];

pub(super) const ADMISSION_POLICY: &[Column] = &[
    NAME,
    Column::new("Validations", "How many validations it has.", |row| row.items("spec.validations").len().into())
        .typed("integer"),
    PARAMETER_KIND,
    AGE,
];

pub(super) const MUTATING_POLICY: &[Column] = &[
    NAME,
    Column::new("Mutations", "How many mutations it has.", |row| row.items("spec.mutations").len().into())
        .typed("integer"),
    PARAMETER_KIND,
    AGE,
];

const PARAMETER_KIND: Column = Column::new("ParamKind", "The kind of its parameters.", |row| {
    words::or(words::joined([row.text("spec.paramKind.apiVersion"), row.text("spec.paramKind.kind")], "/"), UNSET)
});

pub(super) const ADMISSION_POLICY_BINDING: &[Column] = &[
    NAME,
    Column::new("PolicyName", "The policy that it binds.", |row| row.text("spec.policyName").into()),
    Column::new("ParamRef", "Where the parameters come from.", |row| match row.text("spec.paramRef.name") {
        "" if row.has("spec.paramRef.selector") => selector_as_go_prints_it(row.at("spec.paramRef.selector")).into(),
        "" => UNSET.into(),
        name => format!("{}/{name}", row.text_or("spec.paramRef.namespace", "*")).into(),
    }),
    AGE,
];

pub(super) const FLOW_SCHEMA: &[Column] = &[
    NAME,
    Column::new("PriorityLevel", "The level of its requests.", |row| {
        row.text("spec.priorityLevelConfiguration.name").into()
    }),
    Column::new("MatchingPrecedence", "Its rank; the lowest match wins.", |row| {
        row.int("spec.matchingPrecedence").into()
    }),
    Column::new("DistinguisherMethod", "How requests are split into flows.", |row| {
        row.text_or("spec.distinguisherMethod.type", NONE).into()
    }),
    AGE,
    Column::new("MissingPL", "Whether its level is missing.", |row| {
        row.condition("Dangling")["status"].as_str().unwrap_or("?").into()
    }),
];

pub(super) const PRIORITY_LEVEL: &[Column] = &[
    NAME,
    Column::new("Type", "Whether it is limited or exempt.", |row| row.text("spec.type").into()),
    Column::new("NominalConcurrencyShares", "Its share of the server.", |row| limit(row, "nominalConcurrencyShares")),
    Column::new("Queues", "How many queues it has.", |row| limit(row, "limitResponse.queuing.queues")),
    Column::new("HandSize", "How many queues a flow may use.", |row| limit(row, "limitResponse.queuing.handSize")),
    Column::new("QueueLengthLimit", "How many requests a queue holds.", |row| {
        limit(row, "limitResponse.queuing.queueLengthLimit")
    }),
    AGE,
];

fn subjects(binding: Row, kind: &str) -> Value {
    let spell = |subject: &Value| match kind {
        "ServiceAccount" => format!("{}/{}", subject["namespace"].text(), subject["name"].text()),
        _ => subject["name"].text().to_owned(),
    };
    let of_kind = binding.items("subjects").iter().filter(|subject| subject["kind"] == kind);
    of_kind.map(spell).collect::<Vec<_>>().join(", ").into()
}

fn limit(level: Row, path: &str) -> Value {
    level.at("spec.limited").at(path).as_i64().map_or(NONE.into(), Value::from)
}

fn selector_as_go_prints_it(selector: &Value) -> String {
    let mut labels: Vec<_> = selector["matchLabels"].entries().collect();
    labels.sort_by_key(|&(key, _)| key);
    let labels: String = labels.iter().map(|(key, value)| format!("{key}: {},", value.text())).collect();
    let spell = |term: &Value| {
        let (key, operator, values) = (term["key"].text(), term["operator"].text(), words::texts(&term["values"]));
        format!("LabelSelectorRequirement{{Key:{key},Operator:{operator},Values:[{}],}},", values.join(" "))
    };
    let terms: String = selector["matchExpressions"].items().iter().map(spell).collect();
    format!(
        "&LabelSelector{{MatchLabels:map[string]string{{{labels}}},MatchExpressions:[]LabelSelectorRequirement{{{terms}}},}}"
    )
}
