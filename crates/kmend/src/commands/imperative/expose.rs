//! `kmend expose`.

use clap::Args;
use kmend_client::Error;
use kmend_client::imperative::{self, ServiceSpec};

use super::creation::{Creation, Overrides};
use crate::context::Context;
use crate::flags::Objects;

const EXAMPLES: &str = "\
Examples:
  kmend expose deployment web --port=80 --target-port=8080
  kmend expose -f web.yaml --name=front --type=NodePort --dry-run=client -o yaml
  kmend expose pod dns --port=53 --protocol=UDP --cluster-ip=None";

/// Create a Service for a Pod, Deployment, ReplicaSet, ReplicationController or another Service
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Expose {
    #[command(flatten)]
    objects: Objects,

    /// The Service's name [default: the object's]
    #[arg(long)]
    name: Option<String>,

    /// The Service's port [default: each port that the object declares]
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    port: Vec<i32>,

    /// The number or name of the Pods' port [default: the Service's port]
    #[arg(long, value_name = "PORT")]
    target_port: Option<String>,

    /// TCP, UDP or SCTP [default: that of the object's port, or TCP]
    #[arg(long)]
    protocol: Option<String>,

    /// ClusterIP, NodePort, LoadBalancer or ExternalName [default: ClusterIP]
    #[arg(long = "type", value_name = "TYPE")]
    ty: Option<String>,

    /// The labels of the Pods to send to [default: the object's selector]
    #[arg(long, value_name = "KEY=VALUE,…")]
    selector: Option<String>,

    /// The Service's labels [default: the object's]
    #[arg(short, long, value_name = "KEY=VALUE,…")]
    labels: Option<String>,

    /// The Service's address, or None to make it headless [default: a free one]
    #[arg(long, value_name = "IP")]
    cluster_ip: Option<String>,

    /// An address outside the cluster at which it is served too
    #[arg(long, value_name = "IP")]
    external_ip: Option<String>,

    /// The address to ask a load balancer for
    #[arg(long, value_name = "IP")]
    load_balancer_ip: Option<String>,

    /// Whether a client keeps to one Pod
    #[arg(long, value_name = "AFFINITY", value_parser = ["None", "ClientIP"])]
    session_affinity: Option<String>,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    creation: Creation,
}

impl Expose {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let (mut printer, options) = (self.creation.printer(context.console)?, self.creation.options());
        let (selection, spec) = (context.console.checked(self.objects.selection()?), self.spec()?);
        printer.report(context.with_session(|session| imperative::expose(&session, &selection, &spec, &options))?);
        Ok(())
    }

    fn spec(&self) -> Result<ServiceSpec, Error> {
        let mut spec = ServiceSpec::default();
        (spec.ports, spec.overrides) = (self.port.clone(), self.overrides.patch()?);
        for (field, flag) in [
            (&mut spec.name, &self.name),
            (&mut spec.target_port, &self.target_port),
            (&mut spec.protocol, &self.protocol),
            (&mut spec.ty, &self.ty),
            (&mut spec.selector, &self.selector),
            (&mut spec.labels, &self.labels),
            (&mut spec.cluster_ip, &self.cluster_ip),
            (&mut spec.external_ip, &self.external_ip),
            (&mut spec.load_balancer_ip, &self.load_balancer_ip),
            (&mut spec.session_affinity, &self.session_affinity),
        ] {
            *field = flag.clone().unwrap_or_default();
        }
        Ok(spec)
    }
}
