//! The commands that only look.

mod api_resources;
mod explain;
mod get;
mod watch;

use clap::Subcommand;
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    Get(Box<get::Get>),
    Explain(explain::Explain),
    ApiResources(api_resources::ApiResources),
    /// List the API groups and versions that the target serves
    #[command(after_help = "Examples:\n  kmend api-versions")]
    ApiVersions,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Command::Get(command) => command.run(context),
            Command::Explain(command) => command.run(context),
            Command::ApiResources(command) => command.run(context),
            Command::ApiVersions => api_resources::versions(context),
        }?;
        Ok(Exit::Success)
    }
}
