//! `kmend create service`.

use clap::{Args, Subcommand};
use kmend_client::Error;
use kmend_client::imperative::ServiceType;

use super::create::Named;
use crate::context::Context;

pub(super) const EXAMPLES: &str = "\
The Service selects the Pods with the label app=NAME.

Examples:
  kmend create service clusterip web --tcp=80:8080,443:https
  kmend create service clusterip db --clusterip=None
  kmend create service nodeport web --tcp=80 --node-port=30080
  kmend create service externalname mail --external-name=mail.example.com";

#[derive(Subcommand)]
pub(crate) enum Service {
    /// Create a Service with an address inside the cluster
    #[command(after_help = EXAMPLES)]
    Clusterip {
        #[command(flatten)]
        ported: Ported,

        /// Its address, or None for a headless Service [default: a free one]
        #[arg(long, value_name = "ADDRESS")]
        clusterip: Option<String>,
    },
    /// Create a Service with a port on every node
    #[command(after_help = EXAMPLES)]
    Nodeport {
        #[command(flatten)]
        ported: Ported,

        /// The port on the nodes [default: a free one]
        #[arg(long, value_name = "PORT", allow_negative_numbers = true)]
        node_port: Option<i32>,
    },
    /// Create a Service behind a load balancer
    #[command(after_help = EXAMPLES)]
    Loadbalancer(Ported),
    /// Create a Service that is another name for a host
    #[command(after_help = EXAMPLES)]
    Externalname {
        #[command(flatten)]
        ported: Ported,

        /// The host's name
        #[arg(long, value_name = "HOST")]
        external_name: String,
    },
}

#[derive(Args)]
pub(crate) struct Ported {
    #[command(flatten)]
    named: Named,

    /// A port, and the number or name of the Pods' port if that is another. May be repeated
    #[arg(long, value_name = "PORT[:TARGET]")]
    tcp: Vec<String>,
}

impl Service {
    pub(super) fn run(self, context: &Context) -> Result<(), Error> {
        let (Ported { mut named, tcp }, ty) = match self {
            Service::Clusterip { ported, clusterip } => (ported, ServiceType::ClusterIp(clusterip.unwrap_or_default())),
            Service::Nodeport { ported, node_port } => (ported, ServiceType::NodePort(node_port.unwrap_or_default())),
            Service::Loadbalancer(ported) => (ported, ServiceType::LoadBalancer),
            Service::Externalname { ported, external_name } => (ported, ServiceType::ExternalName(external_name)),
        };
        let saves = std::mem::take(&mut named.creation.save_config);
        context.console.warn_of_idle("on a Service, as with kubectl", &[("--save-config", saves)]);
        let lists = tcp.iter().filter(|list| !list.is_empty());
        let ports: Vec<String> = lists.flat_map(|list| list.split(',')).map(str::to_owned).collect();
        named.create(context, ty.object(&named.name, &ports)?)
    }
}
