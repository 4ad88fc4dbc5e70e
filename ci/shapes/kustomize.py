"""Shapes of kustomizations: many roots, and many steps in one root."""

from pathlib import Path

from workloads import DEPLOYMENT, HPA, SERVICE, VPA, fill, kustomization, write

from shapes.parts import AUTO_VPA, each, joined, one_file, write_each
from shapes.run import Run, check, shape


def kustomized(root: Path, size: int, key: str, entry: str) -> None:
    """`size` apps, and an entry under `key` for each."""
    write(root, {"kustomization.yaml": f"resources: [all.yaml]\n{key}:\n" + each(f"- {entry}\n", size)})
    one_file(root, each(joined([DEPLOYMENT, AUTO_VPA]), size))


@shape(500)
def overlays(root: Path, size: int) -> Run:
    base = each(joined([DEPLOYMENT, SERVICE, HPA, VPA]), 10)
    write(root / "base", {"all.yaml": base, "kustomization.yaml": kustomization(["all.yaml"])})
    text = kustomization(["../../base"]) + "patches:\n  - path: vpa.yaml\n"
    for number in range(size):
        write(root / f"overlays/{number}", {"kustomization.yaml": text, "vpa.yaml": fill(AUTO_VPA, "app-0", "shop")})
    return check(root, 20, units=size, update_mode_auto=size)


@shape(3_000)
def prefixed_overlays(root: Path, size: int) -> Run:
    write(
        root / "base",
        {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "web"), "kustomization.yaml": kustomization(["all.yaml"])},
    )
    for number in range(size):
        write(root / str(number), {"kustomization.yaml": f"resources: [../base]\nnamePrefix: p{number}-\n"})
    return check(root, 2, units=size, target_mismatch=1)


@shape(3_000)
def prefixed_copies_in_one_root(root: Path, size: int) -> Run:
    write(root, {"kustomization.yaml": kustomization([f"./{number}" for number in range(size)])})
    prefixed_overlays(root, size)
    return check(root, 2, units=1, selector_overlap=1)


@shape(2_000)
def components(root: Path, size: int) -> Run:
    patch = "{target: {name: app-@}, patch: '- {op: add, path: /metadata/annotations, value: {a: b}}'}"
    for number in range(size):
        write(
            root / f"c{number}",
            {"kustomization.yaml": f"kind: Component\npatches: [{patch.replace('@', str(number))}]\n"},
        )
    kustomized(root, size, "components", "c@")
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def patches(root: Path, size: int) -> Run:
    kustomized(
        root, size, "patches", "{target: {name: app-@}, patch: '- {op: test, path: /metadata/name, value: app-@}'}"
    )
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def patches_by_label(root: Path, size: int) -> Run:
    patch = "'{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, $patch: delete}'"
    kustomized(root, size, "patches", f"{{target: {{labelSelector: app.kubernetes.io/name=app-@}}, patch: {patch}}}")
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def images(root: Path, size: int) -> Run:
    kustomized(root, size, "images", "{name: registry.invalid/app-@, newTag: '2'}")
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def replica_counts(root: Path, size: int) -> Run:
    kustomized(root, size, "replicas", "{name: app-@, count: 4}")
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def replacements(root: Path, size: int) -> Run:
    target = "{select: {kind: VerticalPodAutoscaler, name: app-@}, fieldPaths: [spec.targetRef.name]}"
    kustomized(root, size, "replacements", f"{{source: {{kind: Deployment, name: app-@}}, targets: [{target}]}}")
    return check(root, size, update_mode_auto=size)


@shape(5_000)
def common_labels(root: Path, size: int) -> Run:
    write(root, {"kustomization.yaml": "resources: [all.yaml]\ncommonLabels:\n" + each("  key-@: value\n", size)})
    one_file(root, joined([DEPLOYMENT, AUTO_VPA], "web"))
    return check(root, 1, update_mode_auto=1)


@shape(3_000)
def remote_bases(root: Path, size: int) -> Run:
    write(root, {"kustomization.yaml": "resources:\n- all.yaml\n" + each("- https://example.com/@\n", size)})
    one_file(root, each(joined([DEPLOYMENT, AUTO_VPA]), size))
    return check(root, size, update_mode_auto=size)


@shape(5_000)
def additions_in_one_patch(root: Path, size: int) -> Run:
    path = "/spec/template/spec/containers/0/args/-"
    operations = each(f"- {{op: add, path: {path}, value: a-@}}\n", size)
    operations += each("- {op: add, path: /metadata/labels/key-@, value: a}\n", size)
    patches = "patches: [{target: {kind: Deployment}, path: patch.yaml}]\n"
    write(root, {"kustomization.yaml": kustomization(["all.yaml"]) + patches, "patch.yaml": operations})
    one_file(root, joined([DEPLOYMENT, AUTO_VPA], "web"))
    return check(root, 1, update_mode_auto=1)


def patched(root: Path, size: int, patches: list[str], shown: str) -> Run:
    """One Deployment, with each of the patches `size` times. The rendered text must have `shown` as often."""
    entries = "".join(f"- target: {{kind: Deployment}}\n  patch: |-\n    {patch}\n" for patch in patches)
    write(root, {"kustomization.yaml": "resources: [all.yaml]\npatches:\n" + each(entries, size)})
    one_file(root, joined([DEPLOYMENT, VPA], "web"))
    return Run(["render", str(root)], {shown: size})


def pod_patch(pod: str) -> str:
    return f"{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{template: {{spec: {pod}}}}}}}"


ADD_ARGUMENT = "- {op: add, path: /spec/template/spec/containers/0/args/-, value: argument-@}"
ADD_VARIABLE = pod_patch("{containers: [{name: app, env: [{name: VARIABLE_@, value: a}]}]}")


@shape(5_000)
def json_patches_on_one_list(root: Path, size: int) -> Run:
    return patched(root, size, [ADD_ARGUMENT], "argument-")


@shape(5_000)
def json_patches_on_two_lists(root: Path, size: int) -> Run:
    variable = "- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: VARIABLE_@}}"
    return patched(root, size, [f"{ADD_ARGUMENT}\n    {variable}"], "VARIABLE_")


@shape(5_000)
def merge_patches_on_one_list(root: Path, size: int) -> Run:
    return patched(root, size, [ADD_VARIABLE], "VARIABLE_")


@shape(3_000)
def merge_patches_with_sidecars(root: Path, size: int) -> Run:
    container = "{name: sidecar-@, image: sidecar, volumeMounts: [{name: data-@, mountPath: /data}]}"
    pod = f"{{containers: [{container}], volumes: [{{name: data-@, emptyDir: {{}}}}]}}"
    return patched(root, size, [pod_patch(pod)], "sidecar-")


@shape(3_000)
def generators(root: Path, size: int) -> Run:
    kustomized(root, size, "secretGenerator", "{name: app-@-db, namespace: shop, literals: [url=a]}")
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def merge_patches_that_delete(root: Path, size: int) -> Run:
    """The first half of the patches adds two variables each, and the second half deletes one of them."""
    adding = pod_patch("{containers: [{name: app, env: [{name: VARIABLE_@}, {name: VARIABLE_@_OLD}]}]}")
    deleting = pod_patch("{containers: [{name: app, env: [{name: VARIABLE_@_OLD, $patch: delete}]}]}")
    return patched(root, size, [adding, deleting], "VARIABLE_")


@shape(3_000)
def patches_of_both_kinds_on_one_list(root: Path, size: int) -> Run:
    return patched(root, size, [ADD_VARIABLE, ADD_ARGUMENT], "VARIABLE_")


@shape(3_000)
def json_patches_on_annotations(root: Path, size: int) -> Run:
    return patched(root, size, ["- {op: add, path: /metadata/annotations/key-@, value: a}"], "key-")


@shape(3_000)
def merge_patches_on_annotations(root: Path, size: int) -> Run:
    patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {key-@: a}}}"
    return patched(root, size, [patch], "key-")


@shape(3_000)
def components_on_one_list(root: Path, size: int) -> Run:
    write_each(
        root,
        {
            "c@/kustomization.yaml": f"kind: Component\npatches: [{{patch: '{ADD_VARIABLE}'}}]\n".replace(
                "{name: web}", "{name: web, namespace: shop}"
            )
        },
        size,
    )
    write(root, {"kustomization.yaml": "resources: [all.yaml]\ncomponents:\n" + each("- c@\n", size)})
    one_file(root, joined([DEPLOYMENT, VPA], "web"))
    return Run(["render", str(root)], {"VARIABLE_": size})
