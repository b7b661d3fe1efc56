"""A Kubernetes API server for tests. The pytest fixture `kmend_cluster` gives each test a `Cluster` of its own."""

from kmend._cluster import Cluster, KmendError

__all__ = ["Cluster", "KmendError"]
