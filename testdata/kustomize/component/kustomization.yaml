apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [vpa.yaml]
replacements:
  - source: {kind: StatefulSet}
    targets:
      - select: {kind: VerticalPodAutoscaler, name: skeleton}
        fieldPaths: [spec.targetRef.name]
patches:
  - target: {kind: VerticalPodAutoscaler}
    patch: '[{"op": "add", "path": "/spec/updatePolicy", "value": {"updateMode": "Recreate"}}]'
