apiVersion: builtin
kind: PatchTransformer
metadata: {name: resize}
target: {kind: VerticalPodAutoscaler}
patch: '[{"op": "replace", "path": "/spec/updatePolicy/updateMode", "value": "Initial"}]'
---
apiVersion: builtin
kind: NamespaceTransformer
metadata: {name: place, namespace: shop}
unsetOnly: true
fieldSpecs:
  - {path: metadata/namespace, create: true}
