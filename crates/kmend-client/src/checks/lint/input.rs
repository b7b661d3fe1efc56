//! What one run of lint is given, sorted into builds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::comments::Comments;
use super::file::{Content, File};
use super::folders::{self, Entry};
use super::kustomizations::Trees;
use super::report::PassedOver;
use super::settings::Settings;
use super::walk::Subject;
use super::{cluster, folded};
use crate::checks::finding::{Finding, Severity};
use crate::error::Error;
use crate::session::Session;
use crate::source::Source;

/// Files to check, and the objects that count for them.
///
/// ```no_run
/// use kmend_client::lint::{Input, Options, Settings};
///
/// let mut input = Input::new(Settings::default());
/// input.add_paths(&["deploy".into()], true)?;
/// input.with_path("crds".as_ref())?;
/// println!("{} findings", input.check(&Options::default()).findings.len());
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub(super) settings: Settings,
    /// What is applied as it is.
    pub(super) plain: Vec<Plain>,
    /// What Kustomize has made of each top-most kustomization, with its folder.
    pub(super) built: Vec<(PathBuf, File)>,
    /// What counts, and is not checked.
    pub(super) given: Vec<File>,
    /// The files with definitions that kustomizations name. They count even if their tree is not built.
    pub(super) unbuilt: Vec<File>,
    /// What was found while all this was read.
    pub(super) findings: Vec<Finding>,
    pub(super) passed_over: PassedOver,
    errors: Vec<Error>,
}

#[derive(Clone, Debug)]
pub(super) struct Plain {
    pub file: File,
    /// The folder in which it was found. What the user has named has none, and is all one build.
    pub folder: Option<PathBuf>,
}

impl Input {
    /// No files yet. The settings say what is excluded and ignored; their releases and `with` are left to the caller.
    pub fn new(settings: Settings) -> Input {
        Input { settings, ..Input::default() }
    }

    /// Adds a file, or what a program has printed. Anything in it that is no manifest is an error.
    pub fn add(&mut self, source: &Arc<Source>) {
        self.plain.push(Plain { file: File::read(source), folder: None });
    }

    /// Adds files, and the manifests in folders. Each top-most kustomization among them is built by the user's
    /// `kustomize` or `kubectl`, unless that would fetch something or run a plug-in.
    pub fn add_paths(&mut self, paths: &[PathBuf], recursive: bool) -> Result<(), Error> {
        let mut entries = Vec::new();
        for path in paths {
            entries.extend(folders::list(path, recursive, Some(&self.settings), &mut self.errors)?);
        }
        if let (Some(path), []) = (paths.first(), &entries[..]) {
            let error = Error::new(format!("there is no .json, .yaml or .yml file in {path:?}"));
            let hint = "what .gitignore or kmend.toml excludes is not read";
            return Err(error.with_hint(if recursive { hint } else { "-R also reads the folders within it" }));
        }
        // A file that is named counts as named, even if it is in a folder that is named too.
        let named: HashSet<PathBuf> = entries.iter().filter(|one| one.is_named).map(|one| one.real.clone()).collect();
        let mut seen = HashSet::new();
        entries.retain(|one| one.is_named == named.contains(&one.real) && seen.insert(one.real.clone()));

        let trees = Trees::among(&entries);
        for entry in entries.iter().filter(|entry| !entry.is_kustomization()) {
            self.sort(entry, &trees);
        }
        self.passed_over.patches += trees.idle_components;
        for (folder, outcome) in trees.build() {
            match outcome {
                Ok(source) => self.built.push((folder, File::read(&source))),
                Err(finding) => self.findings.push(*finding),
            }
        }
        Ok(())
    }

    fn sort(&mut self, entry: &Entry, trees: &Trees) {
        let is_used = trees.uses(entry);
        if !entry.is_named && !is_used && entry.is_in_a_chart() {
            self.passed_over.templates += 1;
            return;
        }
        let Some(file) = self.read(&entry.path) else { return };
        match file.content {
            _ if is_used => {
                // A build's result no longer shows how a block of text was written.
                let subjects = file.manifests.iter().map(|one| Subject::new(&one.object, None, Some(&one.origin)));
                self.findings.extend(subjects.flat_map(|subject| folded::find(&subject)).map(without_edits));
                // Kustomize refuses a repeated key, and does not say in which file.
                let is_repeat = |finding: &&Finding| finding.id == "repeated-yaml-key" && file.holds_manifests();
                self.findings.extend(file.findings.iter().filter(is_repeat).cloned().map(without_edits));
                self.findings.extend(Comments::default().read(&file.source));
                self.unbuilt.extend(Some(file).filter(File::holds_a_definition));
            }
            _ if entry.is_named => self.plain.push(Plain { file, folder: None }),
            Content::Other => self.passed_over.others += 1,
            Content::Template => self.passed_over.templates += 1,
            Content::Encrypted => self.passed_over.encrypted += 1,
            _ if trees.is_idle_patch(entry) => self.passed_over.patches += 1,
            _ => self.plain.push(Plain { file, folder: entry.path.parent().map(Path::to_owned) }),
        }
    }

    /// Lets the definitions, namespaces and policies in a file, or anywhere in a folder, count. They are not checked.
    pub fn with_path(&mut self, path: &Path) -> Result<(), Error> {
        let before = self.given.len();
        for entry in folders::list(path, true, None, &mut self.errors)? {
            let file = (entry.is_named || !entry.is_in_a_chart()).then(|| self.read(&entry.path)).flatten();
            let Some(file) = file.filter(|file| entry.is_named || file.holds_manifests()) else { continue };
            // What cannot be read cannot count, and the check would pass for want of it.
            let faults = file.findings.iter().filter(|finding| finding.severity == Severity::Error);
            self.findings.extend(faults.cloned().map(without_edits));
            self.given.push(file);
        }
        if self.given.len() == before {
            return Err(Error::new(format!("there is no manifest in {path:?}, so nothing there can count")));
        }
        Ok(())
    }

    /// Lets a cluster's definitions, namespaces and policies count. It is only read.
    pub fn with_cluster(&mut self, session: &Session) -> Result<(), Error> {
        self.given.extend(cluster::read(session)?.iter().map(File::read));
        Ok(())
    }

    /// Why some files or folders could not be read. The others are still checked.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    fn read(&mut self, path: &Path) -> Option<File> {
        Source::read(path).map_err(|error| self.errors.push(error)).ok().as_ref().map(File::read)
    }
}

fn without_edits(finding: Finding) -> Finding {
    Finding { edits: Vec::new(), ..finding }
}
