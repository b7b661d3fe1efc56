//! A plan from old manifests to new ones, with no cluster.

mod past;
mod steps;
mod written;

use kmend_api::Builder;
use serde_json::Value;

pub(super) use self::past::Past;
use super::{Plan, assumed, replay};
use crate::error::Error;
use crate::fields::options::Options;
use crate::input::manifest::{Manifest, flatten};
use crate::input::selection::Selection;
use crate::json::text;
use crate::session::Session;
use crate::verbs::apply;

/// The manifests that [`plan_from`] compares.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// What is taken to have been applied. It may be empty.
    pub old: Selection,
    /// What is to be applied. It may be empty, and its label selector says which objects are planned.
    pub new: Selection,
    /// What the cluster has besides, such as definitions, policies and other teams' objects. It is not planned.
    pub with: Selection,
    /// The namespace of objects that name none, if that is not `default`.
    pub namespace: Option<String>,
}

/// Applies the old manifests to an empty `server`, and says what applying the new ones would then do.
///
/// Whatever has left the files is deleted, whether or not `applying` prunes. Namespaces are taken to exist, a kind
/// with no definition is merged without a schema, and a changed hook of Helm's or Argo CD's is created anew. An object
/// whose old manifest is refused is compared as it is written.
///
/// ```
/// use kmend_client::advice::{Action, Comparison, plan_from};
/// use kmend_client::{Selection, Source};
///
/// let file = |name| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: shop}}}}");
/// let mut files = Comparison::default();
/// [files.old, files.new] = ["a", "b"].map(|name| Selection::of([Source::new("a.yaml", file(name))]));
///
/// let plan = plan_from(kmend_api::Api::builder(), &files, &Default::default(), &Default::default())?;
/// assert_eq!(Vec::from_iter(plan.objects.iter().map(|one| one.action)), [Action::Create, Action::Delete]);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn plan_from(
    server: Builder,
    files: &Comparison,
    applying: &apply::Options,
    options: &Options,
) -> Result<Plan, Error> {
    let applying = apply::Options { prune: None, ..applying.clone() };
    applying.check(&files.new)?;
    if applying.subresource().is_some() {
        return Err(Error::new("old and new manifests are compared as whole objects, and not by --subresource"));
    }
    let mut errors = Vec::new();
    let unselected = Selection { labels: None, ..files.new.clone() };
    let new = unselected.validated(applying.write.validation)?.into_iter();
    let new: Vec<_> = new.filter_map(|one| one.map_err(|error| errors.push(error)).ok()).map(with_a_name).collect();
    let is_whole = errors.is_empty();
    let old =
        read(&files.old, "what the old manifests had there is not known, so its deletion would not show", &mut errors);
    let with = read(&files.with, "what it holds does not count in the plan", &mut errors);
    if old.is_empty() && new.is_empty() && errors.is_empty() {
        return Err(Error::new("there is no object in the old files or in the new ones"));
    }

    let objects = with.iter().chain(&old).chain(&new).map(|manifest| &manifest.object);
    let api = assumed::with_range(assumed::with_classes(server, objects.clone()), objects)?.in_memory();
    let session = Session::new(&api).with_namespace(files.namespace.as_deref().unwrap_or("default"), false);
    let labels = files.new.labels.as_deref().unwrap_or_default().parse().map_err(Error::new)?;
    let mut past = std::thread::scope(|scope| {
        // The first place that is asked for in a built kustomization takes a second build.
        scope.spawn(|| new.first().map(|manifest| manifest.origin.place_of("kind")));
        Past::of(&api, &session, [with, old], &new, &applying, &mut errors)
    });
    (past.labels, past.is_whole) = (labels, is_whole);
    let copy = past.copy(&new);
    let mut plan = replay::compare(&session, &copy, &past, new, &applying, options)?;
    plan.errors.splice(..0, errors);
    Ok(plan)
}

/// The objects in some files, however faulty. A document that is no object is passed over, since it never was one.
fn read(files: &Selection, consequence: &str, errors: &mut Vec<Error>) -> Vec<Manifest> {
    let mut manifests = Vec::new();
    for source in &files.sources {
        let documents = source.as_ref().map_or_else(|error| vec![Err(error.clone())], |one| one.documents().collect());
        for document in documents {
            match document {
                Ok((value, origin)) => flatten(value, origin, &mut manifests),
                Err(error) => errors.push(error.with_note(consequence)),
            }
        }
    }
    manifests.into_iter().flatten().map(with_a_name).collect()
}

/// The tool that deletes an object and creates it again whenever it runs, if it is such a hook.
fn hook_of(object: &Value) -> Option<&'static str> {
    let tools = [("helm.sh/hook", "Helm"), ("argocd.argoproj.io/hook", "Argo CD")];
    let is_hook = |key: &str| !matches!(text(&object["metadata"]["annotations"][key]), "" | "Skip");
    tools.into_iter().find(|(key, _)| is_hook(key) && !assumed::is_definition(object)).map(|(_, tool)| tool)
}

/// A hook is created and never applied, so it may leave its name to the server.
fn with_a_name(mut manifest: Manifest) -> Manifest {
    let metadata = &manifest.object["metadata"];
    if let (Value::Null, Some(prefix)) = (&metadata["name"], metadata["generateName"].as_str())
        && hook_of(&manifest.object).is_some()
    {
        manifest.object["metadata"]["name"] = format!("{prefix}xxxxx").into();
    }
    manifest
}
