{{- with .Values.autoscaling }}
{{- if .enabled }}
apiVersion: autoscaling/{{ ternary "v2" "v2beta2" (semverCompare ">=1.23-0" $.Capabilities.KubeVersion.Version) }}
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "base.fullname" $ }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "base.fullname" $ }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ .utilization }}}}
{{- end }}
{{- end }}
