//! Runs a kubeconfig's credential program, as client-go's `exec` plug-in does. What it prints is never shown.

use std::io::{self, ErrorKind, IsTerminal};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kmend_client::Error;
use serde_json::{Value, json};

use super::credentials::{Credentials, bearer};
use super::kubeconfig::{Cluster, Exec};
use super::tls;
use crate::syntax::Invocation;

const VERSIONS: [&str; 2] = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

/// The extension of a cluster that holds settings for the program.
const EXTENSION: &str = "client.authentication.k8s.io/exec";

pub(super) struct Program {
    exec: Exec,
    is_interactive: bool,
    /// The value of `KUBERNETES_EXEC_INFO`.
    info: String,
}

impl Program {
    pub(super) fn new(exec: Exec, cluster: &Cluster) -> Result<Program, Error> {
        let refuse = |fault: &str| Err(Error::new(format!("the kubeconfig's `exec` {fault}")));
        if !VERSIONS.contains(&exec.api_version.as_str()) {
            return refuse(&format!("needs the apiVersion {}", VERSIONS.join(" or ")));
        }
        if exec.command.as_os_str().is_empty() {
            return refuse("has no command");
        }
        let has_terminal = io::stdin().is_terminal() && !Invocation::of_this_process().names_standard_input();
        let is_interactive = match exec.interactive_mode.as_str() {
            "Never" => false,
            "Always" if !has_terminal => {
                return refuse("is always interactive, and needs a terminal on standard input");
            }
            "Always" | "IfAvailable" | "" => has_terminal,
            _ => return refuse("needs the interactiveMode Never, IfAvailable or Always"),
        };
        let mut info =
            json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
        if exec.provide_cluster_info {
            info["spec"]["cluster"] = described(cluster)?;
        }
        Ok(Program { exec, is_interactive, info: info.to_string() })
    }

    pub(super) fn run(&self) -> Result<Credentials, String> {
        self.output().map_err(|fault| {
            format!("cannot get the kubeconfig's credentials: the program {:?} {fault}", self.exec.command)
        })
    }

    fn output(&self) -> Result<Credentials, String> {
        let Exec { command, args, env, install_hint, .. } = &self.exec;
        let output = Command::new(command)
            .args(args)
            .envs(env.iter().map(|variable| (&variable.name, &variable.value)))
            .env("KUBERNETES_EXEC_INFO", &self.info)
            .stdin(if self.is_interactive { Stdio::inherit() } else { Stdio::null() })
            .stderr(Stdio::inherit())
            .output()
            .map_err(|cause| match Vec::from_iter(install_hint.split_whitespace()).join(" ") {
                hint if cause.kind() == ErrorKind::NotFound && !hint.is_empty() => format!("is not installed. {hint}"),
                _ => format!("cannot be started: {cause}"),
            })?;
        if !output.status.success() {
            return Err(format!("failed with {}", output.status));
        }
        let printed = kmend_manifest::read(&output.stdout).into_iter().next().and_then(Result::ok);
        match printed.as_ref().map(|document| document.value()) {
            Some(credential) if credential["apiVersion"] == *self.exec.api_version => given(&credential["status"]),
            _ => Err(format!("printed no ExecCredential of {}", self.exec.api_version)),
        }
    }
}

fn given(status: &Value) -> Result<Credentials, String> {
    let field = |name: &str| status[name].as_str().filter(|text| !text.is_empty());
    let unusable = |fault| format!("gave credentials that cannot be used: {fault}");
    let certificate = match (field("clientCertificateData"), field("clientKeyData")) {
        (Some(chain), Some(key)) => Some(tls::client_certificate(chain.as_bytes(), key.as_bytes()).map_err(unusable)?),
        (None, None) => None,
        _ => return Err(unusable("a certificate and its key must come together")),
    };
    // Go writes this for a time that is not set.
    let expires = field("expirationTimestamp").filter(|time| *time != "0001-01-01T00:00:00Z");
    let expires = expires.map(str::parse::<Timestamp>).transpose();
    let credentials = Credentials {
        authorization: field("token").map(bearer).transpose().map_err(unusable)?,
        certificate,
        expires: expires.map_err(|_| unusable("expirationTimestamp is not a time"))?,
    };
    if credentials.are_absent() { Err("gave neither a token nor a certificate".to_owned()) } else { Ok(credentials) }
}

/// What `provideClusterInfo` tells the program.
fn described(cluster: &Cluster) -> Result<Value, Error> {
    let config = cluster.extensions.iter().find(|extension| extension.name == EXTENSION);
    let optional = [
        ("tls-server-name", json!(cluster.tls_server_name)),
        ("insecure-skip-tls-verify", json!(cluster.insecure_skip_tls_verify)),
        ("certificate-authority-data", json!(BASE64_STANDARD.encode(cluster.authority()?.unwrap_or_default()))),
        ("proxy-url", json!(cluster.proxy_url)),
        ("disable-compression", json!(cluster.disable_compression)),
    ];
    let always = [("server", json!(cluster.server)), ("config", json!(config.map(|config| &config.extension)))];
    Ok(optional.into_iter().filter(|(_, value)| value != "" && *value != false).chain(always).collect())
}
