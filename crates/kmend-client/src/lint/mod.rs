//! Finding what is wrong with manifests, with no cluster.
