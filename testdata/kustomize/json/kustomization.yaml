resources: [../names]
patchesJson6902:
  - target: {group: autoscaling.k8s.io, version: v1, kind: VerticalPodAutoscaler, name: web}
    path: patch.json
patches:
  - target: {kind: Deployment|StatefulSet, name: "eu-.*"}
    patch: |-
      - {op: add, path: /metadata/labels/example.com~1team, value: shop}
      - {op: copy, from: /spec/template/spec/containers/0, path: /spec/template/spec/containers/-}
      - {op: replace, path: /spec/template/spec/containers/0/name, value: first}
