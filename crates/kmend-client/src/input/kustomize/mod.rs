//! Building a kustomization, with the user's own `kustomize` or `kubectl`.

mod origins;
mod survey;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use self::origins::Origins;
pub use self::survey::{Beyond, Reach, Survey};
use super::pairing;
use super::paths::{cleaned, relative};
use super::program::{self, Printed};
use crate::error::{Error, ErrorKind};
use crate::source::Source;

/// A folder that Kustomize can build.
///
/// ```no_run
/// use kmend_client::{Selection, kustomize::Kustomization};
///
/// let prod = Kustomization::at("overlays/prod".as_ref())?;
/// if prod.survey().is_local() {
///     println!("{} objects", Selection::of([prod.build()?]).manifests()?.len());
/// }
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kustomization {
    /// As the user gave it.
    given: PathBuf,
    /// Absolute, and without links. A remote one has none.
    root: Option<PathBuf>,
    /// The folder from which files are named, if the user named this one from there.
    base: Option<PathBuf>,
}

impl Kustomization {
    /// The names that its file may have.
    pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

    /// The one in a folder, or at a URL of Kustomize's. Nothing is run.
    pub fn at(folder: &Path) -> Result<Kustomization, Error> {
        let base = std::env::current_dir().and_then(dunce::canonicalize).ok().filter(|_| folder.is_relative());
        if survey::is_remote(&folder.to_string_lossy(), folder.exists()) {
            return Ok(Kustomization { given: folder.to_owned(), root: None, base });
        }
        let root = dunce::canonicalize(folder).map_err(|cause| super::files::unreadable(folder, &cause))?;
        if !root.is_dir() {
            let error = Error::new(format!("{folder:?} is a file, and a kustomization is named by its folder"));
            return Err(error.with_hint("give the folder to -k, or the file to -f"));
        }
        if file_in(&root).is_none() {
            let error = Error::new(format!("there is no kustomization.yaml in {folder:?}"));
            return Err(error.with_hint("-f reads a folder of plain manifests"));
        }
        Ok(Kustomization { given: folder.to_owned(), root: Some(root), base })
    }

    /// What a build would read, fetch and run. This only reads files.
    pub fn survey(&self) -> Survey {
        Survey::of(self)
    }

    /// Builds it, as `kubectl apply -k` does: remote bases are fetched, and no plug-in or Helm is run.
    /// A [`Place`](crate::Place) in the result is one in the resource, patch or kustomization that wrote the field.
    pub fn build(&self) -> Result<Arc<Source>, Error> {
        let Printed { output, remarks } = build(&self.given, &format!("{:?}", self.given))?;
        let name = format!("{} (built)", self.given.display());
        Ok(Source::printed(name, output, remarks, pairing::locator(Origins::of(self.clone()))))
    }

    /// Whether it is at a URL.
    pub(super) fn is_remote(&self) -> bool {
        self.root.is_none()
    }

    /// How the user would name an absolute path.
    fn shown(&self, path: &Path) -> PathBuf {
        self.base.as_ref().map_or_else(|| cleaned(path), |base| relative(base, &cleaned(path)))
    }

    fn read(&self, path: &Path) -> Result<Arc<Source>, Error> {
        Source::read(&self.shown(path))
    }
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    Kustomization::FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// `name` stands for the folder in an error.
pub(super) fn build(folder: &Path, name: &str) -> Result<Printed, Error> {
    let failure = format!("cannot build the kustomization {name}");
    for (program, verb) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        if let Some(printed) = program::run(Command::new(program).args([verb, "--"]).arg(folder), &failure)? {
            return Ok(printed);
        }
    }
    let error = Error::of(ErrorKind::Unreachable, format!("{failure}: neither kustomize nor kubectl is on the PATH"));
    Err(error.with_hint("install one of them; kmend has no Kustomize of its own"))
}
