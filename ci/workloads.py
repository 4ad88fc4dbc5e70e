"""Generated repositories for the benchmark."""

from pathlib import Path

DEPLOYMENT = """apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: SPACE
  labels:
    app.kubernetes.io/name: NAME
    app.kubernetes.io/part-of: SPACE
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: NAME
  template:
    metadata:
      labels:
        app.kubernetes.io/name: NAME
    spec:
      securityContext:
        runAsNonRoot: true
      containers:
        - name: app
          image: registry.invalid/NAME:1.4.2
          args: ["serve", "--port=8080"]
          env:
            - name: LOG_LEVEL
              value: info
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: NAME-db
                  key: url
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 512Mi
"""
SERVICE = """apiVersion: v1
kind: Service
metadata:
  name: NAME
  namespace: SPACE
spec:
  selector:
    app.kubernetes.io/name: NAME
  ports:
    - name: http
      port: 80
      targetPort: http
"""
HPA = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: NAME
  namespace: SPACE
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: NAME
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
"""
VPA = """apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: NAME
  namespace: SPACE
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: NAME
  updatePolicy:
    updateMode: MODE
  resourcePolicy:
    containerPolicies:
      - containerName: "*"
        controlledResources: [memory]
        minAllowed:
          memory: 128Mi
        maxAllowed:
          memory: 2Gi
"""


def fill(template: str, name: str, space: str, mode: str = "Recreate") -> str:
    return template.replace("NAME", name).replace("SPACE", space).replace("MODE", mode)


def kustomization(resources: list[str]) -> str:
    listed = "".join(f"  - {resource}\n" for resource in resources)
    return f"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n{listed}"


def write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def apps(root: Path, files: int, autoscale_every: int = 1, kustomize: bool = False) -> int:
    """Writes about `files` manifests, a directory for each app. Gives the number of planted mistakes."""
    (root / ".git").mkdir(parents=True)
    app = planted = 0
    while files > 0:
        parts = {"deployment.yaml": DEPLOYMENT, "service.yaml": SERVICE}
        is_broken = app % 50 == 0
        if app % autoscale_every == 0:
            planted += is_broken
            parts |= {"hpa.yaml": HPA, "vpa.yaml": VPA}
        if kustomize:
            parts["kustomization.yaml"] = kustomization(list(parts))
        name, space, mode = f"app-{app}", f"team-{app // 25}", "Sometimes" if is_broken else "Recreate"
        write(root / space / name, {file: fill(text, name, space, mode) for file, text in parts.items()})
        app, files = app + 1, files - len(parts)
    return planted
