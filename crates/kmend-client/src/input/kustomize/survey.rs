//! What a kustomization uses, found by reading it and running nothing.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kmend_manifest::Node;

use super::{Kustomization, file_in};
use crate::error::Error;
use crate::input::pairing::{Draft, scalar_at};
use crate::input::paths::cleaned;
use crate::source::{Place, Source};

/// What a build would read, fetch and run. Paths are relative to the working folder if the kustomization's was.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The folder of the kustomization, and those of all its bases and components.
    pub folders: BTreeSet<PathBuf>,
    /// Each `kustomization.yaml`, and the resources, patches and other files that they name.
    pub files: BTreeSet<PathBuf>,
    /// What is named and does not exist. A build fails on it.
    pub missing: BTreeSet<PathBuf>,
    /// What a build would fetch or run.
    pub beyond: Vec<Beyond>,
    /// The files that could not be read, so that what they name is not known.
    pub errors: Vec<Error>,
}

/// An entry that takes a build beyond the local files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Beyond {
    /// What it reaches for.
    pub reach: Reach,
    /// Where it is written.
    pub place: Place,
}

/// What lies beyond the local files. It displays as a noun: "a remote base or file".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// A base, component, resource or patch at a URL.
    Remote,
    /// A chart that Helm would render.
    HelmChart,
    /// A generator, transformer or validator that is not built in, or whose settings are themselves built.
    Plugin,
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reach::Remote => "a remote base or file",
            Reach::HelmChart => "a Helm chart",
            Reach::Plugin => "a plug-in",
        })
    }
}

impl Survey {
    /// Whether a build surely fetches nothing, and needs no program but Kustomize.
    pub fn is_local(&self) -> bool {
        self.beyond.is_empty() && self.errors.is_empty()
    }

    pub(super) fn of(top: &Kustomization) -> Survey {
        Walk::over(top).survey
    }
}

/// One `kustomization.yaml`.
pub(super) struct Layer {
    /// Absolute.
    pub(super) path: PathBuf,
    pub(super) draft: Draft,
}

pub(super) struct Walk<'a> {
    top: &'a Kustomization,
    survey: Survey,
    waiting: Vec<PathBuf>,
    /// Each comes before its bases.
    pub(super) layers: Vec<Layer>,
}

/// The file whose entries are being looked at, and the folder from which their paths start.
#[derive(Clone, Copy)]
struct Within<'a> {
    folder: &'a Path,
    file: &'a Arc<Source>,
    /// The entry that holds this text, if it is inline.
    holder: Option<&'a Place>,
}

impl Within<'_> {
    fn place(&self, node: Node) -> Place {
        self.holder.cloned().unwrap_or_else(|| self.file.place(node.position()))
    }
}

impl<'a> Walk<'a> {
    pub(super) fn over(top: &'a Kustomization) -> Walk<'a> {
        let waiting = Vec::from_iter(top.root.clone());
        let (mut walk, mut seen) =
            (Walk { top, survey: Survey::default(), waiting, layers: Vec::new() }, HashSet::new());
        if top.root.is_none() {
            let place = Place::new(&Source::new(top.given.to_string_lossy(), ""), 1, 1);
            walk.survey.beyond.push(Beyond { reach: Reach::Remote, place });
        }
        while let Some(folder) = walk.waiting.pop() {
            if seen.insert(folder.clone()) {
                walk.enter(folder);
            }
        }
        walk
    }

    fn enter(&mut self, folder: PathBuf) {
        self.survey.folders.insert(self.top.shown(&folder));
        let Some(path) = file_in(&folder) else {
            self.survey.missing.insert(self.top.shown(&folder.join(Kustomization::FILE_NAMES[0])));
            return;
        };
        self.survey.files.insert(self.top.shown(&path));
        for draft in self.documents(self.top.read(&path)) {
            let within = Within { folder: &folder, file: &draft.file, holder: None };
            fields(draft.written.root()).for_each(|(key, value)| self.field(&key, value, within));
            self.layers.push(Layer { path: path.clone(), draft });
        }
    }

    /// A generator's literals may be secret, so no line of a file that mentions a Secret is ever quoted.
    fn documents(&mut self, file: Result<Arc<Source>, Error>) -> Vec<Draft> {
        let Ok(file) = file.map_err(|error| self.survey.errors.push(error)) else { return Vec::new() };
        let file = file.meant_for(file.text().is_ok_and(|text| text.to_lowercase().contains("secret")));
        let documents = file.documents().filter_map(|one| one.map_err(|error| self.survey.errors.push(error)).ok());
        documents.map(|(_, origin)| Draft { file: origin.source, written: origin.written }).collect()
    }

    /// A field of a kustomization, or of a built-in plug-in's settings.
    fn field(&mut self, key: &str, value: Node, within: Within) {
        let entries = || value.items().chain(value.scalar().map(|_| value));
        match key {
            "resources" | "bases" | "components" => {
                let paths: Vec<_> = entries().filter_map(|entry| self.named(entry, within)).collect();
                self.waiting.extend(paths.into_iter().filter(|path| path.is_dir()));
            }
            "crds" | "configurations" | "path" | "envs" | "env" | "targetfilepath" => {
                entries().for_each(|entry| _ = self.named(entry, within));
            }
            "patchesstrategicmerge" | "paths" => {
                entries().filter(|entry| !is_inline(*entry)).for_each(|entry| _ = self.named(entry, within));
            }
            "files" => {
                for (entry, text) in entries().filter_map(|entry| Some((entry, entry.scalar()?))) {
                    let path = text.split_once('=').filter(|(key, _)| !key.contains("://")).map(|(_, path)| path);
                    self.path(path.unwrap_or(text), entry, within);
                }
            }
            "patches" | "patchesjson6902" | "replacements" | "configmapgenerator" | "secretgenerator" | "openapi" => {
                for entry in value.items().chain([value]) {
                    let names_files = |key: &str| ["path", "files", "envs", "env"].contains(&key);
                    let own = fields(entry).filter(|(key, _)| names_files(key));
                    own.for_each(|(key, value)| self.field(&key, value, within));
                }
                value.items().filter(|entry| !is_inline(*entry)).for_each(|entry| _ = self.named(entry, within));
            }
            "helmcharts" | "helmchartinflationgenerator" => {
                value.items().for_each(|entry| self.reaches(Reach::HelmChart, within.place(entry)));
            }
            "generators" | "transformers" | "validators" => entries().for_each(|entry| self.plugins(entry, within)),
            _ => {}
        }
    }

    fn plugins(&mut self, entry: Node, within: Within) {
        let place = within.place(entry);
        let (file, holder) = match entry.scalar() {
            Some(text) if is_inline(entry) => (Ok(Source::new(within.file.name(), text)), Some(&place)),
            _ => match self.named(entry, within) {
                Some(folder) if folder.is_dir() => {
                    self.waiting.push(folder);
                    return self.reaches(Reach::Plugin, place);
                }
                Some(path) => (self.top.read(&path), None),
                None => return,
            },
        };
        for Draft { file, written } in self.documents(file) {
            let (root, within) = (written.root(), Within { file: &file, holder, ..within });
            match (scalar_at(root, &["apiVersion"]), scalar_at(root, &["kind"])) {
                ("builtin", "HelmChartInflationGenerator") => self.reaches(Reach::HelmChart, within.place(root)),
                ("builtin", kind) if !kind.ends_with("List") => {
                    fields(root).for_each(|(key, value)| self.field(&key, value, within));
                }
                _ => self.reaches(Reach::Plugin, within.place(root)),
            }
        }
    }

    fn named(&mut self, entry: Node, within: Within) -> Option<PathBuf> {
        self.path(entry.scalar()?, entry, within)
    }

    /// Notes what an entry names. Gives its absolute path if it is local and exists.
    fn path(&mut self, text: &str, entry: Node, within: Within) -> Option<PathBuf> {
        if text.is_empty() || (entry.text() == text && ["null", "~"].contains(&text)) {
            return None;
        }
        let path = cleaned(&within.folder.join(text));
        match dunce::canonicalize(&path) {
            real if is_remote(text, real.is_ok()) => self.reaches(Reach::Remote, within.place(entry)),
            Ok(real) if real.is_dir() => return Some(real),
            Ok(_) => {
                self.survey.files.insert(self.top.shown(&path));
                return Some(path);
            }
            Err(_) => _ = self.survey.missing.insert(self.top.shown(&path)),
        }
        None
    }

    fn reaches(&mut self, reach: Reach, place: Place) {
        self.survey.beyond.push(Beyond { reach, place });
    }
}

/// A map's entries, by their keys in lower case: Kustomize reads a key however it is capitalised.
pub(super) fn fields(map: Node<'_>) -> impl Iterator<Item = (String, Node<'_>)> {
    let all = map.written_entries().into_iter().chain(map.entries());
    let mut seen = HashSet::new();
    let once = all.filter(move |(key, value)| seen.insert((key.clone(), value.position().offset)));
    once.map(|(key, value)| (key.to_uppercase().to_lowercase(), value))
}

/// Whether an entry is a document, rather than the name of one.
pub(super) fn is_inline(entry: Node) -> bool {
    let is_document = |text: &str| text.contains(['\n', '{']) || text.contains(": ");
    entry.scalar().is_some_and(|text| is_document(text) && !is_remote(text, true))
}

/// Whether any release of Kustomize would fetch this. It takes a URL for one even if a folder has that name.
pub(super) fn is_remote(text: &str, exists: bool) -> bool {
    let text = text.trim_start().to_lowercase();
    let (first, rest) = text.split_once('/').unwrap_or((&text, ""));
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    let has_scheme = first.strip_suffix(':').is_some_and(is_word) && rest.starts_with('/');
    let has_user = text.split_once('@').is_some_and(|(user, host)| is_word(user) && host.contains([':', '/']));
    let is_known =
        ["git::", "gh:", "http:", "https:", "github.com/", "github.com:"].iter().any(|s| text.starts_with(s));
    let may_be_host = !first.starts_with('.') && first.contains(['.', ':']) && !rest.is_empty();
    has_scheme || has_user || is_known || (may_be_host && !exists)
}
