environments:
  default:
    values:
      - scale: {floor: 1, ceiling: 1}
  staging:
    values:
      - scale: {floor: 2, ceiling: 6}
---
releases:
  - name: preview
    chart: ./charts/web
    values:
      - values/all.yaml.gotmpl
