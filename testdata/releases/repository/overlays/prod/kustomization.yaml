resources: [../base]
patches:
  - target: {kind: VerticalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/updatePolicy/updateMode, value: Recreate}
