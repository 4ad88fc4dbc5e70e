apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers: [{name: app, image: search, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: search}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  minReplicas: 2
  maxReplicas: 10
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: search}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  updatePolicy: {updateMode: "Off"}
  resourcePolicy:
    containerPolicies: [{containerName: "*", minAllowed: {cpu: 50m}, maxAllowed: {memory: 1Gi}}]
