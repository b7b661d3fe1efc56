//! `kmend set`.

use clap::{Args, Subcommand};
use kmend_client::Error;
use kmend_client::imperative::{self, Images};

use super::targets::Targets;
use crate::context::Context;
use crate::flags::Write;
use crate::printer::Output;

const EXAMPLES: &str = "\
Examples:
  kmend set image deployment/web app=shop/web:2 log=tail:2
  kmend set image deployments,cronjobs -l team=shop '*=shop/base:7'
  kmend set image --local -f web.yaml app=shop/web:2 -o yaml";

/// Change one setting of a workload
#[derive(Subcommand)]
#[command(after_help = EXAMPLES)]
pub(crate) enum Set {
    Image(Image),
}

/// Change the images of a Pod's or a workload's containers
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Image {
    /// The objects as TYPE NAME… or TYPE/NAME…; then CONTAINER=IMAGE, where * is every container
    #[arg(value_name = "OBJECTS AND IMAGES")]
    words: Vec<String>,

    #[command(flatten)]
    targets: Targets,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    output: Output,
}

impl Set {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let Set::Image(Image { words, targets, write, output }) = self;
        let (objects, images) = imperative::split_arguments(&words)?;
        let (images, options) = (Images::parse(images)?, write.options());
        let mut printer = output.printer(context.console, options.dry_run)?.typed();
        let selection = targets.selection(context, objects, &write)?;
        printer.report(match targets.local {
            true => images.local(&selection)?,
            false => context.with_session(|session| imperative::set_image(&session, &selection, &images, &options))?,
        });
        Ok(())
    }
}
