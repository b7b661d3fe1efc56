//! The flags that name files, and the reading of those.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use kmend_client::{Error, Selection, Source};

/// `-f` and `-R`.
#[derive(Args)]
pub(crate) struct Files {
    /// A file, a folder, or - for standard input. May be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", value_delimiter = ',')]
    pub(crate) paths: Vec<PathBuf>,

    /// Also read the folders within a folder
    #[arg(short = 'R', long)]
    pub(crate) recursive: bool,
}

impl Files {
    /// Reads the files, if there are any. Add arguments and selectors to what this gives.
    pub(crate) fn selection(&self) -> Result<Selection, Error> {
        let mut selection = Selection::default();
        if self.paths.iter().filter(|path| *path == Path::new("-")).count() > 1 {
            return Err(Error::new("standard input can be read only once"));
        }
        for path in &self.paths {
            if path == Path::new("-") {
                selection.sources.push(read(path));
            } else {
                selection.sources.extend(Source::find(path, self.recursive)?);
            }
            if selection.sources.is_empty() {
                let error = Error::new(format!("there is no .json, .yaml or .yml file in {path:?}"));
                return Err(if self.recursive {
                    error
                } else {
                    error.with_hint("-R also reads the folders within it")
                });
            }
        }
        Ok(selection)
    }

    /// As [`Files::selection`], for a command that cannot do without `-f`.
    pub(crate) fn required(&self) -> Result<Selection, Error> {
        if self.paths.is_empty() {
            return Err(Error::new("no file is given").with_hint("give -f FILE, -f FOLDER, or -f - for standard input"));
        }
        self.selection()
    }

    /// Whether this or `arguments` names a single file or object. What is found otherwise is a list, however short.
    pub(crate) fn names_one(&self, arguments: &[String]) -> bool {
        match (&self.paths[..], arguments) {
            ([path], _) => path != Path::new("-") && !path.is_dir(),
            (_, [pair]) => pair.contains('/'),
            (_, [ty, _]) => !ty.contains(['/', ',']) && ty != "all",
            _ => false,
        }
    }
}

/// Reads one file, or standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<Arc<Source>, Error> {
    if path != Path::new("-") {
        return Source::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|cause| Error::new(format!("cannot read standard input: {cause}")))?;
    Ok(Source::new("STDIN", bytes))
}
