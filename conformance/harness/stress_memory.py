"""The rows of conformance/stress for memory, and for work that could grow with the square of its size. Needs Linux.

Every time is CPU time, so that a busy machine changes little.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import servers

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
TAG = r"^[\p{L}\p{Z}\p{N}_.:/=+\-@]{0,256}$"
DEPLOYMENT = (Path(__file__).parents[2] / "examples/web.yaml").read_text().partition("---\n")[0]
# A process inherits the peak memory of the one that starts it, so a small one does that.
LAUNCHER = """import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""


@dataclass
class Cost:
    milliseconds: float
    mebibytes: float


@dataclass
class Store:
    """A local store, and the folder for the files that are applied to it."""

    kmend: str
    folder: Path

    def file(self, name: str, documents: Iterable[str]) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{name}.yaml"
        path.write_text("---\n".join(documents))
        return str(path)

    def run(self, *words: str, status: int = 0) -> Cost:
        places = {"KMEND_STORE": str(self.folder / "store"), "XDG_STATE_HOME": str(self.folder / "state")}
        command = [sys.executable, "-S", "-c", LAUNCHER, self.kmend, *words]
        done = subprocess.run(command, env=os.environ | places, capture_output=True, check=True)
        code, seconds, kibibytes = done.stdout.split()
        if int(code) != status:
            sys.exit(f"{' '.join(words)}: exit status {int(code)}: {done.stderr[:300]!r}")
        return Cost(float(seconds) * 1000, int(kibibytes) / 1024)


def row(name: str, *cells: str | float) -> None:
    print(f"{name:<44}" + "".join(f"{cell:>10}" if isinstance(cell, str) else f"{cell:>10,.0f}" for cell in cells))


def definition(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The definition of a kind `Thing`, in a group of its own."""
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    spec = {
        "group": f"{name}.example.com",
        "scope": "Cluster",
        "names": {"kind": "Thing", "plural": "things"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
    }
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return head | {"metadata": {"name": f"things.{name}.example.com"}, "spec": spec}


def sections(count: int) -> dict[str, Any]:
    """A schema's fields, in sections of ten, with descriptions as long as those of real definitions."""
    field = {"type": "string", "description": "What this field is for. " * 6}
    return {f"s{n}": {"type": "object", "properties": {f"f{m}": field for m in range(10)}} for n in range(count)}


def send(api: servers.Connection, method: str, path: str, body: Any = None) -> None:
    if (reply := api.send(method, path, body)).status >= 300:
        sys.exit(f"{method} {path}: status {reply.status}: {str(reply.body)[:300]}")


def define_and_use(api: servers.Connection, name: str, fields: dict[str, Any], spec: dict[str, Any]) -> None:
    send(api, "POST", DEFINITIONS, definition(name, fields))
    thing = {"apiVersion": f"{name}.example.com/v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": spec}
    send(api, "POST", f"/apis/{name}.example.com/v1/things", thing)


def cost_so_far(server: servers.Server) -> Cost:
    ticks = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost(sum(map(int, ticks)) * 1000 / os.sysconf("SC_CLK_TCK"), int(peak) / 1024)


def served(kmend: str, scale: float) -> None:
    def measure(name: str, server: servers.Server, since: Cost) -> None:
        now = cost_so_far(server)
        row(name, now.milliseconds - since.milliseconds, since.mebibytes, now.mebibytes)

    row("a server's peak memory, in MiB", "ms", "before", "after")
    with servers.kmend_serve(kmend) as server:
        api, before, count = server.connect(), cost_so_far(server), round(600 * scale)
        for name in (f"g{n}" for n in range(count)):
            define_and_use(api, name, sections(50), {})
            send(api, "GET", f"/openapi/v3/apis/{name}.example.com/v1")
            send(api, "DELETE", f"{DEFINITIONS}/things.{name}.example.com")
        measure(f"{count} CRDs are made, used and deleted", server, before)
    # Each pattern has a count of its own, so that none is shared.
    patterns = [TAG.replace("256", str(256 - n)) for n in range(20)]
    rules = [{"x-kubernetes-validations": [{"rule": f"self.matches(r'{one}')"}], "maxLength": 256} for one in patterns]
    places: dict[str, list[dict[str, Any]]] = {"a schema": [{"pattern": one} for one in patterns], "rules": rules}
    for where, keywords in places.items():
        with servers.kmend_serve(kmend) as server:
            api, before = server.connect(), cost_so_far(server)
            fields = {f"f{n}": {"type": "string"} | one for n, one in enumerate(keywords)}
            define_and_use(api, "tags", fields, dict.fromkeys(fields, "Größe 大 42"))
            measure(f"20 patterns of Unicode classes in {where}", server, before)
    with servers.kmend_serve(kmend) as server:
        api, count = server.connect(), round(300 * scale)
        for n in range(count):
            send(api, "POST", DEFINITIONS, definition(f"g{n}", sections(50)))
        before = cost_so_far(server)
        send(api, "GET", "/openapi/v2")
        measure(f"/openapi/v2 with {count} CRDs", server, before)


def deployment(number: int, stamp: str) -> str:
    return DEPLOYMENT.replace("web", f"web-{number}").replace("1.27", f"{number}-{stamp}")


def config_map(number: int, stamp: str) -> str:
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-{number}\ndata:\n  a: {stamp}-{number}\n"


def plans(kmend: str, folder: Path, scale: float) -> None:
    row("peak memory as every object changes, in MiB", "apply", "plan", "-o json", "--from", "ratio")
    for kind, manifest, most in (("Deployments", deployment, 10_000), ("ConfigMaps", config_map, 50_000)):
        store, count = Store(kmend, folder / kind), round(most * scale)
        old, new = (store.file(stamp, (manifest(n, stamp) for n in range(count))) for stamp in ("old", "new"))
        store.run("apply", "-f", old)
        flags: list[list[str]] = [[], ["-o", "json"], ["--from", old]]
        planned = [store.run("plan", "-f", new, *more, status=1).mebibytes for more in flags]
        applied = store.run("apply", "-f", new).mebibytes
        row(f"{count:,} {kind}", applied, *planned, f"{max(planned) / applied:.1f}")


def with_variables(numbers: Iterable[int], value: str) -> list[str]:
    variables = "".join(f"            - {{name: V{n}, value: {value}{n}}}\n" for n in numbers)
    return [DEPLOYMENT + variables]


def with_keys(numbers: Iterable[int], value: str) -> list[str]:
    return [config_map(0, "a") + "".join(f"  key.{n}: {value}\n" for n in numbers)]


def conflicts(manifest: Callable[[Iterable[int], str], list[str]], *verb: str) -> Callable[[Store, int], Cost]:
    def explain(store: Store, count: int) -> Cost:
        theirs, ours = (store.file(value, manifest(range(count), value)) for value in ("theirs", "ours"))
        store.run("apply", "--server-side", "--field-manager=other", "-f", theirs)
        return store.run(*verb, "--server-side", "-f", ours, status=2 if verb == ("plan",) else 1)

    return explain


def bad_labels(store: Store, count: int) -> Cost:
    labels = "metadata:\n  labels:\n" + "".join(f"    k{n}: not valid {n}\n" for n in range(count))
    return store.run("create", "-f", store.file("bad", [config_map(0, "a").replace("metadata:\n", labels)]), status=1)


def reordered(store: Store, count: int) -> Cost:
    def manifest(numbers: list[int]) -> list[str]:
        return [config_map(0, "a") + "  text: |\n" + "".join(f"    line {n}\n" for n in numbers)]

    numbers = list(range(count))
    store.run("apply", "--server-side", "-f", store.file("old", manifest(numbers)))
    random.Random(0).shuffle(numbers)
    return store.run("diff", "--server-side", "-f", store.file("new", manifest(numbers)), status=1)


def blame(store: Store, count: int) -> Cost:
    store.run("apply", "--server-side", "-f", store.file("crd", [json.dumps(definition("a", sections(count // 10)))]))
    return store.run("blame", "crd", "things.a.example.com")


def growth(kmend: str, folder: Path, scale: float) -> None:
    row("ten times the work, in ms", "a tenth", "all", "ratio")
    works: list[tuple[str, int, Callable[[Store, int], Cost]]] = [
        ("apply with {:,} conflicts in a map", 5_000, conflicts(with_keys, "apply")),
        ("apply with {:,} conflicts in a list", 5_000, conflicts(with_variables, "apply")),
        ("plan with {:,} conflicts in a list", 5_000, conflicts(with_variables, "plan")),
        ("create with {:,} invalid labels", 5_000, bad_labels),
        ("diff of {:,} reordered lines", 20_000, reordered),
        ("blame of a CRD with {:,} fields", 5_000, blame),
    ]
    for number, (name, most, work) in enumerate(works):
        count = round(most * scale)
        few, many = (work(Store(kmend, folder / f"{number}-{n}"), n).milliseconds for n in (count // 10, count))
        row(name.format(count), few, many, f"{many / few:.1f}")


def run(kmend: str, folder: Path, scale: float = 1) -> None:
    """Prints the tables. A `scale` below 1 makes every load smaller, as for a debug build."""
    print()
    served(kmend, scale)
    print()
    plans(kmend, folder / "plans", scale)
    print()
    growth(kmend, folder / "growth", scale)
