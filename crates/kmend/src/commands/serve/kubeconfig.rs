//! The file that tells clients how to reach the server.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use kmend_client::Error;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

/// The name of the extension by which kmend knows its own file. A comment would not outlive `kubectl config`.
const MARK: &str = "kmend-serve";

pub(super) struct Destination {
    path: PathBuf,
    _temporary: Option<TempDir>,
}

impl Destination {
    /// The file that is asked for, if it may be written; or else one that goes when this is dropped.
    pub(super) fn new(asked: Option<&Path>) -> Result<Destination, Error> {
        let (path, temporary) = match asked {
            Some(path) => (path.to_owned(), None),
            None => {
                let folder = TempDir::with_prefix("kmend-serve-").map_err(|cause| {
                    Error::new(format!("cannot make a temporary folder for the kubeconfig: {cause}"))
                        .with_hint("give --write-kubeconfig FILE")
                })?;
                (folder.path().join("kubeconfig"), Some(folder))
            }
        };
        // A link stays a link, and the command may change its folder.
        let whole = dunce::canonicalize(&path).or_else(|_| path::absolute(&path));
        let destination =
            Destination { path: whole.map_err(|cause| unwritable(&path, &cause))?, _temporary: temporary };
        destination.check()?;
        Ok(destination)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The shell line that points clients at the file.
    pub(super) fn export_line(&self) -> String {
        format!("export KUBECONFIG='{}'", self.path.to_string_lossy().replace('\'', r"'\''"))
    }

    pub(super) fn write(&self, mut config: Value, namespace: &str) -> Result<(), Error> {
        config["contexts"][0]["context"]["namespace"] = namespace.into();
        let mark = json!({"name": MARK, "extension": {"version": env!("CARGO_PKG_VERSION")}});
        config["clusters"][0]["cluster"]["extensions"] = json!([mark]);
        self.check()?;
        self.replace(&kmend_manifest::to_yaml(&config)).map_err(|cause| unwritable(&self.path, &cause))
    }

    /// A new file takes the old one's place: it appears whole, and only its owner has ever been able to read it.
    fn replace(&self, text: &str) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::with_prefix_in(".kmend-", folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(&self.path)?;
        Ok(())
    }

    fn check(&self) -> Result<(), Error> {
        let (path, failed) = (&self.path, |cause| unwritable(&self.path, &cause));
        let trouble = match fs::metadata(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
            Err(cause) => return Err(failed(cause)),
            Ok(found) if !found.is_file() => "it is not a regular file",
            Ok(found) if found.len() == 0 || is_ours(&fs::read(path).map_err(failed)?) => return Ok(()),
            Ok(_) => "it holds something that kmend did not write",
        };
        Err(Error::new(format!("refusing to overwrite {path:?}: {trouble}"))
            .with_hint("give --write-kubeconfig a new or empty file"))
    }
}

/// Whether it has the mark, and no cluster or user has been added.
fn is_ours(content: &[u8]) -> bool {
    kmend_manifest::parse_plain(content).is_ok_and(|config| {
        let is_marked = config["clusters"][0]["cluster"]["extensions"][0]["name"] == MARK;
        is_marked && ["clusters", "users"].iter().all(|list| config[list].get(1).is_none())
    })
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot write the kubeconfig {path:?}: {cause}"))
}
