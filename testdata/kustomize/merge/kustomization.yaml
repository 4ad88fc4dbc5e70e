resources: [../base]
patchesStrategicMerge:
  - patch.yaml
  - |-
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: db}
    $patch: delete
patches:
  - target: {labelSelector: "tier in (back)"}
    patch: |-
      kind: Any
      metadata: {name: any}
      spec:
        template:
          spec:
            containers:
              - $patch: replace
              - {name: other, image: other}
  - target: {kind: Deployment, annotationSelector: owner=shop}
    options: {allowNameChange: true}
    patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: front}
