apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "base.fullname" . }}
  annotations: {size: "{{ .Values.sizes.large }}"}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "base.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "base.labels" . | nindent 8 }}
    spec:
      containers: [{name: cache, image: cache}]
