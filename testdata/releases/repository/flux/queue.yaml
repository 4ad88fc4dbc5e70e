apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: queue, namespace: jobs}
spec:
  chart:
    spec: {chart: queue, version: 2.1.0, sourceRef: {kind: HelmRepository, name: charts}}
  values: {mode: Initail}
