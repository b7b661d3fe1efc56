//! The trace of a write: what each stage of the write path did to the object. Kubernetes has no counterpart.
//!
//! ```
//! use kmend_api::trace::Stage;
//! use kmend_api::{Api, Request};
//! use kmend_merge::fields::Path;
//! use serde_json::json;
//!
//! let pod = json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
//! let request = Request::post("/api/v1/namespaces/default/pods", pod).with_param("dryRun", "All");
//! let trace = Api::in_memory().call(request.with_trace()).trace.unwrap();
//! let cause = |field| trace.cause_of(&Path::dotted(field)).cloned();
//! assert_eq!(cause("metadata.name"), Some(Stage::Request));
//! assert_eq!(cause("spec.restartPolicy"), Some(Stage::Defaults));
//! assert!(matches!(cause("spec.priority"), Some(Stage::Admission { plugin, .. }) if plugin == "Priority"));
//! ```

mod tracer;

use kmend_merge::fields::{Comparison, Path};
use kmend_merge::server_side::Conflict;
use serde_json::Value;
pub(crate) use tracer::Tracer;

/// What became of one write. That of a refused write ends where it was refused.
///
/// Its objects are in the version of the request, and have no `managedFields`. Those of `/scale` are Scales.
/// They hold a Secret's values as they are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The stored object that the write met, if there was one.
    pub before: Option<Value>,
    /// The stages that changed the object, in order. [`Stage::Request`] is there even if it changed nothing.
    /// A delete has no steps.
    pub steps: Vec<Step>,
    /// The fields that a server-side apply took from other managers, by force or from client-side apply.
    pub taken: Vec<Conflict>,
    /// The paths of the fields that the kind lacks, such as `spec.containers[0].imag`.
    pub unknown_fields: Vec<String>,
    /// The answer's warnings.
    pub warnings: Vec<Warning>,
    /// Whether an update left the stored object as it was, resource version and all. A dry run tells this too.
    pub is_unchanged: bool,
}

/// What one stage did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The stage.
    pub stage: Stage,
    /// The object as the stage left it. That of an apply's [`Stage::Request`] has been pruned already.
    pub object: Value,
    /// How the object differs from that of the step before. A new order of keyed items is no difference.
    pub changes: Comparison,
}

/// A stage of the write path, as the cause of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// What was sent: the whole object, or a patch or an apply merged into the stored one.
    Request,
    /// A server-side apply removed what its manager no longer sends, and nobody else owns.
    Pruning,
    /// Unknown fields, nulls and zeros went or were written, and quantities and times took their canonical form.
    Decoding,
    /// The defaults of the types, or of a custom resource's schema. A Secret's `stringData` becomes `data` here.
    Defaults,
    /// A mutating admission plug-in.
    #[non_exhaustive]
    Admission {
        /// Its name, such as `LimitRanger`.
        plugin: String,
    },
    /// A MutatingAdmissionPolicy, and the defaults of what it added.
    #[non_exhaustive]
    Policy {
        /// The policy's name.
        policy: String,
        /// The name of the binding under which it ran.
        binding: String,
    },
    /// The server's own rules for the kind: they set the UID and the generation, allocate addresses, and put back what
    /// this write may not change, such as `status`.
    Strategy,
    /// Storing the object and reading it back: the resource version, and for a custom resource a last pruning.
    Storage,
}

/// A warning, and what it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The whole of its text.
    pub text: String,
    /// The path of the field that it names, if it names one.
    pub field: Option<String>,
    /// What sort it is.
    pub concern: Concern,
}

/// The sorts of warning that a program may want to tell from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Concern {
    /// Two items of a list have one key, such as two variables of one name.
    RepeatedKey,
    /// A number of bytes is not whole.
    FractionalBytes,
    /// Any other.
    Other,
}

impl Trace {
    /// The object as the request would have it, before the server has changed anything.
    pub fn requested(&self) -> Option<&Value> {
        self.steps.iter().find(|step| step.stage == Stage::Request).map(|step| &step.object)
    }

    /// The steps that changed a field, in order. See [`Step::touches`].
    pub fn steps_at<'a>(&'a self, path: &'a Path) -> impl DoubleEndedIterator<Item = &'a Step> {
        self.steps.iter().filter(|step| step.touches(path))
    }

    /// The last stage that changed a field. It may have put back the value that the field had before the write.
    pub fn cause_of(&self, path: &Path) -> Option<&Stage> {
        self.steps.iter().rfind(|step| step.touches(path)).map(|step| &step.stage)
    }
}

impl Step {
    /// Whether it changed this field, something inside it, or a value around it that is owned whole.
    pub fn touches(&self, path: &Path) -> bool {
        let Comparison { added, modified, removed, .. } = &self.changes;
        let sets = [added, modified, removed];
        // What is added or removed comes with all that is in it, unless it is owned whole.
        let is_whole = |outer: Path| sets.iter().any(|set| set.ends_at(&outer));
        sets.iter().any(|set| set.reaches(path)) || enclosing(path).any(is_whole)
    }
}

/// The paths that lead to `path`, without itself.
fn enclosing(path: &Path) -> impl Iterator<Item = Path> {
    (1..path.steps().len()).map(|length| path.steps()[..length].iter().cloned().collect())
}
