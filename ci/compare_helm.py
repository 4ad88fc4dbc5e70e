#!/usr/bin/env python3
"""Compare what vpalint renders from Helm charts with what the real helm renders.

  ci/compare_helm.py VPALINT DIRECTORY... [--at-least PERCENT] [--faster RATIO] [--rounds N]

Each chart below the directories is rendered with its defaults, with each ci/*.yaml, and with its
autoscaling switches on. Both tools get the same copy, in which dependencies are taken by name from
the other charts, or dropped. `vpalint render CHART --helm-values FILE` runs with no helm on its PATH.

A render agrees when both give the same autoscalers, workloads and budgets, field for field.
"<unknown>" passes only for an annotation, or where two runs of helm differ. Needs helm and PyYAML.

Only the processes are timed, and the ratio is that of the sums over all renders. With --rounds, all
are timed several times, and the middle ratio is given with the range.
"""

import argparse
import json
import re
import shutil
import statistics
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


def helm_command(chart: Path) -> list[str]:
    capabilities = ["--kube-version=1.34.0", "--api-versions", ",".join(SERVED)]
    return ["helm", "template", str(chart), "--skip-schema-validation", *capabilities]


def vpalint_command(binary: Path, path: Path) -> list[str]:
    return [str(binary.resolve()), "render", str(path), "--kubernetes-version", "1.34.0"]


def helm(command: list[str]) -> Fields | None:
    run = subprocess.run(command, capture_output=True, check=False)
    try:
        return None if run.returncode else fields(list(yaml.load_all(run.stdout, Loader)))
    except yaml.YAMLError:
        return None


def vpalint(command: list[str]) -> Fields:
    try:
        run = subprocess.run(command, capture_output=True, check=False, env={"PATH": ""}, timeout=20)
        return fields([item for unit in json.loads(run.stdout).values() for item in unit])
    except (subprocess.TimeoutExpired, ValueError) as error:
        return {"(no usable output)": repr(error)}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def with_range(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.1f}x" + (f" ({min(ratios):.1f} to {max(ratios):.1f})" if ratios[1:] else "")


def top_charts(directory: Path) -> tuple[list[Path], dict[str, Path]]:
    """The charts that lie in no other chart, and all charts by their names."""
    charts = sorted(path.parent for path in directory.rglob("Chart.yaml"))
    by_name = {str(read(chart / "Chart.yaml").get("name")): chart for chart in charts}
    return [chart for chart in charts if not set(chart.parents) & set(charts)], by_name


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
    parser.add_argument("--rounds", type=int, default=1, metavar="N")
    args = parser.parse_args()

    renders = agreed = autoscaled = 0
    their_seconds, our_seconds = [0.0] * args.rounds, [0.0] * args.rounds
    for directory in args.directories:
        charts, by_name = top_charts(directory)
        for chart in charts:
            with tempfile.TemporaryDirectory() as work:
                copy = Path(work, "chart")
                prepare(chart, copy, by_name)
                for values in value_files(copy, Path(work)):
                    their_command = [*helm_command(copy), "--values", str(values)]
                    our_command = [*vpalint_command(args.binary, copy), "--helm-values", str(values)]
                    if not (theirs := helm(their_command)):
                        continue
                    difference = next(differences(vpalint(our_command), theirs, helm(their_command) or {}), None)
                    for index in range(args.rounds):
                        their_seconds[index] += seconds(their_command)
                        our_seconds[index] += seconds(our_command)
                    if difference:
                        print(f"{chart} with {values.name}: {difference}", flush=True)
                    renders, agreed = renders + 1, agreed + (difference is None)
                    autoscaled += any(path.split("/")[0] in AUTOSCALERS for path in theirs)
    if not renders:
        parser.error("helm rendered no chart")
    share = 100 * agreed / renders
    ratios = [slow / fast for slow, fast in zip(their_seconds, our_seconds, strict=True)]
    agreement = f"{agreed}/{renders} renders agree ({share:.1f}%; {autoscaled} hold an autoscaler)"
    print(f"{agreement}, {with_range(ratios)} helm's speed")
    return int(share < args.at_least or statistics.median(ratios) < args.faster)


if __name__ == "__main__":
    sys.exit(main())
