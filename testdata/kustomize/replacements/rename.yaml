source: {kind: Deployment, name: web}
targets:
  - select: {kind: VerticalPodAutoscaler, name: web}
    fieldPaths: [spec.targetRef.name]
