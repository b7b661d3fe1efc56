//! Reading from a cluster what decides whether it accepts an object.

use std::collections::BTreeSet;
use std::sync::Arc;

use kmend_api::Request;
use kmend_manifest::to_json;
use serde_json::Value;

use crate::error::Error;
use crate::json::{remove_metadata, text};
use crate::object::resource::is_segment;
use crate::session::Session;
use crate::source::Source;

const ADMISSION: &str = "admissionregistration.k8s.io";

/// A cluster's definitions, namespaces, policies and their parameters, each as a file of its own.
pub(super) fn read(session: &Session) -> Result<Vec<Arc<Source>>, Error> {
    let definitions = list(session, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "")?;
    let namespaces = list(session, "v1", "Namespace", "")?;
    let (mut policies, mut bindings) = (Vec::new(), Vec::new());
    let mutating = if session.release().minor() < 36 { "v1beta1" } else { "v1" };
    for (version, kind) in [("v1", "ValidatingAdmissionPolicy"), (mutating, "MutatingAdmissionPolicy")] {
        let api_version = format!("{ADMISSION}/{version}");
        policies.extend(list(session, &api_version, kind, "")?);
        bindings.extend(list(session, &api_version, &format!("{kind}Binding"), "")?);
    }
    let wanted = bindings.iter().filter_map(|binding| {
        let mut of_its_kind =
            policies.iter().filter(|policy| text(&binding["kind"]).starts_with(text(&policy["kind"])));
        let policy = of_its_kind.find(|policy| policy["metadata"]["name"] == binding["spec"]["policyName"])?;
        let (kind, reference) = (policy["spec"].get("paramKind")?, binding["spec"].get("paramRef")?);
        Some([text(&kind["apiVersion"]), text(&kind["kind"]), text(&reference["namespace"]), text(&reference["name"])])
    });
    let mut parameters = Vec::new();
    for [api_version, kind, namespace, name] in BTreeSet::from_iter(wanted) {
        let found = list(session, api_version, kind, if is_segment(namespace) { namespace } else { "" })?;
        parameters.extend(found.into_iter().filter(|object| name.is_empty() || object["metadata"]["name"] == name));
    }
    let file = |mut object: Value| {
        remove_metadata(&mut object, &["managedFields"]);
        let name = format!("{} {} of the cluster", text(&object["kind"]), text(&object["metadata"]["name"]));
        Source::new(name, to_json(&object))
    };
    Ok([definitions, namespaces, policies, bindings, parameters].into_iter().flatten().map(file).collect())
}

/// A kind that is not served has no objects. Nor has one that the user may not list, which is worth a warning.
fn list(session: &Session, api_version: &str, kind: &str, namespace: &str) -> Result<Vec<Value>, Error> {
    let Some(resource) = session.served_kind(api_version, kind)? else { return Ok(Vec::new()) };
    match session.list(&resource, &Request::get(resource.collection_path(namespace))) {
        Err(error) if error.has_code(403) => {
            session.warn(&format!("the cluster's {} do not count: {}", resource.plural, error.message()));
            Ok(Vec::new())
        }
        listed => listed,
    }
}
