//! The way to real clusters, against a server on loopback.
