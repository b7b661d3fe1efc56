"""The fixture, as a test uses it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from kmend import Cluster, KmendError

WEB = Path(__file__).parents[2] / "examples" / "web.yaml"
KMEND = Path(sysconfig.get_path("scripts")) / "kmend"


def minor_version(cluster: Cluster) -> str:
    return str(json.loads(cluster.run("get", "--raw", "/version"))["minor"])


def replicas(cluster: Cluster) -> str:
    return cluster.run("get", "deployment", "web", "-o", "jsonpath={.spec.replicas}")


@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_has_a_fresh_server(kmend_cluster: Cluster, turn: int) -> None:
    assert kmend_cluster.apply(WEB) == "deployment.apps/web created\nservice/web created\n"
    assert kmend_cluster.run("get", "service", "web", "-o", "jsonpath={.spec.type}") == "ClusterIP"


def test_apply_takes_flags(kmend_cluster: Cluster) -> None:
    kmend_cluster.apply(str(WEB), "--server-side", "--field-manager=ci")
    assert kmend_cluster.run("get", "service/web", "-o", "jsonpath={.metadata.managedFields[*].manager}") == "ci"


def test_a_refusal_has_kmends_message(kmend_cluster: Cluster, tmp_path: Path) -> None:
    manifest = tmp_path / "größe $1.yaml"
    manifest.write_text("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: Not_Valid\n")
    with pytest.raises(KmendError, match=r"metadata\.name: Invalid value") as refusal:
        kmend_cluster.apply(manifest)
    assert refusal.value.returncode == 1
    assert f"{manifest.name}:4" in refusal.value.stderr


def test_a_write_that_loses_data_is_made_and_can_be_undone(
    kmend_cluster: Cluster, capsys: pytest.CaptureFixture[str]
) -> None:
    kmend_cluster.apply(WEB)
    kmend_cluster.run("scale", "deployment", "web", "--replicas=9")
    without = "".join(line for line in WEB.read_text().splitlines(keepends=True) if "replicas" not in line)
    kmend_cluster.run("apply", "-f", "-", input=without)
    assert replicas(kmend_cluster) == "1"
    assert "replicas-reset" in capsys.readouterr().err
    kmend_cluster.run("undo")
    assert replicas(kmend_cluster) == "9"


def test_a_program_that_the_test_starts_finds_the_server(kmend_cluster: Cluster) -> None:
    assert os.environ["KUBECONFIG"] == str(kmend_cluster.kubeconfig)
    subprocess.run([KMEND, "create", "configmap", "made"], check=True)
    assert kmend_cluster.run("get", "configmap", "made", "-o", "name") == "configmap/made\n"


@pytest.mark.kmend("--kubernetes-version=1.34", "--namespace=shop")
class TestMarkers:
    def test_flags_go_to_the_server(self, kmend_cluster: Cluster) -> None:
        assert minor_version(kmend_cluster) == "34"

    @pytest.mark.kmend("--kubernetes-version", "1.35", "-f", WEB)
    def test_the_nearest_wins_and_the_others_stay(self, kmend_cluster: Cluster) -> None:
        assert minor_version(kmend_cluster) == "35"
        assert kmend_cluster.run("get", "service", "web", "-o", "jsonpath={.metadata.namespace}") == "shop"


def test_the_variable_chooses_the_release_unless_a_flag_does(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("KMEND_KUBERNETES_VERSION", "1.36")
    with Cluster() as by_variable, Cluster("--kubernetes-version=1.34") as by_flag:
        assert [minor_version(by_variable), minor_version(by_flag)] == ["36", "34"]


def test_a_server_that_cannot_start_says_why() -> None:
    with pytest.raises(KmendError, match=r"1\.2\b"):
        Cluster("--kubernetes-version=1.2")
    with pytest.raises(KmendError, match=r"absent\.yaml"):
        Cluster("-f", "absent.yaml")
    with pytest.raises(ValueError, match="takes no --write-kubeconfig"):
        Cluster("--write-kubeconfig=mine")


def test_a_command_after_the_end_fails_and_goes_nowhere_else() -> None:
    with Cluster() as cluster:
        cluster.close()
    with pytest.raises(KmendError, match="kubeconfig"):
        cluster.apply(WEB)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_process_does_not_keep_the_server() -> None:
    script = """
import os, sys, kmend
with kmend.Cluster() as cluster:
    ended, running = os.pipe()
    if os.fork() == 0:
        os.close(running)
        os.read(ended, 1)
        os._exit(0)
sys.exit(cluster.kubeconfig.exists())
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
