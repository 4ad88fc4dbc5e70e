"""Shapes of fleets: clusters in folders, as destinations, and in the config file."""

from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, write

from shapes.parts import AUTO_VPA, FIGHTING_VPA, each, flow, joined, one_file, repository_with_chart, write_each
from shapes.run import Run, check, shape


@shape(2_000)
def clusters(root: Path, size: int) -> Run:
    for number in range(size):
        write(root / f"cluster-{number}", {"all.yaml": joined([DEPLOYMENT, HPA, FIGHTING_VPA], "web")})
    write(root, {".vpalint.yaml": "clusters:\n" + each("- [cluster-@]\n", size)})
    return check(root, 2 * size, hpa_conflict=size)


def fleet_cluster(root: Path, number: int) -> None:
    limits = flow("v1", "LimitRange", "defaults", "spec: {limits: []}")
    write(root / f"clusters/c{number}/app", {"web.yaml": joined([DEPLOYMENT, HPA], "web")})
    write(root / f"clusters/c{number}/policy", {"limits.yaml": limits})


@shape(3_000)
def clusters_in_folders(root: Path, size: int) -> Run:
    for number in range(size):
        fleet_cluster(root, number)
        write(root / f"clusters/c{number}/sizing", {"vpa.yaml": joined([FIGHTING_VPA], "web")})
    return check(root, 2 * size, hpa_conflict=size)


@shape(1_000)
def variants_of_a_shared_autoscaler(root: Path, size: int) -> Run:
    for number in range(size):
        fleet_cluster(root, number)
    write(root / "shared", {"vpa.yaml": joined([FIGHTING_VPA], "web")})
    return check(root, size + 1, hpa_conflict=size)


@shape(3_000)
def clusters_as_destinations(root: Path, size: int) -> Run:
    fleet_cluster(root, 0)
    for part in ("app", "policy"):
        spec = f"spec: {{destination: {{name: c@}}, source: {{path: clusters/c0/{part}}}}}"
        write(
            root / "argo", {f"{part}.yaml": each(flow("argoproj.io/v1alpha1", "Application", f"{part}-@", spec), size)}
        )
    return check(root, 1, units=size, replicas_with_scaler=1)


def name_clusters(root: Path, size: int, paths: str) -> None:
    """Lists `size` clusters in the config file, on five releases of Kubernetes."""
    entries = [
        f"- {{name: c@, paths: [{paths}], kubernetes-version: '1.{30 + number % 5}'}}\n".replace("@", str(number))
        for number in range(size)
    ]
    write(root, {".vpalint.yaml": "clusters:\n" + "".join(entries)})


@shape(1_000)
def named_clusters(root: Path, size: int) -> Run:
    name_clusters(root, size, "clusters/c@")
    write_each(root, {"clusters/c@/all.yaml": joined([DEPLOYMENT, HPA, AUTO_VPA], "web")}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def named_clusters_with_shared_paths(root: Path, size: int) -> Run:
    name_clusters(root, size, "clusters/c@, shared")
    one_file(root / "shared", joined([DEPLOYMENT, HPA], "web"))
    write_each(root, {"clusters/c@/all.yaml": joined([FIGHTING_VPA], "web")}, size)
    return check(root, size + 1, hpa_conflict=size)


@shape(1_000)
def named_clusters_with_releases(root: Path, size: int) -> Run:
    repository_with_chart(root)
    name_clusters(root, size, "clusters/c@")
    chart = "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}"
    release = flow("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", f"spec: {{{chart}, values: {{mode: Auto}}}}")
    write_each(root, {"clusters/c@/web.yaml": release}, size)
    return check(root, 2, update_mode_auto=size)


@shape(1_000)
def named_clusters_that_flux_fills(root: Path, size: int) -> Run:
    name_clusters(root, size, "clusters/c@")
    apps = flow("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "spec: {path: ./apps}")
    write_each(root, {"clusters/c@/all.yaml": apps + joined([FIGHTING_VPA], "web")}, size)
    one_file(root / "apps", joined([DEPLOYMENT, HPA], "web"))
    (root / ".git").mkdir()
    return check(root, size + 1, hpa_conflict=size)


@shape(2_000)
def apps_in_named_clusters(root: Path, size: int) -> Run:
    name_clusters(root, 5, "apps")
    write_each(root, {"apps/@/all.yaml": joined([DEPLOYMENT, HPA, AUTO_VPA])}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def named_clusters_with_installs(root: Path, size: int) -> Run:
    name_clusters(root, size, "clusters/c@")
    updater = DEPLOYMENT.replace("registry.invalid/NAME", "registry.invalid/vpa-updater")
    updater = updater.replace('["serve", "--port=8080"]', "[]")
    write_each(root, {"clusters/c@/all.yaml": joined([updater, VPA], "web")}, size)
    return check(root, 2 * size, install_replicas_without_leader=size)
