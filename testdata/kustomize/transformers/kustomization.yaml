resources: [../base]
transformers: [steps.yaml]
