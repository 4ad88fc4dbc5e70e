autoscaling:
  maxReplicas: 40
