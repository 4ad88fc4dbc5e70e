# Valid objects that use the fields which real manifests seldom do, for ci/compare_apiserver.py to mutate.
apiVersion: v1
kind: Pod
metadata:
  name: storage
  annotations:
    controller.kubernetes.io/pod-deletion-cost: "10"
    container.apparmor.security.beta.kubernetes.io/web: runtime/default
    seccomp.security.alpha.kubernetes.io/pod: localhost/web.json
spec:
  securityContext:
    seccompProfile: {type: Localhost, localhostProfile: web.json}
    sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel.shmmax, value: "1"}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  resources: {requests: {cpu: "1"}, limits: {cpu: "2", memory: 1Gi}}
  initContainers:
    - {name: proxy, image: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}, startupProbe: {grpc: {port: 81}}}
  containers:
    - name: web
      image: web
      ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81, hostPort: 81}]
      resources: {claims: [{name: gpu, request: one}], limits: {cpu: 500m, hugepages-2Mi: 4Mi, example.com/gpu: 1}}
      volumeDevices: [{name: disk, devicePath: /dev/disk}]
      volumeMounts: [{name: facts, mountPath: /facts, readOnly: true, recursiveReadOnly: Enabled}]
      lifecycle: {preStop: {sleep: {seconds: 30}}}
  volumes:
    - name: disk
      ephemeral:
        volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
    - name: facts
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 600}
          - secret: {name: web, items: [{key: a, path: a, mode: 511}]}
          - downwardAPI:
              items:
                - {path: app, fieldRef: {fieldPath: "metadata.labels['app']"}}
                - {path: cpu, resourceFieldRef: {containerName: web, resource: limits.cpu, divisor: 1m}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: placed}
template:
  metadata: {labels: {app: web}}
  spec:
    os: {name: linux}
    dnsPolicy: None
    dnsConfig: {nameservers: [192.0.2.1], searches: [_a.example.com.], options: [{name: ndots}]}
    schedulingGates: [{name: example.com/a}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchFields: [{key: metadata.name, operator: In, values: [a]}]
              matchExpressions: [{key: size, operator: Gt, values: ["1"]}]
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: zone, labelSelector: {matchLabels: {tier: a}}, matchLabelKeys: [app], mismatchLabelKeys: [b]}
    topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}
    containers: [{name: web, image: web}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: windows}
spec:
  selector: {app: web}
  template:
    metadata: {labels: {app: web}}
    spec:
      os: {name: windows}
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: web, image: web, securityContext: {runAsNonRoot: false}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [web]}, {key: old, operator: DoesNotExist}]}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web}]
      volumes:
        - {name: a, nfs: {server: a, path: /a}}
        - {name: b, csi: {driver: a.example.com, nodePublishSecretRef: {name: a}}}
        - {name: c}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 4
  backoffLimitPerIndex: 1
  maxFailedIndexes: 4
  successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 3}]}
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: work, operator: In, values: [1, 2]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    spec: {restartPolicy: Never, containers: [{name: work, image: work}]}
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  healthCheckNodePort: 30002
  externalIPs: [192.0.2.1]
  loadBalancerSourceRanges: [192.0.2.0/24]
  clusterIP: 10.0.0.9
  clusterIPs: [10.0.0.9]
  ipFamilies: [IPv4]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 86400}}
  ports: [{name: a, port: 80, nodePort: 30000}, {name: b, port: 81, nodePort: 30001}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped}
spec:
  hard: {pods: "1", requests.cpu: "1"}
  scopes: [Terminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: full}
spec:
  limits:
    - type: Container
      min: {cpu: 500m}
      defaultRequest: {cpu: "1", example.com/gpu: 1}
      default: {cpu: "1"}
      max: {cpu: "1", example.com/gpu: 1}
      maxLimitRequestRatio: {cpu: 2}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored}
spec:
  accessModes: [ReadWriteOncePod]
  resources: {requests: {storage: 1Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: example.com/disk
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: setup, image: setup}]
      containers: [{name: web, image: web}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: plain}
spec:
  serviceName: web
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: work, image: work}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: plain}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: plain}
spec:
  podSelector: {}
  egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24}}]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: a, nodeExpandSecretRef: {name: a, namespace: b}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOncePod]
  storageClassName: local
  local: {path: /mnt/a}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: host}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], persistentVolumeReclaimPolicy: Recycle, hostPath: {path: /a}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: iscsi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadOnlyMany]
  iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:a", initiatorName: "iqn.2001-04.com.example:b"}
---
apiVersion: v1
kind: Endpoints
metadata: {name: db}
subsets:
  - addresses: [{ip: 192.0.2.1, hostname: a, nodeName: a}]
    ports: [{name: a, port: 80, appProtocol: http}, {name: b, port: 81, protocol: UDP}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: db}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], hostname: a, nodeName: a, hints: {forZones: [{name: a}]}}]
ports: [{name: a, port: 80, appProtocol: http}, {port: 81, protocol: UDP}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: named}
addressType: FQDN
endpoints: [{addresses: [db.example.com]}]
---
apiVersion: v1
kind: Node
metadata: {name: worker}
spec:
  podCIDRs: [10.1.0.0/24, "2001:db8::/64"]
  taints: [{key: a, value: b, effect: NoSchedule}, {key: a, effect: NoExecute}]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, operator: Exists}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: pods.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: guard, namespace: guard, path: /validate, port: 443}}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods, pods/*], scope: Namespaced}]
    matchConditions: [{name: named, expression: "object.metadata.name != 'a'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: pods.example.com
    admissionReviewVersions: [v1beta1, v2]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 30
    clientConfig: {url: "https://guard.example.com/mutate"}
    namespaceSelector: {matchExpressions: [{key: a, operator: Exists}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{operations: [CREATE], apiGroups: [apps], apiVersions: ["*"], resources: [deployments]}]
  variables: [{name: most, expression: int(params.data.most)}]
  validations: [{expression: object.spec.replicas <= 5, message: too many, reason: Invalid}]
  auditAnnotations: [{key: count, valueExpression: string(object.spec.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny, Audit]
  paramRef: {name: limits, parameterNotFoundAction: Deny}
  matchResources: {objectSelector: {matchLabels: {a: b}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: label}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'a': 'b'}}}"}
    - patchType: JSONPatch
      jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b')}]"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: label}
spec: {policyName: label}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: metrics}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: web}
spec:
  signerName: example.com/web
  usages: [server auth]
  expirationSeconds: 600
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTk1FRUNBUUF3RGpFTU1Bb0dBMVVFQXd3RGQyVmlNQ293QlFZREsyVndBeUVBckZFTXg0OXVCdThneHg0eAplZHpqOVhIYnBjMXdyRlRTZDQ5TlROMHdnMHVnQURBRkJnTXJaWEFEUVFCUHF3aVJBWks2SmFEajQxeVVpZjd4CnBIMmZXdzlTRlZGVVdWM2ttRTdWYVNqdkRvY29PN0piNTIvQTdNdlRpdXhZS1dnNkZJTjVkZXVDSUZpeDU0SUcKLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: {name: "example.com:web:roots"}
spec:
  signerName: example.com/web
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBMDCB46ADAgECAhRtRNAKs77Fjud2dXwX3h3pAnggSzAFBgMrZXAwDjEMMAoG
    A1UEAwwDd2ViMB4XDTI2MTIzMTEyMjY1N1oXDTI3MDEzMDEyMjY1N1owDjEMMAoG
    A1UEAwwDd2ViMCowBQYDK2VwAyEAOcG91/YEaQked1UBA1QzlhdijGtbV8R5jrb3
    lDWjWfejUzBRMB0GA1UdDgQWBBTiAt3V08QVAaFPhULnonMb8tSZuzAfBgNVHSME
    GDAWgBTiAt3V08QVAaFPhULnonMb8tSZuzAPBgNVHRMBAf8EBTADAQH/MAUGAytl
    cANBAEMHbi4st7iJYIkSs0h8fhEH/1h0wY08JW+JqW23k1mNbkjqelV/Ut67eRif
    rxISUkSRCZ7GWZ6L0sq7r3Ya0wc=
    -----END CERTIFICATE-----
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {leaseDurationSeconds: 1, leaseTransitions: 0, renewTime: "2025-01-02T03:04:05.000000Z"}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: batch}
spec:
  matchingPrecedence: 2
  distinguisherMethod: {type: ByUser}
  priorityLevelConfiguration: {name: batch}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: "*", namespace: batch}}, {kind: Group, group: {name: a}}]
      resourceRules: [{verbs: [get], apiGroups: [""], resources: ["*"], namespaces: [batch]}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: batch}
spec:
  type: Limited
  limited: {lendablePercent: 100, limitResponse: {type: Queue, queuing: {queues: 64, handSize: 10}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec:
  controller: example.com/edge
  parameters: {apiGroup: example.com, kind: Edge, name: a, scope: Namespace, namespace: a}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: extra}
spec: {cidrs: [10.1.0.0/24, "2001:db8::/112"]}
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 10.1.0.5}
spec: {parentRef: {resource: services, name: a, namespace: a}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec:
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]
  tokenRequests: [{audience: ""}, {audience: a, expirationSeconds: 600}]
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: worker}
spec: {drivers: [{name: disk.example.com, nodeID: a, topologyKeys: [zone], allocatable: {count: 0}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: zonal}
storageClassName: zonal
capacity: 1Gi
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: inline}
spec:
  attacher: disk.example.com
  nodeName: worker
  source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: disk.example.com, volumeHandle: a}}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: fast}
driverName: disk.example.com
parameters: {iops: "500"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {a: b}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec:
  devices:
    requests:
      - {name: one, exactly: {deviceClassName: gpu, count: 2}}
      - {name: two, firstAvailable: [{name: all, deviceClassName: gpu, allocationMode: All}]}
    constraints: [{requests: [one, two/all], matchAttribute: gpu.example.com/model}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {a: b}}
  spec: {devices: {requests: [{name: one, exactly: {deviceClassName: gpu}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu}
spec:
  driver: gpu.example.com
  nodeName: worker
  pool: {name: a/b, resourceSliceCount: 1}
  devices: [{name: a, attributes: {model: {string: a}, driver: {version: 1.2.3}}, capacity: {memory: {value: 1Gi}}}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: {name: gpu}
spec: {deviceSelector: {driver: gpu.example.com}, taint: {key: broken, effect: NoSchedule}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: web}
data: {a: b}
revision: 1
---
apiVersion: v1
kind: Event
metadata: {name: core, namespace: default}
involvedObject: {kind: Pod, name: web, namespace: default}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: web}
eventTime: "2025-01-02T03:04:05.000000Z"
type: Normal
action: Start
reason: Started
reportingController: example.com/web
reportingInstance: a
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: plain}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: work, image: work}]}
