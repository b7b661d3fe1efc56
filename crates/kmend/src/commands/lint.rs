//! `kmend lint`.

use clap::Args;
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;

/// Find what is wrong with manifests, with no store or cluster
#[derive(Args)]
pub(crate) struct Lint {}

impl Lint {
    pub(crate) fn run(self, _context: &Context) -> Result<Exit, Error> {
        Err(Error::new("lint is not built yet"))
    }
}
