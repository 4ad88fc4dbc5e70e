"""Shapes of admission policies, with their bindings, parameters and objects."""

from pathlib import Path

from workloads import HPA, kustomization, write

from shapes.parts import each, flow, joined, one_file, write_each
from shapes.run import Run, check, shape

API = "admissionregistration.k8s.io/v1"


def cluster_wide(api_version: str, kind: str, metadata: str, body: str) -> str:
    return f"---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {body}}}\n"


def policy(name: str, expression: str, more: str = "") -> str:
    rule = "{apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE], resources: [horizontalpodautoscalers]}"
    validations = f"validations: [{{expression: '{expression}'}}]"
    spec = f"spec: {{matchConstraints: {{resourceRules: [{rule}]}}, {validations}, {more}}}"
    return cluster_wide(API, "ValidatingAdmissionPolicy", f"name: {name}", spec)


def binding(name: str, policy_name: str, more: str = "") -> str:
    spec = f"spec: {{policyName: {policy_name}, validationActions: [Warn], {more}}}"
    return cluster_wide(API, "ValidatingAdmissionPolicyBinding", f"name: {name}", spec)


FEW_REPLICAS = "object.spec.maxReplicas < 5"
BUDGET = policy(
    "budget", "object.spec.maxReplicas < int(params.data.most)", "paramKind: {apiVersion: v1, kind: ConfigMap}"
)
TEAM = cluster_wide("v1", "Namespace", "name: team-@, labels: {team: team-@}", "spec: {}") + joined(
    [HPA], "web", "team-@"
)
IN_TEAM = "matchResources: {namespaceSelector: {matchLabels: {team: team-@}}}"


@shape(2_000)
def policies(root: Path, size: int) -> Run:
    text = policy("rule-@", "object.spec.maxReplicas < 0 - @") + binding("rule-@", "rule-@")
    one_file(root, each(text, size) + joined([HPA], "web"))
    return check(root, 1, admission_policy=size)


@shape(5_000)
def objects_under_a_policy(root: Path, size: int) -> Run:
    one_file(root / "policy", policy("few", FEW_REPLICAS) + binding("few", "few"))
    write_each(root, {"apps/@/hpa.yaml": joined([HPA])}, size)
    return check(root, size, admission_policy=size)


@shape(2_000)
def binding_for_each_namespace(root: Path, size: int) -> Run:
    one_file(root, policy("few", FEW_REPLICAS) + each(binding("team-@", "few", IN_TEAM) + TEAM, size))
    return check(root, size, admission_policy=size)


@shape(2_000)
def policy_for_each_namespace(root: Path, size: int) -> Run:
    write_each(
        root, {"teams/@/all.yaml": policy("team-@", FEW_REPLICAS) + binding("team-@", "team-@", IN_TEAM) + TEAM}, size
    )
    return check(root, size, admission_policy=size)


@shape(3_000)
def parameter_in_each_namespace(root: Path, size: int) -> Run:
    bound = binding("budget", "budget", "paramRef: {name: budget, parameterNotFoundAction: Allow}")
    one_file(root, BUDGET + bound + each(flow("v1", "ConfigMap", "budget", "data: {most: '5'}", "team-@") + TEAM, size))
    return check(root, size, admission_policy=size)


@shape(3_000)
def parameters_by_selector(root: Path, size: int) -> Run:
    bound = binding("budget", "budget", "paramRef: {selector: {}, parameterNotFoundAction: Allow}")
    one_file(
        root, BUDGET + bound + each(flow("v1", "ConfigMap", "budget-@", "data: {most: '5'}", "team-@") + TEAM, size)
    )
    return check(root, size, admission_policy=size)


@shape(1_000)
def policy_in_each_overlay(root: Path, size: int) -> Run:
    one_file(root / "base", policy("few", FEW_REPLICAS) + binding("few", "few"))
    write(root / "base", {"kustomization.yaml": kustomization(["all.yaml"])})
    files = {
        "overlays/@/kustomization.yaml": kustomization(["../../base", "hpa.yaml"]),
        "overlays/@/hpa.yaml": joined([HPA], "web"),
    }
    write_each(root, files, size)
    return check(root, size, admission_policy=size)


@shape(2_000)
def binding_for_each_app(root: Path, size: int) -> Run:
    selecting = "matchResources: {objectSelector: {matchLabels: {app: app-@}}}"
    hpa = joined([HPA.replace("metadata:\n", "metadata:\n  labels: {app: NAME}\n")])
    one_file(root, policy("few", FEW_REPLICAS) + each(binding("app-@", "few", selecting) + hpa, size))
    return check(root, size, admission_policy=size)


@shape(1_000)
def policy_in_each_named_cluster(root: Path, size: int) -> Run:
    files = {
        "clusters/c@/policy/all.yaml": policy("few", FEW_REPLICAS) + binding("few", "few"),
        "clusters/c@/apps/all.yaml": joined([HPA], "web"),
    }
    write_each(root, files, size)
    write(root, {".vpalint.yaml": "clusters:\n" + each("- {name: c@, paths: [clusters/c@]}\n", size)})
    return check(root, size, admission_policy=size)
