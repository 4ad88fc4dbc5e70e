#!/usr/bin/env python3
"""Times one `vpalint render` over a collection of charts against a loop of `helm template`.

  ci/benchmark_charts.py VPALINT DIRECTORY [--copy PATH] [--rounds N] [--faster RATIO]

Both tools get the same copy, in which each chart's dependencies are vendored from the collection
itself, so neither opens a connection. The copy is kept at --copy, and is used again if it exists.

The loop has the charts that helm renders with their defaults, and vpalint renders the whole copy.
Its output must hold each autoscaler, workload and budget of the loop. The two alternate, and the
middle ratio is given with the range. Needs helm and PyYAML.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare_helm import (
    differences,
    fields,
    helm,
    helm_command,
    prepare,
    seconds,
    top_charts,
    vpalint_command,
    with_range,
)


def vendor(directory: Path, copy: Path) -> None:
    charts, by_name = top_charts(directory)
    for chart in charts:
        prepare(chart, copy / chart.relative_to(directory), by_name)


def verified_loop(our_command: list[str], copy: Path) -> list[list[str]]:
    """The command of each chart that helm renders. Exits if vpalint lacks one of its objects."""
    units = json.loads(subprocess.run(our_command, capture_output=True, check=True, cwd=copy).stdout)
    loop = []
    for chart in top_charts(copy)[0]:
        command = helm_command(chart)
        if (theirs := helm(command)) is None:
            continue
        loop.append(command)
        ours = fields(units.get(str(chart.relative_to(copy)), []))
        # A field may be unknown, such as a random password, so only the names are compared.
        names = [{path: name for path, name in found.items() if is_name(path)} for found in (ours, theirs)]
        if difference := next(differences(names[0], names[1], names[1]), None):
            sys.exit(f"{chart}: {difference}")
    return loop


def is_name(path: str) -> bool:
    return path.endswith(".metadata.name") and ".spec." not in path and not path.startswith("Job/")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--copy", type=Path, metavar="PATH")
    parser.add_argument("--rounds", type=int, default=3, metavar="N")
    parser.add_argument("--faster", type=float, default=20, metavar="RATIO")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        copy = (args.copy or Path(work, "charts")).resolve()
        if not copy.exists():
            vendor(args.directory, copy)
        our_command = vpalint_command(args.binary, copy)
        if not (loop := verified_loop(our_command, copy)):
            parser.error("helm rendered no chart")
        times = [(sum(map(seconds, loop)), seconds(our_command)) for _ in range(args.rounds)]
    ratios = [theirs / ours for theirs, ours in times]
    theirs, ours = (statistics.median(own) for own in zip(*times, strict=True))
    print(f"{len(loop)} charts: {with_range(ratios)} a loop of helm ({ours:.2f} s against {theirs:.1f} s)")
    return int(statistics.median(ratios) < args.faster)


if __name__ == "__main__":
    sys.exit(main())
