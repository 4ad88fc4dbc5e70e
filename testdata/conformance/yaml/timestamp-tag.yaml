apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: web
  annotations:
    a: !!timestamp 2001-01-01 10:00:00
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
