//! What a verb did to an object, in kubectl's words.

use std::fmt;

use serde_json::Value;

/// What a verb did to one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The object, mostly as the cluster answered.
    pub object: Value,
    /// What happened to it.
    pub action: Action,
}

impl Outcome {
    pub(crate) fn new(object: Value, action: Action) -> Outcome {
        Outcome { object, action }
    }
}

/// What happened to an object. It displays as kubectl prints it after the object's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// It is new.
    Created,
    /// Client-side apply sent a patch, which need not have changed anything.
    Configured,
    /// There was nothing to send.
    Unchanged,
    /// It was sent by server-side apply.
    ServerSideApplied,
    /// It was applied before, is in no file, and was deleted.
    Pruned,
    /// Another object took its place.
    Replaced,
    /// A patch changed it.
    Patched,
    /// A patch left it as it was.
    PatchedNoChange,
    /// The edited text was sent.
    Edited,
    /// The edited text asks for no change to it.
    Skipped,
    /// Its replicas were set.
    Scaled,
    /// Labels were set.
    Labeled,
    /// Labels were removed.
    Unlabeled,
    /// Its labels were as asked already.
    NotLabeled,
    /// Annotations were set or removed.
    Annotated,
    /// A container got another image.
    ImageUpdated,
    /// It is the Service that was made for another object.
    Exposed,
    /// Its template was stamped, so that its Pods restart.
    Restarted,
    /// Its rollout was paused.
    Paused,
    /// Its rollout was resumed.
    Resumed,
    /// Fields of it were given up.
    Disowned,
    /// A container's variables were changed.
    EnvUpdated,
    /// A container's requests or limits were changed.
    ResourcesUpdated,
    /// Its ServiceAccount was set.
    ServiceAccountUpdated,
    /// Taints were added.
    Tainted,
    /// Taints were removed.
    Untainted,
    /// Taints were overwritten, or both added and removed.
    Modified,
    /// It was made unschedulable.
    Cordoned,
    /// It was unschedulable already.
    AlreadyCordoned,
    /// It was made schedulable.
    Uncordoned,
    /// It was schedulable already.
    AlreadyUncordoned,
}

impl Action {
    /// kubectl's word, such as `created` or `patched (no change)`.
    pub fn as_str(self) -> &'static str {
        match self {
            Action::Created => "created",
            Action::Configured => "configured",
            Action::Unchanged => "unchanged",
            Action::ServerSideApplied => "serverside-applied",
            Action::Pruned => "pruned",
            Action::Replaced => "replaced",
            Action::Patched => "patched",
            Action::PatchedNoChange => "patched (no change)",
            Action::Edited => "edited",
            Action::Skipped => "skipped",
            Action::Scaled => "scaled",
            Action::Labeled => "labeled",
            Action::Unlabeled => "unlabeled",
            Action::NotLabeled => "not labeled",
            Action::Annotated => "annotated",
            Action::ImageUpdated => "image updated",
            Action::EnvUpdated => "env updated",
            Action::ResourcesUpdated => "resource requirements updated",
            Action::ServiceAccountUpdated => "serviceaccount updated",
            Action::Tainted => "tainted",
            Action::Untainted => "untainted",
            Action::Modified => "modified",
            Action::Cordoned => "cordoned",
            Action::AlreadyCordoned => "already cordoned",
            Action::Uncordoned => "uncordoned",
            Action::AlreadyUncordoned => "already uncordoned",
            Action::Exposed => "exposed",
            Action::Restarted => "restarted",
            Action::Paused => "paused",
            Action::Resumed => "resumed",
            Action::Disowned => "disowned",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
