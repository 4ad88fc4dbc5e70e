"""Shapes in which rules look up the objects that are deployed with an autoscaler."""

from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, fill, write

from shapes.parts import AUTO_VPA, FIGHTING_VPA, each, flow, joined, one_file
from shapes.run import Run, check, shape


@shape(2_500)
def conflicts_across_directories(root: Path, size: int) -> Run:
    for app in range(size):
        for folder, text in {"vertical": FIGHTING_VPA, "horizontal": HPA, "workloads": DEPLOYMENT}.items():
            write(root / folder / f"app-{app}", {"app.yaml": fill(text, f"app-{app}", "shop")})
    return check(root, 2 * size, hpa_conflict=size)


@shape(5_000)
def autoscalers_on_one_workload(root: Path, size: int) -> Run:
    one_file(root, joined([DEPLOYMENT], "web") + each(joined([AUTO_VPA.replace("NAME", "vpa-@", 1)], "web"), size))
    return check(root, size, update_mode_auto=size)


@shape(5_000)
def namespaces_with_one_name(root: Path, size: int) -> Run:
    one_file(root, each(joined([DEPLOYMENT, HPA, FIGHTING_VPA], "web", "team-@"), size))
    return check(root, 2 * size, hpa_conflict=size)


@shape(11_000)
def missing_targets(root: Path, size: int) -> Run:
    """Both sizes are past the 1,000 workloads that a name is compared with."""
    one_file(root, each(joined([DEPLOYMENT], "web", "team-@") + joined([VPA], "web", "other-@"), size))
    return check(root, size, options=["--min-severity", "info"], target_not_found=size)


@shape(3_000)
def workloads_with_one_selector(root: Path, size: int) -> Run:
    one_file(root, each(joined([DEPLOYMENT.replace("io/name: NAME", "io/name: web"), VPA]), size))
    return check(root, size, selector_overlap=size)


@shape(3_000)
def budgets(root: Path, size: int) -> Run:
    spec = "spec: {minAvailable: 3, selector: {matchLabels: {app.kubernetes.io/name: app-@}}}"
    one_file(root, each(joined([DEPLOYMENT, HPA, VPA]) + flow("policy/v1", "PodDisruptionBudget", "app-@", spec), size))
    return check(root, 2 * size, pdb_blocks_drain=size)


@shape(3_000)
def budgets_with_expressions(root: Path, size: int) -> Run:
    term = "{key: app.kubernetes.io/name, operator: In, values: [app-@]}"
    budget = flow(
        "policy/v1",
        "PodDisruptionBudget",
        "app-@",
        f"spec: {{minAvailable: 3, selector: {{matchExpressions: [{term}]}}}}",
    )
    one_file(root, each(joined([DEPLOYMENT, HPA, VPA]) + budget, size))
    return check(root, 2 * size, pdb_blocks_drain=size)


@shape(3_000)
def quotas_and_limit_ranges(root: Path, size: int) -> Run:
    quota = flow("v1", "ResourceQuota", "app-@", "spec: {hard: {pods: 1000}}")
    limits = flow("v1", "LimitRange", "app-@", "spec: {limits: [{type: Container, max: {memory: 8Gi}}]}")
    one_file(root, each(joined([DEPLOYMENT, HPA, FIGHTING_VPA]) + quota + limits, size))
    return check(root, 2 * size, hpa_conflict=size)


@shape(3_000)
def node_pools(root: Path, size: int) -> Run:
    reference = "nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: class-@}"
    pool = flow(
        "karpenter.sh/v1", "NodePool", "pool-@", f"spec: {{template: {{spec: {{requirements: [], {reference}}}}}}}"
    )
    terms = "amiSelectorTerms: [{id: ami-1}], subnetSelectorTerms: [{id: subnet-1}], "
    spec = f"spec: {{role: node, amiFamily: AL2023, {terms}securityGroupSelectorTerms: [{{id: sg-1}}]}}"
    one_file(
        root,
        each(pool + flow("karpenter.k8s.aws/v1", "EC2NodeClass", "class-@", spec), size) + joined([AUTO_VPA], "web"),
    )
    return check(root, 2 * size + 1, update_mode_auto=1)


@shape(3_000)
def installs(root: Path, size: int) -> Run:
    updater = DEPLOYMENT.replace("registry.invalid/NAME", "registry.invalid/vpa-updater")
    one_file(root, each(joined([updater.replace('["serve", "--port=8080"]', "[]"), VPA]), size))
    return check(root, 2 * size, install_replicas_without_leader=size)


@shape(1_000)
def targets_in_other_namespaces(root: Path, size: int) -> Run:
    one_file(root, each(joined([DEPLOYMENT], "web", "team-@") + joined([VPA], "web", "other-@"), size))
    return check(root, size, target_mismatch=size)
