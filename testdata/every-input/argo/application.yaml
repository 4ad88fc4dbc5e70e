apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: argo, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source:
    repoURL: https://example.com/shop.git
    path: chart
    helm: {valueFiles: [/argo/values.yaml]}
