//! Questions to the authorizer: the SubjectAccessReviews, and SelfSubjectRulesReview.

use kmend_merge::tree::{Value, json};
use kmend_schema::Type;

use super::rbac::Grants;
use super::{Attributes, Authorizer, Resource};
use crate::kinds::common::go_form;
use crate::object::Read;
use crate::request::{Qualified, Status, User};
use crate::selector::{FieldSelector, LabelSelector};
use crate::validation::{At, Fault, Report, names};

impl Authorizer<'_> {
    /// The status of an access review. It is about `caller`, or else about the user in its `spec`, who gets no group.
    pub(crate) fn review_access(self, spec: &Value, caller: Option<&User>) -> Result<Value, Status> {
        let named = User::new(spec["user"].text(), spec["groups"].items().iter().map(Read::text));
        let (user, asked, url) =
            (caller.unwrap_or(&named), &spec["resourceAttributes"], &spec["nonResourceAttributes"]);
        let [verb, group, resource, subresource, namespace, name] =
            ["verb", "group", "resource", "subresource", "namespace", "name"].map(|key| asked[key].text());
        let decision = self.authorize(&match asked.is_null() {
            true => Attributes::path(user, url["verb"].text(), url["path"].text()),
            false => Attributes::resource(
                user,
                verb,
                Resource { group, resource, subresource, namespace, name: name.into() },
            ),
        })?;
        let mut status = json!({"allowed": decision.allowed});
        for (key, text) in [("reason", decision.reason), ("evaluationError", ignored_selectors(asked))] {
            if !text.is_empty() {
                status[key] = text.into();
            }
        }
        Ok(status)
    }

    /// The status of a SelfSubjectRulesReview.
    pub(crate) fn review_rules(self, user: &User, namespace: &str) -> Result<Value, Status> {
        let (mut on_resources, mut on_paths) = (Vec::new(), Vec::new());
        let mut status = json!({"incomplete": false});
        if self.allows_everything(user) {
            on_resources.push(json!({"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}));
            on_paths.push(json!({"verbs": ["*"], "nonResourceURLs": ["*"]}));
        } else {
            let grants = Grants::of(self, user, namespace)?;
            for rule in grants.found.iter().flat_map(|grant| &grant.rules) {
                if rule.paths.is_empty() { on_resources.push(json!(rule)) } else { on_paths.push(json!(rule)) }
            }
            if let Some(problems) = grants.problems(None) {
                status["evaluationError"] = problems.into();
            }
        }
        (status["resourceRules"], status["nonResourceRules"]) = (on_resources.into(), on_paths.into());
        Ok(status)
    }
}

/// RBAC minds no selector, but the answer says which of them cannot be read.
fn ignored_selectors(asked: &Value) -> String {
    let (fields, labels) = (&asked["fieldSelector"], &asked["labelSelector"]);
    let is_equality =
        |term: &Value| matches!(term["operator"].text(), "In" | "NotIn") && term["values"].items().len() == 1;
    let is_known = |term: &Value| matches!(term["operator"].text(), "In" | "NotIn" | "Exists" | "DoesNotExist");
    let readable = [
        (
            "field",
            fields["rawSelector"].text().parse::<FieldSelector>().is_ok()
                && fields["requirements"].items().iter().all(is_equality),
        ),
        (
            "label",
            labels["rawSelector"].text().parse::<LabelSelector>().is_ok()
                && labels["requirements"].items().iter().all(is_known),
        ),
    ];
    let lines = readable.iter().filter(|(_, is_readable)| !is_readable);
    let lines = lines.map(|(kind, _)| format!("spec.resourceAttributes.{kind}Selector ignored due to parse error"));
    lines.collect::<Vec<_>>().join("; ")
}

/// Checks any of the three kinds of access review.
pub(crate) fn validate_access_review(review: &Value, ty: &Type) -> Result<(), Status> {
    let report = Report::new(review["apiVersion"].text());
    let root = report.root(review, None, ty);
    let (spec, metadata, kind) = (root.field("spec"), root.field("metadata"), review["kind"].text());
    let (resource, url) = (spec.field("resourceAttributes"), spec.field("nonResourceAttributes"));
    match (resource.value().is_null(), url.value().is_null()) {
        (false, false) => go_form::invalid(url, "cannot be specified in combination with resourceAttributes"),
        (true, true) => {
            let detail = "exactly one of nonResourceAttributes or resourceAttributes must be specified";
            resource.fault_showing(Fault::Invalid, Value::Null, detail);
        }
        _ => {}
    }
    if kind != "SelfSubjectAccessReview" && spec.field("user").is_empty() && spec.field("groups").is_empty() {
        spec.field("user").fault_showing(Fault::Invalid, "", "at least one of user or group must be specified");
    }
    selector(resource.field("fieldSelector"), false);
    selector(resource.field("labelSelector"), true);

    let is_local = kind == "LocalSubjectAccessReview";
    if metadata.value().entries().any(|(name, value)| name != "namespace" && !value.is_blank()) {
        let rule = if is_local { "must be empty except for namespace" } else { "must be empty" };
        let shown = go_form::versioned_text(metadata.value(), metadata.ty());
        metadata.add(Fault::Invalid.at("metadata", None, format_args!("{shown}: {rule}")));
    }
    let namespace = resource.field("namespace");
    if is_local && !resource.value().is_null() && namespace.str() != metadata.field("namespace").str() {
        namespace.fault_showing(Fault::Invalid, namespace.str(), "must match metadata.namespace");
    }
    if is_local && !url.value().is_null() {
        go_form::invalid(url, "disallowed on this kind of request");
    }
    let (faults, _) = report.finish();
    let nameless = Qualified { name: "", group: "authorization.k8s.io" };
    if faults.is_empty() { Ok(()) } else { Err(Status::invalid(nameless, "", faults)) }
}

/// An unknown operator passes, since a later client may know it.
fn selector(selector: At, is_of_labels: bool) {
    let (raw, requirements) = (selector.field("rawSelector"), selector.field("requirements"));
    match (raw.is_empty(), requirements.is_empty()) {
        (false, false) => raw.invalid("may not specified at the same time as requirements"),
        (true, true) if !selector.value().is_null() => requirements
            .missing(format_args!("when {} is specified, requirements or rawSelector is required", selector.path())),
        _ => {}
    }
    for requirement in requirements.items() {
        let (key, values) = (requirement.field("key"), requirement.field("values"));
        if !is_of_labels && key.is_empty() {
            key.missing("must be specified");
        }
        match requirement.field("operator").str() {
            "In" | "NotIn" if values.is_empty() => {
                values.missing("must be specified when `operator` is 'In' or 'NotIn'");
            }
            "Exists" | "DoesNotExist" if !values.is_empty() => {
                values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
            }
            _ => {}
        }
        if is_of_labels {
            key.format(names::qualified);
            values.each(|value| _ = value.format(names::label_value));
        }
    }
}
