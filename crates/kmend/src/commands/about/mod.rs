//! What kmend says of itself: its version, completions and man pages, and what it lacks.

mod lacking;
mod version;

use std::path::PathBuf;

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use kmend_client::Error;

pub(crate) use self::lacking::lacking;
use crate::context::Context;
use crate::exit::Exit;

const COMPLETION_EXAMPLES: &str = "\
Examples:
  source <(kmend completion bash)
  kmend completion zsh > \"${fpath[1]}/_kmend\"
  kmend completion fish > ~/.config/fish/completions/kmend.fish";

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    Version(version::Version),
    /// Print the script that completes kmend's commands and flags in a shell
    #[command(alias = "completions", after_help = COMPLETION_EXAMPLES)]
    Completion {
        /// The shell
        shell: Shell,
    },
    /// Write a man page for each command
    #[command(after_help = "Examples:\n  kmend man ~/.local/share/man/man1 && man kmend-apply")]
    Man {
        /// Where to write them. It is made if need be
        folder: PathBuf,
    },
}

impl Command {
    pub(crate) fn run<Cli: CommandFactory>(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Command::Version(command) => command.run(context)?,
            Command::Completion { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "kmend", &mut script);
                context.console.print(&String::from_utf8_lossy(&script));
            }
            Command::Man { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
                .map_err(|cause| Error::new(format!("cannot write man pages into {folder:?}: {cause}")))?,
        }
        Ok(Exit::Success)
    }
}
