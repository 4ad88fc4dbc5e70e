apiVersion: v1
items:
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata: {name: api, namespace: shop}
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  status:
    recommendation:
      containerRecommendations:
      - {containerName: app, target: {cpu: 237m}}
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata: {name: argo, namespace: shop}
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: argo}
  status:
    recommendation:
      containerRecommendations:
      - {containerName: app, target: {cpu: 237m}}
kind: List
