namespace: search
resources: [search.yaml]
