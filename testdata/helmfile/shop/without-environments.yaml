releases:
  - {name: only-in-default, chart: ./charts/web}
