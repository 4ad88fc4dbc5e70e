#!/usr/bin/env python3
"""Compare what vpalint renders from Helm charts with what the real helm renders.

  ci/compare_helm.py VPALINT DIRECTORY... [--at-least PERCENT] [--faster RATIO]

Each chart below the directories is rendered with its defaults, with each ci/*.yaml, and with its
autoscaling switches on. Both tools get the same copy, in which dependencies are taken by name from
the other charts, or dropped. `vpalint render CHART --helm-values FILE` runs with no helm on its PATH.

A render agrees when both give the same autoscalers, workloads and budgets, field for field.
"<unknown>" passes only for an annotation, or where two runs of helm differ. Needs helm and PyYAML.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

AUTOSCALERS = {"VerticalPodAutoscaler", "HorizontalPodAutoscaler", "ScaledObject", "ScaledJob"}
KINDS = AUTOSCALERS | {"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "PodDisruptionBudget"}
SERVED = (Path(__file__).resolve().parent.parent / "schemas/api-versions.txt").read_text().split()
SWITCH = re.compile(r"autoscal|hpa|vpa|keda", re.IGNORECASE)
UNKNOWN = "<unknown>"

Fields = dict[str, Any]


class Loader(yaml.CSafeLoader):
    """Leaves dates and the `=` key as text."""


for tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)


def read(path: Path) -> dict[str, Any]:
    try:
        return (yaml.load(path.read_bytes(), Loader) if path.is_file() else None) or {}
    except yaml.YAMLError:
        return {}


def prepare(chart: Path, copy: Path, by_name: dict[str, Path], depth: int = 0) -> None:
    shutil.copytree(chart, copy, ignore_dangling_symlinks=True)
    for leftover in ("values.schema.json", "Chart.lock", "requirements.yaml", "requirements.lock"):
        (copy / leftover).unlink(missing_ok=True)
    manifest, kept = read(copy / "Chart.yaml"), []
    for dependency in manifest.get("dependencies") or []:
        name = dependency["name"]
        vendored = (copy / "charts" / name).is_dir() or any(copy.glob(f"charts/{name}-*.tgz"))
        if not vendored and name in by_name and by_name[name] != chart and depth < 3:
            prepare(by_name[name], copy / "charts" / name, by_name, depth + 1)
            vendored = True
        if vendored:
            kept.append(dependency | {"version": ">=0.0.0-0"})
    (copy / "Chart.yaml").write_text(yaml.safe_dump(manifest | {"dependencies": kept}))


def switched_on(values: Any, inside: bool = False) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for key, value in values.items() if isinstance(values, dict) else []:
        related = inside or bool(SWITCH.search(str(key)))
        if value is False and related and key in ("enabled", "enable", "create"):
            changes[key] = True
        elif below := switched_on(value, related):
            changes[key] = below
    return changes


def value_files(chart: Path, work: Path) -> Iterator[Path]:
    (work / "defaults.yaml").write_text("{}\n")
    yield work / "defaults.yaml"
    yield from sorted(chart.glob("ci/*.yaml"))
    if changes := switched_on(read(chart / "values.yaml")):
        (work / "switched-on.yaml").write_text(yaml.safe_dump(changes))
        yield work / "switched-on.yaml"


def flatten(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flatten(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from flatten(item, f"{path}[{index}]")
    elif value is not None:
        yield path, value


def fields(objects: list[Any]) -> Fields:
    found: Fields = {}
    for item in objects:
        if isinstance(item, dict) and item.get("kind") in KINDS:
            metadata = item.get("metadata") or {}
            if "test" not in str((metadata.get("annotations") or {}).get("helm.sh/hook")):
                found |= dict(flatten(item, f"{item['kind']}/{metadata.get('name')}"))
    return {path: value for path, value in found.items() if not path.endswith(".metadata.namespace")}


def helm(chart: Path, values: Path) -> Fields | None:
    command = ["helm", "template", str(chart), "--values", str(values), "--skip-schema-validation"]
    run = subprocess.run(
        [*command, "--kube-version=1.34.0", "--api-versions", ",".join(SERVED)], capture_output=True, check=False
    )
    try:
        return None if run.returncode else fields(list(yaml.load_all(run.stdout, Loader)))
    except yaml.YAMLError:
        return None


def vpalint(binary: str, chart: Path, values: Path) -> Fields:
    command = [binary, "render", str(chart), "--helm-values", str(values), "--kubernetes-version", "1.34.0"]
    try:
        run = subprocess.run(command, capture_output=True, check=False, env={"PATH": ""}, timeout=20)
        return fields([item for unit in json.loads(run.stdout).values() for item in unit])
    except (subprocess.TimeoutExpired, ValueError) as error:
        return {"(no usable output)": repr(error)}


def differences(ours: Fields, theirs: Fields, again: Fields) -> Iterator[str]:
    steady = {path.split(".")[0] for path in theirs} == {path.split(".")[0] for path in again}
    for path in sorted(theirs.keys() | ours.keys()):
        if not steady and path.startswith("Job/"):  # Hooks often have a random name.
            continue
        excused = theirs.get(path) != again.get(path) or (ours.get(path) == UNKNOWN and ".annotations." in path)
        if ours.get(path) != theirs.get(path) and not excused:
            yield f"{path}: vpalint {ours.get(path)!r:.60}, helm {theirs.get(path)!r:.60}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--at-least", type=float, default=100, metavar="PERCENT")
    parser.add_argument("--faster", type=float, default=0, metavar="RATIO")
    args = parser.parse_args()

    renders = agreed = autoscaled = 0
    seconds = {"helm": 0.0, "vpalint": 0.0}
    for directory in args.directories:
        charts = sorted(path.parent for path in directory.rglob("Chart.yaml"))
        by_name = {str(read(chart / "Chart.yaml").get("name")): chart for chart in charts}
        for chart in (chart for chart in charts if not set(chart.parents) & set(charts)):
            with tempfile.TemporaryDirectory() as work:
                copy = Path(work, "chart")
                prepare(chart, copy, by_name)
                for values in value_files(copy, Path(work)):
                    if not (theirs := helm(copy, values)):
                        continue
                    start = time.perf_counter()
                    again = helm(copy, values) or {}
                    middle = time.perf_counter()
                    ours = vpalint(str(args.binary.resolve()), copy, values)
                    seconds["helm"] += middle - start
                    seconds["vpalint"] += time.perf_counter() - middle
                    difference = next(differences(ours, theirs, again), None)
                    if difference:
                        print(f"{chart} with {values.name}: {difference}", flush=True)
                    renders, agreed = renders + 1, agreed + (difference is None)
                    autoscaled += any(path.split("/")[0] in AUTOSCALERS for path in theirs)
    if not renders:
        parser.error("helm rendered no chart")
    share, ratio = 100 * agreed / renders, seconds["helm"] / seconds["vpalint"]
    print(
        f"{agreed}/{renders} renders agree ({share:.1f}%; {autoscaled} hold an autoscaler), {ratio:.1f}x helm's speed"
    )
    return int(share < args.at_least or ratio < args.faster)


if __name__ == "__main__":
    sys.exit(main())
