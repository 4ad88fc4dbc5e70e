# This is a Job, since ci/compare_helm.py compares workloads.
apiVersion: batch/v1
kind: Job
metadata:
  name: examples
  annotations:
    {{- range $family, $examples := .Values.examples }}
    {{- range $index, $example := $examples }}
    {{ $family }}.{{ $index }}: {{ tpl (print "{{ " (first $example) " }}") $ | toJson }}
    {{- end }}
    {{- end }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: examples, image: busybox}]
