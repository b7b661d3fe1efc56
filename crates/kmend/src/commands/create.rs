//! `kmend create`.

use clap::{Arg, Args};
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
#[command(after_help = EXAMPLES, mut_args = also_before_a_kind)]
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

/// Lets the flags that `create KIND` has too stand before the kind, as in `create --dry-run=client namespace shop`.
fn also_before_a_kind(arg: Arg) -> Arg {
    let is_shared = !matches!(arg.get_id().as_str(), "paths" | "recursive" | "labels");
    arg.global(is_shared)
}

impl Create {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if let Some(kind) = self.kind {
            if !self.files.paths.is_empty() {
                return Err(Error::new("objects are created either from -f or from a kind and its flags, not both"));
            }
            return kind.run(context);
        }
        let mut selection = self.files.required()?;
        selection.labels = self.selector.labels;
        let mut options = create::Options::default();
        options.write = self.validate.of(self.write.options());
        options.save_config = self.save_config;
        let mut printer = self.output.printer(context.console, options.write.dry_run)?;
        printer.report(context.with_session(|session| create::create(&session, &selection, &options))?);
        Ok(Exit::Success)
    }
}
