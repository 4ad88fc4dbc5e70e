# Mistakes that get a suggestion, as changes to a rule's passing example: [old text, new text].
# Further pairs make further changes. Old text is replaced where it first occurs, and `$` is the end.
# In «a|b», `a` is the mistake, and the first quick fix must make `b` of it.
schema:
  - [Recreate, "«Recreat|Recreate»"]
  - [Recreate, '«Offf|"Off"»']
  - [Recreate, "'«recreate|Recreate»'"]
  - ["kind: Vertical", "«Kind|kind»: Vertical"]
  - [VerticalPodAutoscaler, "«VerticalPodAutoscalar|VerticalPodAutoscaler»"]
  - [autoscaling.k8s.io, "«autoscaling.k8s.oi|autoscaling.k8s.io»"]
unknown-field:
  - [resourcePolicy, "«resourcePolicyy|resourcePolicy»"]
  - [controlledResources, '"«controledResources|controlledResources»"']
  - ["{name: web}", "{«nmae|name»: web}"]
  - [targetRef, "«scaleTargetRef|targetRef»"]
  - [$, "«  resourcesPolicy: {}\n|»"]
  - [$, "  updatePolicy:\n    minReplicas: 1\n«  updatPolicy:\n    updateMode: Initial # Why.\n|    updateMode: Initial # Why.\n»"]
  - [$, "  updatePolicy: {«|updateMode: Initial, »minReplicas: 1}\n«  updatPolicy:\n    updateMode: Initial\n|»"]
  - [$, "  updatePolicy:\n    updateMode: «Recreate\n    updateMod: |»Initial\n"]
  - [$, "«  updateMode: Initial\n|  updatePolicy:\n    updateMode: Initial\n»"]
  - [$, "«    |        »controlledValues: RequestsOnly\n"]
  - [$, "«    |  »updatePolicy:\n«      |    »updateMode: Initial\n"]
  - [$, "---\napiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: queue}\nspec:\n  scaleTargetRef: {name: queue}\n  «replicas|minReplicaCount»: 2\n  triggers: [{type: cpu, metricType: Utilization, metadata: {value: '70'}}]\n"]
hpa-invalid:
  - [$, "  behavior: {scaleUp: {selectPolicy: «Mxa|Max»}}\n"]
  - [$, "  metrics: [{type: «Resorce|Resource», resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]\n"]
quantity-precision:
  - [1229Mi, "«1229m|1229Mi»"]
quantity-suspicious:
  - [512Mi, "«512|512Mi»"]
  - [512Mi, '"«512|512Mi»"']
  - ["memory: 512Mi", "cpu: «500Mi|500m»"]
  - ["memory: 512Mi", "cpu: «250|250m»"]
unsupported-resource:
  - [memory, "«mem|memory»"]
  - [memory, "«memroy|memory»"]
  - ["memory: 2Gi", "«requests.cpu|cpu»: 2"]
  - ["maxAllowed: {memory: 2Gi}", "controlledResources: [«ram|memory»]"]
unknown-recommender:
  - ["name: frugal", "name: «frugl|frugal»"]
target-mismatch:
  - ["Deployment, name: web", "Deployment, name: «wbe|web»"]
  - ["Deployment, name: web", "Deployment, name: «web-app|web»"]
container-not-found:
  - ["containerName: app", "containerName: «ap|app»"]
hpa-missing-request:
  - ["  maxReplicas: 10", "  maxReplicas: 10\n  metrics: [{type: ContainerResource, containerResource: {name: cpu, container: «apq|app», target: {type: Utilization, averageUtilization: 70}}}]"]
keda-invalid:
  - ["{name: web}\n  min", "{name: web, kind: «Deploymnet|Deployment»}\n  min"]
  - ["{type: rabbitmq,", "{name: orders, type: rabbitmq,", $, "  advanced:\n    scalingModifiers: {target: '2', formula: '«ordres|orders»-1 + «ordres|orders»/2'}\n"]
keda-trigger-invalid:
  - ["type: cpu", "type: «cpuu|cpu»"]
  - [$, "    - {type: «aws-sqs|aws-sqs-queue», metadata: {queueURL: q, awsRegion: eu-west-1, identityOwner: operator}}\n"]
  - [$, "    - {type: cron, metadata: {timezone: «Europe/Berlni|Europe/Berlin», start: 0 6 * * *, end: 0 20 * * *, desiredReplicas: '3'}}\n"]
  - [$, "    - {type: cron, metadata: {timezone: UTC, start: 0 6 * * *, end: 0 20 * * *, «desiredReplica|desiredReplicas»: '3'}}\n"]
  - [$, "    - {type: kafka, metadata: {bootstrapServers: 'kafka:9092', consumerGroup: web, offsetResetPolicy: «earlest|earliest»}}\n"]
  - [$, "    - {type: rabbitmq, metadata: {queueName: orders, mode: QueueLength, value: '5'}, authenticationRef: {name: broker}}\n---\napiVersion: keda.sh/v1alpha1\nkind: TriggerAuthentication\nmetadata: {name: broker}\nspec:\n  secretTargetRef:\n    - parameter: host\n      name: broker\n      key: «adress|address»\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: broker}\nstringData: {address: 'amqp://broker'}\n"]
  - ["{name: web}\n  min", "{name: web, envSourceContainerName: «apq|app»}\n  min", $, "    - {type: rabbitmq, metadata: {queueName: orders, mode: QueueLength, value: '5', hostFromEnv: HOST}}\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{name: app, env: [{name: HOST, value: 'amqp://broker'}], resources: {requests: {cpu: 1}}}]}}}\n"]
keda-trigger-unknown-key:
  - [lagThreshold, "«lagTreshold|lagThreshold»"]
keda-auth-mismatch:
  - ["{name: broker, kind", "{name: «brokre|broker», kind"]
kustomize-broken:
  - ["- hpa.yaml", "- ./«hpa.yml|hpa.yaml»"]
  - ["resources:", "«resource|resources»:"]
  - ["  - hpa.yaml", "  - hpa.yaml\nimages:\n  - {name: web, «newTga|newTag»: v2}"]
missing-schema:
  - [PodDisruptionBudget, "«PodDisruptionBudgett|PodDisruptionBudget»"]
builtin-invalid:
  - ["[{name: cache,", "[{name: «cahce|cache»,"]
  - [$, "---\napiVersion: batch/v1\nkind: CronJob\nmetadata: {name: job}\nspec:\n  schedule: '«@dayly|@daily»'\n  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}}\n"]
  - [$, "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {name: names}\nspec:\n  matchConstraints: {resourceRules: [{apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}]}\n  validations:\n    - expression: «obejct|object».metadata.name != 'a'\n"]
  - [$, "---\napiVersion: resource.k8s.io/v1\nkind: DeviceClass\nmetadata: {name: gpu}\nspec:\n  selectors:\n    - cel:\n        expression: «devcie|device».driver == 'gpu.example.com'\n"]
unused-silence:
  - ['updateMode: "Off"', "updateMode: Auto # vpalint: ignore[«update-mode-atuo|update-mode-auto»]"]
install-invalid-flag:
  - [target-cpu-percentile, "«target-cpu-percentil|target-cpu-percentile»"]
  - ["target-cpu-percentile: 0.95", "feature-gates: «PerVPAConfgi|PerVPAConfig»=true"]
karpenter-node-class:
  - ["EC2NodeClass, name: general", "EC2NodeClass, name: «genral|general»"]
karpenter-invalid:
  - [capacity-type, "«capacity-typ|capacity-type»"]
  - [spot, "«sopt|spot»"]
  - [$, "---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: general}\nspec:\n  role: node\n  amiSelectorTerms: [{alias: al2023@latest}]\n  subnetSelectorTerms: [{id: subnet-1}]\n  securityGroupSelectorTerms: [{id: sg-1}]\n  kubelet: {evictionHard: {«memory.availabel|memory.available»: 5%}}\n"]
karpenter-pod-label:
  - [nodepool, "«nodepol|nodepool»"]
kro-unknown-reference:
  - ["${schema.spec.name}", "web-${«shcema|schema».spec.name}"]
chart-render-failed:
  - ["{{ div", "{{ «dvi|div»"]
  - ["{maxReplicas: 10}", "{maxReplicas: 10, «enabeld|enabled»: true}", $, "# file: web/values.schema.json\n{\"properties\": {\"autoscaling\": {\"additionalProperties\": false, \"properties\": {\"maxReplicas\": {}, \"enabled\": {}}}}}\n"]
chart-value-unused:
  - ["  minReplicas: 4", "  «minReplica|minReplicas»: 4"]
  - [$, "# file: web/values-prod.yaml\nautoscaling: {«minimumReplicas|minReplicas»: 3}\n"]
  - [".Values.autoscaling.min", ".Values.autoscaling.pods.min", "  minReplicas: 4", "  pods: {minReplicas: 4}", $, "# file: web/values-prod.yaml\nautoscaling: {«minReplicas: 3|pods: {minReplicas: 3}»}\n"]
  - [$, "# file: web/values-prod.yaml\nautoscaling:\n  minReplicas: «2\n  minReplica: |»3\n"]
  - [$, "# file: deploy.sh\nhelm install web ./web --set autoscaling.«minReplica|minReplicas»=3\n"]
  - [".Values.autoscaling.min", ".Values.autoscaling.pods.min", "  minReplicas: 4", "  pods: {minReplicas: 4}", $, "# file: deploy.sh\nhelm install web ./web --set autoscaling.«|pods.»minReplicas=3\n"]
  - [$, "# file: helmfile.yaml\nreleases:\n  - name: web\n    chart: ./web\n    set:\n      - name: autoscaling.«minReplica|minReplicas»\n        value: 3\n"]
  - [$, "# file: main.tf\nresource \"helm_release\" \"web\" {\n  name = \"web\"\n  chart = \"./web\"\n  set {\n    name = \"autoscaling.«minReplica|minReplicas»\"\n    value = 3\n  }\n}\n"]
  - [$, "# file: app.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n  source:\n    path: web\n    helm:\n      parameters:\n        - name: autoscaling.«minReplica|minReplicas»\n          value: '3'\n"]
  - [$, "# file: helmfile.yaml\nreleases:\n  - name: web\n    chart: ./web\n    «vaules|values»: [{autoscaling: {minReplicas: 3}}]\n"]
