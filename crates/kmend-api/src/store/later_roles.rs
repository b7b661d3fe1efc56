//! What later releases and their gates add to the bootstrap roles of the reference. The controllers' roles stay as they
//! are there.

use kmend_merge::tree::{Value, json};
use kmend_schema::{Gate, Release};

use crate::object::Read;

const RBAC: &str = "rbac.authorization.k8s.io";
const CERTIFICATES: &str = "certificates.k8s.io";
const DEVICES: &str = "resource.k8s.io";
const SCHEDULER: &str = "system:kube-scheduler";
const BUNDLE_DISCOVERY: &str = "system:cluster-trust-bundle-discovery";

/// A role, the gate that gives it a further rule, and that rule's group, resource and verbs.
const RULES: [(&str, Gate, &str, &str, &str); 6] = [
    (BUNDLE_DISCOVERY, Gate::ClusterTrustBundle, CERTIFICATES, "clustertrustbundles", "get list watch"),
    ("system:node", Gate::ClusterTrustBundle, CERTIFICATES, "clustertrustbundles", "get list watch"),
    ("system:node", Gate::PodCertificateRequest, CERTIFICATES, "podcertificaterequests", "create get list watch"),
    (SCHEDULER, Gate::DRAExtendedResource, DEVICES, "resourceclaims", "create delete"),
    (SCHEDULER, Gate::DRADeviceTaintRules, DEVICES, "devicetaintrules", "get list watch"),
    (SCHEDULER, Gate::DRAResourceClaimGranularStatusAuthorization, DEVICES, "resourceclaims/binding", "patch update"),
];

/// The table's line for an object of this resource that only this release has.
pub(super) fn added(release: Release, resource: &str) -> Option<String> {
    let line = match resource.strip_suffix(RBAC).filter(|_| release.has(Gate::ClusterTrustBundle))? {
        "clusterroles." => {
            let labels = json!({"kubernetes.io/bootstrapping": "rbac-defaults"});
            json!([1, {"metadata": {"name": BUNDLE_DISCOVERY, "labels": labels}, "rules": []}])
        }
        "clusterrolebindings." => json!([0, {
            "metadata": {"name": BUNDLE_DISCOVERY},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": BUNDLE_DISCOVERY},
            "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": "system:serviceaccounts"}],
        }]),
        _ => return None,
    };
    Some(line.to_string())
}

/// Gives a bootstrap ClusterRole the rules that it lacks, unless it opts out. Any other object stays as it is.
pub(crate) fn update_role(role: &mut Value, release: Release) {
    let metadata = &role["metadata"];
    let name = metadata["name"].text().to_owned();
    if role["kind"] != "ClusterRole" || metadata["annotations"]["rbac.authorization.kubernetes.io/autoupdate"] != "true"
    {
        return;
    }
    let Some(Value::Array(rules)) = role.get_mut("rules") else { return };
    match name.as_str() {
        "system:aggregate-to-view" | "system:aggregate-to-edit" | "system:node" if release.minor() >= 35 => {
            cover_both_event_groups(rules);
        }
        "system:monitoring" => allow_debug_pages(rules, release),
        _ => {}
    }
    for (_, gate, group, resource, verbs) in RULES.into_iter().filter(|rule| rule.0 == name && release.has(rule.1)) {
        let rule = json!({"apiGroups": [group], "resources": [resource], "verbs": verbs.split(' ').collect::<Value>()});
        if !rules.contains(&rule) {
            let goes_after =
                |other: &Value| gate == Gate::ClusterTrustBundle && other["resources"][0] == "serviceaccounts";
            rules.insert(rules.iter().position(goes_after).unwrap_or(rules.len()), rule);
        }
    }
}

/// Events get a rule of their own. In `view` and `edit` it is the second after the one that they leave.
fn cover_both_event_groups(rules: &mut Vec<Value>) {
    let has_events =
        |rule: &Value| rule["apiGroups"] == json!([""]) && rule["resources"].items().contains(&"events".into());
    let Some(place) = rules.iter().position(has_events) else { return };
    let mut own = rules[place].clone();
    let others: Value = own["resources"].items().iter().filter(|name| *name != "events").cloned().collect();
    (own["apiGroups"], own["resources"]) = (json!(["", "events.k8s.io"]), json!(["events"]));
    if others.is_blank() {
        rules[place] = own;
    } else {
        rules[place]["resources"] = others;
        rules.insert(rules.len().min(place + 2), own);
    }
}

fn allow_debug_pages(rules: &mut [Value], release: Release) {
    let Some(Value::Array(urls)) = rules.iter_mut().find_map(|rule| rule.get_mut("nonResourceURLs")) else { return };
    let pages = [("/flagz", Gate::ComponentFlagz), ("/statusz", Gate::ComponentStatusz)];
    urls.extend(pages.into_iter().filter(|(_, gate)| release.has(*gate)).map(|(url, _)| url.into()));
    urls.sort_by(|a, b| a.text().cmp(b.text()));
    urls.dedup();
}
