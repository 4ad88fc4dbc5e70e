apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app}
spec:
  path: ./app
  postBuild:
    substitute: {MODE: Récréate, EMPTY: ""}
