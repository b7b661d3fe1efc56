//! `kmend run`.

use clap::Args;
use kmend_client::imperative::{self, PodSpec};
use kmend_client::{DryRun, Error};

use super::creation::{Creation, Overrides};
use crate::context::Context;

const EXAMPLES: &str = "\
kmend creates the Pod, and attaches to nothing. On the local store, nothing runs it.

Examples:
  kmend run web --image=nginx:1.27 --port=80 --env=MODE=fast
  kmend run once --image=busybox:1.36 --restart=Never --command -- sleep 60
  kmend run web --image=nginx:1.27 --overrides='{\"spec\":{\"hostNetwork\":true}}' --dry-run=server -o yaml";

/// Create a Pod of one image
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Run {
    /// The name of the Pod, and of its container
    name: String,

    /// The container's arguments, after --
    #[arg(value_name = "ARGUMENTS")]
    words: Vec<String>,

    /// The container's image
    #[arg(long)]
    image: String,

    /// Take the arguments as the container's command
    #[arg(long)]
    command: bool,

    /// A variable of the container. May be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,

    /// The container's port
    #[arg(long, allow_negative_numbers = true)]
    port: Option<i32>,

    /// Also create a Service for that port
    #[arg(long, requires = "port")]
    expose: bool,

    /// When the image is pulled
    #[arg(long, value_name = "POLICY", value_parser = ["Always", "IfNotPresent", "Never"])]
    image_pull_policy: Option<String>,

    /// When the container is started again
    #[arg(long, value_name = "POLICY", value_parser = ["Always", "OnFailure", "Never"], default_value = "Always")]
    restart: String,

    /// Make the container privileged
    #[arg(long)]
    privileged: bool,

    /// The Pod's labels [default: run=NAME]
    #[arg(short, long, value_name = "KEY=VALUE,…")]
    labels: Option<String>,

    /// An annotation of the Pod. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    annotations: Vec<String>,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    creation: Creation,
}

impl Run {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let (mut printer, options) = (self.creation.printer(context.console)?, self.creation.options());
        let mut pod = PodSpec::default();
        (pod.name, pod.image, pod.words, pod.is_command) = (self.name, self.image, self.words, self.command);
        (pod.env, pod.port, pod.privileged, pod.restart_policy) = (self.env, self.port, self.privileged, self.restart);
        (pod.labels, pod.annotations) = (self.labels.unwrap_or_default(), self.annotations);
        pod.pull_policy = self.image_pull_policy.unwrap_or_default();
        (pod.overrides, pod.expose) = (self.overrides.patch()?, self.expose);
        let results = context.with_session(|session| imperative::run(&session, &pod, &options))?;
        // kubectl parts the two by a line of its own, beside that of its YAML printer.
        let are_parted =
            options.write.dry_run == DryRun::Client && self.creation.output.format.as_deref() == Some("yaml");
        for (at, result) in results.into_iter().enumerate() {
            if at > 0 && are_parted {
                context.console.line("---");
            }
            printer.report([result]);
        }
        Ok(())
    }
}
