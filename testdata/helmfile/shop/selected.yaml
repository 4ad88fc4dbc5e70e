releases:
  - {name: till, chart: ./charts/web, labels: {tier: front}}
  - {name: old, chart: ./charts/web, labels: {tier: front}}
  - {name: queue, chart: ./charts/web}
  - {name: store, chart: ./charts/web, labels: {tier: back}}
