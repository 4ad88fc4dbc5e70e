{{- if .Values.vpa.enabled }}
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: till}
  updatePolicies: {updateMode: Initial}
{{- end }}
