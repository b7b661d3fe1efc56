//! The flags that all writes share.

use clap::Args;
use kmend_client::{DryRun, Error, Validation, WriteOptions};

use crate::context::Context;
use crate::syntax::boolean;

/// `--dry-run`.
#[derive(Args)]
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
#[derive(Args)]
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

    /// Refuses what cannot go with `--local`, and warns of what then does nothing.
    pub(crate) fn check_local(&self, context: &Context) -> Result<(), Error> {
        context.without_namespace("with --local");
        context.console.warn_of_idle("with --local", &[("--field-manager", self.field_manager.is_some())]);
        match self.dry_run() {
            DryRun::Server => Err(Error::new("--local asks no server, so it cannot be used with --dry-run=server")),
            _ => Ok(()),
        }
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
    validate: Validation,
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
