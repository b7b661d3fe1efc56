//! `kmend set`.

use clap::{Args, Subcommand};
use kmend_client::Error;
use kmend_client::imperative::{self, Images, Resources, Setting};

use super::env::Env;
use super::setting::{Containers, Workloads};
use super::targets::Targets;
use crate::context::Context;
use crate::flags::Write;
use crate::printer::Output;

const EXAMPLES: &str = "\
Examples:
  kmend set image deployment/web app=shop/web:2 log=tail:2
  kmend set image deployments,cronjobs -l team=shop '*=shop/base:7'
  kmend set image --local -f web.yaml app=shop/web:2 -o yaml";

const RESOURCES_EXAMPLES: &str = "\
Examples:
  kmend set resources deployment/web --requests=cpu=100m,memory=256Mi --limits=memory=512Mi
  kmend set resources --local -f web.yaml -c app --limits=cpu=1 -o yaml";

const ACCOUNT_EXAMPLES: &str = "\
Examples:
  kmend set serviceaccount deployment/web robot
  kmend set sa --local -f web.yaml robot -o yaml";

const SET_EXAMPLES: &str = "\
Examples:
  kmend set image deployment/web app=shop/web:2
  kmend set env deployment/web MODE=fast DEBUG-
  kmend set resources deployment/web --limits=memory=512Mi
  kmend set serviceaccount deployment/web robot";

/// Change one setting of a workload
#[derive(Subcommand)]
#[command(defer = true, after_help = SET_EXAMPLES)]
pub(crate) enum Set {
    Image(Image),
    Env(Env),
    Resources(Amounts),
    #[command(visible_alias = "sa")]
    Serviceaccount(Account),
}

/// Set the requests and limits of a Pod's or a workload's containers
#[derive(Args)]
#[command(after_help = RESOURCES_EXAMPLES)]
pub(crate) struct Amounts {
    /// TYPE NAME…, or TYPE/NAME…
    #[arg(value_name = "OBJECTS")]
    objects: Vec<String>,

    #[command(flatten)]
    containers: Containers,

    /// The limits to set, such as cpu=500m,memory=1Gi. The others stay
    #[arg(long, value_name = "AMOUNTS")]
    limits: Option<String>,

    /// The requests to set, such as cpu=100m,memory=256Mi. The others stay
    #[arg(long, value_name = "AMOUNTS")]
    requests: Option<String>,

    #[command(flatten)]
    workloads: Workloads,
}

/// Set the ServiceAccount of a workload's Pods
#[derive(Args)]
#[command(after_help = ACCOUNT_EXAMPLES)]
pub(crate) struct Account {
    /// The objects as TYPE NAME… or TYPE/NAME…; then the ServiceAccount's name
    #[arg(value_name = "OBJECTS AND ACCOUNT")]
    words: Vec<String>,

    #[command(flatten)]
    workloads: Workloads,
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
        match self {
            Set::Image(command) => command.run(context),
            Set::Env(command) => command.run(context),
            Set::Resources(Amounts { objects, containers, limits, requests, workloads }) => {
                let mut resources = Resources::parse(&limits.unwrap_or_default(), &requests.unwrap_or_default())?;
                resources.containers = containers.pattern;
                if workloads.targets.local && !objects.is_empty() {
                    return Err(Error::new("--local works on files, and takes no resource or name"));
                }
                workloads.run(context, &workloads.selection(context, &objects)?, &Setting::Resources(resources))
            }
            Set::Serviceaccount(Account { words, workloads }) => {
                let missing = || Error::new("no ServiceAccount is named").with_hint("give its name after the objects");
                let (name, objects) = words.split_last().ok_or_else(missing)?;
                workloads.run(context, &workloads.selection(context, objects)?, &Setting::ServiceAccount(name.clone()))
            }
        }
    }
}

impl Image {
    fn run(self, context: &Context) -> Result<(), Error> {
        let Image { words, targets, write, output } = self;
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
