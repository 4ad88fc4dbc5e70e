mode: Initial
resources:
  requests:
    cpu: 500m
