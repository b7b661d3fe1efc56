"""One run of `kmend serve`, and the commands that go to it."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from kmend._binary import binary

# The server lives as long as the command that it runs. This one prints the kubeconfig's path, and waits for a line.
# Its input also ends when our process is killed, so no server and no kubeconfig is ever left behind.
_KEEPER = """\
import os, sys
os.write(1, os.fsencode(os.environ["KUBECONFIG"]) + b"\\n")
sys.stdin.buffer.readline()
"""

_SECONDS_TO_STOP = 10

# Ctrl-C must not reach the server: a debugger, or the teardown of another fixture, may still need it.
if sys.platform == "win32":
    _OWN_GROUP = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _OWN_GROUP = 0

# As under `kmend serve -- COMMAND`, the first sends kubectl and helm to the server, and the second kmend.
KUBECONFIG_VARIABLES = ("KUBECONFIG", "KMEND_SERVE_KUBECONFIG")

# The variables that say where kmend keeps its journal and its cache.
_STATE_FOLDERS = ("APPDATA", "LOCALAPPDATA") if sys.platform == "win32" else ("XDG_STATE_HOME", "XDG_CACHE_HOME")


class KmendError(subprocess.CalledProcessError):
    """kmend has exited with a status other than 0. The exception's text is kmend's own message."""

    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"kmend exited with status {self.returncode}\n{self.stderr}{self.stdout}".rstrip()


class Cluster:
    """A fresh API server in memory, which runs until `close` or the end of a `with` block.

    `flags` are those of `kmend serve`, such as `--kubernetes-version=1.34` or `--collect-garbage`.
    """

    kubeconfig: Path
    """The file with the server's address and an administrator's credentials."""

    def __init__(self, *flags: str | os.PathLike[str]) -> None:
        __tracebackhide__ = True
        command = [str(binary()), "serve", *map(os.fsdecode, flags), "--", sys.executable, "-I", "-S", "-c", _KEEPER]
        if any(word.startswith("--write-kubeconfig") for word in command):
            raise ValueError("a Cluster takes no --write-kubeconfig; its kubeconfig is the file at `.kubeconfig`")
        with ExitStack() as stack:
            log = stack.enter_context(tempfile.TemporaryFile())
            server = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=_environment(keep=("KMEND_KUBERNETES_VERSION", "KMEND_FEATURE_GATES")),
                start_new_session=True,
                creationflags=_OWN_GROUP,
            )
            stack.callback(_stop, server)
            assert server.stdout is not None
            line = server.stdout.readline()
            if not line:
                raise KmendError(server.wait(), command, "", _text_of(log))
            self.kubeconfig = Path(os.fsdecode(line.removesuffix(b"\n")))
            # pytest shows the server's warnings beside a test that has failed.
            stack.callback(lambda: sys.stderr.write(_text_of(log)))
            self._cleanup = stack.pop_all()

    def apply(self, path: str | os.PathLike[str], *flags: str) -> str:
        """Runs `kmend apply -f PATH` with these flags, and returns what it prints. Raises `KmendError` if it fails."""
        __tracebackhide__ = True
        return self.run("apply", f"--filename={os.fspath(path)}", *flags)

    def run(self, *arguments: str | os.PathLike[str], input: str = "") -> str:
        """Runs a kmend command against this server, and returns what it prints. Raises `KmendError` if it fails."""
        __tracebackhide__ = True
        command = [str(binary()), *map(os.fsdecode, arguments)]
        environment = {
            **_environment(),
            **dict.fromkeys(KUBECONFIG_VARIABLES, str(self.kubeconfig)),
            # The server removes this folder when it stops.
            **dict.fromkeys(_STATE_FOLDERS, str(self.kubeconfig.parent)),
            # A test must see what Kubernetes does, so a write that loses data is made, as kubectl would make it.
            "KMEND_SAFE": "false",
        }
        done = subprocess.run(command, input=input.encode(), capture_output=True, env=environment, check=False)
        stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        if done.returncode != 0:
            raise KmendError(done.returncode, command, stdout, stderr)
        sys.stderr.write(stderr)
        return stdout

    def close(self) -> None:
        """Stops the server, and removes its kubeconfig. A second call does nothing."""
        self._cleanup.close()

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _environment(keep: tuple[str, ...] = ()) -> dict[str, str]:
    """Our own variables, without those that could send kmend to another store, cluster or namespace."""
    return {name: value for name, value in os.environ.items() if name in keep or not name.startswith("KMEND_")}


def _text_of(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace")


def _stop(server: subprocess.Popen[bytes]) -> None:
    try:
        # Closing the pipe would not do, since a process that the test has forked may hold it open.
        server.communicate(b"\n", timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        server.kill()
        server.communicate()
