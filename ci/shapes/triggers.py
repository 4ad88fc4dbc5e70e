"""Shapes of KEDA's triggers, and of what they read."""

from pathlib import Path

from workloads import DEPLOYMENT, write

from shapes.parts import AUTO_VPA, each, flow, joined, one_file, write_each
from shapes.run import Run, check, shape


def scaler_and_authentication(reference: str, kind: str) -> str:
    trigger = f"{{type: redis, authenticationRef: {{name: {reference}}}, metadata: {{address: a, listName: a}}}}"
    spec = f"spec: {{scaleTargetRef: {{name: app-@}}, triggers: [{trigger}]}}"
    authentication = flow("keda.sh/v1alpha1", kind, "auth-@", "spec: {env: [{parameter: password, name: A}]}")
    return flow("keda.sh/v1alpha1", "ScaledObject", "app-@", spec) + authentication


@shape(3_000)
def triggers_and_authentications(root: Path, size: int) -> Run:
    trigger = "{type: redis, name: t-@, authenticationRef: {name: auth-@}, metadata: {listName: a}}, "
    scaled = flow(
        "keda.sh/v1alpha1",
        "ScaledObject",
        "web",
        f"spec: {{scaleTargetRef: {{name: web}}, triggers: [{each(trigger, size)}]}}",
    )
    spec = "spec: {secretTargetRef: [{parameter: address, name: secret-@, key: a}]}"
    parts = flow("keda.sh/v1alpha1", "TriggerAuthentication", "auth-@", spec) + flow(
        "v1", "Secret", "secret-@", "stringData: {other: b}"
    )
    one_file(root, joined([DEPLOYMENT], "web") + scaled + each(parts, size))
    return check(root, size, invalid=1, keda_trigger_invalid=size)


@shape(3_000)
def missing_authentications(root: Path, size: int) -> Run:
    one_file(
        root, each(scaler_and_authentication("other-@", "TriggerAuthentication"), size) + joined([AUTO_VPA], "web")
    )
    return check(root, 2 * size + 1, update_mode_auto=1)


@shape(3_000)
def authentications_of_another_kind(root: Path, size: int) -> Run:
    text = joined([DEPLOYMENT]) + scaler_and_authentication("auth-@", "ClusterTriggerAuthentication")
    for number in range(size):
        write(root / str(number), {"all.yaml": text.replace("@", str(number))})
    return check(root, 2 * size, keda_auth_mismatch=size)


@shape(3_000)
def one_misspelt_authentication(root: Path, size: int) -> Run:
    one_file(root, each(scaler_and_authentication("auht-0", "TriggerAuthentication"), size))
    return check(root, 2 * size, keda_auth_mismatch=size)


def scaler(metadata: str, more: str = "", name: str = "app-@") -> str:
    trigger = f"{{type: redis, metadata: {{listName: jobs, {metadata}}}, {more}}}"
    return flow(
        "keda.sh/v1alpha1", "ScaledObject", name, f"spec: {{scaleTargetRef: {{name: {name}}}, triggers: [{trigger}]}}"
    )


@shape(3_000)
def scalers_with_secrets(root: Path, size: int) -> Run:
    """Each Secret lacks the key that its authentication names."""
    spec = "spec: {secretTargetRef: [{parameter: address, name: app-@, key: address}]}"
    authentication = flow("keda.sh/v1alpha1", "TriggerAuthentication", "app-@", spec)
    secret = flow("v1", "Secret", "app-@", "stringData: {other: word-@}")
    one_file(
        root,
        each(joined([DEPLOYMENT]) + scaler("", "authenticationRef: {name: app-@}") + authentication + secret, size),
    )
    return check(root, size, invalid=size, keda_trigger_invalid=size)


@shape(3_000)
def scalers_with_one_authentication(root: Path, size: int) -> Run:
    spec = "spec: {secretTargetRef: [{parameter: address, name: redis, key: address}]}"
    one_file(root / "keda", flow("keda.sh/v1alpha1", "ClusterTriggerAuthentication", "redis", spec))
    reference = "authenticationRef: {name: redis, kind: ClusterTriggerAuthentication}"
    write_each(root, {"apps/@/all.yaml": joined([DEPLOYMENT]) + scaler("listLength: many", reference)}, size)
    return check(root, 1, invalid=size, keda_trigger_invalid=size)


@shape(3_000)
def triggers_that_read_variables(root: Path, size: int) -> Run:
    workload = DEPLOYMENT.replace(
        "          env:\n", "          envFrom: [{configMapRef: {name: app-@}}]\n          env:\n"
    )
    settings = flow("v1", "ConfigMap", "app-@", "data: {OTHER: a}")
    one_file(root, each(joined([workload]) + settings + scaler("addressFromEnv: ADDRESS"), size))
    return check(root, 0, invalid=size, keda_trigger_invalid=size)
