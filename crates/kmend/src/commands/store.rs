//! `kmend store`.

use clap::Subcommand;
use kmend_api::{Api, StoreError};
use kmend_client::Error;

use crate::context::Context;
use crate::exit::Exit;
use crate::prose::counted;

const EXAMPLES: &str = "\
Examples:
  kmend store upgrade                              To the newest release
  kmend store upgrade --kubernetes-version 1.35";

/// Look after the local store
#[derive(Subcommand)]
#[command(defer = true, after_help = EXAMPLES)]
pub(crate) enum Store {
    /// Move the store to a newer Kubernetes release. It cannot move back
    #[command(after_help = EXAMPLES)]
    Upgrade,
}

impl Store {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if context.names_a_cluster() || context.impersonates() {
            return Err(Error::new(
                "store upgrade works on the local store, and takes no --kubeconfig, --context or --as",
            ));
        }
        context.without_namespace("with store upgrade");
        let (folder, to) = (context.store_folder()?, context.release()?);
        if !Api::has_store(&folder) {
            return Err(Error::new(format!("there is no store in {}", folder.display())).with_hint(
                "a new one is made for the newest release, or for the one that --kubernetes-version names",
            ));
        }
        let done = Api::upgrade_store(&folder, to).map_err(|error| match error {
            StoreError::OtherRelease { .. } => Error::new(error).with_hint("a store cannot move back; make a new one"),
            _ => Error::new(error),
        })?;
        context.console.line(&match done.from.version() == to.version() {
            true => format!("The store is of Kubernetes {to} already."),
            false => format!(
                "The store has moved from Kubernetes {} to {to}, which changed {}.",
                done.from,
                counted(done.changed, "object")
            ),
        });
        Ok(Exit::Success)
    }
}
