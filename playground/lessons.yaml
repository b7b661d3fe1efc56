# The playground's lessons. The page shows them, and two tests play them: engine/tests/lessons.rs with the kmend program,
# and tests/lessons.test.ts in Chromium.
#
# A lesson is a scenario (src/scenario.ts). It opens at the write `shown`, counted from 0, and at the stage `stage`.
# `expect` has an entry for each write, and within that for each patch type: `refused`, or the fields that are lost.

- id: image
  title: One image, three patches
  text: >-
    All three patches change the image. A strategic merge patch merges containers by `name`, a merge patch replaces the
    whole list and loses what it does not repeat, and a JSON Patch goes by index.
  live:
    manifest: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        replicas: 2
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: nginx:1.27
                ports:
                  - containerPort: 80
              - name: proxy
                image: envoy:1.31
  writes:
    - way: patch
      patchType: merge
      strategic: |
        spec:
          template:
            spec:
              containers:
                - name: web
                  image: nginx:1.28
      json: |
        - op: replace
          path: /spec/template/spec/containers/0/image
          value: nginx:1.28
  expect:
    - [[], ["containers[web].ports[80/TCP]", "containers[proxy]"], []]

- id: delete
  title: Three ways to delete
  text: >-
    A `null` deletes a key of a map, but cannot name an item of a list. For that, a strategic merge patch has
    `$patch: delete`, and a JSON Patch has an index, which a `test` should guard: swap the two variables to see why.
  live:
    manifest: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
        labels: {app: web, canary: "true"}
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: nginx:1.27
                env:
                  - name: REGION
                    value: eu
                  - name: DEBUG
                    value: "1"
  writes:
    - way: patch
      strategic: |
        spec:
          template:
            spec:
              containers:
                - name: web
                  env:
                    - name: DEBUG
                      $patch: delete
      merge: |
        metadata:
          labels:
            canary: null
      json: |
        - op: test
          path: /spec/template/spec/containers/0/env/1/name
          value: DEBUG
        - op: remove
          path: /spec/template/spec/containers/0/env/1
  expect:
    - [["containers[web].env[DEBUG]"], ["metadata.labels.canary"], ["containers[web].env[DEBUG]"]]

- id: tolerations
  title: Lists that do not merge
  text: >-
    One strategic merge patch adds a container and a toleration. Containers merge by `name`, but `tolerations` has no
    merge key, so the patch replaces that list whole. A JSON Patch can append to it with `-`.
  live:
    manifest: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: nginx:1.27
            tolerations:
              - key: gpu
                operator: Exists
              - key: arm64
                operator: Exists
  writes:
    - way: patch
      strategic: |
        spec:
          template:
            spec:
              containers:
                - name: proxy
                  image: envoy:1.31
              tolerations:
                - key: spot
                  operator: Exists
      json: |
        - op: add
          path: /spec/template/spec/containers/-
          value: {name: proxy, image: "envoy:1.31"}
        - op: add
          path: /spec/template/spec/tolerations/-
          value: {key: spot, operator: Exists}
  expect:
    - [["tolerations[0]", "tolerations[1]"], ["containers[web]", "tolerations[0]", "tolerations[1]"], []]

- id: custom-resource
  title: A custom resource
  text: >-
    A custom resource takes no strategic merge patch, and a merge patch replaces `routes` although the schema gives that
    list a key. Only server-side apply uses the key, as the second write shows.
  shown: 0
  live:
    way: server-side
    manager: shop-team
    manifest: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: sites.example.com
      spec:
        group: example.com
        names: {kind: Site, plural: sites}
        scope: Namespaced
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec:
                    type: object
                    properties:
                      routes:
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name]
                        items:
                          type: object
                          required: [name]
                          properties:
                            name: {type: string}
                            port: {type: integer, default: 80}
      ---
      apiVersion: example.com/v1
      kind: Site
      metadata:
        name: shop
      spec:
        routes:
          - {name: home}
          - {name: cart, port: 8080}
  writes:
    - way: patch
      strategic: |
        spec:
          routes:
            - {name: cart, port: 9090}
      json: |
        - op: replace
          path: /spec/routes/1/port
          value: 9090
    - way: server-side
      manager: search-team
      manifest: |
        apiVersion: example.com/v1
        kind: Site
        metadata:
          name: shop
        spec:
          routes:
            - {name: search}
  expect:
    - [refused, ["spec.routes[home]"], []]
    - [[]]

- id: replicas
  title: Scale, apply, drop
  text: >-
    Somebody scales to 9, and the next apply puts the file's 2 back. So you take `replicas` out of the file, but it is
    still in the last-applied annotation: apply deletes it, and the default of 1 takes its place.
  live:
    manifest: &small |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        replicas: 2
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: nginx:1.27
  writes:
    - {way: scale, replicas: 9}
    - {way: apply, manifest: *small}
    - way: apply
      manifest: &unscaled |
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: web
        spec:
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - name: web
                  image: nginx:1.27
  expect:
    - [[]]
    - [[]]
    - [["spec.replicas"]]

- id: conflict
  title: Pipeline and autoscaler
  text: >-
    An autoscaler has taken `replicas` over, so the pipeline's next server-side apply conflicts with it. Forcing would
    scale back to 2; the third write leaves the field out of the file, and the autoscaler's 9 stays.
  shown: 1
  stage: merged
  live: {way: server-side, manager: pipeline, manifest: *small}
  writes:
    - {way: scale, manager: autoscaler, replicas: 9}
    - {way: server-side, manager: pipeline, manifest: *small}
    - {way: server-side, manager: pipeline, manifest: *unscaled}
  expect:
    - [[]]
    - [refused]
    - [[]]

- id: yaml
  title: "`no` and `1.10` in YAML"
  text: >-
    kubectl reads `no` as false and `1.10` as the number 1.1, and sends those. A ConfigMap holds only strings, so the
    write is refused; the second write has the quotes that it needs.
  shown: 0
  stage: sent
  live:
    manifest: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: settings
      data:
        country: se
        version: "1.9"
  writes:
    - way: apply
      manifest: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: settings
        data:
          country: no
          version: 1.10
    - way: apply
      manifest: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: settings
        data:
          country: "no"
          version: "1.10"
  expect:
    - [refused]
    - [[]]

- id: policy
  title: A policy that denies
  text: >-
    A ValidatingAdmissionPolicy sees the object after the merge and the defaults, and this one denies the tag `latest`.
    Write a version in its place, and the write goes through.
  stage: admitted
  live:
    manifest: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata:
        name: no-latest
      spec:
        matchConstraints:
          resourceRules:
            - apiGroups: [apps]
              apiVersions: [v1]
              resources: [deployments]
              operations: [CREATE, UPDATE]
        validations:
          - expression: >-
              object.spec.template.spec.containers.all(c,
              !c.image.endsWith(':latest'))
            message: an image must name its version
      ---
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata:
        name: no-latest
      spec:
        policyName: no-latest
        validationActions: [Deny]
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: nginx:1.27
  writes:
    - way: apply
      manifest: |
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: web
        spec:
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - name: web
                  image: nginx:latest
  expect:
    - [refused]
