# verdicts.tsv has the policies of cluster.yaml that refuse each of these.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: bare, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: for-bare}
  maxReplicas: 8
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: small, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: for-small}
  minReplicas: 2
  maxReplicas: 3
  behavior: {}
  metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: trial, namespace: lab}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: for-trial}
  maxReplicas: 2
  behavior: {scaleDown: {selectPolicy: Min}}
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: hungry, namespace: lab}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: for-hungry}
  minReplicas: 3
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1G}}}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: for-old}
  maxReplicas: 5
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: older, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: for-older}
  minReplicas: 2
  maxReplicas: 4
  targetCPUUtilizationPercentage: 50
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: plain}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: big}
spec: {size: 9, ratio: 2, wait: 1m, tags: [a, b]}
---
apiVersion: v1
kind: Namespace
metadata: {name: fresh}
---
apiVersion: v1
kind: Namespace
metadata: {name: busy, labels: {tier: live}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: loose, namespace: shop}
spec:
  selector: {matchLabels: {app: loose}}
  template:
    metadata: {labels: {app: loose}}
    spec:
      hostNetwork: false
      containers:
        - {name: app, image: "host:5000/web", args: [], securityContext: {privileged: false}, resources: {limits: {cpu: 0.5}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned, namespace: shop}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      hostNetwork: true
      containers: [{name: app, image: "web:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: limited, namespace: shop}
spec:
  containers: [{name: app, image: web, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: mounting, namespace: shop}
spec:
  containers: [{name: app, image: web}]
  volumes: [{name: host, hostPath: {path: /}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: once, namespace: shop}
spec:
  template:
    metadata: {labels: {batch: "yes"}}
    spec: {restartPolicy: Never, containers: [{name: app, image: web}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: never-again, namespace: shop}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: web}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: daily, namespace: shop}
spec:
  schedule: 0 0 * * *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: web}]}}}}
---
apiVersion: v1
kind: Service
metadata: {name: inner, namespace: shop, labels: {}}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: outer, namespace: shop, labels: {app: web}}
spec: {type: NodePort, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: greeting, namespace: shop}
stringData: {word: hi}
---
apiVersion: v1
kind: Secret
metadata: {name: farewell, namespace: shop}
stringData: {word: bye}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: inward, namespace: shop}
spec: {podSelector: {}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: outward, namespace: shop}
spec: {podSelector: {}, egress: [{}]}
