//! Reading one file, and telling manifests from the other YAML of a repository.

use std::sync::Arc;

use kmend_manifest::{Document, decode, read_past_errors};
use kmend_schema::builtin;
use serde_json::Value;

use super::{identity, keys, syntax, unknown};
use crate::checks::finding::Finding;
use crate::input::manifest::{Manifest, flatten};
use crate::json::text;
use crate::object::resource::split_api_version;
use crate::source::{Origin, Source};
use crate::suggestion::{folded, nearest};

/// The ends of API groups whose files look like objects, and are read by a program rather than by a server.
const GROUPS_OF_TOOLS: [&str; 3] = [".config.k8s.io", "install.istio.io", "backstage.io"];

/// A file's objects, and what is wrong with its text.
#[derive(Clone, Debug)]
pub(super) struct File {
    pub source: Arc<Source>,
    pub manifests: Vec<Manifest>,
    pub findings: Vec<Finding>,
    pub content: Content,
}

/// What a file is, by the looks of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Content {
    /// Settings, a workflow, a chart's values, or nothing at all.
    Other,
    /// At least one manifest, or something that is nearly one.
    Manifests,
    /// Manifests whose values SOPS has encrypted. Any edit would break their MAC.
    EncryptedValues,
    /// SOPS has encrypted even what would tell its kind.
    Encrypted,
    /// It becomes YAML only once it is rendered.
    Template,
}

impl File {
    pub(super) fn read(source: &Arc<Source>) -> File {
        let (mut outcomes, mut findings, mut content) = (Vec::new(), Vec::new(), Content::Other);
        let mut faulty_lines = Vec::new();
        for document in read_past_errors(source.bytes()) {
            match document.map(Document::into_parts) {
                Ok((value, written)) => {
                    let sort = sort_of(&value);
                    content = content.max(sort);
                    if sort == Content::Encrypted {
                        continue;
                    }
                    if sort == Content::Other && !written.is_intact() {
                        faulty_lines.extend(written.unread().map(|position| position.line));
                    }
                    let origin = Origin { source: Arc::clone(source), written };
                    let misspelt = identity::misspelt_type(&value, &origin);
                    findings.extend(keys::find(&origin));
                    if misspelt.is_empty() {
                        flatten(value, origin, &mut outcomes);
                    }
                    findings.extend(misspelt);
                }
                Err(fault) => {
                    faulty_lines.push(fault.position().line);
                    findings.push(syntax::unreadable(source, &fault));
                }
            }
        }
        if !faulty_lines.is_empty() {
            content = content.max(sort_of_text(source, &faulty_lines));
        }
        syntax::mend_tabs(source, &mut findings);
        findings.extend(outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(identity::not_an_object));
        let manifests: Vec<Manifest> = outcomes.into_iter().flatten().collect();
        if content == Content::Encrypted && !manifests.is_empty() {
            content = Content::EncryptedValues;
        }
        File { source: Arc::clone(source), manifests, findings, content }
    }

    pub(super) fn is_mendable(&self) -> bool {
        self.content == Content::Manifests && !self.source.is_printed()
    }

    pub(super) fn holds_a_definition(&self) -> bool {
        self.manifests.iter().any(|manifest| manifest.object["kind"] == "CustomResourceDefinition")
    }

    pub(super) fn holds_manifests(&self) -> bool {
        matches!(self.content, Content::Manifests | Content::EncryptedValues)
    }
}

fn sort_of(document: &Value) -> Content {
    let Value::Object(fields) = document else { return Content::Other };
    let spelt_like = |wanted: &str| {
        fields.get(wanted).or_else(|| fields.iter().find(|(key, _)| nearest(key, [wanted]).is_some()).map(|one| one.1))
    };
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| spelt_like(key).and_then(Value::as_str));
    let is_encrypted = unknown::is_encrypted(document);
    if is_encrypted && [api_version, kind].iter().any(|part| part.is_none_or(unknown::is_ciphertext)) {
        return Content::Encrypted;
    }
    // No name or label can hold braces, so they are there to be replaced.
    let labels = document["metadata"]["labels"].as_object().into_iter().flat_map(|labels| labels.values());
    let names = [&document["metadata"]["name"], &document["metadata"]["namespace"]];
    if labels.chain(names).any(|name| text(name).contains("{{")) {
        return Content::Template;
    }
    let has_name = spelt_like("metadata").is_some_and(|metadata| metadata.get("name").is_some());
    let has_body = ["metadata", "spec", "data", "stringData", "items"].into_iter().any(|key| spelt_like(key).is_some());
    let is_manifest = match (api_version, kind) {
        (Some(api_version), Some(kind)) => {
            let is_local = document["metadata"]["annotations"]["config.kubernetes.io/local-config"] == "true";
            let is_for_a_tool = GROUPS_OF_TOOLS.iter().any(|end| split_api_version(api_version).0.ends_with(end));
            let is_known = || is_built_in(kind) && (has_body || may_be_served(api_version));
            !is_local && !is_for_a_tool && (has_body && may_be_served(api_version) || is_known())
        }
        (Some(api_version), None) => has_body && may_be_served(api_version),
        (None, Some(kind)) => has_name || is_built_in(kind) && fields.contains_key("spec"),
        (None, None) => false,
    };
    match (is_manifest, is_encrypted) {
        (true, false) => Content::Manifests,
        (true, true) => Content::EncryptedValues,
        (false, true) => Content::Encrypted,
        (false, false) => Content::Other,
    }
}

fn is_built_in(kind: &str) -> bool {
    let kind = folded(kind);
    builtin::resources().iter().any(|known| known.kind.eq_ignore_ascii_case(&kind))
}

/// Whether a server could have this `apiVersion`, unlike `skaffold/v4` or `builtin`. A definition's group has a dot.
fn may_be_served(api_version: &str) -> bool {
    match split_api_version(api_version) {
        ("", version) => version == "v1",
        (group, _) => group.contains('.') || builtin::resources().iter().any(|known| known.group == group),
    }
}

/// What a file is, of which these lines cannot be read.
fn sort_of_text(source: &Source, faulty_lines: &[usize]) -> Content {
    let decoded = decode(source.bytes()).unwrap_or_else(|_| String::from_utf8_lossy(source.bytes()));
    let decoded = decoded.to_ascii_lowercase();
    let lines: Vec<&str> = decoded.lines().collect();
    let at_fault = Vec::from_iter(faulty_lines.iter().filter_map(|line| lines.get(line.checked_sub(1)?).copied()));
    let is_json = decoded.trim_start().starts_with('{');
    let has_key = |key: &str, deepest: usize| {
        let quoted = format!("\"{key}\"");
        let opens = |line: &&str| {
            let rest = line.trim_start();
            let after = rest.strip_prefix(key).or_else(|| rest.strip_prefix(&quoted));
            line.len() - rest.len() <= deepest && after.is_some_and(|after| after.trim_start().starts_with(':'))
        };
        if is_json {
            decoded.contains(&quoted) || decoded.contains(&format!("{key}:"))
        } else {
            lines.iter().any(opens)
        }
    };
    // One of the two may be the very line that is wrongly indented.
    let has_type = has_key("apiversion", 0) && has_key("kind", 4) || has_key("kind", 0) && has_key("apiversion", 4);
    if is_template(source.name(), &lines, &at_fault) {
        Content::Template
    } else if has_type && has_key("sops", 0) {
        Content::EncryptedValues
    } else if has_type {
        Content::Manifests
    } else {
        Content::Other
    }
}

/// Whether a file is unreadable because it is yet to be rendered. Braces alone do not show that: a manifest may have
/// `summary: {{ $value }}` for an alert, and lack only the quotes.
fn is_template(name: &str, lines: &[&str], at_fault: &[&str]) -> bool {
    let is_action = |line: &&str| ["{{", "{%"].iter().any(|opener| line.starts_with(opener));
    let has_braces = |line: &&str| line.contains("{{") || line.contains("{%");
    let is_of_helm =
        |line: &&str| has_braces(line) && [".values", ".release.", "include \""].iter().any(|word| line.contains(word));
    let is_called_so = |word: &str| ["j2", "jinja", "template", "templates", "tmpl", "tpl"].contains(&word);
    // Unquoted, `${NAME}` is no YAML within brackets, or on a line of its own.
    let is_substituted = |line: &&str| {
        line.split_once("${").is_some_and(|(before, _)| before.contains(['[', '{']) || before.trim().is_empty())
    };
    lines.iter().any(is_action)
        || at_fault.iter().any(|line| is_action(&line.trim_start()) || is_of_helm(line) || is_substituted(line))
        || lines.iter().any(has_braces) && name.split(|c: char| !c.is_alphanumeric()).any(is_called_so)
}

/// An object's group and kind.
pub(super) fn group_kind(object: &Value) -> (&str, &str) {
    (split_api_version(text(&object["apiVersion"])).0, text(&object["kind"]))
}
