apiVersion: v1
kind: ConfigMap
metadata:
  name: examples
data:
  {{- range $family, $examples := .Values.examples }}
  {{- range $index, $example := $examples }}
  {{ $family }}.{{ $index }}: {{ tpl (print "{{ " (first $example) " }}") $ | toJson }}
  {{- end }}
  {{- end }}
