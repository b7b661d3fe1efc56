//! `kmend edit`.

use clap::Args;
use kmend_client::{Error, edit};

use crate::context::Context;
use crate::editor::Editing;
use crate::exit::Exit;

const EXAMPLES: &str = "\
The editor is $KUBE_EDITOR, $EDITOR or vi.

Examples:
  kmend edit deployment/web
  KUBE_EDITOR=nano kmend edit configmaps -o json --output-patch";

/// Change objects in an editor
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Edit {
    #[command(flatten)]
    editing: Editing,

    /// Print the patch that is sent
    #[arg(long)]
    output_patch: bool,

    /// Record the edited object in its last-applied annotation, for a later apply
    #[arg(long)]
    save_config: bool,

    /// Edit this subresource, such as status
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,
}

impl Edit {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let choose = |options: &mut edit::Options| {
            options.save_config = self.save_config;
            options.subresource = self.subresource.filter(|name| !name.is_empty());
        };
        self.editing.run(context, choose, self.output_patch)
    }
}
