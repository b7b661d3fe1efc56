//! The groups of flags that several commands take.

mod apply;
mod deletion;
mod scope;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use kmend_client::{DryRun, Error, Selection, Source, Validation, WriteOptions};

pub(crate) use self::apply::{ApplyFlags, MergeFlags};
pub(crate) use self::deletion::Deletion;
pub(crate) use self::scope::Scope;
use crate::syntax::boolean;

/// `-f` and `-R`.
#[derive(Args, Default)]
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

    /// The files, or the objects that `arguments` name.
    pub(crate) fn or_named(&self, arguments: Vec<String>) -> Result<Selection, Error> {
        let mut selection = self.selection()?;
        selection.arguments = arguments;
        Ok(selection)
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

/// `-l`.
#[derive(Args, Default)]
pub(crate) struct Selector {
    /// Only objects with these labels, such as app=web,tier!=cache
    #[arg(short = 'l', long = "selector", value_name = "SELECTOR")]
    pub(crate) labels: Option<String>,
}

/// `--dry-run`.
#[derive(Args, Default)]
pub(crate) struct DryRunFlag {
    /// Write nothing: `client` only shows what would be sent, `server` also has it defaulted and checked
    #[arg(long, value_name = "none|client|server", value_parser = dry_run)]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "none", default_missing_value = "client")]
    #[arg(hide_default_value = true)]
    pub(crate) dry_run: DryRun,
}

fn dry_run(text: &str) -> Result<DryRun, &'static str> {
    match (text, boolean(text)) {
        ("none", _) | (_, Ok(false)) => Ok(DryRun::None),
        ("client" | "unchanged", _) | (_, Ok(true)) => Ok(DryRun::Client),
        ("server", _) => Ok(DryRun::Server),
        _ => Err("must be none, client or server"),
    }
}

/// `--dry-run` and `--field-manager`.
#[derive(Args, Default)]
pub(crate) struct Write {
    #[command(flatten)]
    dry_run: DryRunFlag,

    /// Who comes to own the fields that are written [default: kubectl's name for this command]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,
}

impl Write {
    pub(crate) fn dry_run(&self) -> DryRun {
        self.dry_run.dry_run
    }

    pub(crate) fn options(&self) -> WriteOptions {
        let mut options = WriteOptions::default();
        options.field_manager.clone_from(&self.field_manager);
        options.dry_run = self.dry_run();
        options
    }
}

/// `--validate`.
#[derive(Args)]
pub(crate) struct Validate {
    /// What to do about unknown and duplicate fields: refuse the object, warn, or drop them in silence
    #[arg(long, value_name = "strict|warn|ignore", value_parser = validation)]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "strict", default_missing_value = "strict")]
    pub(crate) validate: Validation,
}

impl Validate {
    /// The options, with this level of validation.
    pub(crate) fn of(&self, mut options: WriteOptions) -> WriteOptions {
        options.validation = Some(self.validate);
        options
    }
}

fn validation(text: &str) -> Result<Validation, &'static str> {
    match (text, boolean(text)) {
        ("strict", _) | (_, Ok(true)) => Ok(Validation::Strict),
        ("warn", _) => Ok(Validation::Warn),
        ("ignore", _) | (_, Ok(false)) => Ok(Validation::Ignore),
        _ => Err("must be strict (or true), warn, or ignore (or false)"),
    }
}
