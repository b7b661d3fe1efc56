"""What the official Python client must be able to do. `python-client` runs this beside a server of its own."""

from __future__ import annotations

import os
import tempfile
import time
import unittest
from typing import Any

from kubernetes import client, config, dynamic, watch  # type: ignore[import-not-found, unused-ignore]

APPLY = "application/apply-patch+yaml"


def deployment(name: str, replicas: int) -> dict[str, Any]:
    labels = {"app": name}
    containers = [{"name": "app", "image": "app:1"}, {"name": "proxy", "image": "proxy:1"}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def images(found: Any) -> list[str]:
    return [container.image for container in found.spec.template.spec.containers]


class PythonClient(unittest.TestCase):
    def setUp(self) -> None:
        self.api = self.enterContext(config.new_client_from_config(os.environ["KUBECONFIG"]))
        self.core, self.apps = client.CoreV1Api(self.api), client.AppsV1Api(self.api)

    def test_version(self) -> None:
        self.assertEqual(client.VersionApi(self.api).get_code().git_version, "v1.34.3")

    def test_create_and_patch(self) -> None:
        created = self.apps.create_namespaced_deployment("default", deployment("patched", 1))
        self.assertEqual(created.spec.strategy.rolling_update.max_surge, "25%")
        self.assertEqual([entry.manager for entry in created.metadata.managed_fields], ["OpenAPI-Generator"])

        strategic = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "app:2"}]}}}}
        patched = self.apps.patch_namespaced_deployment("patched", "default", strategic)
        self.assertEqual(images(patched), ["app:2", "proxy:1"])
        operations = [{"op": "remove", "path": "/spec/template/spec/containers/1"}]
        self.assertEqual(images(self.apps.patch_namespaced_deployment("patched", "default", operations)), ["app:2"])
        scale = self.apps.patch_namespaced_deployment_scale("patched", "default", {"spec": {"replicas": 4}})
        self.assertEqual(scale.spec.replicas, 4)

        with self.assertRaises(client.ApiException) as stale:
            self.apps.replace_namespaced_deployment("patched", "default", created)
        self.assertEqual(stale.exception.status, 409)
        self.assertEqual(self.apps.delete_namespaced_deployment("patched", "default")["status"], "Success")

    def test_apply(self) -> None:
        def apply(manager: str, replicas: int, force: bool = False) -> Any:
            body = deployment("applied", replicas)
            return self.apps.patch_namespaced_deployment(
                "applied", "default", body, field_manager=manager, force=force, _content_type=APPLY
            )

        first = apply("one", 1)
        self.assertEqual(apply("one", 1).metadata.resource_version, first.metadata.resource_version)
        with self.assertRaises(client.ApiException) as conflict:
            apply("two", 2)
        self.assertEqual(conflict.exception.status, 409)
        self.assertEqual(apply("two", 2, force=True).spec.replicas, 2)

    def test_watch(self) -> None:
        def events(**options: str) -> list[tuple[str, Any]]:
            stream = watch.Watch().stream(self.core.list_namespaced_config_map, "default", timeout_seconds=1, **options)
            return [(event["type"], event["object"].data) for event in stream]

        created = self.core.create_namespaced_config_map("default", {"metadata": {"name": "w"}, "data": {"n": "1"}})
        self.assertEqual(events(), [("ADDED", {"n": "1"})])
        self.core.patch_namespaced_config_map("w", "default", {"data": {"n": "2"}})
        self.core.delete_namespaced_config_map("w", "default")
        since = events(resource_version=created.metadata.resource_version)
        self.assertEqual(since, [("MODIFIED", {"n": "2"}), ("DELETED", {"n": "2"})])

    def test_custom_resources_and_the_dynamic_client(self) -> None:
        schema = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}}}
        version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
        names = {"plural": "widgets", "kind": "Widget"}
        spec = {"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]}
        definition = {"metadata": {"name": "widgets.example.com"}, "spec": spec}
        client.ApiextensionsV1Api(self.api).create_custom_resource_definition(definition)
        time.sleep(1)  # the real server takes a moment to serve it

        cache = os.path.join(self.enterContext(tempfile.TemporaryDirectory()), "discovery")
        anything = dynamic.DynamicClient(self.api, cache_file=cache)
        widgets = anything.resources.get(api_version="example.com/v1", kind="Widget")
        widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
        self.assertEqual(anything.server_side_apply(widgets, widget, field_manager="test").size, 3)
        custom = client.CustomObjectsApi(self.api)
        self.assertEqual(
            custom.patch_cluster_custom_object("example.com", "v1", "widgets", "w", {"size": 5})["size"], 5
        )
