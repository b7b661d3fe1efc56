//! `--show-secrets`.

use clap::Args;
use kmend_client::advice::Options;

#[derive(Args)]
pub(super) struct SecretsFlag {
    /// Show the values of Secrets instead of ***
    #[arg(long)]
    show_secrets: bool,
}

impl SecretsFlag {
    pub(super) fn options(&self) -> Options {
        let mut options = Options::default();
        options.show_secrets = self.show_secrets;
        options
    }
}
