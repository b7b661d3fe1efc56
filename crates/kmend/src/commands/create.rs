//! `kmend create`.

use clap::Args;
use kmend_client::Error;

use super::imperative::CreateKind;
use crate::context::Context;
use crate::exit::Exit;

/// Create objects from files, or one from flags
#[derive(Args)]
pub(crate) struct Create {
    #[command(subcommand)]
    kind: Option<CreateKind>,
}

impl Create {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self.kind {
            Some(kind) => kind.run(context),
            None => Err(Error::new("create -f is not built yet")),
        }
    }
}
