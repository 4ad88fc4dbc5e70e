#!/usr/bin/env python3
"""Compares what vpalint renders with what the real kustomize builds.

  compare_kustomize.py VPALINT DIRECTORY...

Every root that kustomize builds offline must give the same autoscalers and workloads. Needs
`kustomize` on PATH, and PyYAML.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from plain_yaml import Loader

import yaml

KINDS = {
    *("VerticalPodAutoscaler", "HorizontalPodAutoscaler", "ScaledObject", "ScaledJob"),
    *("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Rollout"),
    *("PodDisruptionBudget", "LimitRange"),
}
NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# A generated name ends in a hash that vpalint does not work out, so references to ConfigMaps and the like may differ.
REFERENCES = re.compile(
    r"(configMap(KeyRef|Ref)?|secret(KeyRef|Ref)?|imagePullSecrets\.\d+)\.(name|secretName)$"
    r"|\.(serviceAccountName|serviceName|claimName|priorityClassName)$"
)


def is_local(root: Path, seen: set[Path]) -> bool:
    """Whether everything that it includes is on the disk, so that kustomize fetches nothing."""
    path = next((root / name for name in NAMES if (root / name).is_file()), None)
    if path is None or root.resolve() in seen:
        return path is not None
    seen.add(root.resolve())
    try:
        recipe = yaml.load(path.read_bytes(), Loader) or {}
    except yaml.YAMLError:
        return False
    included = [root / str(it) for key in ("resources", "bases", "components") for it in recipe.get(key) or []]
    rest = {key: value for key, value in recipe.items() if key in ("crds", "openapi", "transformers", "generators")}
    paths = [
        it.get("path", "") if isinstance(it, dict) else it
        for key in recipe
        if key.startswith("patches")
        for it in recipe[key] or []
    ]
    is_remote = "://" in json.dumps([rest, [it for it in paths if "\n" not in it]])
    return not is_remote and "helmCharts" not in recipe and all(it.is_file() or is_local(it, seen) for it in included)


def built(root: Path) -> list[dict[str, Any]] | None:
    if not is_local(root, set()):
        return None
    command = ["kustomize", "build", "--load-restrictor", "LoadRestrictionsNone", str(root)]
    run = subprocess.run(command, capture_output=True, check=False)
    return None if run.returncode else list(yaml.load_all(run.stdout, Loader))


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and value:
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, f"{path}.{key}")
    elif value not in (None, {}, []) and not REFERENCES.search(path):
        yield path, value


def fields(objects: list[dict[str, Any]]) -> dict[str, Any]:
    wanted = [it for it in objects if isinstance(it, dict) and it.get("kind") in KINDS]
    titles = [f"{it['kind']} {it['metadata'].get('namespace', '')}/{it['metadata'].get('name')} " for it in wanted]
    return {path: value for it, title in zip(wanted, titles, strict=True) for path, value in leaves(it, title)}


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    vpalint = os.path.abspath(sys.argv[1])
    compared = scaled = different = unbuildable = 0
    for directory in sys.argv[2:]:
        for root in sorted({path.parent for name in NAMES for path in Path(directory).rglob(name)}):
            theirs = built(root)
            if theirs is None:
                unbuildable += 1
                continue
            output = subprocess.run([vpalint, "render", "."], cwd=root, capture_output=True, check=True).stdout
            roots = json.loads(output)
            if "." not in roots:  # A component, or a root that Flux inside it deploys with changes.
                continue
            ours, expected = fields(roots["."]), fields(theirs)
            compared += 1
            scaled += any("Autoscaler " in path or "ScaledObject " in path for path in expected)
            wrong = sorted(path for path in ours.keys() | expected.keys() if ours.get(path) != expected.get(path))
            different += bool(wrong)
            for path in wrong[:5]:
                print(f"{root}: {path}: vpalint {ours.get(path)!r}, kustomize {expected.get(path)!r}")
    print(f"{compared} roots compared ({scaled} autoscaled), {different} differ; {unbuildable} unbuildable")
    return int(different > 0 or compared == 0)


if __name__ == "__main__":
    sys.exit(main())
