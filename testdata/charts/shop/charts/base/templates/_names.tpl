{{- define "base.fullname" -}}
{{- printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "base.labels" -}}
app: {{ template "base.fullname" . }}
team: {{ .Values.global.team }}
{{- end -}}
