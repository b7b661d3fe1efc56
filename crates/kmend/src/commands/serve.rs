//! `kmend serve`.

use clap::Args;
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;

/// Run an API server for tests
#[derive(Args)]
pub(crate) struct Serve {}

impl Serve {
    pub(crate) fn run(self, _context: &Context) -> Result<Exit, Error> {
        Err(Error::new("serve is not built yet"))
    }
}
