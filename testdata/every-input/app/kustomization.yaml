namespace: shop
configMapGenerator:
  - {name: sizes, envs: [sizes.env]}
replacements:
  - source: {kind: ConfigMap, fieldPath: data.RESOURCE}
    targets:
      - select: {kind: HorizontalPodAutoscaler}
        fieldPaths: [spec.metrics.0.resource.name]
patches:
  - {path: minimum.json, target: {kind: HorizontalPodAutoscaler}}
resources:
  - hpa.json
  - api.yaml
