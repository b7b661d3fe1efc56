//! Why a server could not start.

use std::io;
use std::net::SocketAddr;

/// Why a [`Server`](crate::Server) could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is in use, or is not this machine's.
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen {
        /// What was asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// No certificate or token could be made.
    #[error("cannot make a certificate and a token: {0}")]
    Credentials(Box<dyn std::error::Error + Send + Sync>),
    /// The given serving certificate or its key cannot be read, or they are no pair.
    #[error("cannot use the serving certificate and its key: {0}")]
    ServingCertificate(Box<dyn std::error::Error + Send + Sync>),
    /// The given client CA cannot be read.
    #[error("cannot use the client CA: {0}")]
    ClientCa(Box<dyn std::error::Error + Send + Sync>),
}
