# For each rule, changes to its failing example: [what the rule then says, old text, new text].
# Further pairs make further changes. Old text is replaced where it first occurs, and `$` is the end.
duplicate-key:
  - [quiet, '    updateMode: "Off"', '    <<: {updateMode: "Off"}']
  - [quiet, "kind: VerticalPodAutoscaler", "kind: Widget", autoscaling.k8s.io, example.com]
yaml-syntax:
  - [quiet, "containerName: *", "containerName: {{ .Values.name }} x"]
unknown-field:
  - [quiet, "  resourcePolicy:\n    controlledResources: [memory]", "sops: {version: 3.9.0}"]
yaml-boolean-mode:
  - [error, "Mode: Off", "Mode: no"]
  - [quiet, "Mode: Off", "Mode: !!str Off"]
  - [info, $, "# file: kustomization.yaml\nresources: [example.yaml]"]
quantity-unquoted-float:
  - [quiet, "0.5", "2.0"]
api-version-removed:
  - [warning, $, "# file: .vpalint.yaml\nvpa-version: 1.2"]
  - [quiet, autoscaling.k8s.io/v1beta2, autoscaling.alibabacloud.com/v1beta1]
builtin-invalid:
  - [quiet, "name: cash", 'name: "${VOLUME}"']
  - [quiet, "[{name: cache,", '[{name: "${VOLUME}",']
  - [quiet, "schema-locations: [default]", "fail-on: error"]
  - [quiet, "kind: Deployment", "kind: StatefulSet", "  replicas: 3", "  volumeClaimTemplates: [{metadata: {name: cache}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"]
  - [error, $, "# file: kustomization.yaml\nresources: [web.yaml]"]
  - [quiet, $, "# file: kustomization.yaml\nresources: [web.yaml]\ncomponents: [https://example.com/volumes]"]
feature-unavailable:
  - [quiet, InPlace, InPlaceOrRecreate]
  - [error, $, "# file: .vpalint.yaml\nvpa-version: 1.7"]
  - [quiet, $, "# file: .vpalint.yaml\nfeature-gates: {InPlace: true}"]
min-exceeds-max:
  - [quiet, 1G, 1000Mi]
  - [quiet, 1G, '"${MAX}"']
target-name-invalid:
  - [error, web-*, shop/web]
  - [quiet, web-*, '"${APP}"']
target-kind-case:
  - [warning, $, '  updatePolicy: {updateMode: "Off"}']
  - [error, deployment, DEPLOYMENT, $, '  updatePolicy: {updateMode: "Off"}']
target-kind-unsupported:
  - [error, "kind: Pod", 'kind: ""']
  - [quiet, "v1, kind: Pod", "example.com/v1, kind: Cluster"]
  - [quiet, "v1, kind: Pod", "apps/v1, kind: DaemonSet"]
  - [error, "v1, kind: Pod", "v1, kind: Service"]
target-api-version:
  - [quiet, "kind: Rollout", "kind: Deployment"]
  - [quiet, "kind: Rollout", "apiVersion: argoproj.io/v1, kind: Rollout"]
  - [info, "kind: Rollout", "apiVersion: extensions/v1beta1, kind: Deployment"]
container-name-pattern:
  - [warning, app-*, "app,proxy"]
  - [quiet, app-*, app-1]
duplicate-container-policy:
  - [quiet, "Name: app", "Name: app2"]
  - [error, "Name: app", 'Name: "*"', "Name: app", 'Name: "*"']
policy-no-inheritance:
  - [quiet, "Name: app", "Name: app-*"]
  - [quiet, "maxAllowed: {memory: 2Gi}", 'mode: "Off"']
  - [quiet, "controlledValues: RequestsOnly", 'mode: "Off"']
  - [quiet, RequestsOnly, RequestsAndLimits]
  - [info, "controlledValues: RequestsOnly", "minAllowed: {memory: 1Gi}"]
  - [quiet, "controlledValues: RequestsOnly", "maxAllowed: {cpu: 1}", $, "        controlledResources: [memory]"]
unsupported-resource:
  - [error, "maxAllowed: {Memory: 2Gi}", "controlledResources: [CPU]"]
  - [info, $, "  recommenders: [{name: frugal}]"]
controls-nothing:
  - [warning, "controlledResources: []", 'mode: "Off"']
  - [quiet, "controlledResources: []", 'mode: "Off"', $, "      - containerName: app"]
  - [quiet, $, "  startupBoost: {cpu: {type: Factor, factor: 2}}"]
quantity-suspicious:
  - [quiet, "512", "0"]
  - [error, minAllowed, maxAllowed]
  - [warning, "memory: 512", "cpu: 100"]
  - [quiet, "512", 512m]
ineffective-setting:
  - [quiet, "[memory]", "[cpu, memory]"]
  - [info, "cpu: 2, ", "", $, "  updatePolicy: {updateMode: Initial, minReplicas: 1}"]
eviction-requirements-unsatisfiable:
  - [quiet, "[memory]", "[cpu, memory]"]
  - [quiet, "[memory]", "[cpu]"]
startup-boost-ineffective:
  - [quiet, 'mode: "Off"', "mode: Auto", $, '  updatePolicy: {updateMode: "Off"}']
update-mode-auto:
  - [quiet, "  updatePolicy:\n    updateMode: Auto", "  resourcePolicy: {containerPolicies: [{containerName: app, mode: Auto}]}"]
update-mode-implicit:
  - [quiet, $, "  updatePolicy: {updateMode: Initial}"]
unknown-recommender:
  - [quiet, "recommenders: [frugal]", "version: 1"]
target-mismatch:
  - [quiet, $, "# file: other.yaml\n{{ if .on }}\nkind: StatefulSet\n{{ end }}"]
  - [quiet, $, "---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: \"${NAME}\"}}"]
  - [quiet, $, "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {chart: a}}}"]
  - [warning, "apiVersion: autoscaling", &chart "# file: Chart.yaml\nname: web\nversion: 1.0.0\n# file: templates/a.yaml\napiVersion: autoscaling"]
  - [quiet, "apiVersion: autoscaling", *chart, $, "# file: .vpalint.yaml\ncharts: false"]
  - [warning, StatefulSet, Deployment, $, "# file: b/a.yaml\n{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: a}, spec: {workloadRef: {kind: Deployment, name: web}}}"]
  - [warning, "StatefulSet, name: web", "Deployment, name: wbe"]
  - [warning, "StatefulSet, name: web", "Deployment, name: shop-web"]
  - [warning, "StatefulSet, name: web", "StatefulSet, name: shop-web"]
  - [quiet, "StatefulSet, name: web", "StatefulSet, name: web-cache"]
  - [quiet, "StatefulSet, name: web", "Deployment, name: search"]
  - [quiet, $, "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}"]
  - [quiet, $, "# file: other.yaml\nkind: {{ .kind }} x\nreplicas: 1"]
target-not-found:
  - [quiet, "name: web}\n  updatePolicy", "name: \"${APP}\"}\n  updatePolicy"]
target-not-topmost:
  - [warning, web-7d4b9c8f6, web-manual-1]
  - [quiet, web-7d4b9c8f6, standalone]
cronjob-no-pod-labels:
  - [quiet, $, "# file: kustomization.yaml\nresources: [example.yaml]\ncommonLabels: {app: report}"]
selector-overlap:
  - [info, "[{name: app,", "[{name: worker,"]
  - [quiet, "{app: web, role: worker}", "{role: worker}"]
container-not-found:
  - [quiet, "Name: web", "Name: istio-proxy"]
  - [quiet, "Name: web", "Name: mesh", $, "# file: .vpalint.yaml\ninjected-containers: [mesh]"]
  - [quiet, "maxAllowed: {memory: 2Gi}", 'mode: "Off"']
  - [warning, "Name: web", "Name: ap", "maxAllowed: {memory: 2Gi}", 'mode: "Off"']
container-is-init:
  - [quiet, "      initContainers:\n", ""]
container-not-covered:
  - [quiet, "containerName: app", 'containerName: "*"']
replicas-below-min:
  - [quiet, $, "# file: hpa.yaml\n{{ if .on }}\nkind: HorizontalPodAutoscaler\n{{ end }}"]
  - [quiet, $, "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {kind: Deployment, name: \"${APP}\"}}}"]
  - [quiet, "    minReplicas: 4\n", "", "replicas: 3", "replicas: 1", $, "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, spec: {chart: {spec: {chart: vpa}}, postRenderers: [{kustomize: {}}]}}"]
  - [quiet, Recreate, Initial]
  - [quiet, "replicas: 3", "replicas: 0"]
  - [info, "  replicas: 3\n", ""]
  - [warning, "    minReplicas: 4\n", "", "replicas: 3", "replicas: 1"]
  - [quiet, "    minReplicas: 4\n", "", "replicas: 3", "replicas: 1", $, "# file: .vpalint.yaml\nmin-replicas: 1"]
  - [quiet, Recreate, InPlaceOrRecreate, $, "# file: .vpalint.yaml\nin-place-skip-disruption-budget: true"]
  # An updater in a template may have any flags.
  - [quiet, "    minReplicas: 4\n", "", "replicas: 3", "replicas: 1", $, "# file: vpa/updater.yaml\nkind: Deployment\n{{ if .new }}\nimage: x/vpa-updater:1.2.1\n{{ end }}"]
  - [quiet, $, "---\napiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: web}\nspec: {scaleTargetRef: {name: web}, triggers: [{type: nats, metadata: {}}]}"]
pdb-blocks-eviction:
  - [quiet, $, "# file: b/a.yaml\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: b}, spec: {template: {metadata: {labels: {app: web}}, spec: {containers: []}}}}"]
  - [quiet, "{name: web}", "{name: web, namespace: a}", "Budget\nmetadata: {name: web", "Budget\nmetadata: {name: web, namespace: b"]
  - [warning, "minAvailable: 3", "minAvailable: 70%"]
  - [quiet, "minAvailable: 3", "minAvailable: 66%"]
  - [warning, "minAvailable: 3", "maxUnavailable: 0"]
  - [quiet, "  selector: {matchLabels: {app: web}}\n  minAv", "  minAv"]
  - [info, "---", "  updatePolicy: {updateMode: InPlaceOrRecreate}\n---"]
  - [quiet, "---", "  updatePolicy: {updateMode: Initial}\n---"]
requests-only-capped:
  - [info, minAllowed, maxAllowed]
  - [quiet, RequestsOnly, RequestsAndLimits]
  - [quiet, "limits:", "requests:"]
limit-ratio:
  - [quiet, 128Mi, 1Gi]
  - [quiet, "maxAllowed: {memory: 2Gi}", "controlledValues: RequestsOnly"]
limitrange-conflict:
  - [quiet, "---", "# file: other/range.yaml"]
  - [quiet, "min: {memory: 256Mi}", "max: {memory: 64Mi}"]
  - [error, maxAllowed, minAllowed, "min: {memory: 256Mi}", "max: {memory: 64Mi}"]
  - [quiet, "{name: web}", "{name: web, namespace: a}", "{name: floor}", "{name: floor, namespace: b}"]
pod-level-resources:
  - [quiet, "---", "  updatePolicy: {updateMode: \"Off\"}\n---"]
  - [quiet, "---", "  resourcePolicy: {containerPolicies: [{containerName: app, controlledResources: [cpu]}]}\n---"]
in-place-qos-change:
  - [quiet, InPlaceOrRecreate, Recreate]
  - [quiet, $, "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}"]
job-eviction:
  - [quiet, "parallelism: 4", "parallelism: 1"]
keda-trigger-invalid:
  - [error, "type: cpu", "type: nats"]
  - [quiet, "{value:", "{type: Utilization, value:", $, "# file: .vpalint.yaml\nkeda-version: 2.17"]
  - [error, "{value:", "{type: Utilization, value:", $, "# file: .vpalint.yaml\nkeda-version: 2.18"]
hpa-missing-request:
  - [quiet, $, "          resources: {limits: {cpu: 1}}"]
  - [quiet, $, "      resources: {requests: {cpu: 1}}"]
  - [quiet, $, "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}"]
hpa-conflict:
  - [quiet, "maxReplicas: 10", "maxReplicas: ${N}\n  minReplicas: ${N}"]
  - [quiet, "---", "  resourcePolicy: {containerPolicies: [{containerName: \"*\", controlledResources: [memory]}, {containerName: app-*}]}\n---"]
  - [warning, Recreate, Initial]
  - [quiet, Recreate, '"Off"']
  - [quiet, "maxReplicas: 10", "maxReplicas: 1"]
  - [quiet, "Utilization, averageUtilization: 70", "AverageValue, averageValue: 1"]
  - [warning, "---", "  resourcePolicy: {containerPolicies: [{containerName: \"*\", controlledValues: RequestsOnly}]}\n---"]
  - [quiet, "---", "  resourcePolicy: {containerPolicies: [{containerName: \"*\", minAllowed: {cpu: 1}, maxAllowed: {cpu: 1000m}}]}\n---"]
keda-conflict:
  - [quiet, Utilization, AverageValue]
  - [info, "Object\nmetadata: {name: web", "Object\nmetadata: {name: web, annotations: {autoscaling.keda.sh/paused: \"true\"}"]
  - [warning, "Object\nmetadata: {name: web", "Object\nmetadata: {name: web, annotations: {autoscaling.keda.sh/paused-scale-in: \"true\"}"]
hpa-shared-resource:
  - [quiet, "---", "  updatePolicy: {updateMode: \"Off\"}\n---"]
duplicate-target:
  - [quiet, web-advice, '"${NAME}"']
  - [quiet, $, '  updatePolicy: {updateMode: "Off"}']
  - [quiet, "{name: web}", "{name: web, namespace: a}", "{name: web-advice}", "{name: web-advice, namespace: b}"]
multiple-horizontal-scalers:
  - [quiet, "Autoscaler\nmetadata: {name: web", "Autoscaler\nmetadata: {name: web, annotations: {validations.keda.sh/hpa-ownership: \"false\"}"]
  - [error, "{name: web}", "{name: web, annotations: {scaledobject.keda.sh/transfer-hpa-ownership: \"true\"}}"]
  - [quiet, "{name: web}", "{name: web, annotations: {scaledobject.keda.sh/transfer-hpa-ownership: \"true\"}}", "  triggers", "  advanced: {horizontalPodAutoscalerConfig: {name: web}}\n  triggers"]
install-no-recommender:
  - [quiet, "enabled: false", 'enabled: "${ON}"']
  - [quiet, "chart: vpa", "chart: goldilocks-extra"]
install-updater-without-admission:
  - [quiet, $, "    updater: {enabled: false}"]
install-replicas-without-leader:
  - [quiet, updater, admissionController]
  - [quiet, "replicaCount: 2", "replicaCount: 2, extraArgs: {leader-elect: true}"]
install-prometheus-address:
  - [quiet, "storage: prometheus", "storage: checkpoint"]
install-invalid-flag:
  - [quiet, ": 95", ": 0.9", $, "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{image: \"x/vpa-updater:1.7.1\", args: [--eviction-rate-limit, \"-1\"]}]}}}}"]
  - [quiet, ": 95", ": 0.9", $, "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{image: \"x/vpa-updater:1.7.1\", command: [sh, -c, /updater]}]}}}}"]
  - [quiet, ": 95", ': "${PERCENTILE}"']
install-invalid-value:
  - [quiet, "replicas: 2", "podLabels: {a: b}"]
crd-prunes-field:
  - [info, "values:", "marker:"]
  - [quiet, $, "              additionalProperties: {type: string}"]
crd-untyped-preserve:
  - [quiet, x-kubernetes-preserve-unknown-fields, x-kubernetes-int-or-string]
karpenter-budget:
  - [quiet, "0 24 * * mon-fri", '"@daily"']
  - [error, "0 24", "0 9", ", duration: 8h", ""]
  - [error, "0 24", "0 9", '"0"', "101%"]
karpenter-duration:
  - [quiet, 30d, Never]
  - [error, 30d, 1.5h]
karpenter-node-class:
  - [quiet, generall, graphics]
karpenter-pod-label:
  - [quiet, "kind: Deployment", "kind: DaemonSet"]
  - [quiet, karpenter.sh/provisioner-name, karpenter.sh/capacity-type]
  - [quiet, karpenter.sh/provisioner-name, karpenter.k8s.aws/something-newer]
  - [warning, karpenter.sh/provisioner-name, karpenter.k8s.aws/instance-familly]
  - [quiet, $, "---\napiVersion: karpenter.sh/v1alpha5\nkind: Provisioner\nmetadata: {name: general}"]
  - [warning, &selector "nodeSelector:\n        karpenter.sh/provisioner-name: general", &affinity "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/initialized, operator: Exists}]}]}}}"]
  - [quiet, *selector, *affinity, "operator: Exists", "operator: DoesNotExist"]
  - [quiet, karpenter.sh/provisioner-name, karpenter.sh/controller]
  - [quiet, *selector, *affinity, "operator: Exists}", "operator: Exists}, {key: karpenter.sh/nodepool, operator: DoesNotExist}"]
  - [warning, *selector, *affinity, "operator: Exists}", "operator: Exists}]}, {matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}"]
kro-unknown-reference:
  - [quiet, spec.name, "schema.spec.names.map(it, it)[0]"]
  - [quiet, spec.name, "string(size(schema.spec.name))"]
kro-owns-namespace:
  - [info, metadata.namespace, spec.name]
hpa-invalid:
  - [error, "minReplicas: 12", "minReplicas: 0", $, "# file: .vpalint.yaml\nfeature-gates: {HPAScaleToZero: true}"]
  - [warning, "minReplicas: 12", &external "minReplicas: 0\n  metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]"]
  - [quiet, "minReplicas: 12", *external, $, "# file: .vpalint.yaml\nfeature-gates: {HPAScaleToZero: true}"]
replicas-with-scaler:
  - [info, "path: web}", "path: web}\n  ignoreDifferences: [{group: apps, kind: Deployment, jqPathExpressions: [.spec.replicas]}]"]
  - [warning, "path: web}", "path: web}\n  ignoreDifferences: [{group: apps, kind: Deployment, name: api, jsonPointers: [/spec/replicas]}]"]
  - [quiet, "path: web}", "path: web}\n  syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}", $, "# file: argocd/cm.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata: {resource.customizations.ignoreDifferences.all: 'jsonPointers: [/spec/replicas]'}"]
  - [info, "path: web}", "path: web}\n  ignoreDifferences: [{group: '*', kind: 'Deploy*', jsonPointers: [/spec/replicas]}]"]
  - [warning, "path: web}", "path: web}\n  ignoreDifferences: [{group: '', kind: Deployment, jsonPointers: [/spec/replicas]}]"]
  - [info, "path: web}", "path: elsewhere}"]
  - [quiet, "maxReplicas: 10", "maxReplicas: 3\n  minReplicas: 3"]
  - [quiet, "  replicas: 3", "  replicas: 0"]
pdb-blocks-drain:
  - [warning, "minAvailable: 2", "minAvailable: 51%"]
  - [quiet, "minAvailable: 2", "minAvailable: 50%"]
  - [quiet, "minReplicas: 2", 'minReplicas: "${MIN}"']
single-node-volume:
  - [quiet, "[ReadWriteOnce]", "[ReadWriteOnce, ReadWriteMany]"]
  - [quiet, "[ReadWriteOnce]", "[ReadWriteOnce]\n  storageClassName: local-path"]
  - [quiet, "      volumes:", "      nodeSelector: {kubernetes.io/hostname: a}\n      volumes:"]
  - [warning, "      volumes:", "      nodeSelector: {kubernetes.io/hostname: a}\n      volumes:", ReadWriteOnce, ReadWriteOncePod]
  - [warning, "---\napiVersion: v1", "# file: storage/claim.yaml\napiVersion: v1"]
quota-below-maximum:
  - [warning, "requests.cpu: 2", "pods: 9"]
  - [quiet, "requests.cpu: 2", "limits.cpu: 2"]
  - [quiet, "requests.cpu: 2}", "requests.cpu: 2}\n  scopes: [BestEffort]"]
keda-trigger-ineffective:
  - [quiet, '"1"', '"2"']
  - [quiet, "minReplicaCount: 2", "minReplicaCount: 2\n  idleReplicaCount: 0"]
keda-trigger-unknown-key:
  - [info, lagTreshold, metricName]
  - [info, 'lagTreshold: "50"', "lagTreshold: \"50\"\n        lagThreshold: \"50\""]
  - [quiet, lagTreshold, topicFromEnv]
  - [quiet, 'lagTreshold: "50"', "topic: a", consumerGroup, consumerGrup]
keda-auth-mismatch:
  - [quiet, "{name: broker}\n---", "{name: queue}\n---"]
  - [quiet, $, "# file: a/auth.yaml\napiVersion: keda.sh/v1alpha1\nkind: TriggerAuthentication\nmetadata: {name: broker, namespace: a}\nspec: {}"]
  - [warning, "{name: broker}\n---", "{name: brokr, kind: ClusterTriggerAuthentication}\n---"]
  - [quiet, "{name: broker}\n---", "{name: brokr, kind: ClusterTriggerAuthentication}\n---", $, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {authentication: broker}"]
  - [quiet, $, "# file: a/made.yaml\napiVersion: example.com/v1\nkind: Queue\nmetadata: {name: a}\nspec: {authentication: broker}"]
  - [warning, $, "# file: a/made.yaml\napiVersion: example.com/v1\nkind: Queue\nmetadata: {name: a}\nspec: {authentication: broker-2}"]
  - [quiet, $, "# file: a/auth.yaml\n{{ if .on }}\nkind: TriggerAuthentication\nmetadata: {name: broker}\n{{ end }}"]
chart-render-failed:
  - [quiet, "{{ .Values.autoscale.minReplicas", "{{ (.Values.autoscale).minReplicas"]
  - [quiet, ".Values.autoscale.minReplicas", '(lookup "v1" "ConfigMap" "a" "b").data.minimum']
chart-value-unused:
  - [quiet, "{{ .Values.autoscaling.minReplicas | default 1 }}", "{{ values .Values.autoscaling | first }}"]
  - [quiet, "minReplica: 4", "minReplicas: 0"]
  - [warning, "minReplica: 4", "minReplicas: 1", $, "# file: web/values-prod.yaml\nautoscaling: {minReplicas: 0}"]
duplicate-object:
  - [quiet, "metadata: {name: web}", "metadata: {name: web, namespace: a}", "metadata: {name: web}", "metadata: {name: web, namespace: b}"]
karpenter-invalid:
  - [quiet, "In, values: []", Exists]
  - [error, "values: []", "values: [spot], minValues: 2"]
  - [error, "In, values: []", 'Gt, values: ["1.5"]']
  - [quiet, "In, values: []", 'Gt, values: ["${SIZE}"]']
  - [error, "capacity-type, operator: In, values: []", "nodepool, operator: Exists"]
  - [quiet, "values: []}", "values: [spot]}", $, &class "---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: general}\nspec: {role: a, amiSelectorTerms: [{alias: al2023@v1}], subnetSelectorTerms: [{id: subnet-1}], securityGroupSelectorTerms: [{name: a}]}"]
  - [error, "values: []}", "values: [spot]}", $, *class, "role: a", "role: a, instanceProfile: b"]
  - [error, "values: []}", "values: [spot]}", $, *class, "role: a", "role: a, amiFamily: AL2"]
  - [quiet, "values: []}", "values: [spot]}", $, *class, "role: a", "role: a, amiFamily: Custom, tags: {karpenter.sh/discovery: a}"]
  - [error, "values: []}", "values: [spot]}", $, *class, "alias: al2023@v1", "name: a"]
  - [error, "values: []}", "values: [spot]}", $, *class, "al2023@v1", "windows2022@v1"]
admission-policy:
  - [warning, "[Deny]", "[Warn]"]
  - [quiet, "policyName: two-replicas", "policyName: another"]
  - [quiet, "[CREATE, UPDATE]", "[UPDATE]"]
  - [quiet, "minReplicas >= 2", "minReplicas >= 1"]
deprecated:
  - [quiet, "deprecations: true", "deprecations: false"]
  - [quiet, '"2.17"', '"2.18"']
  - [info, '"2.17"', '"2.12"']
