apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: web
  annotations:
    a: !foo true
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
