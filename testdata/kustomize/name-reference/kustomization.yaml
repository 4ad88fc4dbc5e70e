resources: [../names]
namePrefix: blue-
configurations: [references.yaml]
