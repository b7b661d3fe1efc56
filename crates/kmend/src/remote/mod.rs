//! The way to real clusters.

use std::path::PathBuf;

use clap::Args;
use kmend_api::{Cluster, ClusterError, Request, Response};
use kmend_client::Error;

/// The flags that choose a real cluster, and say how to reach it.
#[derive(Args)]
#[group(id = "remote")]
pub(crate) struct Options {
    /// Work on the real cluster in this kubeconfig, instead of the local store
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Work on the real cluster of this kubeconfig context, instead of the local store
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

impl Options {
    pub(crate) fn names_a_cluster(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }
}

/// A connection to a real cluster.
pub(crate) struct Remote;

pub(crate) fn connect(_options: &Options) -> Result<Remote, Error> {
    Err(Error::new("real clusters are not built yet"))
}

impl Remote {
    /// The context's namespace, or `default`.
    pub(crate) fn namespace(&self) -> &str {
        "default"
    }
}

impl Cluster for Remote {
    fn call(&self, _request: Request) -> Result<Response, ClusterError> {
        Err(ClusterError::new("real clusters are not built yet"))
    }
}
