#!/usr/bin/env python3
"""Generates kustomizations, and compares what vpalint and the real kustomize make of them.

  compare_generated_kustomize.py VPALINT [--seed N] [--count N] [--long] [--keep DIRECTORY]

Each root is an overlay on one or two copies of a base, with a few random steps at each level.
vpalint must give kustomize's objects, kustomize's failure, or unknown. --keep leaves the roots in
a new directory, each under its number. --long starts each root with a long series of patches, which
vpalint applies in another way than a short one. Needs `kustomize` on PATH, and PyYAML.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from compare_kustomize import built, compare, summary

import yaml

BASE = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: <3|3|"3">
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
        - name: app
          image: <shop/web:1|shop/web|shop.io:5000/web:1|shop/web@sha256:ab>
          args: [--peer=$(PEER), $$HOME]
          env: [{name: A, value: "1"}, {name: B, value: two}<||, {name: A, value: again}>]
          envFrom: [{configMapRef: {name: sizes}}]
          ports: [{containerPort: 80<|, protocol: TCP>}, {containerPort: <53|80>, protocol: UDP}]
          resources: {requests: {cpu: <100m|"100m"|1>, memory: 128Mi}}
        - {name: proxy, image: "shop/proxy:2"}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web<||, annotations: {limits: '{"most": 1, "b": "x"}'}>}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: <5|5|"5">
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web<|||, namespace: shop>}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  updatePolicy: {updateMode: <Off|"Off"|Recreate>}
  resourcePolicy: {containerPolicies: [{containerName: app, maxAllowed: {cpu: 2}}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, finalizers: [shop/a]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: <web|default><|, namespace: default|, namespace: shop>}]
"""

DEPLOYMENT = "apiVersion: apps/v1, kind: Deployment"
HPA = "apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler"
VPA = "apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler"
DIRECTIVE = "<||||, $patch: replace|, $patch: delete|, $patch: merge>"
LIST_DIRECTIVE = "<|||||{$patch: replace}, |{$patch: delete}, >"
METADATA = (
    "metadata: {<name: web|name: web|name: web|name: web|name: web|name: api|name: web, namespace: shop>"
    "<||||, labels: {tier: null}|, labels: {size: big}|, annotations: {count: 1}|, annotations: null"
    "|, annotations: {limits: null}>}"
)
CONTAINER_FIELDS = [
    "image: shop/web:3",
    "resources: {requests: {cpu: <2|250m|null>}" + DIRECTIVE + "}",
    "resources: <null|[]|{limits: {cpu: 1}}>",
    "env: [" + LIST_DIRECTIVE + "{name: <A|B|C>, value: <x|7|null>" + DIRECTIVE + "}]",
    "ports: [{containerPort: <80|53|81><|, protocol: TCP|, protocol: UDP>, name: main" + DIRECTIVE + "}]",
    "args: [--fast]",
]
POD = "spec: {template: {spec: {containers: [" + LIST_DIRECTIVE + "{<name: app, |name: app, |name: proxy, |name: x, |>"
MERGE_PATCHES = [
    *(f"{{{DEPLOYMENT}, {METADATA}, {POD}{field}{DIRECTIVE}}}]}}}}}}}}" for field in CONTAINER_FIELDS),
    f"{{{DEPLOYMENT}, {METADATA}, spec: {{replicas: <4|null|'4'>}}}}",
    f"{{{HPA}, {METADATA}{DIRECTIVE}, spec: {{maxReplicas: <7|'7'>, minReplicas: 2{DIRECTIVE}}}}}",
    f"{{{HPA}, {METADATA}, spec: {{metrics: <[]|null|{{type: Pods}}|[{{type: Pods}}]>}}}}",
    f"{{{VPA}, {METADATA}, spec: {{updatePolicy: {{updateMode: <Off|Initial|null>{DIRECTIVE}}}}}}}",
    "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, finalizers: [shop/<a|b>]}}",
]
POINTER = (
    "</metadata/name|/metadata/annotations/a~1b|/metadata/labels/tier|/spec/replicas|/spec/maxReplicas|/spec/extra"
    "|/spec/template/spec/containers/0/image|/spec/template/spec/containers/1/env|/spec/updatePolicy/updateMode>"
)
OPERATIONS = [
    "{op: <add|replace>, path: " + POINTER + ", value: <api|big|'6'>}",
    "{op: <add|replace>, path: /spec/<replicas|maxReplicas>, value: <6|null|Off>}",
    "{op: <add|add|remove>, path: /spec/template/spec/containers/<0|1|2|3|-|-1|-3>, value: {name: new, image: new}}",
    "{op: remove, path: /<spec/replicas|spec/metrics/0|metadata/labels|metadata/annotations>}",
    "{op: <copy|move>, from: /spec/<replicas|selector|extra>, path: /spec/kept}",
    "{op: test, path: /metadata/name, value: web}",
]
TARGET = (
    "{<kind: Deployment|kind: Deployment, name: web|kind: HorizontalPodAutoscaler, name: web|kind: .*Autoscaler"
    "|name: w.b, group: apps|labelSelector: tier=front|namespace: shop, kind: Deployment|name: a-.*, group: apps>}"
)
FIELD_PATH = (
    "<spec.replicas|spec.maxReplicas|metadata.labels.tier|metadata.annotations.[a.b/c]|metadata.annotations.limits.most"
    "|spec.template.spec.containers.[name=app].image|spec.template.spec.containers.*.env.0.value|spec.selector"
    "|spec.template.spec.containers.[name=new].image|spec.template.spec.containers.2.name>"
)
SOURCE = (
    "<sourceValue: '8'|sourceValue: big|source: {kind: Deployment}|source: {kind: Deployment, fieldPath: spec.replicas}"
    "|source: {kind: ConfigMap, name: sizes, fieldPath: data.most}|source: {name: web}"
    "|source: {kind: Deployment, fieldPath: spec.template.spec.containers.-.image, options: {delimiter: /, index: 1}}>"
)
STEPS = [
    "namespace: <shop|default|east>",
    "namePrefix: <a-|b->",
    "nameSuffix: <-x|-y>",
    "commonLabels: {team: <shop|shop|'1'|1>}",
    "commonAnnotations: {owner: shop}",
    "labels: [{pairs: {env: prod}<|, includeSelectors: true|, includeTemplates: true"
    "|, fields: [{kind: VerticalPodAutoscaler, path: spec/labels, create: true}]>}]",
    "replicas: [{name: <web|web|web|a-web|api><, count: 2|, count: 0||, count: '2'>}]",
    "images: [{name: <shop/web|shop/.*|'shop/web:1'|'shop.io:5000/web'>, "
    "<newTag: '2'|newTag: 2|newName: other|digest: 'sha256:cd'|tagSuffix: -rc|newName: other, newTag: v3>}]",
    "configMapGenerator: [{name: sizes, literals: [most=<9|4>]<|, behavior: merge|, behavior: replace>"
    "<|||, options: {disableNameSuffixHash: true}>}]",
    "vars: [{name: PEER, objref: {apiVersion: <v1, kind: ServiceAccount|apps/v1, kind: Deployment>, name: web}}]",
    "configurations: [../fields.yaml]",
    "replacements: [{"
    + SOURCE
    + ", targets: [{select: "
    + TARGET
    + ", fieldPaths: ['"
    + FIELD_PATH
    + "']<||, options: {create: true}|, options: {create: true}|, options: {delimiter: ':', index: 1}>}]}]",
]
CONFIGURATIONS = [
    "nameReference: [{kind: Deployment, fieldSpecs: [{kind: VerticalPodAutoscaler, path: spec/targetRef<|/name>}]}]",
    "replicas: [{kind: HorizontalPodAutoscaler, path: spec/minReplicas<|, create: true>}]",
    "commonLabels: [{<|kind: VerticalPodAutoscaler, >path: <spec/selector|metadata/labels><|, create: true>}]",
    "namePrefix: [{kind: VerticalPodAutoscaler, path: <spec/targetRef/name|metadata/name>}]",
    "images: [{kind: VerticalPodAutoscaler, path: spec/targetRef/name}]",
]
TRANSFORMERS = [
    "kind: PrefixTransformer, prefix: c-, fieldSpecs: [{<|kind: Deployment, >path: metadata/name}]",
    "kind: NamespaceTransformer, unsetOnly: <true|false>, setRoleBindingSubjects: <none|allServiceAccounts>",
    "kind: LabelTransformer, labels: {by: step}, fieldSpecs: [{path: metadata/labels<|, create: true>}]",
    "kind: ReplicaCountTransformer, replica: {name: web, count: 4}, fieldSpecs: [{path: spec/<replicas|maxReplicas>}]",
    "kind: ImageTagTransformer, imageTag: {name: shop/proxy, tagSuffix: -t}",
    "kind: ValueAddTransformer, value: west, targets: [{fieldPath: metadata/<namespace|labels/zone>}]",
]


def fill(random: Random, template: str) -> str:
    """Replaces each `<one|other>` with one of its choices."""
    head, *parts = template.split("<")
    for part in parts:
        choices, rest = part.split(">", 1)
        head += random.choice(choices.split("|")) + rest
    return head


def add_step(random: Random, recipe: dict[str, Any]) -> None:
    def pick(templates: list[str]) -> str:
        return fill(random, random.choice(templates))

    target = yaml.safe_load(fill(random, TARGET))
    form = random.random()
    if form < 0.5:
        recipe.update(yaml.safe_load(pick(STEPS)))
    elif form < 0.58:
        recipe.setdefault("patchesStrategicMerge", []).append(pick(MERGE_PATCHES))
    elif form < 0.78:
        patch = pick(MERGE_PATCHES)
        targeted = {"target": {"kind": yaml.safe_load(patch)["kind"]}} if random.random() < 0.4 else {}
        recipe.setdefault("patches", []).append({"patch": patch, **targeted})
    elif form < 0.93:
        operations = "".join(f"- {pick(OPERATIONS)}\n" for _ in range(random.choice([1, 1, 2])))
        key = random.choice(["patches", "patches", "patchesJson6902"])
        recipe.setdefault(key, []).append({"patch": operations, "target": target})
    else:
        metadata = f"metadata: {{name: step{len(recipe.get('transformers', []))}, namespace: west}}"
        recipe.setdefault("transformers", []).append(f"{{apiVersion: builtin, {metadata}, {pick(TRANSFORMERS)}}}")


def long_series(random: Random) -> list[dict[str, Any]]:
    """Gives patches that annotate every object many times, and then a few random ones."""
    fragments = [f"{{kind: Any, metadata: {{name: any, annotations: {{step{step}: done}}}}}}" for step in range(9)]
    series: list[dict[str, Any]] = [{"patch": fragment, "target": {"name": ".*"}} for fragment in fragments]
    while len(series) < 11:
        recipe: dict[str, Any] = {}
        add_step(random, recipe)
        series += recipe.get("patches", [])
    return series


def write_root(random: Random, top: Path, is_long: bool) -> Path:
    def write(name: str, recipe: dict[str, Any], steps: int) -> None:
        for _ in range(steps):
            add_step(random, recipe)
        (top / name).mkdir(exist_ok=True)
        (top / name / "kustomization.yaml").write_text(json.dumps(recipe, indent=1))

    (top / ".git").mkdir(parents=True)
    (top / "fields.yaml").write_text(fill(random, random.choice(CONFIGURATIONS)))
    base: dict[str, Any] = {"resources": ["objects.yaml"]}
    if random.random() < 0.5:
        base["configMapGenerator"] = [{"name": "sizes", "literals": ["most=6", "note=<&>"]}]
    write("base", base, random.choice([0, 0, 1]))
    (top / "base/objects.yaml").write_text(fill(random, BASE))
    root: dict[str, Any] = {"resources": ["../base"]}
    if random.random() < 0.25:
        for copy in ("one", "two"):
            key = random.choice(["namePrefix", "nameSuffix", "namespace"])
            write(copy, {"resources": ["../base"], key: copy}, random.choice([0, 1]))
        root["resources"] = ["../one", "../two"]
    if random.random() < 0.2:
        write("part", {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}, 1)
        root["components"] = ["../part"]
    if is_long:
        root["patches"] = long_series(random)
    write("root", root, random.choice([1, 2, 2, 3]))
    return top / "root"


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("vpalint", type=os.path.abspath)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    refused = 0
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(options.count):
            top = (options.keep or Path(scratch)) / str(number)
            root = write_root(Random(f"{options.seed}/{number}"), top, options.long)
            theirs = built(root)
            verdict = None if theirs is None else compare(options.vpalint, root, theirs)
            if verdict is None:
                sys.exit(f"root {number} could not be compared")
            outcomes[verdict.outcome] += 1
            refused += isinstance(theirs, str)
            for detail in verdict.details[:2]:
                print(f"{number}: {verdict.outcome}: {detail}")
    print(f"{options.count} roots, of which kustomize refuses {refused}: {summary(outcomes)}")
    return int(outcomes["different"] > 0)


if __name__ == "__main__":
    sys.exit(main())
