//! What the user has typed and chosen. `src/scenario.ts` has the same types.

use std::sync::Arc;

use kmend_api::PatchType;
use kmend_client::Source;
use serde::Deserialize;

/// A live object, and the writes that follow it.
#[derive(Debug, Deserialize)]
pub struct Scenario {
    /// Empty for the newest.
    #[serde(default)]
    pub(crate) release: String,
    /// The write that makes the live object, and whatever else the cluster is to hold.
    pub(crate) live: Write,
    pub(crate) writes: Vec<Write>,
}

/// One write. It keeps the inputs of every way, so that none is lost when the user tries another.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Write {
    pub(crate) way: Way,
    /// The object to write and to show, as the answer names it. If there is no such object, the last one is taken.
    pub(crate) target: String,
    pub(crate) manifest: String,
    /// What the last-applied annotation is set to before a client-side apply, if it is not left as it is.
    pub(crate) last_applied: Option<String>,
    pub(crate) manager: String,
    pub(crate) force: bool,
    pub(crate) patch_type: PatchKind,
    pub(crate) strategic: String,
    /// `None` for the text of the strategic patch.
    pub(crate) merge: Option<String>,
    pub(crate) json: String,
    pub(crate) replicas: u32,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Way {
    #[default]
    Apply,
    ServerSide,
    Create,
    Replace,
    Patch,
    Scale,
}

/// The types that `kmend patch` takes.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PatchKind {
    #[default]
    Strategic,
    Merge,
    Json,
}

impl PatchKind {
    pub(crate) const ALL: [PatchKind; 3] = [PatchKind::Strategic, PatchKind::Merge, PatchKind::Json];

    /// Its name after `--type`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            PatchKind::Strategic => "strategic",
            PatchKind::Merge => "merge",
            PatchKind::Json => "json",
        }
    }

    pub(crate) fn patch_type(self) -> PatchType {
        match self {
            PatchKind::Strategic => PatchType::Strategic,
            PatchKind::Merge => PatchType::Merge,
            PatchKind::Json => PatchType::Json,
        }
    }
}

impl Write {
    /// Its patch of one type, as a file.
    pub(crate) fn patch(&self, kind: PatchKind) -> Arc<Source> {
        let text = match kind {
            PatchKind::Strategic => &self.strategic,
            PatchKind::Merge => self.merge.as_ref().unwrap_or(&self.strategic),
            PatchKind::Json => &self.json,
        };
        file(&format!("{}.yaml", kind.name()), text)
    }
}

/// An editor's text as a file. It ends with a line break, as a here-document does: a block scalar would show that.
pub(crate) fn file(name: &str, text: &str) -> Arc<Source> {
    Source::new(name, if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") })
}
