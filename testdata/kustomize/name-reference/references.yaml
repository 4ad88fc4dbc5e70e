nameReference:
  - kind: Deployment
    fieldSpecs:
      - {kind: VerticalPodAutoscaler, path: spec/targetRef/name}
  - kind: StatefulSet
    fieldSpecs:
      - {kind: ScaledObject, path: spec/scaleTargetRef/name}
