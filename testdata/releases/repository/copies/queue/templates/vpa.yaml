apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: queue}
  updatePolicy:
    updateMode: {{ .Values.mode | quote }}
