#!/usr/bin/env python3
"""Times vpalint on generated repositories. Each figure is a ratio of runs that alternate.

  benchmark.py VPALINT KUBECONFORM [WORKLOAD ...]

  same-work  10,000 files; both tools validate each against the same schemas
  gate       10,000 files in kustomize apps, one app in ten autoscaled; autoscalers only
  one-file   a single VPA
  growth     vpalint alone, on each shape in shapes/ and on a tenth of it; a shape or its file can also be named
  editor     findings, completion, hover and navigation among 10,000 files, against a full run

Only the first three run KUBECONFORM. Each tool must find exactly the planted mistakes.
Exits 0 when every target is reached.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import editing
import shapes
import workloads

SCHEMAS = Path(__file__).resolve().parent.parent / "schemas"
RACES = {"same-work": 12, "gate": 15, "one-file": 2.5}
MOST_GROWTH, MOST_MIB = 12, 300
MOST_EDIT_MS, MOST_EDIT_SHARE = 50, 0.05
Result = tuple[bool, str]


@dataclass(frozen=True)
class Command:
    words: list[str]
    piped: Path | None = None

    def start(self, stdout: int) -> subprocess.Popen[str]:
        with open(self.piped or os.devnull) as stdin:
            return subprocess.Popen(self.words, stdin=stdin, stdout=stdout, stderr=subprocess.STDOUT, text=True)


def verified(command: list[str], planted: int) -> Command:
    # A child inherits this process's peak memory, so no report is held here.
    checking = [command[0], "--output", "text", "--summary", *command[1:]]
    with subprocess.Popen(checking, stdout=subprocess.PIPE, text=True) as run:
        summary = "".join(deque(run.stdout or [], maxlen=1))
    if f"Invalid: {planted}, Errors: 0," not in summary:
        sys.exit(f"{command[0]} found {summary}, and {planted} mistakes were planted")
    return Command(command)


def verified_shape(vpalint: str, shape: shapes.Shape, root: Path, size: int) -> Command:
    run = shape(root, size)
    found = dict.fromkeys(run.expected, 0)
    with Command([vpalint, *run.arguments, *run.showing], run.piped).start(subprocess.PIPE) as child:
        for line in child.stdout or []:
            for text in found:
                found[text] += text in line
    if found != run.expected:
        sys.exit(f"{shape.__name__} of {size:,} printed {found}, and not {run.expected}")
    return Command([vpalint, *run.arguments], run.piped)


def measure(commands: list[Command], runs: int) -> list[tuple[float, float]]:
    """The median milliseconds and the peak MiB of each command."""
    samples: list[list[tuple[float, float]]] = [[] for _ in commands]
    for _ in range(runs):
        for command, own in zip(commands, samples, strict=True):
            start = time.perf_counter()
            child = command.start(subprocess.DEVNULL)
            usage = os.wait4(child.pid, 0)[2]
            own.append(((time.perf_counter() - start) * 1e3, usage.ru_maxrss / 1024))
    return [(statistics.median(ms for ms, _ in own), max(mib for _, mib in own)) for own in samples]


def race(name: str, vpalint: str, kubeconform: str, work: Path) -> Result:
    location = ["--schema-location", f"{SCHEMAS}/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json"]
    ours, theirs = [vpalint], [kubeconform, "--strict", "--summary", "-n", str(os.cpu_count()), *location]
    path, runs = work, 9
    if name == "same-work":
        planted = workloads.apps(work, 10_000)
        ours += location
    elif name == "gate":
        planted = workloads.apps(work, 10_000, autoscale_every=10, kustomize=True)
        theirs += ["--skip", "Deployment,Service,Kustomization"]
    else:
        planted, path, runs = 0, work / "vpa.yaml", 101
        path.write_text(workloads.fill(workloads.VPA, "web", "shop"))
    (our_ms, _), (their_ms, _) = measure([verified([*it, str(path)], planted) for it in (ours, theirs)], runs)
    ratio = their_ms / our_ms
    return ratio >= RACES[name], f"{name}: {ratio:.1f}x kubeconform ({our_ms:.1f} ms against {their_ms:.1f} ms)"


def names_of(shape: shapes.Shape) -> set[str]:
    return {"growth", shape.__module__.removeprefix("shapes.") + ".py", shape.__name__}


def growth(vpalint: str, name: str) -> Iterator[Result]:
    for shape, size in shapes.SIZES.items():
        if name not in names_of(shape):
            continue
        with tempfile.TemporaryDirectory() as work:
            made = [verified_shape(vpalint, shape, Path(work, str(count)), count) for count in (size // 10, size)]
            (small, _), (large, mib) = measure(made, 5)
        cost = f"{large:.0f} ms, {mib:.0f} MiB"
        line = f"growth, {shape.__name__} of {size:,}: {large / small:.1f}x the time of a tenth ({cost})"
        yield large / small <= MOST_GROWTH and mib <= MOST_MIB, line


def editor(vpalint: str, work: Path) -> Iterator[Result]:
    planted = workloads.apps(work, 10_000)
    editing.add_chart(work)
    with editing.Editor(vpalint) as session:
        times = {name: list(scenario(session, work)) for name, scenario in editing.SCENARIOS.items()}
    [(full, _)] = measure([verified([vpalint, str(work)], planted)], 5)
    for name, own in times.items():
        ms = statistics.median(own)
        cost = f"{ms:.1f} ms against {full:.1f} ms; slowest {max(own):.1f} ms"
        yield (
            ms <= MOST_EDIT_MS and ms / full <= MOST_EDIT_SHARE,
            f"editor, {name}: {ms / full:.1%} of a full run ({cost})",
        )


def results(name: str, vpalint: str, kubeconform: str) -> Iterator[Result]:
    if name not in [*RACES, "editor"]:
        yield from growth(vpalint, name)
        return
    with tempfile.TemporaryDirectory() as work:
        yield from editor(vpalint, Path(work)) if name == "editor" else [race(name, vpalint, kubeconform, Path(work))]


def main() -> int:
    names = [*RACES, "growth", "editor"]
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(names).union(*map(names_of, shapes.SIZES)):
        sys.exit(__doc__)
    missed = 0
    for name in sys.argv[3:] or names:
        for is_reached, line in results(name, *sys.argv[1:3]):
            print(line + ("" if is_reached else "  MISSES ITS TARGET"), flush=True)
            missed += not is_reached
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
