//! The YAML and JSON files of a folder, without what git or the settings leave out.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::settings::Settings;
use crate::error::Error;
use crate::input::kustomize::Kustomization;
use crate::source::Source;

/// A file that is yet to be read.
pub(super) struct Entry {
    pub path: PathBuf,
    /// Its one name: see [`real`].
    pub real: PathBuf,
    /// Whether the user named the file itself, rather than a folder.
    pub is_named: bool,
}

impl Entry {
    fn new(path: PathBuf, is_named: bool) -> Entry {
        Entry { real: real(&path), path, is_named }
    }

    pub(super) fn is_kustomization(&self) -> bool {
        self.path.file_name().is_some_and(is_of_kustomize)
    }

    /// Whether it is one of a Helm chart's templates. Some of those are sound YAML even before they are rendered.
    pub(super) fn is_in_a_chart(&self) -> bool {
        let is_of_a_chart = |folder: &Path| folder.with_file_name("Chart.yaml").is_file();
        self.real.ancestors().any(|folder| folder.ends_with("templates") && is_of_a_chart(folder))
    }
}

fn is_of_kustomize(name: &OsStr) -> bool {
    Kustomization::FILE_NAMES.iter().any(|known| name == *known)
}

/// The folder of a file, which is `.` for a bare name.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file's absolute path, with no link among its folders. A link to a file is a file of the folder that it is in.
pub(super) fn real(path: &Path) -> PathBuf {
    let within = || Some(dunce::canonicalize(folder_of(path)).ok()?.join(path.file_name()?));
    within().or_else(|| dunce::canonicalize(path).ok()).unwrap_or_else(|| path.to_owned())
}

/// What a path names, in order of name. With `settings`, their exclusions and git's hold within folders.
pub(super) fn list(
    path: &Path,
    recursive: bool,
    settings: Option<&Settings>,
    errors: &mut Vec<Error>,
) -> Result<Vec<Entry>, Error> {
    if path.is_dir() {
        return Ok(walk(path, recursive, settings, errors));
    }
    if path.exists() {
        return Ok(vec![Entry::new(path.to_owned(), true)]);
    }
    let matches = path.to_str().and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten();
    let matches: Vec<PathBuf> = matches.filter(|found| found.exists()).collect();
    if matches.is_empty() {
        Source::read(path)?;
    }
    let lists: Result<Vec<_>, _> = matches.iter().map(|found| list(found, recursive, settings, errors)).collect();
    Ok(lists?.into_iter().flatten().collect())
}

fn walk(folder: &Path, recursive: bool, settings: Option<&Settings>, errors: &mut Vec<Error>) -> Vec<Entry> {
    let is_in_git =
        dunce::canonicalize(folder).is_ok_and(|real| real.ancestors().any(|above| above.join(".git").exists()));
    let mut walk = WalkBuilder::new(folder);
    // Only the repository's own .gitignore files count, so that every machine checks the same files.
    walk.standard_filters(false).git_ignore(settings.is_some()).require_git(is_in_git).parents(is_in_git);
    walk.max_depth((!recursive).then_some(1)).sort_by_file_name(OsStr::cmp);
    let settings = settings.cloned().unwrap_or_default();
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|ty| ty.is_dir());
    walk.filter_entry(move |entry| entry.file_name() != ".git" && !settings.excludes(entry.path(), is_folder(entry)));

    let mut entries = Vec::new();
    for found in walk.build() {
        match found {
            Ok(found) if found.depth() > 0 && !is_folder(&found) => {
                let has_ending = |ending: &&str| found.file_name().as_encoded_bytes().ends_with(ending.as_bytes());
                if [".json", ".yaml", ".yml"].iter().any(has_ending) || is_of_kustomize(found.file_name()) {
                    entries.push(Entry::new(found.into_path(), false));
                }
            }
            Err(cause) if cause.is_io() => errors.push(Error::new(format!("cannot read {cause}"))),
            // A line of a .gitignore that is no pattern matches nothing, as with git.
            _ => {}
        }
    }
    entries
}
