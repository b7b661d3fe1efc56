//! `kmend version`.

use clap::{Args, ValueEnum};
use kmend_api::{Gate, ReleaseError, Request};
use kmend_client::Error;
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

    /// List the feature gates that kmend knows in that version, and whether each is on
    #[arg(long)]
    gates: bool,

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
        let told = server.as_ref().ok().and_then(|server| server.as_ref()?["gitVersion"].as_str());
        let release = context.choice().or_else(|| match told {
            Some(told) => Ok(told.parse().unwrap_or_else(|error: ReleaseError| error.nearest())),
            None => Ok(context.release_of_store().unwrap_or_default()),
        })?;
        let version = release.version();
        let mut versions = json!({"kmendVersion": OWN, "kubernetesVersion": version});
        let mut lines = format!("kmend {OWN}, which matches Kubernetes {version}\n");
        if let Ok(Some(server)) = &server {
            versions["serverVersion"] = server.clone();
            lines += &format!("Server Version: {}\n", server["gitVersion"].as_str().unwrap_or("unknown"));
        }
        if self.gates {
            let known = Gate::ALL.iter().filter(|&&gate| release.with_gate(gate, release.has(gate)).is_ok());
            for &gate in known {
                versions["featureGates"][gate.name()] = release.has(gate).into();
                let is_fixed = release.with_gate(gate, !release.has(gate)).is_err();
                lines += &format!("{}={}{}\n", gate.name(), release.has(gate), if is_fixed { " (fixed)" } else { "" });
            }
        }
        context.console.print(&match self.output {
            Some(Format::Json) => kmend_manifest::to_json_pretty(&versions),
            Some(Format::Yaml) => kmend_manifest::to_yaml(&versions),
            None => lines,
        });
        server.map(drop)
    }
}
