baseline: given/baseline.json
crds: [given/crd.yaml]
policies: [given/policy.yaml]
schema-locations: [default, "given/{{.ResourceKind}}.json", modeline]
ignore-missing-schemas: true
exclude: [given/]
