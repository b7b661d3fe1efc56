//! What is in the cluster before the first client comes.

use kmend_api::{PatchType, Request};
use kmend_client::{Error, Manifest, Selection, Session, Validation, WriteOptions};
use serde_json::json;

const MANAGER: &str = "kmend-serve";

/// The kinds that other objects need, wherever they stand in the files.
const FIRST: [&str; 4] = ["Namespace", "CustomResourceDefinition", "PriorityClass", "RuntimeClass"];

/// They come last, since their webhooks cannot be running before the server is.
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// Stores the session's namespace and the objects in the files, and gives the errors of those that were refused.
pub(super) fn load(session: &Session, files: &Selection) -> Result<Vec<Error>, Error> {
    let (mut manifests, mut failures) = (Vec::new(), Vec::new());
    for manifest in files.manifests()? {
        match manifest {
            Ok(manifest) => manifests.push(manifest),
            Err(failure) => failures.push(failure),
        }
    }
    if !failures.is_empty() {
        return Ok(failures);
    }
    make_namespace(session)?;
    if manifests.is_empty() {
        return Ok(failures);
    }
    let is_among = |kinds: &[&str], manifest: &Manifest| kinds.iter().any(|kind| manifest.object["kind"] == *kind);
    let (first, rest): (Vec<_>, Vec<_>) = manifests.into_iter().partition(|manifest| is_among(&FIRST, manifest));
    let (last, rest) = rest.into_iter().partition(|manifest| is_among(&LAST, manifest));
    session.batch(|| {
        for stage in [first, rest, last] {
            failures.extend(Vec::into_iter(stage).filter_map(|manifest| store(session, manifest).err()));
            session.forget_resources();
        }
        failures
    })
}

fn make_namespace(session: &Session) -> Result<(), Error> {
    const NAMESPACES: &str = "/api/v1/namespaces";
    let name = session.namespace();
    if session.find(Request::get(format!("{NAMESPACES}/{name}")))?.is_none() {
        session
            .send(Request::post(NAMESPACES, json!({"metadata": {"name": name}})).with_param("fieldManager", MANAGER))?;
    }
    Ok(())
}

/// Creates the object, or else applies it on the server. Unlike a client-side apply, this takes the largest CRDs.
fn store(session: &Session, manifest: Manifest) -> Result<(), Error> {
    let mut item = session.item(manifest)?;
    // What another cluster said of a saved object means nothing here.
    if let Some(metadata) = item.object.get_mut("metadata").and_then(|metadata| metadata.as_object_mut()) {
        metadata.retain(|field, _| !["resourceVersion", "uid", "managedFields"].contains(&field.as_str()));
    }
    let request = if item.name.is_empty() || session.find(Request::get(item.path()?))?.is_none() {
        Request::post(item.collection_path()?, item.object.clone())
    } else {
        Request::patch(item.path()?, PatchType::Apply, item.object.clone()).with_param("force", "true")
    };
    let mut options = WriteOptions::default();
    options.validation = Some(Validation::Strict);
    session.write(&item, options.on(request, MANAGER)).map(drop)
}
