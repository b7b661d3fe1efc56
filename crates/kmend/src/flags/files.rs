//! The flags that name files, and the reading of those.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use kmend_client::kustomize::Kustomization;
use kmend_client::{Error, Selection, Source};

use crate::console::Console;
use crate::remote::{Download, is_url};

/// `-f`, `-R`, `-k` and `--render`.
#[derive(Args, Default)]
pub(crate) struct Files {
    /// A file, a folder, a URL, or - for standard input. May be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", value_delimiter = ',')]
    pub(crate) paths: Vec<PathBuf>,

    /// Also read the folders within a folder
    #[arg(short = 'R', long)]
    pub(crate) recursive: bool,

    /// A folder with a kustomization.yaml, which your kustomize or kubectl builds
    #[arg(short = 'k', long, value_name = "DIR")]
    pub(crate) kustomize: Option<PathBuf>,

    /// A shell command that prints manifests, such as 'helm template web ./chart'. May be repeated
    #[arg(long, value_name = "COMMAND")]
    pub(crate) render: Vec<String>,
}

impl Files {
    /// Whether a program is to print some of the manifests.
    pub(crate) fn runs_a_program(&self) -> bool {
        self.kustomize.is_some() || !self.render.is_empty()
    }

    /// The flags, for a suggested command. There are none for standard input, or for a URL, which may hold a token.
    pub(super) fn naming(&self) -> Vec<String> {
        let flag = |name: &str, path: &PathBuf| {
            Some(format!("--{name}={}", path.to_str().filter(|path| *path != "-" && !path.contains("://"))?))
        };
        let paths = self.paths.iter().map(|path| flag("filename", path));
        let paths = paths.chain(self.kustomize.iter().map(|folder| flag("kustomize", folder)));
        let others = self.render.iter().map(|command| format!("--render={command}"));
        let others = others.chain(self.recursive.then(|| "-R".to_owned()));
        paths.chain(others.map(Some)).collect::<Option<_>>().unwrap_or_default()
    }

    /// Whether no flag names any manifests.
    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.runs_a_program()
    }

    /// Reads the files, if there are any. Add arguments and selectors to what this gives.
    pub(crate) fn selection(&self) -> Result<Selection, Error> {
        let mut selection = Selection::default();
        self.check([].iter())?;
        for path in &self.paths {
            selection.sources.extend(find(path, self.recursive)?);
            if selection.sources.is_empty() {
                return Err(Source::none_in(path, self.recursive));
            }
        }
        let built = self.kustomize.iter().map(|folder| Kustomization::at(folder)?.build());
        for source in built.chain(self.render.iter().map(|command| Source::render(command))) {
            let source = source?;
            source.remarks().iter().for_each(|remark| Console::new().note(remark));
            selection.sources.push(Ok(source));
        }
        Ok(selection)
    }

    /// As [`Files::selection`], for a command that cannot do without `-f`.
    pub(crate) fn required(&self) -> Result<Selection, Error> {
        self.check_given()?;
        self.selection()
    }

    pub(super) fn check_given(&self) -> Result<(), Error> {
        let hint = "give -f FILE, -f FOLDER, -f - for standard input, -k DIR or --render COMMAND";
        if self.is_empty() { Err(Error::new("no file is given").with_hint(hint)) } else { Ok(()) }
    }

    /// Refuses flags that do not go together, or with the `others` paths of the command.
    pub(super) fn check<'a>(&'a self, others: impl Iterator<Item = &'a PathBuf>) -> Result<(), Error> {
        if self.kustomize.is_some() && (self.recursive || !self.paths.is_empty()) {
            return Err(Error::new("-k cannot be used with -f or -R").with_hint("list the files in the kustomization"));
        }
        match self.paths.iter().chain(others).filter(|path| *path == Path::new("-")).count() {
            0 | 1 => Ok(()),
            _ => Err(Error::new("standard input can be read only once")),
        }
    }

    /// Whether this or `arguments` names a single file or object. What is found otherwise is a list, however short.
    pub(crate) fn names_one(&self, arguments: &[String]) -> bool {
        match (&self.paths[..], arguments) {
            _ if self.runs_a_program() => false,
            ([path], _) => path != Path::new("-") && !path.is_dir(),
            (_, [pair]) => pair.contains('/'),
            (_, [ty, _]) => !ty.contains(['/', ',']) && ty != "all",
            _ => false,
        }
    }
}

/// Reads what a value of `-f` names. A file that cannot be read or downloaded is an error in its place.
pub(super) fn find(path: &Path, recursive: bool) -> Result<Vec<Result<Arc<Source>, Error>>, Error> {
    match path {
        _ if path == Path::new("-") => Ok(vec![read(path)]),
        _ if is_url(path) => Ok(vec![Download::of(path)?.read()]),
        _ => Source::find(path, recursive),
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
