apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "base.fullname" . }}
  annotations:
    imported: {{ .Values.imported | toJson | quote }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "base.labels" . | nindent 6 }}
  template:
    metadata:
      annotations:
        {{- /* A changed file restarts the pods. */}}
        checksum: {{ (.Files.Glob "files/*").AsConfig | sha256sum }}
      labels: {{- include "base.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- tpl (toYaml .) $ | nindent 8 }}
        {{- end }}
    spec:
      containers:
        - name: {{ .Chart.Name }}
          image: "shop:{{ .Values.tag | default .Chart.AppVersion }}"
          resources: {{- toYaml .Values.resources | nindent 12 }}
