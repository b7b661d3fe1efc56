//! Some or all of a git tree, written into a temporary folder.
//!
//! git itself writes the files, from an index of its own, so line ends and filters are as in the work tree, nothing
//! is left out for `export-ignore`, and the user's index and work tree are not touched.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::error::Error;
use crate::input::program;

pub(super) struct Checkout {
    /// The top of the work tree.
    top: PathBuf,
    is_submodule: bool,
    /// Holds the index.
    scratch: TempDir,
    /// Where the top of the tree is written.
    pub(super) folder: PathBuf,
    /// What has not been written yet, by its path.
    waiting: BTreeMap<Vec<u8>, Entry>,
}

#[derive(PartialEq)]
enum Entry {
    File,
    Link,
    /// With its commit.
    Submodule(String),
}

/// Runs git, and gives what it prints.
pub(super) fn git(command: &mut Command, failure: &str) -> Result<Vec<u8>, Error> {
    let printed = program::run(command, failure)?;
    printed.map(|printed| printed.output).ok_or_else(|| Error::new(format!("{failure}: git is not on the PATH")))
}

impl Checkout {
    /// Writes nothing yet. `within` is the folder for a submodule.
    pub(super) fn of(top: &Path, tree: &str, within: Option<PathBuf>) -> Result<Checkout, Error> {
        let scratch = tempfile::tempdir().map_err(unwritable)?;
        let name = Path::new("tree").join(top.file_name().unwrap_or_default());
        let (is_submodule, own) =
            (within.is_some(), dunce::canonicalize(scratch.path()).map_err(unwritable)?.join(name));
        let (top, folder) = (top.to_owned(), within.unwrap_or(own));
        fs::create_dir_all(&folder).map_err(unwritable)?;
        let mut checkout = Checkout { top, is_submodule, scratch, folder, waiting: BTreeMap::new() };
        let failure = format!("cannot read the tree {tree} of {:?}", checkout.top);
        git(checkout.git().args(["read-tree", tree]), &failure)?;
        let listing = git(checkout.git().args(["ls-files", "--stage", "-z"]), &failure)?;
        for line in listing.split(|&byte| byte == 0) {
            let Some(tab) = line.iter().position(|&byte| byte == b'\t') else { continue };
            let entry = match String::from_utf8_lossy(&line[..tab]).split(' ').collect::<Vec<_>>()[..] {
                ["120000", ..] => Entry::Link,
                ["160000", commit, ..] => Entry::Submodule(commit.to_owned()),
                _ => Entry::File,
            };
            checkout.waiting.insert(line[tab + 1..].to_vec(), entry);
        }
        Ok(checkout)
    }

    fn git(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.top).env("GIT_INDEX_FILE", self.scratch.path().join("index"));
        // None of these may see, or keep a part of, an index that is not the user's.
        for setting in ["splitIndex=false", "fsmonitor=", "sparseCheckout=false", "hooksPath=/dev/null"] {
            command.args(["-c", &format!("core.{setting}")]);
        }
        if self.is_submodule {
            command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        }
        command
    }

    /// Writes what lies at or under these paths of [`Checkout::folder`]. Gives whether any of that is new.
    pub(super) fn write<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<bool, Error> {
        let mut due = BTreeMap::new();
        for path in paths.into_iter().filter_map(|path| path.strip_prefix(&self.folder).ok()) {
            let mut name = Vec::new();
            for part in path {
                name.extend(part.as_encoded_bytes());
                due.extend(self.waiting.remove_entry(&name));
                name.push(b'/');
            }
            let under = self.waiting.range(name.clone()..).take_while(|(own, _)| own.starts_with(&name));
            let under: Vec<_> = under.map(|(own, _)| own.clone()).collect();
            due.extend(under.iter().filter_map(|own| self.waiting.remove_entry(own)));
        }
        // A link may lead anywhere.
        if due.values().any(|entry| *entry == Entry::Link) {
            due.append(&mut self.waiting);
        }
        if due.is_empty() {
            return Ok(false);
        }
        let (list, mut prefix) = (self.scratch.path().join("list"), std::ffi::OsString::from("--prefix="));
        fs::write(&list, due.keys().flat_map(|name| name.iter().copied().chain([0])).collect::<Vec<_>>())
            .map_err(unwritable)?;
        prefix.push(self.folder.join(""));
        let mut command = self.git();
        command.args(["checkout-index", "--force", "-z"]).arg(prefix).arg("--stdin");
        git(command.stdin(File::open(&list).map_err(unwritable)?), "cannot check the old files out")?;
        for (name, entry) in due {
            let name = String::from_utf8_lossy(&name).into_owned();
            // One that was never cloned is empty in the work tree too.
            if let Entry::Submodule(commit) = entry
                && self.top.join(&name).join(".git").exists()
            {
                let inner = Checkout::of(&self.top.join(&name), &commit, Some(self.folder.join(&name)));
                inner.map_err(|error| error.with_hint("fetch the submodule's history"))?.write_all()?;
            }
        }
        Ok(true)
    }

    pub(super) fn write_all(&mut self) -> Result<bool, Error> {
        self.write([&self.folder.clone()])
    }
}

pub(super) fn unwritable(cause: std::io::Error) -> Error {
    Error::new(format!("cannot write the old files into a temporary folder: {cause}"))
}
