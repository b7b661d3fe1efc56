//! get, explain and api-resources.

use clap::Subcommand;
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;

#[derive(Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _context: &Context) -> Result<Exit, Error> {
        match self {}
    }
}
