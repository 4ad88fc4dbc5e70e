apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: search
  namespace: shop
spec:
  targetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: search
  updatePolicy:
    updateMode: Initial
  resourcePolicy:
    containerPolicies:
      - containerName: "*"
        minAllowed:
          memory: 1000Mi
        maxAllowed:
          memory: 1G
