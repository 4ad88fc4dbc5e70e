apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: accepted, namespace: old}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: accepted}
  updatePolicy: {updateMode: Auto}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: silenced, namespace: old}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: silenced}
  updatePolicy: {updateMode: Auto} # vpalint: ignore[update-mode-auto]
