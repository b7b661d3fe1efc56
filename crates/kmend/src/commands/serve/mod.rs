//! `kmend serve`.

mod child;
mod kubeconfig;
pub(super) mod open_files;
mod preload;
mod signals;

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use kmend_api::Api;
use kmend_client::Error;
use kmend_server::{MOST_WAITING, Server, Service, Webhooks};
use tokio::runtime::{Builder, Runtime};

use self::kubeconfig::Destination;
pub(super) use self::signals::Signals;
use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::Files;

const EXAMPLES: &str = "\
Objects are kept in memory, unless --store is given. --namespace is made, and becomes the kubeconfig's namespace.

Examples:
  kmend serve -- pytest                           Run tests against a fresh cluster
  kmend serve -f crds/ --collect-garbage -- go test ./...
  kmend serve --write-kubeconfig kubeconfig       Serve until Ctrl-C";

/// So much that the server never has to find more for a deep object. Only what is touched costs memory.
const STACK: usize = if cfg!(debug_assertions) { 33 << 20 } else { 7 << 20 };

/// Run an API server for tests
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Serve {
    /// IP:PORT, or only a port on loopback. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = address)]
    listen: SocketAddr,

    /// Where the kubeconfig goes [default: a temporary file]
    #[arg(long, value_name = "FILE")]
    write_kubeconfig: Option<PathBuf>,

    #[command(flatten)]
    files: Files,

    /// Delete the dependents of what is deleted, and let namespaces finish deleting
    #[arg(long)]
    collect_garbage: bool,

    /// Call the webhooks behind this Service at this port on loopback. May be repeated
    #[arg(long, value_name = "NAMESPACE/NAME=PORT", value_parser = webhook_service)]
    webhook_service: Vec<WebhookService>,

    /// Run this with KUBECONFIG set and kmend aimed at the server, then stop and pass on its exit status
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Serve {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if context.names_a_cluster() {
            return Err(Error::new("serve runs a server of its own, and takes no --kubeconfig or --context")
                .with_hint("--write-kubeconfig FILE says where its kubeconfig goes"));
        }
        if context.impersonates() {
            return Err(Error::new("serve runs a server of its own, and takes no --as, --as-group or --as-uid"));
        }
        let destination = Destination::new(self.write_kubeconfig.as_deref())?;
        let manifests = context.console.checked(self.files.selection()?);
        let builder = builder(&self.webhook_service).collect_garbage(self.collect_garbage);
        let api = match context.store_flag() {
            Some(folder) => crate::context::open(builder, folder, context.choice())?,
            None => builder.release(context.release()?).in_memory(),
        };

        let runtime = runtime()?;
        let server = runtime.block_on(Server::bind(self.listen, Service::new(api.clone()))).map_err(Error::new)?;
        if !self.listen.ip().is_loopback() {
            context.console.warn(&format!("{} can be reached from other machines, with the token", self.listen));
        }
        let (failures, namespace) = context.with_cluster(&api, |session| {
            preload::load(&session, &manifests).map(|failures| (failures, session.namespace().to_owned()))
        })?;
        if !failures.is_empty() {
            failures.iter().for_each(|failure| context.console.error(failure));
            return Ok(Exit::Failure);
        }
        let exit = runtime.block_on(self.serve(server, &destination, &namespace, context.console));
        // A request that is still at work has had its time, and has been promised nothing.
        runtime.shutdown_background();
        exit
    }

    async fn serve(&self, server: Server, to: &Destination, namespace: &str, console: &Console) -> Result<Exit, Error> {
        let mut signals = Signals::catch().map_err(|cause| Error::new(format!("cannot catch signals: {cause}")))?;
        to.write(server.kubeconfig(), namespace)?;
        let (server, mut exit) = (server.with_log(log), Ok(Exit::Success));
        if let [program, arguments @ ..] = &self.command[..] {
            server.run(async { exit = child::run(program, arguments, to.path(), &mut signals, console).await }).await;
        } else {
            open_files::raise_limit();
            console.note(&format!("Serving on {} until Ctrl-C.", server.url()));
            console.line(&to.export_line());
            console.flush();
            server.run(async { _ = signals.next().await }).await;
        }
        exit
    }
}

pub(super) fn runtime() -> Result<Runtime, Error> {
    // It has a worker for each core.
    let mut builder = Builder::new_multi_thread();
    builder.max_blocking_threads(MOST_WAITING).thread_stack_size(STACK).enable_all();
    builder.build().map_err(|cause| Error::new(format!("cannot start the server's threads: {cause}")))
}

/// Called on the server's threads, which cannot borrow the console.
pub(super) fn log(text: &str) {
    // If standard error is gone, nobody is left to tell.
    let _ = writeln!(io::stderr(), "warning: {}", crate::prose::one_line(text));
}

#[derive(Clone)]
pub(super) struct WebhookService {
    namespace: String,
    name: String,
    port: u16,
}

pub(super) fn webhook_service(text: &str) -> Result<WebhookService, &'static str> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'));
    let parse = || {
        let (service, port) = text.split_once('=')?;
        let (namespace, name) =
            service.split_once('/').filter(|(namespace, name)| is_name(namespace) && is_name(name))?;
        Some(WebhookService {
            namespace: namespace.into(),
            name: name.into(),
            port: port.parse::<NonZero<u16>>().ok()?.get(),
        })
    };
    parse().ok_or("must name a Service and a port, as system/webhook-service=9443")
}

/// A server that calls the webhooks on loopback.
pub(super) fn builder(services: &[WebhookService]) -> kmend_api::Builder {
    let urls = Webhooks::new().with_loopback_urls();
    let webhooks = services.iter().fold(urls, |all, each| all.with_port(&each.namespace, &each.name, each.port));
    Api::builder().describe(crate::descriptions::describe).log(log).webhooks(webhooks)
}

/// No name is looked up, since that could ask the network.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = ["localhost:", ":"].into_iter().find_map(|host| text.strip_prefix(host)).unwrap_or(text);
    let on_loopback = port.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|_| text.parse()).map_err(|_| "must be a port, or an address such as 127.0.0.1:6443 or [::1]:0")
}
