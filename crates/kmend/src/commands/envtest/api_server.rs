//! kmend as `kube-apiserver`: `kmend serve` with that program's flags, certificates and users.

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};

use clap::{ArgAction, Parser, ValueEnum};
use ipnet::Ipv4Net;
use kmend_api::{AuthorizationMode, Builder, SigningKey};
use kmend_client::Error;
use kmend_server::{Server, ServerBuilder, Service};

use super::etcd::{self, Storage};
use super::flags::{IDLE_IN_API_SERVER, idle, refused};
use super::release;
use crate::commands::serve::{self, Signals, WebhookService, webhook_service};
use crate::console::Console;
use crate::exit::Exit;
use crate::syntax::switch;

/// A real server runs it unless told not to. kmend, like envtest, never does.
const SERVICE_ACCOUNT: &str = "ServiceAccount";

/// Those of a real server that are off unless asked for, or that do nothing without a feature gate.
const DORMANT_PLUGINS: &str = "AlwaysAdmit AlwaysDeny AlwaysPullImages ClusterTrustBundleAttest DenyServiceExternalIPs \
    EventRateLimit ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology \
    NamespaceAutoProvision NamespaceExists NodeRestriction \
    OwnerReferencesPermissionEnforcement PodNodeSelector PodTolerationRestriction PodTopologyLabels";

/// kmend in the place of kube-apiserver, for envtest. A flag that it cannot honour is refused
#[derive(Parser)]
#[command(name = "kube-apiserver", version, args_override_self = true, args = idle(IDLE_IN_API_SERVER))]
pub(super) struct ApiServer {
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    bind_address: IpAddr,

    /// The port to listen on
    #[arg(long, value_name = "PORT", default_value_t = 6443)]
    secure_port: u16,

    /// The folder that holds apiserver.crt and apiserver.key. Without them a fresh pair is served
    #[arg(long, value_name = "DIR")]
    cert_dir: Option<PathBuf>,

    /// The serving certificate, in place of the one in --cert-dir
    #[arg(long, value_name = "FILE", requires = "tls_private_key_file")]
    tls_cert_file: Option<PathBuf>,

    /// Its key
    #[arg(long, value_name = "FILE", requires = "tls_cert_file")]
    tls_private_key_file: Option<PathBuf>,

    /// The authorities whose client certificates name users
    #[arg(long, value_name = "FILE")]
    client_ca_file: Option<PathBuf>,

    /// Take requests without credentials as those of system:anonymous [default: with RBAC]
    #[arg(long)]
    anonymous_auth: Option<bool>,

    /// Who may do what. If it is given twice, or as a list, any mode may allow a request
    #[arg(long, value_name = "MODE", value_delimiter = ',', default_value = "AlwaysAllow")]
    authorization_mode: Vec<Mode>,

    /// kmend's etcd, which says where the objects are kept. With any other they are kept in memory
    #[arg(long, value_name = "URL")]
    etcd_servers: Option<String>,

    /// The IPv4 range of cluster IPs
    #[arg(long, value_name = "CIDR", default_value = "10.0.0.0/24", value_parser = service_range)]
    service_cluster_ip_range: Ipv4Net,

    /// The issuer of service-account tokens
    #[arg(long, value_name = "URL")]
    service_account_issuer: Vec<String>,

    /// The key that signs and verifies them
    #[arg(long, value_name = "FILE")]
    service_account_signing_key_file: Option<PathBuf>,

    /// Its public half, which is not read
    #[arg(long, value_name = "FILE")]
    service_account_key_file: Vec<PathBuf>,

    /// Must be true, since privileged containers are always taken
    #[arg(long)]
    allow_privileged: Option<bool>,

    /// Feature gates that differ from the release's own, as NAME=true,NAME=false
    #[arg(long, value_name = "GATES")]
    feature_gates: Vec<String>,

    /// Only API versions that are served already may be named
    #[arg(long, value_name = "VERSIONS", value_delimiter = ',')]
    runtime_config: Vec<String>,

    /// Admission plug-ins to leave out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    disable_admission_plugins: Vec<String>,

    /// Only plug-ins that are on already may be named
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    enable_admission_plugins: Vec<String>,

    /// As for `kmend serve`. A real kube-apiserver has no such flag
    #[arg(long, value_name = "NAMESPACE/NAME=PORT", value_parser = webhook_service)]
    webhook_service: Vec<WebhookService>,

    #[arg(long, hide = true, value_parser = ["0"])]
    insecure_port: Option<String>,

    #[arg(short, long, hide = true, action = ArgAction::Append)]
    v: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    #[value(name = "RBAC")]
    Rbac,
    #[value(name = "AlwaysAllow")]
    AlwaysAllow,
}

impl ApiServer {
    pub(super) fn command_line() -> clap::Command {
        <ApiServer as clap::CommandFactory>::command()
            .mut_arg("anonymous_auth", switch)
            .mut_arg("allow_privileged", switch)
    }

    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let (api, server) = (self.api(console)?, self.server()?);
        let runtime = serve::runtime()?;
        let served = runtime.block_on(async {
            let mut signals = Signals::catch().map_err(|cause| Error::new(format!("cannot catch signals: {cause}")))?;
            let api = match self.storage().await {
                Some(Storage { folder, syncs }) => api.sync_to_disk(syncs).open(&folder).map_err(Error::new)?,
                None => {
                    console.warn("--etcd-servers does not name kmend's etcd, so the objects end with this process");
                    api.in_memory()
                }
            };
            let address = SocketAddr::new(self.bind_address, self.secure_port);
            let server = server.bind(address, Service::new(api)).await.map_err(Error::new)?.with_log(serve::log);
            serve::open_files::raise_limit();
            console.flush();
            // Whatever has been answered is in the store, and a test may leave watches and webhook calls hanging.
            tokio::select! {
                () = server.run(std::future::pending()) => {}
                _ = signals.next() => {}
            }
            Ok(Exit::Success)
        });
        runtime.shutdown_background();
        served
    }

    async fn storage(&self) -> Option<Storage> {
        etcd::storage(etcd::on_loopback(self.etcd_servers.as_ref()?).ok()?).await
    }

    fn allows_everybody(&self) -> bool {
        self.authorization_mode.contains(&Mode::AlwaysAllow)
    }

    fn api(&self, console: &Console) -> Result<Builder, Error> {
        let mode = if self.allows_everybody() { AuthorizationMode::AlwaysAllow } else { AuthorizationMode::Rbac };
        let range = self.service_cluster_ip_range;
        let release = release::chosen(&self.feature_gates)?;
        release::check_runtime_config(release, &self.runtime_config)?;
        let mut api = serve::builder(&self.webhook_service)
            .release(release)
            .authorization(mode)
            .service_range(range.network(), range.prefix_len())
            .map_err(Error::new)?;
        match self.allow_privileged {
            Some(true) => {}
            Some(false) => return Err(refused("kube-apiserver", "--allow-privileged=false")),
            None => console.warn("privileged containers are taken, as if --allow-privileged were given"),
        }
        match (&self.service_account_issuer[..], &self.service_account_key_file[..]) {
            ([_, _, ..], _) => return Err(refused("kube-apiserver", "a second --service-account-issuer")),
            (_, [_, _, ..]) => return Err(refused("kube-apiserver", "a second --service-account-key-file")),
            ([issuer], _) => api = api.service_account_issuer(issuer),
            _ => {}
        }
        if let Some(path) = &self.service_account_signing_key_file {
            let key = SigningKey::from_pem(&read(path)?).map_err(|cause| Error::new(format!("{path:?}: {cause}")))?;
            api = api.service_account_key(key);
        }
        self.with_plugins(api, console)
    }

    fn with_plugins(&self, mut api: Builder, console: &Console) -> Result<Builder, Error> {
        let mut enabled = self.enable_admission_plugins.iter().filter(|name| !name.is_empty());
        if let Some(name) = enabled.find(|name| !api.has_plugin(name)) {
            return Err(refused("kube-apiserver", &format!("--enable-admission-plugins={name}")));
        }
        let is_absent =
            |name: &str| [SERVICE_ACCOUNT, ""].into_iter().chain(DORMANT_PLUGINS.split(' ')).any(|n| n == name);
        let disabled = &self.disable_admission_plugins;
        if let Some(name) = disabled.iter().find(|name| !api.has_plugin(name) && !is_absent(name)) {
            return Err(Error::new(format!("--disable-admission-plugins names {name:?}, which is no plug-in")));
        }
        if !disabled.iter().any(|name| name == SERVICE_ACCOUNT) {
            console.warn("the ServiceAccount plug-in does not run, as if --disable-admission-plugins named it");
        }
        for name in disabled {
            api = api.without_plugin(name);
        }
        Ok(api)
    }

    fn server(&self) -> Result<ServerBuilder, Error> {
        // As on a real server, nobody is anonymous where everybody may do everything.
        let mut server = Server::builder().anonymous(self.anonymous_auth != Some(false) && !self.allows_everybody());
        let named = self.tls_cert_file.clone().zip(self.tls_private_key_file.clone());
        let usual = self.cert_dir.as_ref().map(|folder| (folder.join("apiserver.crt"), folder.join("apiserver.key")));
        if let Some((chain, key)) = named.or(usual.filter(|(chain, key)| chain.exists() || key.exists())) {
            server = server.serving_certificate(read(&chain)?, read(&key)?);
        }
        if let Some(path) = &self.client_ca_file {
            server = server.client_ca(read(path)?);
        }
        Ok(server)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::new(format!("cannot read {path:?}: {cause}")))
}

fn service_range(text: &str) -> Result<Ipv4Net, &'static str> {
    text.parse().map_err(|_| "kmend takes one IPv4 range, such as 10.0.0.0/24")
}
