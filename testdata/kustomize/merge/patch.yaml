apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: null
  template:
    spec:
      containers:
        - name: app
          args: [work]
          env:
            - {name: B, value: "3"}
            - {name: C, value: "4"}
          resources:
            limits: {$patch: delete}
            requests: {$patch: replace, cpu: "1"}
        - {name: proxy, $patch: delete}
        - {name: exporter, image: exporter}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
spec:
  resourcePolicy:
    containerPolicies:
      - containerName: "*"
        controlledResources: [memory]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  metrics:
    - type: Resource
      resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}
