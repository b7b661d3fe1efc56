//! `plan`: an apply, replayed where it stores nothing and then explained.

mod aftermath;
mod allocations;
mod apply_set;
mod assumed;
mod causes;
pub(crate) mod comparison;
mod dry_runs;
mod earlier;
mod explain;
mod model;
mod pruning;
mod reasons;
mod rehearsal;
mod replay;
mod snapshot;
mod summary;
pub(crate) mod traced;

use std::fmt;
use std::sync::Arc;

use kmend_api::{Api, Release, ReleaseError};
use serde_json::{Value, json};

pub use self::snapshot::Snapshot;
pub use self::summary::{Group, Ignored, Remark, Right, Summary, Topic};
use crate::checks::finding::Finding;
use crate::error::Error;
use crate::fields::change::Change;
use crate::fields::options::Options;
use crate::input::selection::Selection;
use crate::json::Packed;
use crate::object::resource::Resource;
use crate::session::Session;
use crate::verbs::apply;

/// What an apply would do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// Each object in the files, in order, and then those that would be pruned.
    pub objects: Vec<Planned>,
    /// What went wrong apart from any one object, such as a file that cannot be read.
    pub errors: Vec<Error>,
    /// The release by whose rules it was made, wherever no real cluster has answered.
    pub release: Release,
    /// What holds for the whole plan, such as that kmend does not know the cluster's release.
    pub notes: Vec<String>,
}

/// What would become of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It does not exist yet.
    Create,
    /// It is stored anew, if only with other owners.
    Update,
    /// Nothing is stored.
    Unchanged,
    /// It is deleted and created again.
    Recreate,
    /// It is pruned, or loses the last finalizer that holds it.
    Delete,
    /// The apply fails, for the reason in a finding with the id `refused`.
    Refused,
}

/// Its name in `-o json`.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Action::Create => "create",
            Action::Update => "update",
            Action::Unchanged => "unchanged",
            Action::Recreate => "recreate",
            Action::Delete => "delete",
            Action::Refused => "refused",
        })
    }
}

/// What an apply would do to one object. It displays as kubectl names the object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planned {
    /// Its resource.
    pub resource: Arc<Resource>,
    /// Its namespace; empty if it has none.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// What would become of it.
    pub action: Action,
    /// The object as it would be stored, unless it is deleted or refused. Its UID, times and the like are stand-ins.
    /// [`Options::results`] can leave it out.
    pub result: Option<Value>,
    packed_result: Packed,
    /// Each field that changes, and each that stays although the file might suggest otherwise.
    pub changes: Vec<Change>,
    /// The traps that it meets, and the refusal.
    pub findings: Vec<Finding>,
    /// What else follows, such as that its Pods restart.
    pub notes: Vec<String>,
    /// Why the apply will not make this write, as the end of a sentence.
    pub held_back: Option<String>,
    /// Why the target has not confirmed the outcome, which then rests on kmend's own rules.
    pub unconfirmed: Option<String>,
    pub(crate) effects: summary::Effects,
}

impl fmt::Display for Planned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.resource.label(), self.name)
    }
}

impl Planned {
    /// Those of its notes that are the server's warnings.
    pub fn server_warnings(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().filter_map(|note| note.strip_prefix("the server warns: "))
    }

    /// Its form in `-o json`.
    pub fn into_value(self) -> Value {
        let mut value = json!({
            "apiVersion": self.resource.api_version(),
            "kind": self.resource.kind,
            "namespace": self.namespace,
            "name": self.name,
            "action": self.action.to_string(),
            "notes": self.notes,
            "heldBack": self.held_back.is_some(),
            "confirmed": self.unconfirmed.is_none(),
            "whyUnconfirmed": self.unconfirmed,
        });
        value["changes"] = self.changes.iter().map(Change::to_value).collect();
        value["findings"] = self.findings.iter().map(Finding::to_value).collect();
        if let Some(result) = self.result.or_else(|| Some(self.packed_result.value()).filter(Value::is_object)) {
            value["result"] = result;
        }
        value
    }
}

impl Plan {
    /// How many objects would meet this fate.
    pub fn count(&self, action: Action) -> usize {
        self.objects.iter().filter(|object| object.action == action).count()
    }

    /// Whether the apply would end in failure.
    pub fn fails(&self) -> bool {
        let fails = |object: &Planned| object.action == Action::Refused || object.held_back.is_some();
        !self.errors.is_empty() || self.objects.iter().any(fails)
    }

    /// Its form in `-o json`.
    pub fn into_value(self) -> Value {
        let errors: Value = self.errors.iter().map(|error| Finding::of("error", error).to_value()).collect();
        let mut value = json!({"errors": errors, "kubernetesVersion": self.release.to_string(), "notes": self.notes});
        value["objects"] = self.objects.into_iter().map(Planned::into_value).collect();
        value
    }
}

/// Says what applying the selection's files would do, and writes nothing to the session's cluster.
///
/// `copy` is that cluster's [`Api::fork`] or [`Api::scratch`]. On a real cluster, that cluster's dry run decides each
/// step, and the copy only fills in what no dry run can see.
///
/// ```
/// use kmend_client::advice::{Action, plan};
/// use kmend_client::{Selection, Session, Source, apply};
///
/// let file = |size| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{size: {size}}}}}");
/// let [small, large] = ["small", "large"].map(|size| Selection::of([Source::new("a.yaml", file(size))]));
/// let (api, options) = (kmend_api::Api::in_memory(), apply::Options::default());
/// apply::apply(&Session::new(&api), &small, &options)?;
///
/// let planned = plan(&Session::new(&api), &api.fork(), &large, &options, &Default::default())?.objects.remove(0);
/// assert_eq!((planned.action, planned.changes[0].path.as_str()), (Action::Update, "data.size"));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn plan(
    session: &Session,
    copy: &Api,
    selection: &Selection,
    applying: &apply::Options,
    options: &Options,
) -> Result<Plan, Error> {
    let (objects, errors) = replay::run(session, copy, selection, applying, options)?;
    let release = copy.release();
    let doubt = match session.told_release() {
        Ok(_) => None,
        Err(ReleaseError::OutOfRange { version, .. }) => {
            Some(format!("the cluster is of Kubernetes {version}, which kmend does not know"))
        }
        Err(_) => Some("the cluster does not say which Kubernetes it is".to_owned()),
    };
    let note =
        doubt.map(|doubt| format!("{doubt}; where it has not answered, the plan follows the rules of {release}"));
    Ok(Plan { objects, errors, release, notes: Vec::from_iter(note) })
}
