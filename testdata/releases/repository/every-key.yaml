version: 1
vpa-version: "1.6"
feature-gates: {PerVPAConfig: true}
min-replicas: 1
in-place-skip-disruption-budget: true
recommenders: [default]
keda-version: "2.20"
kubernetes-version: "1.34"
injected-containers: [mesh]
clusters: [[hpa-conflict], [keda-conflict]]
charts: true
explore-charts: true
chart-dirs: [copies]
releases: [{chart: charts/till, values: [stages/live.yaml], name: till, namespace: shop}]
exclude: [schema/]
schema-locations: [default]
crds: [custom/crd.yaml]
ignore-missing-schemas: true
skip: [Secret]
reject: [LimitRange]
rules: {update-mode-auto: "off", limit-ratio: warning}
overrides: [{paths: [keda-conflict/], rules: {keda-conflict: error}}]
baseline: partial-baseline.json
fail-on: warning
min-severity: warning
