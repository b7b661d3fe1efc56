//! `kmend taint`, `kmend cordon` and `kmend uncordon`.

use clap::Args;
use kmend_client::imperative::{self, Taints};
use kmend_client::{DryRun, Error, ErrorKind};

use crate::context::Context;
use crate::flags::{DryRunFlag, Selector, Validate, Write};
use crate::printer::{Output, Printer};

const TAINT_EXAMPLES: &str = "\
Examples:
  kmend taint nodes worker-1 gpu=yes:NoSchedule
  kmend taint nodes -l pool=spot spot:PreferNoSchedule old-
  kmend taint nodes worker-1 gpu:NoSchedule-";

/// Add, change or remove the taints of nodes
#[derive(Args)]
#[command(after_help = TAINT_EXAMPLES)]
pub(crate) struct Taint {
    /// nodes NAME…; then KEY[=VALUE]:EFFECT to add a taint, or KEY[:EFFECT]- to remove one
    #[arg(value_name = "NODES AND TAINTS")]
    words: Vec<String>,

    #[command(flatten)]
    selector: Selector,

    /// Every node
    #[arg(long)]
    all: bool,

    /// Let a taint that is there already get another value
    #[arg(long)]
    overwrite: bool,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    validate: Validate,

    #[command(flatten)]
    output: Output,
}

impl Taint {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let (objects, taints) = Taints::split_arguments(&self.words)?;
        let mut taints = Taints::parse(taints)?;
        taints.overwrite = self.overwrite;
        let mut selection = self.selector.of(imperative::nodes(&[]));
        selection.all = self.all;
        let ty = match (objects, selection.all, selection.has_selector()) {
            (_, true, true) => return Err(Error::new("--all cannot be used with --selector")),
            ([], ..) | ([_], false, false) => {
                return Err(
                    Error::new("no node is named").with_hint("give nodes NAME, nodes -l SELECTOR or nodes --all")
                );
            }
            ([ty, names @ ..], false, false) => {
                selection = imperative::nodes(names);
                ty
            }
            ([ty, names @ ..], ..) => {
                context.console.warn_of_idle("with --all or --selector", &[("a node's name", !names.is_empty())]);
                ty
            }
        };
        let options = self.validate.of(self.write.options());
        // kubectl does not say here that a run was dry, and on the client it prints no Go struct.
        let printer = self.output.printer(context.console, DryRun::None)?.unseparated();
        let mut printer = if options.dry_run == DryRun::Client { printer } else { printer.typed() };
        printer.report(context.with_session(|session| {
            Taints::check_type(&*session.resource_named(ty)?)?;
            imperative::taint(&session, &selection, &taints, &options)
        })?);
        Ok(())
    }
}

/// Mark nodes as unschedulable
#[derive(Args)]
#[command(after_help = "Examples:\n  kmend cordon worker-1\n  kmend cordon -l pool=spot")]
pub(crate) struct Cordon {
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

/// Mark nodes as schedulable
#[derive(Args)]
#[command(after_help = "Examples:\n  kmend uncordon worker-1\n  kmend uncordon -l pool=spot")]
pub(crate) struct Uncordon {
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

#[derive(Args)]
pub(super) struct Nodes {
    /// The nodes' names
    #[arg(value_name = "NODE")]
    names: Vec<String>,

    #[command(flatten)]
    selector: Selector,

    #[command(flatten)]
    dry_run: DryRunFlag,
}

impl Nodes {
    pub(super) fn cordon(self, unschedulable: bool, context: &Context) -> Result<(), Error> {
        let (selection, dry_run) = (self.selector.of(imperative::nodes(&self.names)), self.dry_run.dry_run);
        if self.names.is_empty() && !selection.has_selector() {
            return Err(Error::new("no node is named").with_hint("give its name, or -l SELECTOR"));
        }
        let mut printer = Printer::of_actions(context.console, dry_run);
        for result in
            context.with_session(|session| imperative::cordon(&session, &selection, unschedulable, dry_run))?
        {
            match result {
                // kubectl shows a refused patch, and still exits with 0 (case access/cordon-without-the-right).
                Err(error) if error.kind() == ErrorKind::Refused => context.console.error_to_mend(&error),
                result => printer.report([result]),
            }
        }
        Ok(())
    }
}
