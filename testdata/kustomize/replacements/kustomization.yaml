resources: [../base]
components: [../component]
namePrefix: a-
configMapGenerator:
  - {name: sizes, literals: [memory=3Gi]}
replacements:
  - path: rename.yaml
  - source: {kind: Deployment, fieldPath: "spec.template.spec.containers.[name=app].resources.requests"}
    targets:
      - select: {kind: VerticalPodAutoscaler}
        reject: [{name: skeleton}]
        fieldPaths: ["spec.resourcePolicy.containerPolicies.[containerName=app].minAllowed"]
        options: {create: true}
  - source: {kind: Deployment, fieldPath: spec.replicas}
    targets:
      - select: {kind: HorizontalPodAutoscaler}
        fieldPaths: [spec.maxReplicas]
  - source: {kind: Deployment, fieldPath: spec.template.spec.containers.0.image, options: {delimiter: ":", index: 1}}
    targets:
      - select: {kind: StatefulSet}
        fieldPaths: ["spec.template.spec.containers.*.image"]
        options: {delimiter: ":", index: 1}
