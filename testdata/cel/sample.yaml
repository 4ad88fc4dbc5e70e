# The object on which the rules of expressions.tsv run, and its CRD. Each rule is put on `spec`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: samples.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Sample, plural: samples}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: []
              properties:
                word: &text {type: string, maxLength: 20}
                greek: *text
                empty: *text
                absent: *text
                namespace: *text
                a-b.c/d__e: *text
                filled: {type: string, maxLength: 20, default: x}
                seven: &whole {type: integer}
                zero: *whole
                most: *whole
                half: {type: number}
                two: {type: number}
                truth: {type: boolean}
                percent: {x-kubernetes-int-or-string: true}
                port: {x-kubernetes-int-or-string: true}
                blob: {type: string, format: byte, maxLength: 20}
                day: {type: string, format: date}
                moment: {type: string, format: date-time}
                span: {type: string, format: duration}
                numbers: {type: array, maxItems: 5, items: *whole}
                none: {type: array, maxItems: 5, items: *whole}
                words: {type: array, maxItems: 5, items: *text}
                set: &set {type: array, maxItems: 5, items: *text, x-kubernetes-list-type: set}
                otherSet: *set
                labels: {type: object, maxProperties: 5, additionalProperties: *text}
                inner:
                  type: object
                  properties: {name: *text, absent: *text}
                nothing:
                  type: object
                  properties: {name: *text}
                groups:
                  type: array
                  maxItems: 3
                  items:
                    type: array
                    maxItems: 3
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      required: [name]
                      properties: {name: *text, size: *whole}
---
apiVersion: example.com/v1
kind: Sample
metadata: {name: web}
spec:
  word: banana
  greek: αβγ
  empty: ""
  namespace: shop
  a-b.c/d__e: odd
  seven: 7
  zero: 0
  most: 9223372036854775807
  half: 0.5
  two: 2
  truth: true
  percent: 25%
  port: 80
  blob: 8GFi
  day: "2024-02-29"
  moment: "2024-07-01T01:30:15.250+02:00"
  span: 1 day 2h
  numbers: [3, 1, 2]
  none: []
  words: [b, a, b]
  set: [p, q]
  otherSet: [r, q]
  labels: {app: web, a-b: ""}
  inner: {name: x}
  groups:
    - [{name: a, size: 1}, {name: b}]
    - [{name: b}, {name: a, size: 1}]
    - [{name: a, size: 2}, {name: c}]
