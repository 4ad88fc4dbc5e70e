{{- if and .Values.vpa.enabled (.Capabilities.APIVersions.Has "autoscaling.k8s.io/v1/VerticalPodAutoscaler") }}
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: {{ include "base.fullname" . }}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "base.fullname" . }}}
  updatePolicy:
    updateMode: {{ .Values.vpa.updateMode }}
  resourcePolicy:
    containerPolicies:
      - containerName: {{ .Chart.Name }}
        controlledResources: [memory]
        maxAllowed: {{- toYaml .Values.vpa.maxAllowed | nindent 10 }}
{{- end }}
