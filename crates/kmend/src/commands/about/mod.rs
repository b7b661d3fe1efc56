//! version, completions and man pages.

use clap::{CommandFactory, Subcommand};
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;

#[derive(Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run<Cli: CommandFactory>(self, _context: &Context) -> Result<Exit, Error> {
        match self {}
    }
}
