apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: web
  labels: &l {a: b}
  annotations:
    ! "<<": *l
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
