//! `--show-secrets`.

use clap::Args;
use kmend_client::advice::Secrets;

#[derive(Args)]
pub(super) struct SecretsFlag {
    /// Show the values of Secrets instead of ***
    #[arg(long)]
    show_secrets: bool,
}

impl SecretsFlag {
    pub(super) fn secrets(&self) -> Secrets {
        if self.show_secrets { Secrets::Shown } else { Secrets::Masked }
    }
}
