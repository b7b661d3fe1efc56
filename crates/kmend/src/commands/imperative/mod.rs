//! The commands that take their objects and changes from flags.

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

#[derive(Subcommand)]
pub(crate) enum CreateKind {}

impl CreateKind {
    pub(crate) fn run(self, _context: &Context) -> Result<Exit, Error> {
        match self {}
    }
}
