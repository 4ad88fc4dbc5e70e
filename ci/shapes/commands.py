"""Shapes for the commands and options that do more than check."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, kustomization, write

from shapes.parts import AUTO_VPA, CHART, each, flow, joined, one_file, switched, write_each
from shapes.run import Run, check, shape


@shape(5_000)
def fixes_in_one_diff(root: Path, size: int) -> Run:
    one_file(root, each(joined([VPA.replace("MODE", "Auto # app-@")]), size))
    return Run(["--diff", str(root)], {"+    updateMode: Recreate": size})


@shape(3_000)
def fixes_in_one_root(root: Path, size: int) -> Run:
    write(root, {"kustomization.yaml": "resources: [all.yaml]\n"})
    return fixes_in_one_diff(root, size)


def roots(root: Path, size: int, documents: list[str]) -> None:
    """A repository with a kustomization for each app."""
    write_each(
        root, {"apps/@/kustomization.yaml": kustomization(["all.yaml"]), "apps/@/all.yaml": joined(documents)}, size
    )
    (root / ".git").mkdir(exist_ok=True)


def commit(root: Path) -> None:
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message", "Add the apps"]):
        subprocess.run(["git", "-C", str(root), *arguments], check=True, capture_output=True)


@shape(2_000)
def fixes_in_many_roots(root: Path, size: int) -> Run:
    roots(root, size, [DEPLOYMENT, AUTO_VPA])
    return Run(["--diff", str(root)], {"+    updateMode: Recreate": size})


@shape(3_000)
def inventory(root: Path, size: int) -> Run:
    roots(root, size, [DEPLOYMENT, HPA, VPA])
    return Run(["inventory", "--all", str(root)], {"Deployment shop/app-": size})


@shape(1_000)
def changes_to_scaling(root: Path, size: int) -> Run:
    roots(root, size, [DEPLOYMENT, HPA])
    commit(root)
    roots(root, size, [DEPLOYMENT, HPA.replace("maxReplicas: 10", "maxReplicas: 2@")])
    return Run(["inventory", "--new-since", "HEAD", str(root)], {"maxReplicas": size})


@shape(1_000)
def new_findings(root: Path, size: int) -> Run:
    roots(root, size // 2, [DEPLOYMENT, AUTO_VPA])
    commit(root)
    roots(root, size, [DEPLOYMENT, AUTO_VPA])
    return check(root, size, options=["--new-since", "HEAD"], update_mode_auto=size // 2)


@shape(3_000)
def baseline_entries(root: Path, size: int) -> Run:
    roots(root, size, [DEPLOYMENT, AUTO_VPA])
    entry = {"rule": "update-mode-auto", "path": "spec.updatePolicy.updateMode", "count": 1}
    entries = [
        entry | {"file": f"apps/{app}/all.yaml", "resource": f"VerticalPodAutoscaler/shop/app-{app}"}
        for app in range(1, size)
    ]
    write(root, {"baseline.json": json.dumps({"version": 1, "findings": entries})})
    return check(root, size, options=["--baseline", str(root / "baseline.json")], update_mode_auto=1)


@shape(2_000)
def upgrade(root: Path, size: int) -> Run:
    roots(root, size, [DEPLOYMENT, HPA, AUTO_VPA])
    options = ["--kubernetes-version", "1.30", "--vpa-version", "1.2", "--upgrade-to", "kubernetes=1.34,vpa=1.7"]
    return check(root, 3 * size, options=options, update_mode_auto=size)


@shape(3_000)
def generated_vpas(root: Path, size: int) -> Run:
    roots(root, size, [DEPLOYMENT, HPA])
    return Run(["vpa", "generate", str(root)], {"kind: VerticalPodAutoscaler": size})


@shape(3_000)
def generated_vpas_in_one_root(root: Path, size: int) -> Run:
    write(root, {"kustomization.yaml": kustomization(["all.yaml"])})
    one_file(root, each(joined([DEPLOYMENT, HPA]), size))
    return Run(["vpa", "generate", str(root)], {"kind: VerticalPodAutoscaler": size})


RECOMMENDATION = "{containerName: app, target: {cpu: 250m, memory: 128Mi}}"
LIVE_VPA = VPA + f"status:\n  recommendation: {{containerRecommendations: [{RECOMMENDATION}]}}\n"


def rightsized(root: Path, size: int, changed: str) -> Run:
    """Brings a recommendation for each app into `root/repository`. `changed` is in each new line of the patch."""
    write(root, {"dump.yaml": each(joined([LIVE_VPA]), size)})
    return Run(["vpa", "rightsize", "--from", str(root / "dump.yaml"), str(root / "repository")], {changed: size})


@shape(1_000)
def recommendations(root: Path, size: int) -> Run:
    roots(root / "repository", size, [DEPLOYMENT])
    return rightsized(root, size, "+              memory: 128Mi")


@shape(1_000)
def recommendations_for_one_file(root: Path, size: int) -> Run:
    one_file(root / "repository", each(joined([DEPLOYMENT]), size))
    return rightsized(root, size, "+              memory: 128Mi")


@shape(500)
def recommendations_for_releases(root: Path, size: int) -> Run:
    repository = root / "repository"
    workload = DEPLOYMENT.replace("256Mi", "{{ .Values.memory }}")
    write(repository / "web", {"Chart.yaml": CHART, "values.yaml": "memory: 64Mi\n"})
    one_file(repository / "web/templates", joined([workload], "{{ .Release.Name }}"))
    chart = "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}"
    release = flow("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app-@", f"spec: {{{chart}, values: {{memory: 256Mi}}}}")
    write_each(repository, {"apps/@/release.yaml": release}, size)
    (repository / ".git").mkdir()
    return rightsized(root, size, "values: {memory: 128Mi}")


@shape(3_000)
def objects_in_a_dump(root: Path, size: int) -> Run:
    """`kubectl get -o yaml` prints one List."""
    items = (
        joined([DEPLOYMENT, HPA, LIVE_VPA.replace("[memory]", "[cpu]")])
        .replace("\n", "\n  ")
        .replace("  ---\n  ", "- ")
        .replace("---\n  ", "- ")
    )
    one_file(root, "apiVersion: v1\nkind: List\nitems:\n" + each(items.rstrip(" "), size))
    return check(root, 2 * size, hpa_conflict=size)


@shape(3_000)
def objects_in_a_piped_dump(root: Path, size: int) -> Run:
    return replace(objects_in_a_dump(root, size), arguments=["-"], piped=root / "all.yaml")


@shape(1_000)
def piped_recommendations(root: Path, size: int) -> Run:
    arguments = ["vpa", "rightsize", "--from", "-", str(root / "repository")]
    return replace(recommendations(root, size), arguments=arguments, piped=root / "dump.yaml")


@shape(1_000)
def recommendations_for_overlays(root: Path, size: int) -> Run:
    """Each overlay gives the base's workload another name, and sets its memory in a patch."""
    repository = root / "repository"
    one_file(repository / "base", joined([DEPLOYMENT], "app"))
    write(repository / "base", {"kustomization.yaml": kustomization(["all.yaml"])})
    pod = "{containers: [{name: app, resources: {requests: {cpu: 250m, memory: 256Mi}}}]}"
    files = {
        "overlays/@/kustomization.yaml": "resources: [../../base]\nnameSuffix: '-@'\npatches: [{path: size.yaml}]\n",
        "overlays/@/size.yaml": flow("apps/v1", "Deployment", "app", f"spec: {{template: {{spec: {pod}}}}}"),
    }
    write_each(repository, files, size)
    (repository / ".git").mkdir()
    return rightsized(root, size, "memory: 128Mi")


@shape(3_000)
def inventory_of_a_dump(root: Path, size: int) -> Run:
    objects_in_a_dump(root, size)
    return Run(["inventory", "-"], {"Deployment shop/app-": size}, piped=root / "all.yaml")


@shape(1_000)
def inventory_of_clusters(root: Path, size: int) -> Run:
    write_each(root, {"clusters/c@/all.yaml": joined([DEPLOYMENT, HPA, VPA], "web")}, size)
    write(root, {".vpalint.yaml": "clusters:\n" + each("- {name: c@, paths: [clusters/c@]}\n", size)})
    return Run(["inventory", str(root)], {"Deployment shop/web": size})


@shape(1_000)
def generated_vpas_for_switches(root: Path, size: int) -> Run:
    """The chart has a VPA of its own for each workload, so the answer is its switch."""
    write(root, {"Chart.yaml": CHART, "values.yaml": each("app@: {vpa: {enabled: false}}\n", size)})
    files = {
        "templates/deployment-@.yaml": joined([DEPLOYMENT]),
        "templates/vpa-@.yaml": switched("app@.vpa.enabled", joined([VPA])),
    }
    write_each(root, files, size)
    return Run(["vpa", "generate", str(root)], {".vpa.enabled=true": size})
