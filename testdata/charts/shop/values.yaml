global:
  team: checkout
tags:
  stateful: false
replicas: 3
podLabels:
  tier: "{{ .Values.global.team }}-web"
resources:
  requests: {cpu: 100m, memory: 128Mi}
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  utilization: 70
vpa:
  enabled: false
  updateMode: Initial
  maxAllowed: {memory: 1Gi}
cache:
  enabled: true
sessions:
  replicas: 2
