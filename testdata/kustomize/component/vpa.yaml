apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: skeleton}
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: unset}
