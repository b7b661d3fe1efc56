"""`kmend serve` under load: how its work grows, what watchers cost a write, what delays a request, and the disk.

Work is the server's CPU time, which other programs disturb less than they do the clock. Needs Linux.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import servers
from .cases import CONTENT_TYPES

MAPS = "/api/v1/namespaces/default/configmaps"
SERVICES = "/api/v1/namespaces/default/services"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
NODE_PORTS = 2768
MOST_GROWTH = 15

# Sets a server up for a job of some size, and gives the job.
Job = Callable[[servers.Connection, int], Callable[[], object]]


def send(api: servers.Connection, method: str, path: str, body: Any = None) -> Any:
    reply = api.send(method, path, body, CONTENT_TYPES["merge" if method == "PATCH" else "json"])
    if reply.status >= 300:
        sys.exit(f"{method} {path}: status {reply.status}: {str(reply.body)[:300]}")
    return reply.body


def cpu(server: servers.Server, work: Callable[[], object]) -> float:
    """The milliseconds of CPU time that the server spends during `work`."""
    clock = ~server.pid << 3 | 2  # what clock_getcpuclockid(3) gives, which Python lacks
    began = time.clock_gettime(clock)
    work()
    return (time.clock_gettime(clock) - began) * 1000


def releasing(
    api: servers.Connection, doomed: str, collection: str, objects: list[dict[str, Any]]
) -> Callable[[], None]:
    """Deletes what the objects depend on. The job takes their finalizers away, the last first, which ends it."""
    for one in objects:
        one["metadata"]["finalizers"] = ["example.com/hold"]
        send(api, "POST", collection, one)
    send(api, "DELETE", doomed)

    def job() -> None:
        for done, one in enumerate(reversed(objects)):
            # A controller reports its progress on what is being deleted.
            api.send(
                "PATCH", doomed.partition("?")[0], {"metadata": {"labels": {"done": str(done)}}}, CONTENT_TYPES["merge"]
            )
            send(api, "PATCH", f"{collection}/{one['metadata']['name']}", {"metadata": {"finalizers": None}})
        if api.send("GET", doomed).status != 404:
            sys.exit(f"{doomed} has outlived its dependents")

    return job


def named(count: int, **fields: str) -> list[dict[str, Any]]:
    return [{"metadata": {"name": f"n{number:06}"}, **fields} for number in range(count)]


def of_an_owner(api: servers.Connection, count: int) -> Callable[[], None]:
    """The first half do not block the owner, and lie in the way of a search for those that do."""
    uid = send(api, "POST", MAPS, {"metadata": {"name": "owner"}})["metadata"]["uid"]
    objects = named(count)
    for number, one in enumerate(objects):
        blocks = number == 0 or number >= count // 2
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid, "blockOwnerDeletion": blocks}
        one["metadata"]["ownerReferences"] = [owner]
    objects.append(objects.pop(0))
    return releasing(api, f"{MAPS}/owner?propagationPolicy=Foreground", MAPS, objects)


def of_a_namespace(api: servers.Connection, count: int) -> Callable[[], None]:
    send(api, "POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
    return releasing(api, "/api/v1/namespaces/shop", "/api/v1/namespaces/shop/configmaps", named(count))


def of_a_definition(api: servers.Connection, count: int) -> Callable[[], None]:
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    names = {"plural": "things", "kind": "Thing"}
    spec = {"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]}
    send(api, "POST", DEFINITIONS, {"metadata": {"name": "things.example.com"}, "spec": spec})
    things = named(count, apiVersion="example.com/v1", kind="Thing")
    return releasing(api, f"{DEFINITIONS}/things.example.com", "/apis/example.com/v1/things", things)


def service(name: str, ports: int) -> dict[str, Any]:
    entries = [{"name": f"p{number}", "port": number + 1} for number in range(ports)]
    return {"metadata": {"name": name}, "spec": {"type": "NodePort", "ports": entries}}


def ports_of_services(api: servers.Connection, count: int) -> Callable[[], object]:
    """Those past the end of the range are refused."""
    return lambda: [api.send("POST", SERVICES, service(f"s{number}", 1)) for number in range(count)]


def ports_of_one_service(api: servers.Connection, count: int) -> Callable[[], object]:
    return lambda: send(api, "POST", SERVICES, service("wide", count))


def growth(kmend: str, scale: float) -> None:
    jobs: list[tuple[str, Job, int]] = [
        ("finalizers under an owner", of_an_owner, int(200 * scale)),
        ("finalizers in a namespace", of_a_namespace, int(200 * scale)),
        ("finalizers under a CRD", of_a_definition, int(200 * scale)),
        ("node ports, a Service each", ports_of_services, 300),
        ("node ports of one Service", ports_of_one_service, NODE_PORTS // 10),
    ]
    print(f"\n{'CPU time, in ms':<36}{'n':>10}{'for n':>10}{'for 10 n':>10}{'ratio':>10}")
    for name, job, count in jobs:
        times = []
        for size in (count, 10 * count):
            with servers.kmend_serve(kmend, "--collect-garbage") as server:
                times.append(cpu(server, job(server.connect(), size)))
        ratio = times[1] / times[0]
        verdict = f"  more than {MOST_GROWTH}" if ratio > MOST_GROWTH else ""
        print(f"{name:<36}{count:>10}{times[0]:>10.0f}{times[1]:>10.0f}{ratio:>10.1f}{verdict}")


@contextlib.contextmanager
def watching(server: servers.Server, count: int) -> Iterator[None]:
    """Watchers that no write to a ConfigMap in `default` concerns, each for one of four reasons."""
    others = [f"{MAPS}?labelSelector=a%3Db", f"{MAPS}?fieldSelector=metadata.name%3Db"]
    others += ["/api/v1/namespaces/other/configmaps?", "/api/v1/secrets?"]
    with contextlib.ExitStack() as stack:
        for path in itertools.islice(itertools.cycle(others), count):
            api = server.connect()
            stack.callback(api.http.close)
            api.http.request("GET", f"{path}&watch=true", headers=api.headers)
            api.http.getresponse()
        yield


def updates(api: servers.Connection, count: int) -> Callable[[], object]:
    return lambda: [send(api, "PATCH", f"{MAPS}/a", {"data": {"round": str(time.time())}}) for _ in range(count)]


def watchers(kmend: str, folder: Path, scale: float) -> None:
    print(f"\n{'CPU time of a write, in ms':<36}{'alone':>10}{'beside 500 idle watchers':>30}")
    count = int(500 * scale)
    for name, flags in (("in memory", []), ("with --store", ["--store", str(folder / "watched")])):
        with servers.kmend_serve(kmend, *flags) as server:
            api = server.connect()
            send(api, "POST", MAPS, {"metadata": {"name": "a"}})
            alone = cpu(server, updates(api, count))
            with watching(server, 500):
                watched = cpu(server, updates(api, count))
        print(f"{name:<36}{alone / count:>10.2f}{watched / count:>30.2f}")


def deployment(name: str) -> dict[str, Any]:
    containers = [{"name": f"c{number}", "image": "web"} for number in range(4)]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}}
    return {"metadata": {"name": name}, "spec": {"selector": {"matchLabels": {"app": name}}, "template": template}}


def first_byte(api: servers.Connection, path: str, accept: str) -> float:
    """The milliseconds until an answer begins."""
    began = time.perf_counter()
    api.http.request("GET", path, headers=api.headers | {"Accept": accept})
    api.http.getresponse()
    return (time.perf_counter() - began) * 1000


def delay(server: servers.Server, path: str, accept: str = "application/json") -> tuple[float, float]:
    """The milliseconds that a large read takes, and the slowest of the small ones that are made meanwhile."""
    large, small, waits = server.connect(), server.connect(), [0.0]
    for api in (large, small):
        send(api, "GET", "/readyz")
    with ThreadPoolExecutor(1) as pool, contextlib.closing(large.http):
        taken = pool.submit(first_byte, large, path, accept)
        while not taken.done():
            began = time.perf_counter()
            send(small, "GET", "/api/v1/namespaces/default")
            waits.append((time.perf_counter() - began) * 1000)
        return taken.result(), max(waits)


def load(kmend: str, folder: Path, scale: float) -> None:
    count, clients = int(10_000 * scale), 8
    print(f"\n{'by the clock, in ms':<36}{'its time':>10}{'slowest GET meanwhile':>30}")
    for place, flags in (("", []), (", --store", ["--store", str(folder / "listed")])):
        with servers.kmend_serve(kmend, *flags) as server, ThreadPoolExecutor(clients) as pool:

            def create(first: int) -> None:
                api = server.connect()
                for number in range(first, count, clients):
                    send(api, "POST", DEPLOYMENTS, json.dumps(deployment(f"web-{number}")).encode())

            list(pool.map(create, range(clients)))
            table = "application/json;as=Table;g=meta.k8s.io;v=v1"
            rows = {
                f"a table of {count:,}": [delay(server, DEPLOYMENTS, table) for _ in range(3)],
                f"an indented list of {count:,}": [delay(server, f"{DEPLOYMENTS}?pretty=true") for _ in range(3)],
                "/openapi/v2": [delay(server, "/openapi/v2")],
            }
        for name, rounds in rows.items():
            taken, waited = map(statistics.median, zip(*rounds))
            print(f"{name + place:<36}{taken:>10.0f}{waited:>30.1f}")


def throughput(server: servers.Server, clients: int, count: int) -> tuple[float, float]:
    """Creates a second, and the cores that the server uses. Each is large, so that the clients keep up."""
    crowded = deployment("web")
    crowded["metadata"] = {"generateName": "web-"}
    crowded["spec"]["template"]["spec"]["containers"] = [{"name": f"c{n}", "image": "web"} for n in range(100)]
    body = json.dumps(crowded).encode()

    def write(api: servers.Connection) -> None:
        for _ in range(count):
            api.http.request("POST", DEPLOYMENTS, body, api.headers)
            if (answer := api.http.getresponse()).status != 201:
                sys.exit(f"a create: status {answer.status}")
            answer.read()

    with ThreadPoolExecutor(clients) as pool:
        began = time.perf_counter()
        busy = cpu(server, lambda: list(pool.map(write, [server.connect() for _ in range(clients)]))) / 1000
        taken = time.perf_counter() - began
    return clients * count / taken, busy / taken


def cores(kmend: str, scale: float) -> None:
    print(f"\n{'creates of 100 containers':<36}{'a second':>10}{'cores that the server uses':>30}")
    for name, clients in (("one client", 1), ("eight clients", 8)):
        with servers.kmend_serve(kmend) as server:
            rate, used = throughput(server, clients, int(200 * scale))
        print(f"{name:<36}{rate:>10.0f}{used:>30.1f}")


def disk(kmend: str, folder: Path, scale: float) -> None:
    store, count = folder / "updated", max(200, int(600 * scale))
    with servers.kmend_serve(kmend, "--store", str(store)) as server:
        api = server.connect()
        send(api, "POST", MAPS, {"metadata": {"name": "a"}, "data": {"ballast": "x" * 500_000}})
        updates(api, count)()
        size = sum(file.stat().st_size for file in store.iterdir())
    print(f"\na store in use, after {count} updates of 500 kB: {size / 2**20:.0f} MiB")


def run(kmend: str, folder: Path, scale: float = 1.0) -> None:
    """Prints the tables. A `scale` of 0.1 suits a debug build."""
    growth(kmend, scale)
    watchers(kmend, folder, scale)
    load(kmend, folder, scale)
    cores(kmend, scale)
    disk(kmend, folder, scale)
