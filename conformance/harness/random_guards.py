"""The policies and users of `differential`. A namespace's label chooses its policy, and each write has its user."""

from __future__ import annotations

import json
import random
import time
from typing import Any

from . import servers

LABEL = "differential.example.com/policy"
POLICIES = 24
USERS = {  # what each may do, as verbs and resources
    "ada": (["*"], ["*"]),
    "bob": (["create", "patch"], ["*"]),
    "cyd": (["update", "patch"], ["*"]),
    "dot": (["*"], ["*/status", "*/scale"]),
}

_ADMISSION = "admissionregistration.k8s.io/v1"
_RBAC = "rbac.authorization.k8s.io/v1"
_VARIABLES = {
    "labels": "object.metadata.?labels.orValue({})",
    "before": "oldObject == null ? {} : oldObject.metadata.?labels.orValue({})",
    "tier": "variables.labels.tier",
    "owners": "object.metadata.?managedFields.orValue([]).map(entry, entry.manager)",
}
_TESTS = [
    "variables.labels.all(key, variables.labels[key] != '')",
    "variables.before.all(key, key in variables.labels)",
    "request.operation == 'CREATE' || variables.tier != 'y'",
    "size(variables.owners) < 4",
    "!('carol' in variables.owners && 'robot' in variables.owners)",
    "size(object.metadata.?finalizers.orValue([])) < 3",
    "object.?spec.?replicas.orValue(1) <= 2",
    "oldObject == null || object.?spec == oldObject.?spec || request.userInfo.username != 'cyd'",
    "object != oldObject",
    "object.metadata.?generation.orValue(1) < 4",
    "!has(request.subResource) || object.kind == 'Scale'",
    "!request.dryRun",
    "request.options.?fieldManager.orValue('') != 'robot'",
    "!has(object.spec) || size(object.spec) % 5 != 0",
    "object.metadata.?annotations.?note.orValue('x') != namespaceObject.metadata.name.substring(0, 0)",
    "authorizer.requestResource.check('update').allowed()",
    "authorizer.group('').resource('secrets').check('create').allowed() || request.operation == 'UPDATE'",
]
_MESSAGES = [
    "'%s by %s'.format([request.operation, request.userInfo.username])",
    "'tier ' + variables.tier",
    "string(object.kind) + '/' + request.?subResource.orValue('')",
]
_CONDITIONS = [
    "request.userInfo.username != 'ada'",
    "request.operation == 'UPDATE'",
    "object.metadata.labels.zone != 'x'",
]
_SELECTORS = [{"key": "tier", "operator": "Exists"}, {"key": "zone", "operator": "NotIn", "values": ["x"]}]


def policy(seed: int, number: int, name: str) -> list[dict[str, Any]]:
    """One policy and its binding, for the namespaces that have `name` under LABEL."""
    rng = random.Random(f"{seed}/policy/{number}")

    def sometimes(chance: float, **fields: Any) -> dict[str, Any]:
        return fields if rng.random() < chance else {}

    def rule(resources: list[str]) -> dict[str, Any]:
        operations = rng.choice([["*"], ["*"], ["UPDATE"]])
        return {"apiGroups": ["*"], "apiVersions": ["*"], "operations": operations, "resources": resources}

    constraints = {
        "namespaceSelector": {"matchLabels": {LABEL: name}},
        "resourceRules": [rule(rng.choice([["*"], ["*/*"], ["*", "*/scale"]])) | {"scope": "Namespaced"}],
    }
    spec = {
        "failurePolicy": rng.choice(["Fail", "Ignore"]),
        "matchConstraints": constraints | sometimes(0.2, excludeResourceRules=[rule(["*/status"])]),
        "variables": [{"name": key, "expression": text} for key, text in _VARIABLES.items()],
        "validations": [
            {"expression": test}
            | sometimes(0.5, messageExpression=rng.choice(_MESSAGES))
            | sometimes(0.3, reason="Forbidden")
            for test in rng.sample(_TESTS, 3)
        ],
    } | sometimes(0.3, matchConditions=[{"name": "only", "expression": rng.choice(_CONDITIONS)}])
    binding = {"policyName": name, "validationActions": rng.choice([["Deny"], ["Deny", "Audit"], ["Warn"]])}
    binding |= sometimes(0.3, matchResources={"objectSelector": {"matchExpressions": [rng.choice(_SELECTORS)]}})
    return [
        _object(_ADMISSION, "ValidatingAdmissionPolicy", name, spec=spec),
        _object(_ADMISSION, "ValidatingAdmissionPolicyBinding", name, spec=binding),
    ]


def policy_name(number: int) -> str:
    return f"policy-{number}"


def install(server: servers.Server, seed: int) -> None:
    objects = [each for number in range(POLICIES) for each in policy(seed, number, policy_name(number))]
    for user, (verbs, resources) in USERS.items():
        rules = [{"apiGroups": ["*"], "verbs": verbs, "resources": resources}]
        role = {"kind": "ClusterRole", "name": user}
        objects.append(_object(_RBAC, "ClusterRole", user, rules=rules))
        objects.append(
            _object(_RBAC, "ClusterRoleBinding", user, roleRef=role, subjects=[{"kind": "User", "name": user}])
        )
    api = server.connect()
    for each in objects:
        reply = api.send("POST", _collection(each), each)
        if reply.status != 201:
            raise RuntimeError(f"{each['kind']} {each['metadata']['name']} was refused: {reply.body}")
    time.sleep(3)  # a real server takes up new policies once a second


def as_steps(seed: int, number: int) -> list[str]:
    """The steps of a case that put its namespace under this policy."""
    steps = [f"POST {_collection(each)} json {json.dumps(each)}" for each in policy(seed, number, "${NS}")]
    return [*steps, f"kubectl label namespace ${{NS}} {LABEL}=${{NS}}", "settle"]


def _object(api_version: str, kind: str, name: str, **fields: Any) -> dict[str, Any]:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | fields


def _collection(each: dict[str, Any]) -> str:
    return f"/apis/{each['apiVersion']}/{each['kind'].lower()}s".replace("policys", "policies")
