//! `kmend version`.

use clap::{Args, ValueEnum};
use kmend_api::Request;
use kmend_client::Error;
use kmend_schema::builtin;
use serde_json::json;

use crate::context::Context;

const OWN: &str = env!("CARGO_PKG_VERSION");

/// Print kmend's version, and the version of Kubernetes whose answers it gives
#[derive(Args)]
#[command(after_help = "Examples:\n  kmend version\n  kmend version --context prod -o json")]
pub(crate) struct Version {
    /// Do not ask a real cluster for its version too
    #[arg(long)]
    client: bool,

    /// How to print
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

impl Version {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let asks = context.is_remote() && !self.client;
        let server = asks.then(|| context.with_session(|session| session.send(Request::get("/version")))).transpose();
        let mut versions = json!({"kmendVersion": OWN, "kubernetesVersion": builtin::VERSION});
        let mut lines = format!("kmend {OWN}, which matches Kubernetes {}\n", builtin::VERSION);
        if let Ok(Some(server)) = &server {
            versions["serverVersion"] = server.clone();
            lines += &format!("Server Version: {}\n", server["gitVersion"].as_str().unwrap_or("unknown"));
        }
        context.console.print(&match self.output {
            Some(Format::Json) => kmend_manifest::to_json_pretty(&versions),
            Some(Format::Yaml) => kmend_manifest::to_yaml(&versions),
            None => lines,
        });
        server.map(drop)
    }
}
