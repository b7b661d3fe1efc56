//! A `PolicyRule`, and what it allows.

use serde::{Deserialize, Serialize};

use super::attributes::{Attributes, Object};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rule {
    pub(super) verbs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) api_groups: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) resources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) resource_names: Vec<String>,
    #[serde(rename = "nonResourceURLs", skip_serializing_if = "Vec::is_empty")]
    pub(super) paths: Vec<String>,
}

impl Rule {
    pub(super) fn allows(&self, attributes: &Attributes) -> bool {
        self.has_verb(attributes.verb)
            && match &attributes.object {
                Object::Path(path) => self.has_path(path),
                Object::Resource(asked) => {
                    self.has_group(asked.group)
                        && self.has_resource(&asked.joined(), asked.subresource)
                        && self.has_name(Some(&asked.name))
                }
            }
    }

    pub(super) fn has_verb(&self, verb: &str) -> bool {
        self.verbs.iter().any(|own| own == "*" || own == verb)
    }

    pub(super) fn has_group(&self, group: &str) -> bool {
        self.api_groups.iter().any(|own| own == "*" || own == group)
    }

    /// `*/scale` stands for that subresource of every resource, but `pods/*` is no pattern.
    pub(super) fn has_resource(&self, joined: &str, subresource: &str) -> bool {
        let is_pattern_for_it = |own: &str| !subresource.is_empty() && own.strip_prefix("*/") == Some(subresource);
        self.resources.iter().any(|own| own == "*" || own == joined || is_pattern_for_it(own))
    }

    /// `None` stands for every name.
    pub(super) fn has_name(&self, name: Option<&str>) -> bool {
        self.resource_names.is_empty() || self.resource_names.iter().any(|own| Some(own.as_str()) == name)
    }

    pub(super) fn has_path(&self, path: &str) -> bool {
        self.paths.iter().any(|own| own == path || own.ends_with('*') && path.starts_with(own.trim_end_matches('*')))
    }
}
