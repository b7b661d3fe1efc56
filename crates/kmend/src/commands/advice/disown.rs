//! `kmend disown`.

use clap::Args;
use kmend_client::advice::{self, Disowning};
use kmend_client::{Error, Selection};

use crate::context::Context;
use crate::exit::Exit;
use crate::flags::DryRunFlag;
use crate::printer::Output;

const EXAMPLES: &str = "\
Examples:
  kmend disown deployment/web spec.replicas
  kmend disown deployment/web 'containers[web].env[OLD]' --field-manager=ci";

/// Give up fields and keep their values, so that an apply may omit them
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Disown {
    /// The object
    #[arg(value_name = "TYPE/NAME")]
    object: String,

    /// The fields, as `plan` prints them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,

    /// Who gives them up. May be repeated [default: the managers of client-side and server-side apply]
    #[arg(long, value_name = "NAME")]
    field_manager: Vec<String>,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    output: Output,
}

impl Disown {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if !self.object.contains('/') {
            return Err(Error::new(format!("{:?} is not of the form TYPE/NAME", self.object)));
        }
        let (selection, mut what) = (Selection::named([self.object]), Disowning::default());
        (what.paths, what.managers, what.dry_run) = (self.paths, self.field_manager, self.dry_run.dry_run);
        let mut printer = self.output.printer(context.console, what.dry_run)?;
        printer.report(context.with_session(|session| advice::disown(&session, &selection, &what))?);
        Ok(Exit::Success)
    }
}
