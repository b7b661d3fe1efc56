"""The plug-in in a pytest of its own: what it leaves behind, and what it leaves alone."""

from __future__ import annotations

import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kmend import Cluster

WEB = Path(__file__).parents[2] / "examples" / "web.yaml"

NOTES_ITS_SERVER = """
import pathlib, time

def test_it(kmend_cluster):
    pathlib.Path("draft").write_text(f"{kmend_cluster.kubeconfig}\\n{kmend_cluster.kubeconfig.read_text()}")
    pathlib.Path("draft").rename("noted")
"""


def is_gone(noted: Path) -> bool:
    """Whether the server has removed its folder, and no longer listens."""
    kubeconfig, text = noted.read_text().split("\n", 1)
    [port] = re.findall(r"https://127\.0\.0\.1:(\d+)", text)
    with socket.socket() as probe:
        return not Path(kubeconfig).parent.exists() and probe.connect_ex(("127.0.0.1", int(port))) != 0


def test_the_server_ends_when_its_test_fails(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(NOTES_ITS_SERVER + "    kmend_cluster.apply('absent.yaml')")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *KmendError: kmend exited with status 1", "E *absent.yaml*"])
    assert is_gone(pytester.path / "noted")


def test_the_server_ends_when_pytest_is_killed(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(NOTES_ITS_SERVER + "    time.sleep(600)")
    noted = pytester.path / "noted"
    with subprocess.Popen([sys.executable, "-m", "pytest"]) as running:
        while not noted.exists():
            assert running.poll() is None
            time.sleep(0.02)
        was_serving = not is_gone(noted)
        running.kill()
    assert was_serving
    deadline = time.monotonic() + 60
    while not is_gone(noted):
        assert time.monotonic() < deadline, "the server has outlived pytest"
        time.sleep(0.02)


def test_the_users_store_cluster_and_journal_stay_untouched(
    pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    pytester.makepyfile(f"""
        import subprocess, sysconfig

        def test_it(kmend_cluster):
            kmend_cluster.apply({str(WEB)!r})
            assert kmend_cluster.run("get", "services", "-n", "default", "-o", "name").count("service/web") == 1
            subprocess.run([sysconfig.get_path("scripts") + "/kmend", "delete", "service/web", "-ndefault"], check=True)
    """)
    with Cluster() as real:
        for name in ["KUBECONFIG", "KMEND_SERVE_KUBECONFIG"]:
            monkeypatch.setenv(name, str(real.kubeconfig))
        for name in ["KMEND_STORE", "XDG_DATA_HOME", "XDG_STATE_HOME", "APPDATA"]:
            monkeypatch.setenv(name, str(tmp_path / name))
        monkeypatch.setenv("KMEND_NAMESPACE", "production")
        monkeypatch.setenv("KMEND_HISTORY", "true")
        pytester.runpytest_subprocess().assert_outcomes(passed=1)
        assert real.run("get", "deployments", "--all-namespaces", "-o", "name") == ""
    assert list(tmp_path.iterdir()) == []


def test_a_client_that_was_imported_earlier_goes_to_the_tests_server(
    pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch
) -> None:
    pytester.makepyfile("""
        from kubernetes import client, config

        def test_it(kmend_cluster):
            kmend_cluster.run("create", "namespace", "mine")
            config.load_kube_config()
            assert client.CoreV1Api().read_namespace("mine").status.phase == "Active"
    """)
    with Cluster() as real:
        monkeypatch.setenv("KUBECONFIG", str(real.kubeconfig))
        pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_it_runs_under_xdist_with_no_kmend_on_the_path(
    pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    pytester.makepyfile("""
        import pytest

        @pytest.mark.kmend("--namespace=shop")
        @pytest.mark.parametrize("turn", range(6))
        def test_it(kmend_cluster, turn):
            assert kmend_cluster.run("create", "configmap", "same") == "configmap/same created\\n"
    """)
    monkeypatch.setenv("PATH", str(tmp_path))
    pytester.runpytest_subprocess("-n", "2", "--strict-markers").assert_outcomes(passed=6)


def test_a_marker_with_keywords_is_not_ignored(pytester: pytest.Pytester) -> None:
    pytester.makepyfile("""
        import pytest

        @pytest.mark.kmend(version="1.34")
        def test_it(kmend_cluster): ...
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*the kmend marker takes flags*"])


def test_the_plugin_imports_nothing_that_pytest_has_not() -> None:
    script = "import sys, pytest; old = set(sys.modules); import kmend.pytest_plugin; print(*set(sys.modules) - old)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {name.split(".")[0] for name in imported.split()} == {"kmend"}
