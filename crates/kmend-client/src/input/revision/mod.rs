//! The same files, kustomization or command, now and at a git revision.

mod checkout;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use self::checkout::{Checkout, git, unwritable};
use super::kustomize::{self, Kustomization};
use super::paths::{cleaned, relative};
use super::render;
use super::selection::Selection;
use crate::error::Error;
use crate::source::Source;

/// A way to manifests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// What [`Source::find`] reads.
    Files {
        /// A file, a folder or a pattern.
        path: PathBuf,
        /// Whether the folders within a folder are read.
        recursive: bool,
    },
    /// The folder of a [`Kustomization`].
    Kustomization(PathBuf),
    /// A command for [`Source::render`].
    Command(String),
}

/// What some inputs gave at a revision, and what they give now.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Versions {
    /// At the revision. The files' names begin with it, as in `main:web.yaml`.
    pub old: Selection,
    /// In the work tree.
    pub new: Selection,
    /// A sentence on each input that only one side has.
    pub remarks: Vec<String>,
}

type Sources = Vec<Result<Arc<Source>, Error>>;

/// A revision of the repository that holds the working folder.
struct Revision<'a> {
    name: &'a str,
    top: PathBuf,
    working: PathBuf,
    checkout: Checkout,
}

impl Versions {
    /// Reads the inputs as they are at `revision`, and as they are now. The work tree and the index stay as they are.
    /// An input that one side lacks gives nothing there; one that both lack is an error.
    pub fn read(revision: &str, inputs: &[Input]) -> Result<Versions, Error> {
        let (mut old, mut versions) = (Revision::find(revision)?, Versions::default());
        for input in inputs {
            let (then, now) = match input {
                Input::Files { path, recursive } => (old.files(path, *recursive)?, files_now(path, *recursive)),
                Input::Kustomization(folder) => std::thread::scope(|scope| {
                    let now = scope.spawn(|| Ok(vec![Ok(Kustomization::at(folder)?.build()?)]));
                    let then = old.built(folder);
                    Ok::<_, Error>((then?, now.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
                })?,
                // One after the other, since they may share a cache or a temporary file.
                Input::Command(command) => (old.rendered(command)?, Source::render(command).map(|one| vec![Ok(one)])),
            };
            let name = match input {
                Input::Files { path, .. } | Input::Kustomization(path) => format!("{path:?}"),
                Input::Command(_) => "a folder that the command names".to_owned(),
            };
            match now {
                Ok(now) => versions.new.sources.extend(now),
                Err(_) if then.is_some() && old.is_gone(input) => {
                    versions.remarks.push(format!("{name} has no manifests any more, so all that it had is deleted"));
                }
                Err(error) => return Err(error),
            }
            match then {
                Some(then) => versions.old.sources.extend(then),
                None => versions.remarks.push(format!("{name} has no manifests at {revision}, so all in it is new")),
            }
        }
        Ok(versions)
    }
}

fn files_now(path: &Path, recursive: bool) -> Result<Sources, Error> {
    let found = Source::find(path, recursive)?;
    if found.is_empty() { Err(Source::none_in(path, recursive)) } else { Ok(found) }
}

/// Whether a path leads to no file of manifests. One that cannot be read is not taken for empty.
fn has_no_files(path: &Path, recursive: bool) -> bool {
    Source::find(path, recursive).map_or_else(|_| matches!(path.try_exists(), Ok(false)), |found| found.is_empty())
}

impl<'a> Revision<'a> {
    fn find(name: &'a str) -> Result<Revision<'a>, Error> {
        let failure = format!("cannot read the revision {name:?}");
        let line = |printed: Vec<u8>| String::from_utf8_lossy(&printed).trim_end_matches(['\r', '\n']).to_owned();
        let top = line(git(Command::new("git").args(["rev-parse", "--show-toplevel"]), &failure)?);
        let real = |path: &str| dunce::canonicalize(path).map_err(|cause| Error::new(format!("{failure}: {cause}")));
        let (top, working) = (real(&top)?, real(".")?);
        let resolve = |name: &str| {
            let found = git(Command::new("git").args(["rev-parse", "--verify", "-q", "--end-of-options", name]), "");
            found.ok().map(line).filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()))
        };
        let commit = resolve(name).and_then(|id| resolve(&format!("{id}^{{commit}}"))).ok_or_else(|| {
            let error = Error::new(format!("the repository in {top:?} has no commit, branch or tag {name:?}"));
            error.with_hint("a shallow clone, as CI makes, lacks other branches and older commits; fetch them first")
        })?;
        Ok(Revision { name, checkout: Checkout::of(&top, &commit, None)?, top, working })
    }

    /// Where a path of the work tree is in the checkout.
    fn counterpart(&self, path: &Path) -> Result<PathBuf, Error> {
        let whole = cleaned(&self.working.join(path));
        // A link on the way to the repository is followed, and one within it is the revision's to say.
        let is_top = |outer: &&Path| dunce::canonicalize(outer).is_ok_and(|real| real == self.top);
        let within = whole.ancestors().filter(is_top).last().and_then(|top| whole.strip_prefix(top).ok());
        within.map(|within| cleaned(&self.checkout.folder.join(within))).ok_or_else(|| {
            let error =
                Error::new(format!("{path:?} is outside the repository in {:?}, and has no revisions", self.top));
            error.with_hint("run kmend within its own repository, or give the old manifests to --from")
        })
    }

    /// A text, with the paths in the checkout as git names them.
    fn renamed(&self, text: &str) -> String {
        text.replace(&*self.checkout.folder.join("").to_string_lossy(), &format!("{}:", self.name))
    }

    fn retold(&self, error: &Error) -> Error {
        let retold = Error::new(format!("at {}, {}", self.name, self.renamed(error.message())));
        error.notes().iter().fold(retold, |retold, note| retold.with_note(self.renamed(note)))
    }

    fn files(&mut self, path: &Path, recursive: bool) -> Result<Option<Sources>, Error> {
        let old = self.counterpart(path)?;
        let is_plain = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
        let within = relative(&self.checkout.folder, &old);
        let before_pattern = self.checkout.folder.join(within.iter().take_while(is_plain).collect::<PathBuf>());
        self.checkout.write([&cleaned(&before_pattern)])?;
        let found = match Source::find(&old, recursive) {
            Err(_) if has_no_files(&old, recursive) => Vec::new(),
            found => found.map_err(|error| self.retold(&error))?,
        };
        let named = |file: Result<Arc<Source>, Error>| {
            file.map(|file| Source::new(self.renamed(file.name()), file.bytes())).map_err(|error| self.retold(&error))
        };
        Ok((!found.is_empty()).then(|| found.into_iter().map(named).collect()))
    }

    /// Only the folders and files that the kustomization uses are written, so a large repository costs little.
    fn built(&mut self, folder: &Path) -> Result<Option<Sources>, Error> {
        if Kustomization::at(folder).is_ok_and(|now| now.is_remote()) {
            return Err(Error::new(format!("{folder:?} is a URL, and has no revisions in this repository")));
        }
        let old = self.counterpart(folder)?;
        self.checkout.write([&old])?;
        let Ok(kustomization) = Kustomization::at(&old) else { return Ok(None) };
        loop {
            let survey = kustomization.survey();
            if !survey.is_local() {
                self.checkout.write_all()?;
            }
            if !self.checkout.write(survey.missing.iter().chain(&survey.folders))? {
                break;
            }
        }
        let build = || kustomize::build(&old, &format!("{folder:?}"));
        let built = match build() {
            Err(_) if self.checkout.write_all()? => build(),
            built => built,
        };
        let name = format!("{}:{} (built)", self.name, folder.display());
        Ok(Some(vec![Ok(Source::new(name, built.map_err(|error| self.retold(&error))?.output))]))
    }

    fn rendered(&mut self, command: &str) -> Result<Option<Sources>, Error> {
        let is_ours = |word: &PathBuf| word.is_absolute() && self.counterpart(word).is_ok();
        if let Some(word) = render::words(command).iter().find(|word| is_ours(word)) {
            let error = Error::new(format!("the command names {word:?}, which is the same at every revision"));
            return Err(error.with_hint("give the path from the working folder"));
        }
        self.checkout.write_all()?;
        let working = self.counterpart(Path::new("."))?;
        std::fs::create_dir_all(&working).map_err(unwritable)?;
        match render::run(command, &working) {
            Ok(printed) => Ok(Some(vec![Ok(Source::new(format!("{}:{}", self.name, render::NAME), printed.output))])),
            Err(_) if self.names_a_folder_of(command, &self.working, &working) => Ok(None),
            Err(error) => Err(self
                .retold(&error)
                .with_hint("it runs in a checkout of that revision, with no file that git ignores")),
        }
    }

    /// Whether a command names a folder that one side has, and the other lacks.
    fn names_a_folder_of(&self, command: &str, side: &Path, other: &Path) -> bool {
        let is_within = |word: &PathBuf| word.is_relative() && self.counterpart(word).is_ok();
        render::words(command)
            .iter()
            .any(|word| is_within(word) && side.join(word).is_dir() && !other.join(word).exists())
    }

    /// Whether an input that fails in the work tree does so because it is no longer there.
    fn is_gone(&self, input: &Input) -> bool {
        match input {
            Input::Files { path, recursive } => has_no_files(path, *recursive),
            Input::Kustomization(folder) => {
                Kustomization::FILE_NAMES.iter().all(|name| matches!(folder.join(name).try_exists(), Ok(false)))
            }
            Input::Command(command) => {
                self.counterpart(Path::new(".")).is_ok_and(|old| self.names_a_folder_of(command, &old, &self.working))
            }
        }
    }
}
