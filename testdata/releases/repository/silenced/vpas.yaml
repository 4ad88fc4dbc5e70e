apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: mail, namespace: post}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: mail}
  updatePolicy:
    updateMode: Auto # vpalint: ignore[update-mode-auto]
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: parcels
  namespace: post
  annotations: {vpalint/ignore: update-mode-auto}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: parcels}
  updatePolicy: {updateMode: Auto}
