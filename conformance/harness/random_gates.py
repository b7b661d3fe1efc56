"""The kinds of `differential --gated`: the usual ones with the fields that later releases keep, and autoscalers."""

from __future__ import annotations

import dataclasses

from .random_shapes import KINDS, Fields, Items, Kind, Pool, Shape

_RULE = {"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}
_FILE = {"volumeName": "v", "path": "settings.env", "key": "K"}
_BUNDLE = {"clusterTrustBundle": {"name": "roots", "path": "roots.pem"}}
_CERTIFICATE = {"podCertificate": {"signerName": "example.com/s", "keyType": "ED25519", "credentialBundlePath": "c"}}
_CONTAINER: dict[str, Shape] = {
    "restartPolicy": Pool(["Always", "Never", "OnFailure"], ["Sometimes"]),
    "restartPolicyRules": Items(Pool([_RULE], [{"action": "Stop"}])),
    "volumeMounts": Items(Pool([{"name": "w", "mountPath": "/w"}, {"name": "v", "mountPath": "/v", "subPath": "a"}])),
    "env": Items(
        Pool(
            [{"name": "A", "value": "x"}, {"name": "B", "value": ""}],
            [{"name": "F", "valueFrom": {"fileKeyRef": _FILE}}],
        ),
        "name",
    ),
}
_POD: dict[str, Shape] = {
    "hostnameOverride": Pool(["mail.example.com", "web"], ["Not_A_Host", ""]),
    "hostAliases": Items(Pool([{"ip": "192.0.2.1"}, {"ip": "2001:db8::1"}], [{"ip": "192.0.2.01"}]), "ip"),
    "securityContext": Fields({"seLinuxChangePolicy": Pool(["Recursive", "MountOption"], ["Other"])}),
    "volumes": Items(
        Pool(
            [
                {"name": "v", "emptyDir": {}},
                {"name": "w", "emptyDir": {}},
                {"name": "w", "image": {"reference": "model:1"}},
                {"name": "w", "image": {"reference": "model"}},
                {"name": "x", "projected": {"sources": [_BUNDLE]}},
                {"name": "x", "projected": {"sources": [_CERTIFICATE]}},
            ],
            [{"name": "v", "image": {"pullPolicy": "Often"}}],
        ),
        "name",
    ),
}
_ROLLING = [{"partition": 1}, {"maxUnavailable": 2}, {"maxUnavailable": "50%"}]
_UPDATES = Pool(
    [{"type": "OnDelete"}, {"type": "RollingUpdate"}, *({"rollingUpdate": each} for each in _ROLLING)],
    [{"rollingUpdate": {"maxUnavailable": 0}}],
)

# What a struct gains, by a field that tells it from the others.
_GAINS: dict[str, dict[str, Shape]] = {
    "image": _CONTAINER,
    "containers": _POD,
    "podManagementPolicy": {"updateStrategy": _UPDATES},
    "readyReplicas": {"terminatingReplicas": Pool([0, 1], [-1])},
    "externalIPs": {"externalIPs": Items(Pool(["192.0.2.1", "192.0.2.2"], ["192.0.2.03", "::ffff:192.0.2.4"]))},
    "podIPs": {"nominatedNodeName": Pool(["n1", ""])},
}


def _gained(fields: Fields) -> Fields:
    gains = {name: shape for mark in fields.fields for name, shape in _GAINS.get(mark, {}).items()}
    # A running Pod's fields are all fixed, and so are the new ones.
    fixed = fields.fixed + (tuple(gains) if {"tolerations", "args"} & set(fields.fixed) else ())
    return Fields({name: _within(shape) for name, shape in fields.fields.items()} | gains, fields.needed, fixed)


def _within(shape: Shape) -> Shape:
    if isinstance(shape, Items):
        return Items(_within(shape.item), shape.key)
    return _gained(shape) if isinstance(shape, Fields) else shape


_EXTERNAL = {"type": "External", "external": {"metric": {"name": "queue"}, "target": {"type": "Value", "value": "5"}}}
_CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}}
_SCALING = Fields({"tolerance": Pool(["0.05", "100m", 0], ["-1"]), "stabilizationWindowSeconds": Pool([0, 60])})
_AUTOSCALER = Fields(
    {
        "scaleTargetRef": Pool([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}]),
        "minReplicas": Pool([0, 1, 2], [-1]),
        "maxReplicas": Pool([3, 9], [0]),
        "metrics": Items(Pool([_EXTERNAL, _CPU])),
        "behavior": Fields({"scaleUp": _SCALING, "scaleDown": _SCALING}),
    },
    ("scaleTargetRef", "maxReplicas"),
)

GATED_KINDS = [
    *(
        dataclasses.replace(kind, body=_gained(kind.body), status=_gained(kind.status))
        for kind in KINDS
        if kind.status and not kind.custom
    ),
    Kind(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "horizontalpodautoscalers",
        Fields({"metadata": KINDS[0].body.fields["metadata"], "spec": _AUTOSCALER}, ("spec",)),
        Fields({"currentReplicas": Pool([0, 2]), "desiredReplicas": Pool([0, 2], [-1])}),
    ),
]
