apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "web.name" . }}
spec:
  replicas: 2
  selector:
    matchLabels: {app: {{ include "web.name" . }}}
  template:
    metadata:
      labels: {app: {{ include "web.name" . }}}
    spec:
      containers:
        - name: app
          image: app
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: {{ include "web.name" . }}
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "web.name" . }}
  updatePolicy:
    updateMode: {{ .Values.mode | quote }}
