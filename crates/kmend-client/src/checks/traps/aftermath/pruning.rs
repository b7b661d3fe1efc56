//! An object has left the files, and `--prune` does not look where it is.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{Address, address};
use crate::checks::finding::Finding;
use crate::input::selection::Selection;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::resource::Resource;
use crate::session::Session;
use crate::verbs::apply::Prune;

/// The applied objects that match the selector and stay, each with its finding. The plan has the objects in `kept`
/// from the files, and deletes those in `pruned`.
pub(crate) fn left_behind(
    session: &Session,
    selection: &Selection,
    prune: &Prune,
    kept: &HashSet<Address>,
    pruned: &HashSet<Address>,
) -> Vec<(Item, Finding)> {
    let (Ok(resources), Ok(searched)) = (session.resources(), prune.resources(session)) else { return Vec::new() };
    let namespaces: BTreeSet<&str> =
        kept.iter().map(|[_, _, namespace, _]| &**namespace).filter(|name| !name.is_empty()).collect();
    // Without a selector, nothing says that an object elsewhere was ever in these files. Under -n none can have been.
    let looks_elsewhere = selection.has_selector() && !session.enforces_namespace();
    let mut seen = HashSet::new();
    let is_worth_a_look = |resource: &&Arc<Resource>| {
        ["list", "patch", "delete"].iter().all(|verb| resource.verbs.iter().any(|own| own == verb))
            && (resource.namespaced || selection.has_selector())
            && (resource.kind != "Event" || resource.compiled_type().is_none())
            && seen.insert((resource.group.clone(), resource.plural.clone()))
    };
    let found = session.each(resources.iter().filter(is_worth_a_look).collect(), |resource| {
        let list = |namespace: &str| session.listed(resource, &selection.list_request(resource, namespace));
        let everywhere = (looks_elsewhere || !resource.namespaced).then(|| list(""));
        match everywhere.filter(|items| !resource.namespaced || items.iter().all(Result::is_ok)) {
            Some(items) => items,
            None => namespaces.iter().flat_map(|namespace| list(namespace)).collect(),
        }
    });
    let goes_with_its_holder = |Item { resource, namespace, .. }: &Item| {
        let definition = format!("{}.{}", resource.plural, resource.group);
        let holders =
            [["", "Namespace", "", namespace], ["apiextensions.k8s.io", "CustomResourceDefinition", "", &definition]];
        holders.iter().any(|holder| pruned.contains(&holder.map(str::to_owned)))
    };
    let stays = |item: &Item| {
        let own = address(&item.resource, &item.namespace, &item.name);
        !kept.contains(&own) && !pruned.contains(&own) && was_applied(item) && !goes_with_its_holder(item)
    };
    let finding = |item: Item| {
        let Resource { group, version, kind, .. } = &*item.resource;
        let is_searched = searched.iter().any(|one| one.group == *group && one.kind == *kind);
        let group = if group.is_empty() { "core" } else { group };
        let (reason, fix) = match item.namespace.as_str() {
            namespace if !namespace.is_empty() && !namespaces.contains(namespace) => (
                format!(
                    "--prune looks only in the namespaces that the files still use, and {namespace} is none of them"
                ),
                "delete it by name".to_owned(),
            ),
            _ if is_searched => return None,
            _ => (
                format!("--prune does not look for a {kind}"),
                format!("delete it by name, or give a --prune-allowlist that has {group}/{version}/{kind} too"),
            ),
        };
        let message = format!("it was applied before and is in none of the files, but it stays: {reason}");
        let mut finding = Finding::warning("prune-leaves-behind", message).with_fix(fix);
        finding.command = session.command_on(&item, "delete", &[]);
        Some((item, finding))
    };
    found.into_iter().flatten().flatten().filter(stays).filter_map(finding).collect()
}

/// Whether a file once had it. Controllers copy an owner's labels and annotations to what they make.
fn was_applied(item: &Item) -> bool {
    let (last, metadata) = (last_applied::parsed(item, &item.object).unwrap_or_default(), &item.object["metadata"]);
    text(&last["kind"]) == item.resource.kind
        && last["metadata"]["name"] == *item.name
        && metadata["deletionTimestamp"].is_null()
        && !entries(&metadata["ownerReferences"]).iter().any(|owner| owner["controller"] == true)
}
