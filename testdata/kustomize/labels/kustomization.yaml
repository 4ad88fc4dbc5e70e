bases: [../base]
commonLabels: {env: prod}
commonAnnotations: {note: "1"}
labels:
  - pairs: {plain: a}
  - {pairs: {templated: b}, includeTemplates: true}
  - {pairs: {selected: c}, includeSelectors: true}
  - pairs: {extra: d}
    fields:
      - {kind: ScaledObject, path: spec/advanced/labels, create: true}
