"""Shapes of plain manifests: many files, many documents, and large objects."""

import json
import os
from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, apps, write

from shapes.parts import AUTO_VPA, EVERY_KIND, each, flow, joined, one_file
from shapes.run import Run, check, shape


@shape(100_000)
def files(root: Path, size: int) -> Run:
    planted = apps(root, size)
    return check(root, size // 2 - planted, invalid=planted, schema=planted)


@shape(100_000)
def documents_in_one_file(root: Path, size: int) -> Run:
    planted = apps(root / "tree", size)
    (root / "stream").mkdir()
    with (root / "stream/all.yaml").open("w") as out:
        for folder, _, names in os.walk(root / "tree"):
            out.writelines(f"---\n{Path(folder, name).read_text()}" for name in names)
    return check(root / "stream", size // 2 - planted, invalid=planted, schema=planted)


@shape(100_000)
def files_around_a_named_one(root: Path, size: int) -> Run:
    apps(root, size)
    return check(root / "team-0/app-0/vpa.yaml", 0, invalid=1, schema=1)


@shape(3_000)
def named_files(root: Path, size: int) -> Run:
    (root / ".git").mkdir(parents=True)
    write(root, {f"{n}.yaml": joined([DEPLOYMENT, AUTO_VPA], f"app-{n}") for n in range(size)})
    return check(root.glob("*.yaml"), size, update_mode_auto=size)


@shape(3_000)
def named_directories(root: Path, size: int) -> Run:
    planted = apps(root, size * 4)
    return check(root.glob("team-*/*"), 2 * size - planted, invalid=planted, schema=planted)


@shape(5_000)
def container_policies(root: Path, size: int) -> Run:
    containers = each("        - {name: real-@, image: app, resources: {requests: {cpu: 1}}}\n", size)
    policies = each("      - {containerName: other-@, maxAllowed: {cpu: 1}}\n", size)
    one_file(root, joined([DEPLOYMENT + containers, HPA, VPA + policies], "web"))
    return check(root, 2, policy_no_inheritance=size)


@shape(3_000)
def containers_with_volumes_and_metrics(root: Path, size: int) -> Run:
    containers = each("        - {name: c-@, image: app, volumeMounts: [{name: v-@, mountPath: /v}]}\n", size)
    volumes = "      volumes:\n" + each("        - {name: v-@, persistentVolumeClaim: {claimName: v-@}}\n", size)
    target = "target: {type: Utilization, averageUtilization: 70}"
    metrics = each(
        f"    - {{type: ContainerResource, containerResource: {{container: c-@, name: memory, {target}}}}}\n", size
    )
    policies = each("      - {containerName: c-@, maxAllowed: {cpu: 1}}\n", size)
    one_file(root, joined([DEPLOYMENT + containers + volumes, HPA + metrics, VPA + policies], "web"))
    return check(root, 3, options=EVERY_KIND, policy_no_inheritance=size)


@shape(10_000)
def faults_in_one_map(root: Path, size: int) -> Run:
    """Only the first 1,000 schema errors of an object are listed."""
    labels = "metadata:\n  labels:\n" + each("    key-@: no label\n", size)
    one_file(root, joined([VPA.replace("metadata:\n", labels) + each("  unknown-@: 1\n", size)], "web"))
    return check(root, 0, invalid=1, invalid_metadata=size, unknown_field=min(size, 1_000))


@shape(10_000)
def repeated_keys(root: Path, size: int) -> Run:
    annotations = "metadata:\n  annotations:\n" + 2 * each("    key-@: text\n", size)
    one_file(root, joined([VPA.replace("metadata:\n", annotations)], "web"))
    return check(root, 0, invalid=1, duplicate_key=size)


@shape(5_000)
def silences(root: Path, size: int) -> Run:
    one_file(
        root,
        each(joined([VPA.replace("MODE", "Auto # vpalint: ignore[update-mode-auto, schema]")]), size)
        + joined([AUTO_VPA], "web"),
    )
    return check(root, size + 1, update_mode_auto=1)


@shape(5_000)
def findings_in_one_line(root: Path, size: int) -> Run:
    spec = {
        "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "app-@"},
        "updatePolicy": {"updateMode": "Auto"},
    }
    metadata = {"name": "app-@", "annotations": {"owner": "Zoë"}}
    item = {"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": metadata, "spec": spec}
    items = each(json.dumps(item, ensure_ascii=False) + ",", size).rstrip(",")
    one_file(root, f'{{"apiVersion": "v1", "kind": "List", "items": [{items}]}}')
    return check(root, size, update_mode_auto=size)


@shape(3_000)
def overrides(root: Path, size: int) -> Run:
    for number in range(size):
        write(
            root / f"clusters/production/app-{number}",
            {"vpa.yaml": joined([AUTO_VPA], f"app-{number}")},
        )
    entry = "- {paths: [clusters/production/app-@/], rules: {update-mode-auto: info}}\n"
    write(root, {".vpalint.yaml": "overrides:\n" + each(entry, size - 1)})
    return check(root, size, update_mode_auto=1)


@shape(3_000)
def secrets_beside_findings(root: Path, size: int) -> Run:
    secret = flow("v1", "Secret", "app-@", "stringData: {password: word-@}")
    one_file(root, each(secret + joined([AUTO_VPA]), size))
    return check(root, size, update_mode_auto=size)
