//! A Kubernetes API server for tests, over TLS or as a tower service
