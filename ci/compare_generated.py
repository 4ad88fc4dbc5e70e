#!/usr/bin/env python3
"""Compare what vpalint and the real helm make of generated templates.

  ci/compare_generated.py VPALINT [--seed NUMBER] [--count NUMBER]

A template counts as the same if both give the same bytes, or if both fail. vpalint may also say
that the output is unknown. Any other result is printed, and makes the exit status 1. Needs helm.
"""

import argparse
import base64
import enum
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from generated_templates import VALUES, generate


class NoOutput(enum.Enum):
    FAILS = "fails"
    UNKNOWN = "unknown"


Result = bytes | NoOutput

# The output travels in base64, which YAML cannot alter. Each template gets its own copy of the
# values, since it may change them.
CARRIER = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: case-NUMBER
  annotations:
    case-NUMBER: "={{ include "cases/templates/_NUMBER.tpl" (dict "Values" (deepCopy .Values.data)) | b64enc }}"
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: case-NUMBER}, maxReplicas: 1}
"""
CARRIED = re.compile(r'case-(\d+)"?: "(?:=([^"]*)|<unknown>)"')
BATCH = 40


def write_chart(chart: Path, templates: dict[int, str]) -> None:
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: cases\nversion: 1.0.0\n")
    (chart / "values.yaml").write_text(json.dumps({"data": VALUES}))
    for number, template in templates.items():
        (chart / f"templates/_{number}.tpl").write_bytes(template.encode())
        (chart / f"templates/{number}.yaml").write_text(CARRIER.replace("NUMBER", str(number)))


def carried(output: str) -> dict[int, Result]:
    results: dict[int, Result] = {}
    for match in CARRIED.finditer(output):
        results[int(match[1])] = NoOutput.UNKNOWN if match[2] is None else base64.b64decode(match[2])
    return results


def vpalint(binary: Path, templates: dict[int, str]) -> dict[int, Result]:
    """Renders each template in a chart of its own, since one that does not parse stops a release."""
    with tempfile.TemporaryDirectory() as work:
        charts = [str(number) for number in templates]
        for number, template in templates.items():
            write_chart(Path(work, str(number)), {number: template})
        render = subprocess.run([binary, "render", *charts], cwd=work, capture_output=True, text=True, check=True)
        check = subprocess.run([binary, "--output=json", "."], cwd=work, capture_output=True, check=False)
    results = dict.fromkeys(templates, NoOutput.FAILS) | carried(render.stdout)
    for finding in json.loads(check.stdout)["findings"]:
        if finding["rule"] == "chart-render-failed":
            results[int(Path(finding["file"]).parts[0])] = NoOutput.FAILS
    return results


def helm(templates: dict[int, str]) -> dict[int, Result]:
    """Renders the templates in one chart. If that fails, it renders each half in the same way."""
    with tempfile.TemporaryDirectory() as work:
        write_chart(Path(work), templates)
        run = subprocess.run(["helm", "template", work], capture_output=True, check=False)
    if run.returncode == 0:
        return carried(run.stdout.decode())
    if len(templates) == 1:
        return dict.fromkeys(templates, NoOutput.FAILS)
    items = list(templates.items())
    middle = len(items) // 2
    return helm(dict(items[:middle])) | helm(dict(items[middle:]))


def batches(ours: dict[int, Result]) -> list[list[int]]:
    """Groups the templates that are likely to render, since starting helm takes most of the time."""
    rendered = [number for number, result in ours.items() if isinstance(result, bytes)]
    alone = [[number] for number, result in ours.items() if not isinstance(result, bytes)]
    return alone + [rendered[start : start + BATCH] for start in range(0, len(rendered), BATCH)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seed", type=int, default=1, metavar="NUMBER")
    parser.add_argument("--count", type=int, default=1000, metavar="NUMBER")
    args = parser.parse_args()

    templates = dict(enumerate(generate(args.seed, args.count)))
    ours = vpalint(args.binary.resolve(), templates)
    counts: Counter[str] = Counter()
    for batch in batches(ours):
        for number, theirs in helm({number: templates[number] for number in batch}).items():
            counts["refused"] += theirs is NoOutput.FAILS
            if ours[number] == theirs:
                counts["same"] += 1
            elif ours[number] is NoOutput.UNKNOWN:
                counts["unknown"] += 1
            else:
                counts["different"] += 1
                print(f"{templates[number]!r}\n  vpalint: {ours[number]!r}\n  helm:    {theirs!r}", flush=True)
    print(
        f"{counts['same']} same, {counts['unknown']} unknown, {counts['different']} different"
        f" (seed {args.seed}; helm refuses {counts['refused']} of {args.count})"
    )
    return int(counts["different"] > 0)


if __name__ == "__main__":
    sys.exit(main())
