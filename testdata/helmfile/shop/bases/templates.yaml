templates:
  installed:
    installed: true
  local:
    chart: ./charts/web
    namespace: "{{ .Environment.Name }}-{{ .Release.Name }}"
    missingFileHandler: Info
    values:
      - values/all.yaml.gotmpl
  service:
    inherit:
      - template: local
    values:
      - "values/{{ .Release.Name }}.yaml"
    valuesTemplate:
      - where: "{{ .Release.Namespace }}"
        "{{ .Release.Name }}": own key
    setTemplate:
      - {name: region, value: "{{ .Values.region }}"}
