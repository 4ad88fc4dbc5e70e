# Overlays on the base in tests/suite/kustomize_steps.rs, with what kustomize 5.8.1 makes of each.
#
# `steps` is the overlay's kustomization after its first line, and `files` are other files of the repository. A case either
# `gives` values, each under a kind and a JSON pointer, or `fails` with a part of vpalint's message `at` a line.

- name: a number that is merged over a quoted value is a string
  steps: |
    patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}}}'}]
  gives: {Deployment/spec/strategy/rollingUpdate: {maxSurge: "1", maxUnavailable: 1}}

- name: a JSON patch drops the quotes that a string does not need
  steps: |
    patches:
      - {target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}
      - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {strategy: {rollingUpdate: {maxSurge: 1}}}}'
  gives: {Deployment/spec/strategy/rollingUpdate/maxSurge: 1}

- name: replace has no effect on a list item or a whole object, but has on a map
  steps: |
    patchesStrategicMerge:
      - '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app, $patch: replace}]}}}}'
      - '{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, $patch: replace, spec: {maxReplicas: 2}}'
      - '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {strategy: {$patch: replace, type: Recreate}}}'
  gives:
    Deployment/spec/template/spec/containers/0/image: shop/web:1
    HorizontalPodAutoscaler/spec/maxReplicas: 5
    Deployment/spec/strategy: {type: Recreate}

- name: a container without a name removes the others
  steps: |
    patchesStrategicMerge: ['{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{image: a}]}}}}']
  gives: {Deployment/spec/template/spec/containers: []}

- name: a port without its protocol is lost, and a new port comes first
  steps: |
    patchesStrategicMerge:
      - '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app, ports: [{containerPort: 80, name: lost}, {containerPort: 81}]}]}}}}'
  gives: {Deployment/spec/template/spec/containers/0/ports: [{containerPort: 81}, {containerPort: 80, protocol: TCP}]}

- name: any merge patch leaves only the last of two variables with one name
  steps: |
    patches:
      - {target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "PEER", "value": "b"}}]'}
      - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {paused: true}}'
  gives: {Deployment/spec/template/spec/containers/0/env: [{name: PEER, value: b}]}

- name: null removes a label only in a patch without a target
  steps: |
    labels: [{pairs: {zone: null}}]
    patches:
      - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: null}}}'
      - {target: {kind: ServiceAccount}, patch: '{kind: ServiceAccount, metadata: {name: any, labels: {tier: null}}}'}
  gives: {Deployment/metadata/labels: {zone: ""}, ServiceAccount/metadata/labels: {tier: "null", zone: ""}}

- name: finalizers are merged as a set, and a List holds several patches
  steps: |
    patches:
      - patch: |
          apiVersion: v1
          kind: List
          items:
            - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, finalizers: [shop/a]}}
            - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, finalizers: [shop/b]}}
  gives: {ServiceAccount/metadata/finalizers: [shop/b, shop/a]}

- name: a JSON patch finds annotations, counts from the end, and replaces the root
  steps: |
    patches:
      - target: {kind: Deployment}
        patch: |
          - {op: add, path: /metadata/annotations/a~1b, value: 1}
          - {op: add, path: /spec/template/spec/containers/-1, value: {name: last}}
          - {op: add, path: /spec/template/spec/containers/-3, value: {name: first}}
      - target: {kind: HorizontalPodAutoscaler}
        patch: '[{"op": "replace", "path": "", "value": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "solo"}}}]'
  gives:
    Deployment/metadata/annotations: {a/b: "1"}
    Deployment/spec/template/spec/containers/0/name: first
    Deployment/spec/template/spec/containers/2/name: last
    Pod/metadata/name: solo

- name: a rename under patchesJson6902 is not followed
  steps: |
    patchesJson6902: [{target: {kind: Deployment, name: web}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "api"}]'}]
  gives: {Deployment/metadata/name: api, HorizontalPodAutoscaler/spec/scaleTargetRef/name: web}

- name: references follow a prefix, a namespace and a hash
  steps: |
    namePrefix: a-
    namespace: shop
    configMapGenerator: [{name: sizes, literals: [most=9, note=<&>]}]
  gives:
    RoleBinding/subjects: [{kind: ServiceAccount, name: a-web, namespace: shop}, {kind: ServiceAccount, name: default, namespace: shop}]
    RoleBinding/roleRef/name: view
    Deployment/spec/template/spec/containers/0/envFrom/0/configMapRef/name: a-sizes-48cf5c4mgt

- name: a generator's long form, without a hash
  steps: |
    nameSuffix: -x
    generators: ['{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: sizes}, options: {disableNameSuffixHash: true}}']
  gives: {Deployment/spec/template/spec/containers/0/envFrom/0/configMapRef/name: sizes-x}

- name: a var has the name that its object gets in the end
  steps: |
    namePrefix: a-
    commonAnnotations: {port: p$(PORT), cost: $$5}
    vars:
      - {name: PEER, objref: {apiVersion: v1, kind: ServiceAccount, name: web}}
      - {name: PORT, objref: {apiVersion: apps/v1, kind: Deployment, name: web}, fieldref: {fieldpath: 'spec.template.spec.containers[0].ports[0].containerPort'}}
  gives: {Deployment/spec/template/spec/containers/0/env/0/value: a-web, Deployment/metadata/annotations: {port: p80, cost: $5}}

- name: an image's name is a pattern, and a suffix is added twice
  steps: |
    images: [{name: shop/.*, newTag: "2"}, {name: shop.web, tagSuffix: -x}, {name: shop/we, newName: other}]
  gives: {Deployment/spec/template/spec/containers/0/image: shop/web:2-x-x}

- name: a count is zero by default, and a transformer writes only to its own fields
  steps: |
    replicas: [{name: web}]
    transformers: ['{apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: web, count: 4}, fieldspecs: [{path: spec/maxReplicas}]}']
  gives: {Deployment/spec/replicas: 0, HorizontalPodAutoscaler/spec/maxReplicas: 4}

- name: a configured spec applies beside a wider built-in one
  steps: |
    namePrefix: a-
    configurations: [fields.yaml]
  files: {prod/fields.yaml: 'namePrefix: [{kind: Deployment, path: metadata/name}]'}
  gives: {Deployment/metadata/name: a-a-web, HorizontalPodAutoscaler/metadata/name: a-web}

- name: the spec of a base takes the place of a wider built-in one
  steps: "namePrefix: a-"
  files:
    base/kustomization.yaml: "{resources: [objects.yaml], configurations: [fields.yaml]}"
    base/fields.yaml: 'namePrefix: [{kind: Deployment, path: metadata/name}]'
  gives: {Deployment/metadata/name: a-web, HorizontalPodAutoscaler/metadata/name: web}

- name: crds name the fields that hold references
  steps: |
    namePrefix: a-
    crds: [types.yaml]
  files:
    prod/types.yaml: |
      shop.VerticalPodAutoscaler: {Schema: {properties: {apiVersion: {}, kind: {}, metadata: {}, spec: {$ref: shop.Spec}}}}
      shop.Spec: {Schema: {properties: {targetRef: {x-kubernetes-object-ref-api-version: v1, x-kubernetes-object-ref-kind: Deployment}}}}
  gives: {VerticalPodAutoscaler/spec/targetRef/name: a-web}

- name: a value is added by a transformer, and is by default the directory's name
  steps: |
    transformers: ['{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, targets: [{fieldPath: metadata/namespace}]}']
  gives: {Deployment/metadata/namespace: prod}

- name: a replacement reaches into JSON, and creates an item
  steps: |
    commonAnnotations: {limits: '{"most": 1, "least": null}'}
    replacements:
      - source: {kind: HorizontalPodAutoscaler, fieldPath: spec.maxReplicas}
        targets:
          - {select: {kind: Deployment}, fieldPaths: [metadata.annotations.limits.most]}
          - {select: {kind: Deployment}, fieldPaths: ['spec.template.spec.containers.[name=side].port'], options: {create: true}}
          - {select: {namespace: default}, fieldPaths: [spec.gone]}
  gives:
    Deployment/metadata/annotations/limits: '{"least":null,"most":5}'
    Deployment/spec/template/spec/containers/1: {name: side, port: 5}

- name: a date gets a time, but an annotation stays as it is written
  steps: "bases: [a.yaml]"
  files:
    prod/a.yaml: |
      {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {day: 2024-01-02, same: '2024-01-02'}, annotations: {day: 2024-01-02, version: 1.10}}}
  gives:
    Pod/metadata/labels: {day: "2024-01-02T00:00:00Z", same: "2024-01-02"}
    Pod/metadata/annotations: {day: "2024-01-02", version: "1.10"}

- name: a patch finds an object by the kind that it had
  steps: |
    patches:
      - {target: {kind: Deployment}, options: {allowKindChange: true}, patch: '{kind: StatefulSet, metadata: {name: any}}'}
      - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 6}}'
  gives: {StatefulSet/spec/replicas: 6}

- {name: a number for a tag, steps: "images: [{name: a, newTag: 2}]", fails: "`newTag` needs a string"}
- {name: a boolean for a label, steps: "commonLabels: {live: yes}", fails: needs a string}
- {name: an unknown nested key, steps: "replicas: [{name: web, cuont: 2}]", fails: no such key}
- {name: an unknown key, steps: "owner: shop", fails: no such key}
- {name: a wrong API version, steps: "apiVersion: kustomize.config.k8s.io/v1", fails: API version}
- {name: no order, steps: "sortOptions: {}", fails: no order}
- {name: a schema that is not built in, steps: "openapi: {version: v1.30.0}", fails: not built in}
- {name: a kind without replicas, steps: "replicas: [{name: tuner, count: 2}]", fails: whose replicas}
- {name: a glob for a target, steps: "patches: [{target: {name: '*'}, patch: '{kind: A, metadata: {name: a}}'}]", fails: regular expression}
- {name: a glob for an image, steps: "images: [{name: 'shop/(web', newName: a}]", fails: regular expression}
- {name: a patch without a name, steps: "patches: [{target: {name: web}, patch: '{kind: A}'}]", fails: lacks `kind`}
- {name: a path for a patch, steps: "patches: [{patch: a.yaml}]", fails: neither}
- {name: operations in flow style, steps: "patches: [{target: {name: x}, patch: '[{op: remove, path: /a}]'}]", fails: not JSON}
- {name: a target without a name, steps: "patchesJson6902: [{target: {kind: A}, patch: '- {op: remove, path: /a}'}]", fails: no `name`}
- {name: a literal without a key, steps: "configMapGenerator: [{name: a, literals: [b]}]", fails: no key}
- {name: a repeated key, steps: "configMapGenerator: [{name: a, literals: [b=1, b=2]}]", fails: twice}
- {name: a repeated generator, steps: "configMapGenerator: [{name: a}, {name: a, namespace: default}]", fails: already exists}
- {name: a var without an object, steps: "vars: [{name: A, objref: {kind: Deployment, name: web}}]", fails: names no object}
- {name: a kustomization for a Component, steps: "components: [../part]", files: {part/kustomization.yaml: "resources: []"}, fails: not a Component}
- {name: a Component for a base, steps: "bases: [../part]", files: {part/kustomization.yaml: "{kind: Component, resources: []}"}, fails: is a Component}
- {name: a file for a Component, steps: "components: [a.yaml]", files: {prod/a.yaml: "kind: Component"}, fails: is a file}
- {name: an empty base, steps: "bases: [../part]", files: {part/kustomization.yaml: "resources:"}, fails: empty, at: "part/kustomization.yaml:1"}
- {name: a resource without a name, steps: "bases: [a.yaml]", files: {prod/a.yaml: "{apiVersion: v1, kind: Pod}"}, fails: lacks `kind`, at: "prod/a.yaml:1"}

- name: a number for a key
  steps: "bases: [a.yaml]"
  files: {prod/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {'80': a,\n 81: b}}"}
  fails: not a string
  at: prod/a.yaml:2

- name: a subject whose namespace is null
  steps: |
    patches: [{target: {kind: RoleBinding}, patch: '- {op: add, path: /subjects/0/namespace, value: null}'}]
  fails: is null

- name: a map for a list
  steps: |
    patchesStrategicMerge: ['{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: {name: app}}}}}']
  fails: the value that it patches is a list

- name: the second of two operations
  steps: |
    patchesJson6902:
      - target: {kind: Deployment, name: web}
        patch: |
          - {op: add, path: /spec/paused, value: true}
          - {op: add, path: /metadata/annotations/a, value: b}
  fails: does not fit
  at: prod/kustomization.yaml:6

- name: two patches for one target
  steps: |
    patches: [{target: {name: web}, patch: "{kind: A, metadata: {name: a}}\n---\n{kind: A, metadata: {name: b}}"}]
  fails: second patch

- name: field specs in conflict
  steps: "configurations: [a.yaml]"
  files: {prod/a.yaml: "commonLabels: [{path: metadata/labels}]"}
  fails: opposite `create`
  at: prod/a.yaml:1

- name: a replacement without its field
  steps: "replacements: [{sourceValue: a, targets: [{select: {kind: Deployment}, fieldPaths: [spec.gone]}]}]"
  fails: no such field

- name: a replacement of another type
  steps: "replacements: [{sourceValue: a, targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]"
  fails: is an integer

- name: a source that fits several objects
  steps: "replacements: [{source: {name: web}, targets: [{select: {kind: Pod}}]}]"
  fails: several objects

- name: a source that is a pattern
  steps: "replacements: [{source: {kind: Deploy.*}, targets: [{select: {kind: Pod}}]}]"
  fails: names no object

- name: a reference to two objects that had one name
  steps: "bases: [../copy]"
  files:
    copy/kustomization.yaml: "{resources: [a.yaml], patches: [{target: {name: web}, patch: '- {op: move, from: /to, path: /metadata/name}'}]}"
    copy/a.yaml: |
      {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, to: one}
      ---
      {apiVersion: apps/v1beta2, kind: StatefulSet, metadata: {name: web}, to: two}
  fails: may mean StatefulSet one or StatefulSet two
  at: base/objects.yaml:22
