"""Inputs in which one list that a user writes meets another. Each must take time in proportion to its size."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from workloads import DEPLOYMENT, HPA, SERVICE, VPA, apps, fill, kustomization, write

# A shape fills a directory. It gives vpalint's arguments, and the number of planted mistakes.
Made = tuple[list[str], int]
Shape = Callable[[Path, int], Made]
SIZES: dict[Shape, int] = {}
EVERY_KIND = ["--schema-location", "default"]
FIGHTING_VPA = VPA.replace("[memory]", "[cpu, memory]")
CHART = "apiVersion: v2\nname: web\nversion: 1.0.0\n"


def shape(size: int) -> Callable[[Shape], Shape]:
    def register(make: Shape) -> Shape:
        SIZES[make] = size
        return make

    return register


def each(template: str, size: int) -> str:
    """The template once for each number, which replaces its `@`."""
    return "".join(template.replace("@", str(number)) for number in range(size))


def joined(documents: Iterable[str], name: str = "app-@", space: str = "shop") -> str:
    return "".join(f"---\n{fill(text, name, space)}" for text in documents)


def flow(api_version: str, kind: str, name: str, body: str) -> str:
    return f"---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}, namespace: shop}}, {body}}}\n"


def one_file(root: Path, text: str, planted: int = 0, *options: str) -> Made:
    write(root, {"all.yaml": text})
    return [*options, str(root)], planted


def scaler_and_authentication(reference: str, kind: str) -> str:
    trigger = f"{{type: redis, authenticationRef: {{name: {reference}}}, metadata: {{address: a, listName: a}}}}"
    spec = f"spec: {{scaleTargetRef: {{name: app-@}}, triggers: [{trigger}]}}"
    authentication = flow("keda.sh/v1alpha1", kind, "auth-@", "spec: {env: [{parameter: password, name: A}]}")
    return flow("keda.sh/v1alpha1", "ScaledObject", "app-@", spec) + authentication


def kustomized(root: Path, size: int, key: str, entry: str) -> Made:
    """`size` apps, and an entry under `key` for each."""
    write(root, {"kustomization.yaml": f"resources: [all.yaml]\n{key}:\n" + each(f"- {entry}\n", size)})
    return one_file(root, each(joined([DEPLOYMENT, VPA]), size))


@shape(100_000)
def files(root: Path, size: int) -> Made:
    return [str(root)], apps(root, size)


@shape(100_000)
def documents_in_one_file(root: Path, size: int) -> Made:
    planted = apps(root / "tree", size)
    (root / "stream").mkdir()
    with (root / "stream/all.yaml").open("w") as out:
        for folder, _, names in os.walk(root / "tree"):
            out.writelines(f"---\n{Path(folder, name).read_text()}" for name in names)
    return [str(root / "stream")], planted


@shape(100_000)
def files_around_a_named_one(root: Path, size: int) -> Made:
    apps(root, size)
    return [str(root / "team-0/app-0/vpa.yaml")], 1


@shape(3_000)
def named_files(root: Path, size: int) -> Made:
    (root / ".git").mkdir(parents=True)
    write(root, {f"{n}.yaml": joined([DEPLOYMENT, VPA], f"app-{n}") for n in range(size)})
    return [str(path) for path in root.glob("*.yaml")], 0


@shape(3_000)
def named_directories(root: Path, size: int) -> Made:
    planted = apps(root, size * 4)
    return [str(path) for path in root.glob("team-*/*")], planted


@shape(2_500)
def conflicts_across_directories(root: Path, size: int) -> Made:
    for app in range(size):
        for folder, text in {"vertical": FIGHTING_VPA, "horizontal": HPA, "workloads": DEPLOYMENT}.items():
            write(root / folder / f"app-{app}", {"app.yaml": fill(text, f"app-{app}", "shop")})
    return [str(root)], 0


@shape(5_000)
def autoscalers_on_one_workload(root: Path, size: int) -> Made:
    return one_file(root, joined([DEPLOYMENT], "web") + each(joined([VPA.replace("NAME", "vpa-@", 1)], "web"), size))


@shape(5_000)
def namespaces_with_one_name(root: Path, size: int) -> Made:
    return one_file(root, each(joined([DEPLOYMENT, HPA, VPA], "web", "team-@"), size))


@shape(5_000)
def missing_targets(root: Path, size: int) -> Made:
    return one_file(root, each(joined([DEPLOYMENT], "web", "team-@") + joined([VPA], "web", "other-@"), size))


@shape(3_000)
def workloads_with_one_selector(root: Path, size: int) -> Made:
    return one_file(root, each(joined([DEPLOYMENT.replace("io/name: NAME", "io/name: web"), VPA]), size))


@shape(3_000)
def budgets(root: Path, size: int) -> Made:
    spec = "spec: {minAvailable: 3, selector: {matchLabels: {app.kubernetes.io/name: app-@}}}"
    return one_file(
        root, each(joined([DEPLOYMENT, HPA, VPA]) + flow("policy/v1", "PodDisruptionBudget", "app-@", spec), size)
    )


@shape(3_000)
def budgets_with_expressions(root: Path, size: int) -> Made:
    term = "{key: app.kubernetes.io/name, operator: In, values: [app-@]}"
    budget = flow(
        "policy/v1",
        "PodDisruptionBudget",
        "app-@",
        f"spec: {{minAvailable: 3, selector: {{matchExpressions: [{term}]}}}}",
    )
    return one_file(root, each(joined([DEPLOYMENT, HPA, VPA]) + budget, size))


@shape(3_000)
def quotas_and_limit_ranges(root: Path, size: int) -> Made:
    quota = flow("v1", "ResourceQuota", "app-@", "spec: {hard: {pods: 1000}}")
    limits = flow("v1", "LimitRange", "app-@", "spec: {limits: [{type: Container, max: {memory: 8Gi}}]}")
    return one_file(root, each(joined([DEPLOYMENT, HPA, VPA]) + quota + limits, size))


@shape(5_000)
def container_policies(root: Path, size: int) -> Made:
    containers = each("        - {name: real-@, image: app, resources: {requests: {cpu: 1}}}\n", size)
    policies = each("      - {containerName: other-@, maxAllowed: {cpu: 1}}\n", size)
    return one_file(root, joined([DEPLOYMENT + containers, HPA, VPA + policies], "web"))


@shape(3_000)
def containers_with_volumes_and_metrics(root: Path, size: int) -> Made:
    containers = each("        - {name: c-@, image: app, volumeMounts: [{name: v-@, mountPath: /v}]}\n", size)
    volumes = "      volumes:\n" + each("        - {name: v-@, persistentVolumeClaim: {claimName: v-@}}\n", size)
    target = "target: {type: Utilization, averageUtilization: 70}"
    metrics = each(
        f"    - {{type: ContainerResource, containerResource: {{container: c-@, name: memory, {target}}}}}\n", size
    )
    policies = each("      - {containerName: c-@, maxAllowed: {cpu: 1}}\n", size)
    return one_file(
        root, joined([DEPLOYMENT + containers + volumes, HPA + metrics, VPA + policies], "web"), 0, *EVERY_KIND
    )


@shape(3_000)
def triggers_and_authentications(root: Path, size: int) -> Made:
    trigger = "{type: redis, name: t-@, authenticationRef: {name: auth-@}, metadata: {address: a, listName: a}}, "
    scaled = flow(
        "keda.sh/v1alpha1",
        "ScaledObject",
        "web",
        f"spec: {{scaleTargetRef: {{name: web}}, triggers: [{each(trigger, size)}]}}",
    )
    spec = "spec: {secretTargetRef: [{parameter: password, name: secret-@, key: a}]}"
    parts = flow("keda.sh/v1alpha1", "TriggerAuthentication", "auth-@", spec) + flow(
        "v1", "Secret", "secret-@", "stringData: {a: b}"
    )
    return one_file(root, joined([DEPLOYMENT], "web") + scaled + each(parts, size))


@shape(3_000)
def missing_authentications(root: Path, size: int) -> Made:
    return one_file(root, each(scaler_and_authentication("other-@", "TriggerAuthentication"), size))


@shape(3_000)
def authentications_of_another_kind(root: Path, size: int) -> Made:
    text = joined([DEPLOYMENT]) + scaler_and_authentication("auth-@", "ClusterTriggerAuthentication")
    for number in range(size):
        write(root / str(number), {"all.yaml": text.replace("@", str(number))})
    return [str(root)], 0


@shape(3_000)
def one_misspelt_authentication(root: Path, size: int) -> Made:
    return one_file(root, each(scaler_and_authentication("auht-0", "TriggerAuthentication"), size))


@shape(10_000)
def faults_in_one_map(root: Path, size: int) -> Made:
    labels = "metadata:\n  labels:\n" + each("    key-@: no label\n", size)
    return one_file(root, joined([VPA.replace("metadata:\n", labels) + each("  unknown-@: 1\n", size)], "web"), 1)


@shape(10_000)
def repeated_keys(root: Path, size: int) -> Made:
    annotations = "metadata:\n  annotations:\n" + 2 * each("    key-@: text\n", size)
    return one_file(root, joined([VPA.replace("metadata:\n", annotations)], "web"), 1)


@shape(5_000)
def silences(root: Path, size: int) -> Made:
    return one_file(root, each(joined([VPA.replace("MODE", "Auto # vpalint: ignore[update-mode-auto, schema]")]), size))


@shape(5_000)
def findings_in_one_line(root: Path, size: int) -> Made:
    spec = {
        "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "app-@"},
        "updatePolicy": {"updateMode": "Auto"},
    }
    metadata = {"name": "app-@", "annotations": {"owner": "Zoë"}}
    item = {"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": metadata, "spec": spec}
    items = each(json.dumps(item, ensure_ascii=False) + ",", size).rstrip(",")
    return one_file(root, f'{{"apiVersion": "v1", "kind": "List", "items": [{items}]}}')


@shape(2_000)
def custom_resources(root: Path, size: int) -> Made:
    """One CRD for every ten, each with a pattern in CEL."""
    rule = """{rule: 'self.matches(r"^[\\p{L}\\p{N}]{1,63}$")'}"""
    schema = (
        f"{{type: object, properties: {{spec: {{type: string, maxLength: 63, x-kubernetes-validations: [{rule}]}}}}}}"
    )
    version = f"{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}"
    names = "{kind: Thing@, plural: things@}"
    spec = f"spec: {{group: example.com, scope: Namespaced, names: {names}, versions: [{version}]}}"
    crd = flow("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things@.example.com", spec)
    things = "".join(flow("example.com/v1", "Thing@", f"thing-{n}", "spec: web") for n in range(10))
    return one_file(root, each(crd + things, size // 10))


@shape(500)
def overlays(root: Path, size: int) -> Made:
    base = each(joined([DEPLOYMENT, SERVICE, HPA, VPA]), 10)
    write(root / "base", {"all.yaml": base, "kustomization.yaml": kustomization(["all.yaml"])})
    text = kustomization(["../../base"]) + "patches:\n  - path: vpa.yaml\n"
    for number in range(size):
        write(root / f"overlays/{number}", {"kustomization.yaml": text, "vpa.yaml": fill(VPA, "app-0", "shop")})
    return [str(root)], 0


@shape(3_000)
def prefixed_overlays(root: Path, size: int) -> Made:
    write(
        root / "base",
        {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "web"), "kustomization.yaml": kustomization(["all.yaml"])},
    )
    for number in range(size):
        write(root / str(number), {"kustomization.yaml": f"resources: [../base]\nnamePrefix: p{number}-\n"})
    return [str(root)], 0


@shape(3_000)
def prefixed_copies_in_one_root(root: Path, size: int) -> Made:
    write(root, {"kustomization.yaml": kustomization([f"./{number}" for number in range(size)])})
    return prefixed_overlays(root, size)


@shape(2_000)
def components(root: Path, size: int) -> Made:
    patch = "{target: {name: app-@}, patch: '- {op: add, path: /metadata/annotations, value: {a: b}}'}"
    for number in range(size):
        write(
            root / f"c{number}",
            {"kustomization.yaml": f"kind: Component\npatches: [{patch.replace('@', str(number))}]\n"},
        )
    return kustomized(root, size, "components", "c@")


@shape(3_000)
def patches(root: Path, size: int) -> Made:
    return kustomized(
        root, size, "patches", "{target: {name: app-@}, patch: '- {op: test, path: /metadata/name, value: app-@}'}"
    )


@shape(3_000)
def patches_by_label(root: Path, size: int) -> Made:
    patch = "'{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, $patch: delete}'"
    return kustomized(
        root, size, "patches", f"{{target: {{labelSelector: app.kubernetes.io/name=app-@}}, patch: {patch}}}"
    )


@shape(3_000)
def images(root: Path, size: int) -> Made:
    return kustomized(root, size, "images", "{name: registry.invalid/app-@, newTag: '2'}")


@shape(3_000)
def replica_counts(root: Path, size: int) -> Made:
    return kustomized(root, size, "replicas", "{name: app-@, count: 4}")


@shape(3_000)
def replacements(root: Path, size: int) -> Made:
    target = "{select: {kind: VerticalPodAutoscaler, name: app-@}, fieldPaths: [spec.targetRef.name]}"
    return kustomized(root, size, "replacements", f"{{source: {{kind: Deployment, name: app-@}}, targets: [{target}]}}")


@shape(2_000)
def flux_kustomizations(root: Path, size: int) -> Made:
    spec = "spec: {path: ./app, postBuild: {substitute: {APP: app-@}}}"
    write(root / "app", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "${APP}")})
    write(
        root / "cluster",
        {"all.yaml": each(flow("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app-@", spec), size)},
    )
    (root / ".git").mkdir()
    return [str(root)], 0


@shape(2_000)
def helm_releases(root: Path, size: int) -> Made:
    chart = "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}"
    release = flow(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "app-@",
        f"spec: {{{chart}, valuesFrom: [{{kind: ConfigMap, name: app-@}}]}}",
    )
    write(root / "web", {"Chart.yaml": CHART})
    write(root / "web/templates", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "{{ .Release.Name }}")})
    write(
        root / "cluster",
        {"all.yaml": each(release + flow("v1", "ConfigMap", "app-@", "data: {values.yaml: 'a: 1'}"), size)},
    )
    (root / ".git").mkdir()
    return [str(root)], 0


@shape(2_000)
def applications(root: Path, size: int) -> Made:
    spec = "spec: {source: {repoURL: repo, path: apps/app-@}, destination: {name: in-cluster, namespace: shop}}"
    write(root / "cluster", {"all.yaml": each(flow("argoproj.io/v1alpha1", "Application", "app-@", spec), size)})
    for number in range(size):
        write(root / f"apps/app-{number}", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], f"app-{number}")})
    (root / ".git").mkdir()
    return [str(root)], 0


@shape(2_000)
def values_in_a_range(root: Path, size: int) -> Made:
    body = joined([DEPLOYMENT, HPA, VPA.replace("MODE", "{{ $app.vpa.mode }}")], "{{ $name }}")
    write(
        root, {"Chart.yaml": CHART, "values.yaml": "apps:\n" + each("  app-@: {vpa: {mode: Auto, unused: 1}}\n", size)}
    )
    write(root / "templates", {"all.yaml": f"{{{{ range $name, $app := .Values.apps }}}}\n{body}{{{{ end }}}}\n"})
    return [str(root)], 0


@shape(2_000)
def templates(root: Path, size: int) -> Made:
    write(root, {"Chart.yaml": CHART, "values.yaml": each("app@: {vpa: {mode: Auto, unused: 1}}\n", size)})
    text = joined([DEPLOYMENT, VPA.replace("MODE", "{{ .Values.app@.vpa.mode }}")])
    write(root / "templates", {f"{number}.yaml": text.replace("@", str(number)) for number in range(size)})
    return [str(root)], 0


@shape(2_000)
def charts(root: Path, size: int) -> Made:
    for number in range(size):
        write(root / str(number), {"Chart.yaml": CHART})
        write(root / f"{number}/templates", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "{{ .Release.Name }}")})
    return [str(root)], 0


@shape(3_000)
def node_pools(root: Path, size: int) -> Made:
    reference = "nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: class-@}"
    pool = flow(
        "karpenter.sh/v1", "NodePool", "pool-@", f"spec: {{template: {{spec: {{requirements: [], {reference}}}}}}}"
    )
    terms = "amiSelectorTerms: [{id: ami-1}], subnetSelectorTerms: [{id: subnet-1}], "
    spec = f"spec: {{role: node, amiFamily: AL2023, {terms}securityGroupSelectorTerms: [{{id: sg-1}}]}}"
    return one_file(root, each(pool + flow("karpenter.k8s.aws/v1", "EC2NodeClass", "class-@", spec), size))


@shape(3_000)
def installs(root: Path, size: int) -> Made:
    updater = DEPLOYMENT.replace("registry.invalid/NAME", "registry.invalid/vpa-updater")
    return one_file(root, each(joined([updater.replace('["serve", "--port=8080"]', "[]"), VPA]), size))


@shape(2_000)
def clusters(root: Path, size: int) -> Made:
    for number in range(size):
        write(root / f"cluster-{number}", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "web")})
    write(root, {".vpalint.yaml": "clusters:\n" + each("- [cluster-@]\n", size)})
    return [str(root)], 0


@shape(5_000)
def common_labels(root: Path, size: int) -> Made:
    write(root, {"kustomization.yaml": "resources: [all.yaml]\ncommonLabels:\n" + each("  key-@: value\n", size)})
    return one_file(root, joined([DEPLOYMENT, VPA], "web"))


@shape(2_000)
def charts_with_unused_values(root: Path, size: int) -> Made:
    for number in range(size):
        write(root / str(number), {"Chart.yaml": CHART, "values.yaml": "autoscaling: {enabled: true}\n"})
        write(root / f"{number}/templates", {"all.yaml": joined([DEPLOYMENT], "web")})
    return [str(root)], 0


@shape(3_000)
def overrides(root: Path, size: int) -> Made:
    for number in range(size):
        write(
            root / f"clusters/production/app-{number}",
            {"vpa.yaml": joined([VPA.replace("MODE", "Auto")], f"app-{number}")},
        )
    entry = "- {paths: [clusters/production/app-@/], rules: {update-mode-auto: info}}\n"
    write(root, {".vpalint.yaml": "overrides:\n" + each(entry, size)})
    return [str(root)], 0


@shape(5_000)
def fixes_in_one_diff(root: Path, size: int) -> Made:
    return one_file(root, each(joined([VPA.replace("MODE", "Auto # app-@")]), size), 0, "--diff")


@shape(5_000)
def additions_in_one_patch(root: Path, size: int) -> Made:
    path = "/spec/template/spec/containers/0/args/-"
    operations = each(f"- {{op: add, path: {path}, value: a-@}}\n", size)
    operations += each("- {op: add, path: /metadata/labels/key-@, value: a}\n", size)
    patches = "patches: [{target: {kind: Deployment}, path: patch.yaml}]\n"
    write(root, {"kustomization.yaml": kustomization(["all.yaml"]) + patches, "patch.yaml": operations})
    return one_file(root, joined([DEPLOYMENT, VPA], "web"))


@shape(2_000)
def ignored_differences(root: Path, size: int) -> Made:
    rules = each("{paths: [/spec/replicas], target: {kind: Deployment, name: 'other-@-.*'}}, ", size // 10)
    spec = f"spec: {{path: ./app, ignore: [{rules}]}}"
    write(root / "cluster", {"all.yaml": flow("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", spec)})
    write(root / "app", {"all.yaml": each(joined([DEPLOYMENT, HPA]), size)})
    (root / ".git").mkdir()
    return [str(root)], 0


def fleet_cluster(root: Path, number: int) -> None:
    limits = flow("v1", "LimitRange", "defaults", "spec: {limits: []}")
    write(root / f"clusters/c{number}/app", {"web.yaml": joined([DEPLOYMENT, HPA], "web")})
    write(root / f"clusters/c{number}/policy", {"limits.yaml": limits})


@shape(3_000)
def clusters_in_folders(root: Path, size: int) -> Made:
    for number in range(size):
        fleet_cluster(root, number)
        write(root / f"clusters/c{number}/sizing", {"vpa.yaml": joined([VPA], "web")})
    return [str(root)], 0


@shape(1_000)
def variants_of_a_shared_autoscaler(root: Path, size: int) -> Made:
    for number in range(size):
        fleet_cluster(root, number)
    write(root / "shared", {"vpa.yaml": joined([VPA], "web")})
    return [str(root)], 0


@shape(3_000)
def clusters_as_destinations(root: Path, size: int) -> Made:
    fleet_cluster(root, 0)
    for part in ("app", "policy"):
        spec = f"spec: {{destination: {{name: c@}}, source: {{path: clusters/c0/{part}}}}}"
        write(
            root / "argo", {f"{part}.yaml": each(flow("argoproj.io/v1alpha1", "Application", f"{part}-@", spec), size)}
        )
    return [str(root)], 0


@shape(3_000)
def fixes_in_one_root(root: Path, size: int) -> Made:
    write(root, {"kustomization.yaml": "resources: [all.yaml]\n"})
    return fixes_in_one_diff(root, size)


@shape(3_000)
def remote_bases(root: Path, size: int) -> Made:
    write(root, {"kustomization.yaml": "resources:\n- all.yaml\n" + each("- https://example.com/@\n", size)})
    return one_file(root, each(joined([DEPLOYMENT, VPA]), size))


@shape(3_000)
def secrets_beside_findings(root: Path, size: int) -> Made:
    secret = flow("v1", "Secret", "app-@", "stringData: {password: word-@}")
    return one_file(root, each(secret + joined([VPA.replace("MODE", "Auto")]), size))
