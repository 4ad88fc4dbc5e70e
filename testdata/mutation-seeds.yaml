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
