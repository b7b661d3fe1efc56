"""The fixture `kmend_cluster` and the marker `kmend`. pytest loads this by itself, once the package is installed."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import pytest

from kmend._cluster import KUBECONFIG_VARIABLES, Cluster


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "kmend(*flags): start kmend_cluster with these flags of `kmend serve`")


@pytest.fixture
def kmend_cluster(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Cluster]:
    """A fresh Kubernetes API server for this test, with `.kubeconfig`, `.apply(path)` and `.run(*arguments)`.

    While the test runs, KUBECONFIG names it. `@pytest.mark.kmend("--kubernetes-version=1.34")` gives it flags.
    """
    # The marker nearest to the test comes last, so that its flags win.
    markers = list(request.node.iter_markers("kmend"))[::-1]
    if any(marker.kwargs for marker in markers):
        pytest.fail('the kmend marker takes flags, as in kmend("--kubernetes-version=1.34")', pytrace=False)
    with Cluster(*(flag for marker in markers for flag in marker.args)) as cluster:
        for name in KUBECONFIG_VARIABLES:
            monkeypatch.setenv(name, str(cluster.kubeconfig))
        # These clients read KUBECONFIG when they are imported, and would otherwise go to the user's real cluster.
        for client in ("kubernetes", "kubernetes_asyncio"):
            if module := sys.modules.get(f"{client}.config.kube_config"):
                monkeypatch.setattr(module, "KUBE_CONFIG_DEFAULT_LOCATION", str(cluster.kubeconfig), raising=False)
        monkeypatch.delenv("KMEND_STORE", raising=False)
        # The user's journal has room for only so many clusters, and those of tests must not push real ones out.
        monkeypatch.setenv("KMEND_HISTORY", "false")
        yield cluster
