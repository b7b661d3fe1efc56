//! Objects that lack a type or a name.

use super::walk::Subject;
use crate::checks::finding::Finding;
use crate::error::Error;
use crate::json::text;
use crate::source::Origin;
use crate::suggestion::{folded, nearest};

const MISSING: &str = "missing-identity";

/// The findings for a document that has no `apiVersion` or `kind` because the key is misspelt.
pub(super) fn misspelt_type(document: &serde_json::Value, origin: &Origin) -> Vec<Finding> {
    let misspelt = |wanted: &str| {
        let mut keys = document.as_object().filter(|map| !map.contains_key(wanted))?.keys();
        let written = keys.find(|key| nearest(key, [wanted]).is_some())?;
        let key = origin.written.root().get(written)?.key()?;
        let finding = Finding::error(MISSING, format!("this object has `{written}`, but no {wanted}"))
            .with_fix(format!("write `{wanted}`"))
            .at(origin.source.place(key.position()));
        let spelling = key.text().replace(written, wanted);
        Some(finding.rewriting(Some(key).filter(|_| folded(written) == folded(wanted)), spelling))
    };
    ["apiVersion", "kind"].into_iter().filter_map(misspelt).collect()
}

/// The finding for a document, or an item of a `List`, that is no object.
pub(super) fn not_an_object(error: &Error) -> Finding {
    let finding = Finding::error(MISSING, error.message()).at(error.places().first().cloned());
    Finding { fix: error.hints().first().cloned(), ..finding }
}

pub(super) fn missing_name(subject: &Subject) -> Option<Finding> {
    let (object, kind) = (subject.object, text(&subject.object["kind"]));
    let lacks = |key| object["metadata"][key].is_null() || object["metadata"][key] == "";
    // A Kustomization or a kubelet's settings look like objects, but never go to a server.
    // Argo CD creates a hook anew for each sync.
    let is_hook = !lacks("generateName") && object["metadata"]["annotations"].get("argocd.argoproj.io/hook").is_some();
    let finding = if !lacks("name") || is_hook || text(&object["apiVersion"]).contains(".config.k8s.io/") {
        return None;
    } else if lacks("generateName") && !kind.ends_with("Review") {
        Finding::error(MISSING, format!("this {kind} has no name"))
    } else {
        Finding::warning(MISSING, format!("this {kind} has no name, so it can be created but not applied"))
    };
    Some(finding.with_fix("set metadata.name").at(subject.place_of("metadata")))
}
