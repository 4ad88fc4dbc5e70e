apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          a: {type: array, items: {type: string, default: x}}
          b: {type: array, items: {type: string, default: x, nullable: true}}
          c: {type: array, items: {type: string}}
          d: {type: array, items: {type: object, default: {k: 2}, required: [k], properties: {k: {type: integer, default: 1}}}}
          e: {type: object, minProperties: 1, additionalProperties: {type: string, default: x}}
---
apiVersion: example.com/v1
kind: App
metadata: {name: w}
b: [null]
