//! `kmend create`.

use clap::Args;
use kmend_client::{Error, create};

use super::imperative::CreateKind;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{Files, Selector, Validate, Write};
use crate::printer::Output;

const EXAMPLES: &str = "\
Examples:
  kmend create -f web.yaml
  kmend create -f job.yaml --dry-run=server -o yaml
  kmend create namespace shop";

/// Create objects from files, or one from flags
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Create {
    #[command(subcommand)]
    kind: Option<CreateKind>,

    #[command(flatten)]
    files: Files,

    #[command(flatten)]
    selector: Selector,

    /// Record each object in its last-applied annotation, for a later apply
    #[arg(long)]
    save_config: bool,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    validate: Validate,

    #[command(flatten)]
    output: Output,
}

impl Create {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if let Some(kind) = self.kind {
            return kind.run(context);
        }
        let selection = self.selector.of(context.console.checked(self.files.required()?));
        let mut options = create::Options::default();
        options.write = self.validate.of(self.write.options());
        options.save_config = self.save_config;
        let mut printer = self.output.printer(context.console, options.write.dry_run)?;
        printer.report(context.with_session(|session| create::create(&session, &selection, &options))?);
        Ok(Exit::Success)
    }
}
