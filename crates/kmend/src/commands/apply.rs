//! `kmend apply`.

use clap::Args;
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;

/// Create objects from files, or bring them up to date
#[derive(Args)]
pub(crate) struct Apply {}

impl Apply {
    pub(crate) fn run(self, _context: &Context) -> Result<Exit, Error> {
        Err(Error::new("apply is not built yet"))
    }
}
