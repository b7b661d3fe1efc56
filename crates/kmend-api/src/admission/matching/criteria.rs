//! Rules and selectors.

use kmend_merge::tree::Value;

use super::Review;
use crate::admission::{Attributes, Operation};
use crate::object::Read;
use crate::request::Status;
use crate::resource::Served;
use crate::selector::LabelSelector;

/// The rules, selectors and `matchPolicy` of a webhook, a policy or a binding.
pub(in crate::admission) struct Criteria {
    /// `None` takes every resource.
    rules: Option<Vec<Rule>>,
    excluded: Vec<Rule>,
    takes_equivalents: bool,
    namespaces: LabelSelector,
    objects: LabelSelector,
}

struct Rule {
    operations: Vec<String>,
    groups: Vec<String>,
    versions: Vec<String>,
    /// Each with its subresource, which may be empty.
    resources: Vec<(String, String)>,
    /// If there are none, any name will do.
    names: Vec<String>,
    scope: String,
}

impl Criteria {
    /// Of a webhook, or else of a policy's `matchConstraints` or a binding's `matchResources`.
    pub(in crate::admission) fn of(holder: &Value) -> Criteria {
        let rules = |field: &str| holder[field].items().iter().map(Rule::of).collect::<Vec<_>>();
        let is_webhook = !holder["clientConfig"].is_null();
        Criteria {
            rules: Some(rules(if is_webhook { "rules" } else { "resourceRules" }))
                .filter(|rules| is_webhook || !rules.is_empty()),
            excluded: rules("excludeResourceRules"),
            takes_equivalents: holder["matchPolicy"] == "Equivalent",
            namespaces: LabelSelector::of(&holder["namespaceSelector"]),
            objects: LabelSelector::of(&holder["objectSelector"]),
        }
    }

    /// The resource and version under which a request matches, if it does. It fails if the namespace is missing.
    pub(in crate::admission) fn matches<'r>(&self, review: &'r Review) -> Result<Option<&'r Served>, Status> {
        let matched = match &self.rules {
            Some(rules) => self.first_match(rules, review),
            None => Some(&review.attributes.target.served),
        };
        let is_selected = matched.is_some()
            && self.first_match(&self.excluded, review).is_none()
            && self.selects_object(review.attributes)
            && self.selects_namespace(review)?;
        Ok(matched.filter(|_| is_selected))
    }

    /// The request's own version comes first, and then the order of the rules decides.
    fn first_match<'r>(&self, rules: &[Rule], review: &'r Review) -> Option<&'r Served> {
        let own = &review.attributes.target.served;
        if rules.iter().any(|rule| rule.matches(review, own)) {
            return Some(own);
        }
        let mut rules = rules.iter().filter(|_| self.takes_equivalents);
        rules.find_map(|rule| review.equivalents().iter().find(|other| rule.matches(review, other)))
    }

    /// The new object or the old one will do. The options of a connect have no labels.
    fn selects_object(&self, attributes: &Attributes) -> bool {
        let new = Some(&*attributes.new).filter(|new| !new.is_null() && attributes.operation != Operation::Connect);
        let mut objects = new.into_iter().chain(attributes.old);
        self.objects.is_empty() || objects.any(|object| self.objects.selects(&object["metadata"]["labels"]))
    }

    /// Other cluster-wide objects than Namespaces always pass.
    fn selects_namespace(&self, review: &Review) -> Result<bool, Status> {
        let attributes = review.attributes;
        let namespace = match () {
            () if self.namespaces.is_empty() => return Ok(true),
            () if attributes.is(&[Operation::Create, Operation::Update], "namespaces") => &*attributes.new,
            () if review.namespace_name().is_empty() => return Ok(true),
            () => review.namespace()?,
        };
        Ok(self.namespaces.selects(&namespace["metadata"]["labels"]))
    }
}

impl Rule {
    fn of(rule: &Value) -> Rule {
        let texts = |field: &str| rule[field].items().iter().map(|text| text.text().to_owned()).collect();
        let parts =
            rule["resources"].items().iter().map(|text| text.text().split_once('/').unwrap_or((text.text(), "")));
        Rule {
            operations: texts("operations"),
            groups: texts("apiGroups"),
            versions: texts("apiVersions"),
            resources: parts.map(|(resource, subresource)| (resource.into(), subresource.into())).collect(),
            names: texts("resourceNames"),
            scope: rule["scope"].text().to_owned(),
        }
    }

    /// `pods/*` takes in the Pod itself: see `policies/scale-and-status-need-rules-of-their-own`.
    fn matches(&self, review: &Review, served: &Served) -> bool {
        let (attributes, resource) = (review.attributes, served.resource());
        let covers = |pattern: &str, text: &str| pattern == "*" || pattern == text;
        let lists = |patterns: &[String], text| patterns.iter().any(|pattern| covers(pattern, text));
        let other_scope = if attributes.namespace().is_empty() { "Namespaced" } else { "Cluster" };
        self.resources.iter().any(|(main, sub)| covers(main, resource.name) && covers(sub, attributes.subresource()))
            && lists(&self.operations, review.operation())
            && lists(&self.groups, resource.group)
            && lists(&self.versions, served.version())
            && self.scope != other_scope
            && (self.names.is_empty() || self.names.contains(&attributes.name))
    }
}
