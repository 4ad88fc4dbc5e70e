resources:
  - workloads.yaml
  - autoscalers.yaml
